# mypy: allow-untyped-defs
# Triton reads a kernel's annotations as its own types, so only compile-time parameters have them.
"""The workloads in Triton, written for speed as its users would write them."""
import triton
import triton.language as tl


@triton.jit
def grouped_tile(rows, cols):
    block = tl.program_id(0)
    first = block // (8 * cols) * 8
    height = tl.minimum(rows - first, 8)
    return first + block % height, block % (8 * cols) // height


@triton.jit
def matmul_pointers(a, picked, b, c, m, n, k, b_row_stride, b_col_stride,
                    TM: tl.constexpr, TN: tl.constexpr, TK: tl.constexpr, WHOLE_K: tl.constexpr):
    i, j = grouped_tile(tl.cdiv(m, TM), tl.cdiv(n, TN))
    rows, cols, depth = i * TM + tl.arange(0, TM), j * TN + tl.arange(0, TN), tl.arange(0, TK)
    source_rows = rows % m
    if picked is not None:
        source_rows = tl.load(picked + source_rows)
    left = a + source_rows[:, None] * k + depth[None, :]
    right = b + depth[:, None] * b_row_stride + (cols % n)[None, :] * b_col_stride
    acc = tl.zeros((TM, TN), tl.float32)
    for step in range(tl.cdiv(k, TK)):
        if WHOLE_K:
            acc = tl.dot(tl.load(left), tl.load(right), acc)
        else:
            inside = depth < k - step * TK
            acc = tl.dot(tl.load(left, inside[None, :], 0.0), tl.load(right, inside[:, None], 0.0), acc)
        left += TK
        right += TK * b_row_stride
    tl.store(c + rows[:, None] * n + cols[None, :], acc, (rows[:, None] < m) & (cols[None, :] < n))


@triton.jit
def matmul_descriptors(a, b, c, m, n, k, TM: tl.constexpr, TN: tl.constexpr, TK: tl.constexpr,
                       COLUMN_MAJOR: tl.constexpr):
    i, j = grouped_tile(tl.cdiv(m, TM), tl.cdiv(n, TN))
    acc = tl.zeros((TM, TN), tl.float32)
    for step in range(tl.cdiv(k, TK)):
        left = a.load([i * TM, step * TK])
        if COLUMN_MAJOR:
            acc = tl.dot(left, b.load([j * TN, step * TK]).T, acc)
        else:
            acc = tl.dot(left, b.load([step * TK, j * TN]), acc)
    c.store([i * TM, j * TN], acc.to(c.dtype))


@triton.jit
def attend(acc, top, total, query, keys, values, rows, first, end, scale,
           D: tl.constexpr, TN: tl.constexpr, MASKED: tl.constexpr):
    for start in range(first, end, TN):
        cols = tl.multiple_of(start, TN) + tl.arange(0, TN)
        offsets = cols[:, None] * D + tl.arange(0, D)[None, :]
        score = tl.dot(query, tl.load(keys + offsets).T)
        if MASKED:
            score = tl.where(rows[:, None] >= cols[None, :], score, float("-inf"))
        new_top = tl.maximum(top, tl.max(score, 1) * scale)
        weight = tl.exp2(score * scale - new_top[:, None])
        shrink = tl.exp2(top - new_top)
        total = total * shrink + tl.sum(weight, 1)
        acc = tl.dot(weight.to(query.dtype), tl.load(values + offsets), acc * shrink[:, None])
        top = new_top
    return acc, top, total


@triton.jit
def attention(q, k, v, out, scale, length, D: tl.constexpr, TM: tl.constexpr, TN: tl.constexpr, CAUSAL: tl.constexpr):
    first, head = tl.program_id(0) * TM, tl.program_id(1) * length * D
    rows = first + tl.arange(0, TM)
    offsets = head + rows[:, None] * D + tl.arange(0, D)[None, :]
    query = tl.load(q + offsets)
    acc, total = tl.zeros((TM, D), tl.float32), tl.zeros((TM,), tl.float32)
    top = tl.full((TM,), float("-inf"), tl.float32)
    scale *= 1.4426950408889634
    acc, top, total = attend(acc, top, total, query, k + head, v + head, rows, 0, first if CAUSAL else length, scale,
                             D, TN, False)
    if CAUSAL:
        acc, top, total = attend(acc, top, total, query, k + head, v + head, rows, first, first + TM, scale,
                                 D, TN, True)
    tl.store(out + offsets, acc / total[:, None])


@triton.jit
def axpy(x, y, out, alpha, size, T: tl.constexpr):
    at = tl.program_id(0) * T + tl.arange(0, T)
    result = alpha * tl.load(x + at, at < size).to(tl.float32) + tl.load(y + at, at < size).to(tl.float32)
    tl.store(out + at, result, at < size)


@triton.jit
def softmax(x, y, width, T: tl.constexpr):
    row, cols = tl.program_id(0) * width, tl.arange(0, T)
    values = tl.load(x + row + cols, cols < width, float("-inf")).to(tl.float32)
    weight = tl.exp(values - tl.max(values))
    tl.store(y + row + cols, weight / tl.sum(weight), cols < width)


@triton.jit
def rms_norm(x, w, y, width, T: tl.constexpr):
    row, cols = tl.program_id(0) * width, tl.arange(0, T)
    values = tl.load(x + row + cols, cols < width, 0.0).to(tl.float32)
    scale = tl.rsqrt(tl.sum(values * values) / width + 1e-5)
    tl.store(y + row + cols, values * scale * tl.load(w + cols, cols < width).to(tl.float32), cols < width)


@triton.jit
def layer_norm(x, w, bias, y, width, T: tl.constexpr):
    row = tl.program_id(0) * width
    sums, squares = tl.zeros((T,), tl.float32), tl.zeros((T,), tl.float32)
    for start in range(0, width, T):
        cols = start + tl.arange(0, T)
        values = tl.load(x + row + cols, cols < width, 0.0).to(tl.float32)
        sums += values
        squares += values * values
    mean = tl.sum(sums) / width
    scale = tl.rsqrt(tl.sum(squares) / width - mean * mean + 1e-5)
    for start in range(0, width, T):
        cols = start + tl.arange(0, T)
        values = (tl.load(x + row + cols, cols < width).to(tl.float32) - mean) * scale
        values = values * tl.load(w + cols, cols < width).to(tl.float32) + tl.load(bias + cols, cols < width)
        tl.store(y + row + cols, values, cols < width)


@triton.jit
def swiglu(x, y, width, T: tl.constexpr):
    row, cols = tl.program_id(0) * width, tl.program_id(1) * T + tl.arange(0, T)
    gate = tl.load(x + 2 * row + cols, cols < width).to(tl.float32)
    up = tl.load(x + 2 * row + width + cols, cols < width).to(tl.float32)
    tl.store(y + row + cols, gate / (1 + tl.exp(-gate)) * up, cols < width)


@triton.jit
def transpose(x, y, height, width, T: tl.constexpr):
    rows, cols = (tl.program_id(0) * T + tl.arange(0, T))[:, None], (tl.program_id(1) * T + tl.arange(0, T))[None, :]
    inside = (rows < height) & (cols < width)
    tl.store(y + cols * height + rows, tl.load(x + rows * width + cols, inside), inside)


@triton.jit
def row_cumsum(x, y, width, T: tl.constexpr):
    row, cols = tl.program_id(0) * width, tl.arange(0, T)
    tl.store(y + row + cols, tl.cumsum(tl.load(x + row + cols, cols < width, 0.0)), cols < width)
