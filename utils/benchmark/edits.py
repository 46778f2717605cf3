"""The workloads written in other ordinary ways. Each should keep the speed of its original in kernels.py."""
import math
from typing import TypeAlias

import cuda.tile as ct

from kernels import grouped_tile

Int: TypeAlias = ct.Constant[int]
ZERO = ct.PaddingMode.ZERO


def product_tile(a: ct.Array, b: ct.Array, i: int, j: int, TM: int, TN: int, TK: int) -> ct.Tile:
    acc = ct.zeros((TM, TN), ct.float32)
    for k in range(ct.cdiv(a.shape[1], TK)):
        left = ct.load(a, (i, k), (TM, TK), padding_mode=ZERO)
        acc = ct.mma(left, ct.load(b, (k, j), (TK, TN), padding_mode=ZERO), acc)
    return acc


@ct.kernel
def matmul_bias_relu(a: ct.Array, b: ct.Array, bias: ct.Array, c: ct.Array, TM: Int, TN: Int, TK: Int) -> None:
    i, j = grouped_tile(ct.cdiv(c.shape[0], TM), ct.cdiv(c.shape[1], TN))
    acc = product_tile(a, b, i, j, TM, TN, TK) + ct.load(bias, (j,), (TN,), padding_mode=ZERO)[None, :]
    ct.store(c, (i, j), ct.maximum(acc, 0.0).astype(c.dtype))


@ct.kernel
def matmul_transposed_a(a: ct.Array, b: ct.Array, c: ct.Array, TM: Int, TN: Int, TK: Int) -> None:
    i, j = grouped_tile(ct.cdiv(c.shape[0], TM), ct.cdiv(c.shape[1], TN))
    acc = ct.zeros((TM, TN), ct.float32)
    for k in range(ct.cdiv(a.shape[0], TK)):
        left = ct.transpose(ct.load(a, (k, i), (TK, TM), padding_mode=ZERO))
        acc = ct.mma(left, ct.load(b, (k, j), (TK, TN), padding_mode=ZERO), acc)
    ct.store(c, (i, j), acc.astype(c.dtype))


@ct.kernel
def matmul_batched(a: ct.Array, b: ct.Array, c: ct.Array, TM: Int, TN: Int, TK: Int) -> None:
    i, j = grouped_tile(ct.cdiv(c.shape[1], TM), ct.cdiv(c.shape[2], TN))
    batch = ct.bid(1)
    acc = ct.zeros((TM, TN), ct.float32)
    for k in range(ct.cdiv(a.shape[2], TK)):
        left = ct.load(a, (batch, i, k), (1, TM, TK), padding_mode=ZERO).reshape((TM, TK))
        right = ct.load(b, (batch, k, j), (1, TK, TN), padding_mode=ZERO).reshape((TK, TN))
        acc = ct.mma(left, right, acc)
    ct.store(c, (batch, i, j), acc.astype(c.dtype).reshape((1, TM, TN)))


@ct.kernel
def matmul_persistent(a: ct.Array, b: ct.Array, c: ct.Array, TM: Int, TN: Int, TK: Int) -> None:
    rows, cols = ct.cdiv(c.shape[0], TM), ct.cdiv(c.shape[1], TN)
    for block in range(ct.bid(0), rows * cols, ct.num_blocks(0)):
        first = block // (8 * cols) * 8
        height = min(rows - first, 8)
        i, j = first + block % height, block % (8 * cols) // height
        ct.store(c, (i, j), product_tile(a, b, i, j, TM, TN, TK).astype(c.dtype))


@ct.kernel
def matmul_gathers(a: ct.Array, b: ct.Array, c: ct.Array, TM: Int, TN: Int, TK: Int) -> None:
    i, j = grouped_tile(ct.cdiv(c.shape[0], TM), ct.cdiv(c.shape[1], TN))
    rows = i * TM + ct.arange(TM, dtype=ct.int32)[:, None]
    cols = j * TN + ct.arange(TN, dtype=ct.int32)[None, :]
    acc = ct.zeros((TM, TN), ct.float32)
    for k in range(ct.cdiv(a.shape[1], TK)):
        depth = k * TK + ct.arange(TK, dtype=ct.int32)
        acc = ct.mma(ct.gather(a, (rows, depth[None, :])), ct.gather(b, (depth[:, None], cols)), acc)
    ct.scatter(c, (rows, cols), acc.astype(c.dtype))


@ct.kernel
def softmax_gathers(x: ct.Array, y: ct.Array, T: Int) -> None:
    row, col = ct.bid(0), ct.arange(T, dtype=ct.int32)
    values = ct.gather(x, (row, col), padding_value=-math.inf).astype(ct.float32)
    weight = ct.exp(values - ct.max(values))
    ct.scatter(y, (row, col), (weight / ct.sum(weight)).astype(y.dtype))


@ct.kernel
def softmax_persistent(x: ct.Array, y: ct.Array, T: Int) -> None:
    for row in range(ct.bid(0), x.shape[0], ct.num_blocks(0)):
        values = ct.load(x, (row, 0), (1, T), padding_mode=ct.PaddingMode.NEG_INF).astype(ct.float32)
        weight = ct.exp(values - ct.max(values, 1, keepdims=True))
        ct.store(y, (row, 0), (weight / ct.sum(weight, 1, keepdims=True)).astype(y.dtype))
