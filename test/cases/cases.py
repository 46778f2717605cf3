"""Small inputs for kernels.py, with NumPy's answers."""
import numpy as np

from case import Case, integers, normal, poison, wide

F32, I32 = np.float32, np.int32


def cdiv(a, b):
    return -(-a // b)


def axpy(version="13.3"):
    x, y = normal(5000, dtype=F32), normal(5000, dtype=F32)
    return Case("axpy", (5,), [x, y, poison(5000, dtype=F32), 1.5], (1024,), {2: 1.5 * wide(x) + y}, 1e-6, version)


def matmul(m, n, k, tile, dtype=np.float16, version="13.3"):
    a, b = normal(m, k, dtype=dtype), normal(k, n, dtype=dtype)
    grid = (cdiv(m, tile[0]) * cdiv(n, tile[1]),)
    tolerance = 1.5e-3 if dtype == F32 else 1e-3
    return Case("matmul", grid, [a, b, poison(m, n, dtype=dtype)], tile, {2: wide(a) @ wide(b)}, tolerance, version)


def linear():
    x, w = normal(256, 320), normal(256, 320)
    return Case("linear", (4,), [x, w, poison(256, 256)], (128, 128, 64), {2: wide(x) @ wide(w).T}, 2e-3)


def gathered_matmul():
    a, rows, b = normal(304, 192), integers(304, 256), normal(192, 128)
    return Case("gathered_matmul", (2, 1), [a, rows, b, poison(256, 128)], (128, 128, 64),
                {3: wide(a)[rows] @ wide(b)}, 2e-3)


def row_softmax(x):
    weight = np.exp(x - x.max(-1, keepdims=True))
    return weight / weight.sum(-1, keepdims=True)


def attention(d, causal):
    q, k, v = (normal(2, 256, d) for _ in range(3))
    score = wide(q) @ wide(k).transpose(0, 2, 1) / d**0.5
    if causal:
        score = np.where(np.tri(256, dtype=bool), score, -np.inf)
    return Case("attention", (2, 2), [q, k, v, poison(2, 256, d), d**-0.5], (d, 128, 128, causal),
                {3: row_softmax(score) @ wide(v)}, 3e-3)


def softmax():
    x = normal(6, 4000)
    return Case("softmax", (6,), [x, poison(6, 4000)], (4096,), {1: row_softmax(wide(x))}, 2e-3)


def rms_norm():
    x, w = normal(6, 4000), normal(4000)
    want = wide(x) / np.sqrt((wide(x) ** 2).mean(1, keepdims=True) + 1e-5) * w
    return Case("rms_norm", (6,), [x, w, poison(6, 4000)], (4096,), {2: want}, 2e-3)


def layer_norm():
    x, w, bias = normal(4, 2560), normal(2560), normal(2560)
    want = (wide(x) - wide(x).mean(1, keepdims=True)) / np.sqrt(wide(x).var(1, keepdims=True) + 1e-5) * w + bias
    return Case("layer_norm", (4,), [x, w, bias, poison(4, 2560)], (1024,), {3: want}, 2e-3)


def swiglu():
    x = normal(4, 3072)
    gate, up = wide(x[:, :1536]), wide(x[:, 1536:])
    return Case("swiglu", (4, 2), [x, poison(4, 1536)], (1024,), {1: gate / (1 + np.exp(-gate)) * up}, 2e-3)


def transpose():
    x = normal(112, 144)
    return Case("transpose", (2, 3), [x, poison(144, 112)], (64,), {1: x.T})


def row_cumsum():
    x = normal(3, 4000, dtype=F32)
    return Case("row_cumsum", (3,), [x, poison(3, 4000, dtype=F32)], (4096,), {1: wide(x).cumsum(1)}, 1e-5)


def reduce_in_place():
    x, which = integers(9, 8, 32), np.array([5, 0, 3], I32)
    want = x.copy()
    want[which] += x[which].sum(1, keepdims=True)
    return Case("reduce_in_place", (3,), [x, which], (), {0: want})


def shared_accumulator():
    a, b = normal(64, 160), normal(160, 64)
    products = [wide(a[:, :32 * t]) @ wide(b[:32 * t]) for t in range(6)]
    return Case("shared_accumulator", (6,), [a, b, poison(384, 64, dtype=F32)], (),
                {2: np.vstack([1 + p + p.T for p in products])}, 1e-4)


def store_then_load():
    x = integers(1000, 64, 64)
    return Case("store_then_load", (1,), [x, poison(64, 64, dtype=I32), poison(64, 64, dtype=I32)], (),
                {1: x + 2, 2: x.T + 3})


def reduce_each_axis():
    x = integers(100000, 2, 4, 1024)
    sums = [x.sum(axis) for axis in range(3)]
    return Case("reduce_each_axis", (1,), [x, *(poison(*s.shape, dtype=I32) for s in sums)], (),
                dict(enumerate(sums, 1)))


def tiny_atomics():
    keys = integers(8, 40)
    return Case("tiny_atomics", (10,), [keys, np.zeros(8, I32), np.zeros(1, I32)], (),
                {1: np.bincount(keys, minlength=8), 2: np.array([10])})


def huge_tile():
    x = normal(4, 65536, dtype=F32)
    return Case("huge_tile", (1,), [x, poison(4, 65536, dtype=F32)], (), {1: x - x.max(1, keepdims=True)})


def nested_copy():
    x = integers(1000, 37, 51, dtype=np.int16)
    return Case("nested_copy", (3,), [x, poison(37, 51, dtype=np.int16)], (), {1: x})


CASES = {
    "axpy": axpy,
    "axpy_13_1": lambda: axpy("13.1"),
    "matmul": lambda: matmul(256, 256, 384, (128, 256, 64)),
    "matmul_13_2": lambda: matmul(128, 128, 128, (64, 64, 32), version="13.2"),
    "matmul_13_4": lambda: matmul(128, 128, 128, (128, 128, 64), version="13.4"),
    "matmul_edges": lambda: matmul(200, 136, 168, (128, 128, 64)),
    "matmul_unaligned": lambda: matmul(67, 45, 99, (64, 64, 32)),
    "matmul_tf32": lambda: matmul(128, 128, 96, (128, 128, 32), F32),
    "attention": lambda: attention(128, False),
    "attention_causal": lambda: attention(64, True),
    **{f.__name__: f for f in (
        linear, gathered_matmul, softmax, rms_norm, layer_norm, swiglu, transpose, row_cumsum,
        reduce_in_place, shared_accumulator, store_then_load, reduce_each_axis, tiny_atomics, huge_tile,
        nested_copy)},
}
