"""Compiles a kernel by the method that cuTile's own launcher calls, which looks in its cache first."""
import cuda.tile as ct
from cuda.tile._cext import default_tile_context
from cuda.tile.compilation import ArrayConstraint, CallingConvention, KernelSignature


@ct.kernel
def double(values):
    ct.store(values, ct.bid(0), 2 * ct.load(values, ct.bid(0), 128))


vector = ArrayConstraint(ct.float32, 1, index_dtype=ct.int32, stride_lower_bound_incl=0, alias_groups=(),
                         may_alias_internally=False)
double._compile(KernelSignature([vector], CallingConvention.cutile_python_v1()), default_tile_context)
