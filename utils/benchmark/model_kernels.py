"""Kernels that language models need beside dense GEMMs and plain attention, written the way users write them."""
import math
from typing import TypeAlias

import cuda.tile as ct

from kernels import grouped_tile

from .edits import ZERO, Int

Bool: TypeAlias = ct.Constant[bool]
LOG2E = 1 / math.log(2)
SCALE_BLOCK = 128
# The first maximum is finite, so that a row whose first tile is all masked does not subtract -inf from -inf.
LOWEST = -1e30


@ct.kernel
def int8_linear(x: ct.Array, w: ct.Array, y: ct.Array, TM: Int, TN: Int, TK: Int) -> None:
    i, j = grouped_tile(ct.cdiv(y.shape[0], TM), ct.cdiv(y.shape[1], TN))
    acc = ct.zeros((TM, TN), ct.int32)
    for k in range(ct.cdiv(x.shape[1], TK)):
        left = ct.load(x, (i, k), (TM, TK), padding_mode=ZERO)
        acc = ct.mma(left, ct.transpose(ct.load(w, (j, k), (TN, TK), padding_mode=ZERO)), acc)
    ct.store(y, (i, j), acc)


@ct.kernel
def block_scaled_linear(x: ct.Array, w: ct.Array, x_scales: ct.Array, w_scales: ct.Array, y: ct.Array, TM: Int,
                        TN: Int) -> None:
    """x has a scale for each 1x128 elements, and w for each 128x128. TN is at most 128."""
    i, j = grouped_tile(ct.cdiv(y.shape[0], TM), ct.cdiv(y.shape[1], TN))
    acc = ct.zeros((TM, TN), ct.float32)
    for k in range(ct.cdiv(x.shape[1], SCALE_BLOCK)):
        left = ct.load(x, (i, k), (TM, SCALE_BLOCK), padding_mode=ZERO)
        right = ct.load(w, (j, k), (TN, SCALE_BLOCK), padding_mode=ZERO)
        scale = ct.load(x_scales, (i, k), (TM, 1)) * ct.load(w_scales, (j * TN // SCALE_BLOCK, k), (1, 1))
        acc += ct.mma(left, ct.transpose(right), ct.zeros((TM, TN), ct.float32)) * scale
    ct.store(y, (i, j), acc.astype(y.dtype))


@ct.kernel
def grouped_matmul(a: ct.Array, b: ct.Array, starts: ct.Array, c: ct.Array, TM: Int, TN: Int, TK: Int,
                   ALLOW_TMA: Bool) -> None:
    """Rows starts[g] to starts[g + 1] of a are multiplied by b[g]. Resident blocks take all groups' tiles in turn."""
    columns = ct.cdiv(c.shape[1], TN)
    first = ct.bid(0)
    for group in range(b.shape[0]):
        start, stop = ct.load(starts, (group,), ()), ct.load(starts, (group + 1,), ())
        rows, results = a.slice(0, start, stop), c.slice(0, start, stop)
        count = ct.cdiv(stop - start, TM) * columns
        for tile in range(first, count, ct.num_blocks(0)):
            i, j = tile // columns, tile % columns
            acc = ct.zeros((TM, TN), ct.float32)
            for k in range(ct.cdiv(a.shape[1], TK)):
                left = ct.load(rows, (i, k), (TM, TK), padding_mode=ZERO, allow_tma=ALLOW_TMA)
                acc = ct.mma(left, ct.load(b, (group, k, j), (1, TK, TN), padding_mode=ZERO).reshape((TK, TN)), acc)
            ct.store(results, (i, j), acc.astype(c.dtype))
        first = (first - count) % ct.num_blocks(0)


def load_rows(x: ct.Array, head: int, i: int, T: int, D: int) -> ct.Tile:
    return ct.load(x, (head, i, 0), (1, T, D)).reshape((T, D))


def start_softmax(TM: int, D: int) -> tuple[ct.Tile, ct.Tile, ct.Tile]:
    return ct.zeros((TM, D), ct.float32), ct.full((TM, 1), LOWEST, ct.float32), ct.zeros((TM, 1), ct.float32)


def softmax_step(score: ct.Tile, value: ct.Tile, acc: ct.Tile, top: ct.Tile, total: ct.Tile,
                 scale: float) -> tuple[ct.Tile, ct.Tile, ct.Tile]:
    new_top = ct.maximum(top, ct.max(score, 1, keepdims=True) * (scale * LOG2E))
    weight = ct.exp2(score * (scale * LOG2E) - new_top, flush_to_zero=True)
    shrink = ct.exp2(top - new_top, flush_to_zero=True)
    total = total * shrink + ct.sum(weight, 1, keepdims=True)
    return ct.mma(weight.astype(value.dtype), value, acc * shrink), new_top, total


@ct.kernel
def window_attention(q: ct.Array, k: ct.Array, v: ct.Array, out: ct.Array, scale: float, WINDOW: Int, D: Int, TM: Int,
                     TN: Int) -> None:
    """Each query sees the last WINDOW keys, up to its own. The length is a multiple of TM and TN."""
    i, head = ct.bid(0), ct.bid(1)
    query = load_rows(q, head, i, TM, D)
    row = i * TM + ct.arange(TM, dtype=ct.int32)[:, None]
    acc, top, total = start_softmax(TM, D)
    for j in range(max(i * TM - WINDOW + 1, 0) // TN, ct.cdiv((i + 1) * TM, TN)):
        score = ct.mma(query, ct.transpose(load_rows(k, head, j, TN, D)), ct.zeros((TM, TN), ct.float32))
        if (j + 1) * TN > i * TM or j * TN < (i + 1) * TM - WINDOW:
            age = row - (j * TN + ct.arange(TN, dtype=ct.int32)[None, :])
            score = ct.where((age >= 0) & (age < WINDOW), score, -math.inf)
        acc, top, total = softmax_step(score, load_rows(v, head, j, TN, D), acc, top, total, scale)
    ct.store(out, (head, i, 0), (acc / total).astype(out.dtype).reshape((1, TM, D)))


def load_tokens(cache: ct.Array, table: ct.Array, first: int, PAGE: int, T: int, D: int) -> ct.Tile:
    """T tokens of this block's sequence and head: part of a page, or several pages joined."""
    if T > PAGE:
        return ct.cat((load_tokens(cache, table, first, PAGE, T // 2, D),
                       load_tokens(cache, table, first + T // 2, PAGE, T // 2, D)), 0)
    page = ct.load(table, (ct.bid(1), first // PAGE), (), padding_mode=ZERO)
    return ct.load(cache, (page, first % PAGE // T, ct.bid(0), 0), (1, T, 1, D)).reshape((T, D))


@ct.kernel
def paged_decode(q: ct.Array, k: ct.Array, v: ct.Array, table: ct.Array, lengths: ct.Array, out: ct.Array, scale: float,
                 PAGE: Int, D: Int, TM: Int, TN: Int) -> None:
    """q is (sequences, KV heads, at most TM queries, D), and the caches are (pages, PAGE, KV heads, D)."""
    head, sequence = ct.bid(0), ct.bid(1)
    query = ct.load(q, (sequence, head, 0, 0), (1, 1, TM, D), padding_mode=ZERO).reshape((TM, D))
    length = ct.load(lengths, (sequence,), ())
    acc, top, total = start_softmax(TM, D)
    for j in range(ct.cdiv(length, TN)):
        key = load_tokens(k, table, j * TN, PAGE, TN, D)
        score = ct.mma(query, ct.transpose(key), ct.zeros((TM, TN), ct.float32))
        score = ct.where(j * TN + ct.arange(TN, dtype=ct.int32)[None, :] < length, score, -math.inf)
        acc, top, total = softmax_step(score, load_tokens(v, table, j * TN, PAGE, TN, D), acc, top, total, scale)
    ct.store(out, (sequence, head, 0, 0), (acc / total).astype(out.dtype).reshape((1, 1, TM, D)))
