"""The backward pass of attention, in two forms. Each kernel is one launch.

Tensors are (batch * heads, length, D), and the length is a multiple of every tile. `grads` holds dQ, dK and dV, and
`lse` the logarithm of each softmax's sum, from the forward pass.
"""
import cuda.tile as ct

from .edits import Int
from .model_kernels import LOG2E, Bool, load_rows

DQ, DK, DV = range(3)


def store_gradient(grads: ct.Array, which: int, head: int, i: int, rows: ct.Tile) -> None:
    ct.store(grads, (which, head, i, 0), rows.astype(grads.dtype).reshape((1, 1, rows.shape[0], rows.shape[1])))


def store_delta(out: ct.Array, dout: ct.Array, delta: ct.Array, D: int, T: int) -> None:
    i, head = ct.bid(0), ct.bid(1)
    terms = load_rows(out, head, i, T, D).astype(ct.float32) * load_rows(dout, head, i, T, D).astype(ct.float32)
    ct.store(delta, (head, i), ct.sum(terms, 1).reshape((1, T)))


def key_step(k: ct.Tile, v: ct.Tile, q: ct.Array, dout: ct.Array, lse: ct.Array, delta: ct.Array, dk: ct.Tile,
             dv: ct.Tile, i: int, scale: float, TM: int, CAUSAL: bool) -> tuple[ct.Tile, ct.Tile, ct.Tile]:
    """Adds one tile of queries to dK and dV, and gives dS too. Scores are transposed: a row is a key."""
    j, head, TN, D = ct.bid(0), ct.bid(1), k.shape[0], k.shape[1]
    query, slope = load_rows(q, head, i, TM, D), load_rows(dout, head, i, TM, D)
    score = ct.mma(k, ct.transpose(query), ct.zeros((TN, TM), ct.float32))
    weight = ct.exp2(score * (scale * LOG2E) - ct.load(lse, (head, i), (1, TM)) * LOG2E, flush_to_zero=True)
    if CAUSAL and i * TM < (j + 1) * TN:
        keys = j * TN + ct.arange(TN, dtype=ct.int32)[:, None]
        weight = ct.where(i * TM + ct.arange(TM, dtype=ct.int32)[None, :] >= keys, weight, 0.0)
    dv = ct.mma(weight.astype(q.dtype), slope, dv)
    dp = ct.mma(v, ct.transpose(slope), ct.zeros((TN, TM), ct.float32))
    ds = (weight * (dp - ct.load(delta, (head, i), (1, TM)))).astype(q.dtype)
    return ct.mma(ds, query, dk), dv, ds


# The split form: four MMAs for dK and dV, and three more for dQ.

@ct.kernel
def prepare(out: ct.Array, dout: ct.Array, delta: ct.Array, D: Int, T: Int) -> None:
    store_delta(out, dout, delta, D, T)


@ct.kernel
def dk_dv(q: ct.Array, k: ct.Array, v: ct.Array, dout: ct.Array, lse: ct.Array, delta: ct.Array, grads: ct.Array,
          scale: float, D: Int, TN: Int, TM: Int, CAUSAL: Bool) -> None:
    j, head = ct.bid(0), ct.bid(1)
    key, value = load_rows(k, head, j, TN, D), load_rows(v, head, j, TN, D)
    dk, dv = ct.zeros((TN, D), ct.float32), ct.zeros((TN, D), ct.float32)
    for i in range(j * TN // TM if CAUSAL else 0, q.shape[1] // TM):
        dk, dv, _ = key_step(key, value, q, dout, lse, delta, dk, dv, i, scale, TM, CAUSAL)
    store_gradient(grads, DK, head, j, dk * scale)
    store_gradient(grads, DV, head, j, dv)


@ct.kernel
def dq(q: ct.Array, k: ct.Array, v: ct.Array, dout: ct.Array, lse: ct.Array, delta: ct.Array, grads: ct.Array,
       scale: float, D: Int, TM: Int, TN: Int, CAUSAL: Bool) -> None:
    i, head = ct.bid(0), ct.bid(1)
    query, slope = load_rows(q, head, i, TM, D), load_rows(dout, head, i, TM, D)
    shift = ct.load(lse, (head, i), (1, TM)).reshape((TM, 1)) * LOG2E
    mean = ct.load(delta, (head, i), (1, TM)).reshape((TM, 1))
    row = i * TM + ct.arange(TM, dtype=ct.int32)[:, None]
    acc = ct.zeros((TM, D), ct.float32)
    for j in range(ct.cdiv((i + 1) * TM if CAUSAL else k.shape[1], TN)):
        key, value = load_rows(k, head, j, TN, D), load_rows(v, head, j, TN, D)
        score = ct.mma(query, ct.transpose(key), ct.zeros((TM, TN), ct.float32))
        weight = ct.exp2(score * (scale * LOG2E) - shift, flush_to_zero=True)
        if CAUSAL and (j + 1) * TN > i * TM:
            weight = ct.where(row >= j * TN + ct.arange(TN, dtype=ct.int32)[None, :], weight, 0.0)
        dp = ct.mma(slope, ct.transpose(value), ct.zeros((TM, TN), ct.float32))
        acc = ct.mma((weight * (dp - mean)).astype(k.dtype), key, acc)
    store_gradient(grads, DQ, head, i, acc * scale)


# The fused form: five MMAs, and dQ is summed in f32 by atomics.

@ct.kernel
def prepare_and_clear(out: ct.Array, dout: ct.Array, delta: ct.Array, dq_sum: ct.Array, D: Int, T: Int) -> None:
    store_delta(out, dout, delta, D, T)
    ct.store(dq_sum, (ct.bid(1), ct.bid(0), 0), ct.zeros((1, T, D), ct.float32))


@ct.kernel
def dq_dk_dv(q: ct.Array, k: ct.Array, v: ct.Array, dout: ct.Array, lse: ct.Array, delta: ct.Array, grads: ct.Array,
             dq_sum: ct.Array, scale: float, D: Int, TN: Int, TM: Int, CAUSAL: Bool) -> None:
    j, head = ct.bid(0), ct.bid(1)
    key, value = load_rows(k, head, j, TN, D), load_rows(v, head, j, TN, D)
    dk, dv = ct.zeros((TN, D), ct.float32), ct.zeros((TN, D), ct.float32)
    dq_tiles = dq_sum.tiled_view((1, TM, D))
    for i in range(j * TN // TM if CAUSAL else 0, q.shape[1] // TM):
        dk, dv, ds = key_step(key, value, q, dout, lse, delta, dk, dv, i, scale, TM, CAUSAL)
        part = ct.mma(ct.transpose(ds), key, ct.zeros((TM, D), ct.float32))
        dq_tiles.atomic_store_add((head, i, 0), part.reshape((1, TM, D)))
    store_gradient(grads, DK, head, j, dk * scale)
    store_gradient(grads, DV, head, j, dv)


@ct.kernel
def round_dq(dq_sum: ct.Array, grads: ct.Array, scale: float, D: Int, T: Int) -> None:
    i, head = ct.bid(0), ct.bid(1)
    store_gradient(grads, DQ, head, i, load_rows(dq_sum, head, i, T, D) * scale)
