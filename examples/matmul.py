"""A cuTile Python program, which knows nothing of TileCodegen. Run it as: tile-exec python matmul.py

With PyTorch and a GPU it launches the kernel and checks the result. Without them it only compiles it.
"""
import importlib.util
import io

import cuda.tile as ct
from cuda.tile.compilation import ArrayConstraint, CallingConvention, KernelSignature, export_kernel


@ct.kernel
def matmul(a, b, c):                      # becomes TMA, wgmma and warp roles on an H100
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((128, 256), ct.float32)
    for k in range(ct.cdiv(a.shape[1], 64)):
        left = ct.load(a, (i, k), (128, 64), padding_mode=ct.PaddingMode.ZERO)
        right = ct.load(b, (k, j), (64, 256), padding_mode=ct.PaddingMode.ZERO)
        acc = ct.mma(left, right, acc)
    ct.store(c, (i, j), acc.astype(c.dtype))


def launch() -> bool:
    import torch

    if not torch.cuda.is_available():
        return False
    # Small whole numbers make every sum exact.
    a, b = torch.randint(-4, 5, (304, 208)), torch.randint(-4, 5, (208, 528))
    c = torch.full((304, 528), float("nan")).cuda()
    ct.launch(torch.cuda.current_stream(), (3, 3), matmul, (a.half().cuda(), b.half().cuda(), c))
    assert torch.equal(c.cpu(), (a @ b).float()), "the product is wrong"
    print("The product is exact.")
    return True


def export() -> None:
    matrix = ArrayConstraint(ct.float16, 2, index_dtype=ct.int32, stride_lower_bound_incl=0, alias_groups=(),
                             may_alias_internally=False)
    cubin = io.BytesIO()
    signature = KernelSignature([matrix] * 3, CallingConvention.cutile_python_v1(), symbol="matmul")
    export_kernel(matmul, [signature], cubin, gpu_code="sm_90", output_format="cubin")
    print(f"There is no GPU to run it on, but it compiles to a cubin of {cubin.tell()} bytes.")


if not (importlib.util.find_spec("torch") and launch()):
    export()
