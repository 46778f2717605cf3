#!/usr/bin/env python3
"""Accesses that reach past 2^31 elements. Needs a GPU with 16 GiB, PyTorch, cuda-tile, and our tileiras on PATH."""
import sys
from pathlib import Path

import cuda.tile as ct
import torch

sys.path.insert(0, str(Path(__file__).parents[1] / "cases"))
import kernels  # noqa: E402

ROWS, WIDTH = 2**19 + 256, 4096 + 64


@ct.kernel
def last_rows(x, y):
    ct.store(y, (0, ct.bid(0)), ct.load(x, (ROWS // 64 - 1, ct.bid(0)), (64, 64)))


@ct.kernel
def pick_rows(x, rows, y):
    picked = ct.load(rows, (0,), (64,))
    columns = ct.bid(0) * 64 + ct.arange(64, dtype=ct.int32)
    ct.store(y, (0, ct.bid(0)), ct.gather(x, (picked[:, None], columns[None, :])))


def main():
    torch.manual_seed(0)
    stream = torch.cuda.current_stream()
    x = torch.randint(-2, 3, (ROWS, WIDTH), dtype=torch.int8, device="cuda").half()
    w = torch.randint(-1, 2, (128, WIDTH), device="cuda").half()
    rows = torch.randint(ROWS - 4096, ROWS, (64,), dtype=torch.int32, device="cuda")
    assert (ROWS - 4096) * WIDTH > 2**31
    viewed, gathered = (torch.zeros(64, WIDTH, dtype=x.dtype, device="cuda") for _ in range(2))
    product = torch.zeros(ROWS, 128, device="cuda")
    ct.launch(stream, (WIDTH // 64,), last_rows, (x, viewed))
    ct.launch(stream, (WIDTH // 64,), pick_rows, (x, rows, gathered))
    ct.launch(stream, (ROWS // 128,), kernels.linear, (x, w, product, 128, 128, 64))
    results = {"view": torch.equal(viewed, x[-64:]), "gather": torch.equal(gathered, x[rows.long()]),
               "product": torch.equal(product[-512:].double(), x[-512:].double() @ w.double().T)}
    for name, is_right in results.items():
        print(f"{name}: {'right' if is_right else 'WRONG'}")
    return int(not all(results.values()))


if __name__ == "__main__":
    sys.exit(main())
