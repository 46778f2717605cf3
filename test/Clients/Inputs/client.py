"""A cuTile Python program, which needs no GPU to export its kernel. The argument is the symbol for that."""
import io
import sys

import cuda.tile as ct
from cuda.tile.compilation import ArrayConstraint, CallingConvention, KernelSignature, export_kernel


@ct.kernel
def double(x):
    ct.store(x, ct.bid(0), 2 * ct.load(x, ct.bid(0), 128))


vector = ArrayConstraint(ct.float32, 1, index_dtype=ct.int32, stride_lower_bound_incl=0, alias_groups=(),
                         may_alias_internally=False)
cubin = io.BytesIO()
signature = KernelSignature([vector], CallingConvention.cutile_python_v1(), symbol=sys.argv[1])
export_kernel(double, [signature], cubin, gpu_code="sm_90", output_format="cubin")
print("cubin:", cubin.getvalue()[1:4].decode())
