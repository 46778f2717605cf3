"""A user's program, which knows nothing of TileCodegen."""
import cuda.tile as ct
import torch


@ct.kernel
def matmul(a, b, c):
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((128, 256), ct.float32)
    for k in range(ct.cdiv(a.shape[1], 64)):
        left = ct.load(a, (i, k), (128, 64), padding_mode=ct.PaddingMode.ZERO)
        right = ct.load(b, (k, j), (64, 256), padding_mode=ct.PaddingMode.ZERO)
        acc = ct.mma(left, right, acc)
    ct.store(c, (i, j), acc.astype(c.dtype))


# Small whole numbers make every sum exact.
a, b = torch.randint(-4, 5, (304, 208)), torch.randint(-4, 5, (208, 528))
c = torch.full((304, 528), float("nan")).cuda()
ct.launch(torch.cuda.current_stream(), (3, 3), matmul, (a.half().cuda(), b.half().cuda(), c))
assert torch.equal(c.cpu(), (a @ b).float()), "the product is wrong"
print("the product is exact")
