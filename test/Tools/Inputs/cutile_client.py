"""Compiles a kernel with cuTile Python, with the given folder first on PATH."""
import io
import os
import sys
import tempfile

import cuda.tile as ct
from cuda.tile import _compile
from cuda.tile.compilation import ArrayConstraint, CallingConvention, KernelSignature, export_kernel


@ct.kernel
def double(x):
    ct.store(x, ct.bid(0), 2 * ct.load(x, ct.bid(0), 128))


os.environ["PATH"] = sys.argv[1] + os.pathsep + os.environ["PATH"]
print("compiler:", _compile._find_compiler_bin().path)
with tempfile.TemporaryDirectory() as folder:
    print("newest version:", _compile._get_max_supported_bytecode_version(folder).name)
vector = ArrayConstraint(ct.float32, 1, index_dtype=ct.int32, stride_lower_bound_incl=0, alias_groups=(),
                         may_alias_internally=False)
cubin = io.BytesIO()
export_kernel(double, [KernelSignature([vector], CallingConvention.cutile_python_v1(), symbol="doubling")], cubin,
              gpu_code="sm_90", output_format="cubin")
print("cubin:", cubin.getvalue()[1:4].decode())
