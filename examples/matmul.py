"""A cuTile Python program, which knows nothing of TileCodegen.

    tile-exec --device interp python matmul.py    # with NumPy, and no GPU
    tile-exec python matmul.py                    # with PyTorch, on a GPU
"""
import cuda.tile as ct
import numpy as np


@ct.kernel
def matmul(a, b, c):                      # becomes TMA, wgmma and warp roles on an H100
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((128, 256), ct.float32)
    for k in range(ct.cdiv(a.shape[1], 64)):
        left = ct.load(a, (i, k), (128, 64), padding_mode=ct.PaddingMode.ZERO)
        right = ct.load(b, (k, j), (64, 256), padding_mode=ct.PaddingMode.ZERO)
        acc = ct.mma(left, right, acc)
    ct.store(c, (i, j), acc.astype(c.dtype))


def to_device(array):
    try:
        import torch
    except ImportError:
        return array
    return torch.from_numpy(array).cuda()


# Small whole numbers make every sum exact.
random = np.random.default_rng(0)
a, b = random.integers(-4, 5, (304, 208)), random.integers(-4, 5, (208, 528))
c = to_device(np.full((304, 528), np.nan, np.float32))
ct.launch(0, (3, 3), matmul, (to_device(a.astype(np.float16)), to_device(b.astype(np.float16)), c))
assert c.tolist() == (a @ b).tolist(), "the product is wrong"
print("The product is exact.")
