"""Kernels with one bug each. A line that ends in `# error` or `# note` must be reported as that, and no other."""
import inspect
import re

import cuda.tile as ct
import numpy as np
import pytest

import tilecodegen

ZERO = ct.PaddingMode.ZERO


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


def report(grid, kernel, *arguments):
    with pytest.raises(tilecodegen.Error) as failure:
        ct.launch(0, grid, kernel, arguments)
    lines, first = inspect.getsourcelines(inspect.stack()[1].frame)
    marked = {(match[1], first + index) for index, line in enumerate(lines)
              if (match := re.search(r"# (error|note)$", line))}
    found = failure.value.diagnostics
    assert {(each.severity, each.line) for each in found} == marked
    for each in found:
        assert each.file.endswith("planted_bugs.py") and lines[each.line - first].strip() in str(failure.value)
    return found[0].message


def test_ragged_sum():
    @ct.kernel
    def kernel(x, total):
        values = ct.load(x, (0,), (16,))  # note
        ct.store(total, (0,), ct.sum(values, keepdims=True))  # error

    assert "undefined padding of 'x' reaches element [0] of 'total'" in report((1,), kernel, ones(13), ones(1))


def test_product_with_a_ragged_k():
    @ct.kernel
    def kernel(a, b, c):
        acc = ct.zeros((8, 8), ct.float32)
        for k in range(ct.cdiv(a.shape[1], 8)):
            left = ct.load(a, (ct.bid(0), k), (8, 8), padding_mode=ZERO)
            right = ct.load(b, (k, 0), (8, 8))  # note
            acc = ct.mma(left, right, acc)
        ct.store(c, (ct.bid(0), 0), acc)  # error

    message = report((2,), kernel, ones(16, 12), ones(12, 8), ones(16, 8))
    assert "padding of 'b' reaches element [0, 0] of 'c' (element [0, 0] of block [0, 0, 0])" in message


def test_padding_in_a_helper_of_a_helper():
    def put(y, tile):
        ct.store(y, (0, ct.bid(0)), tile)  # error

    def put_doubled(y, tile):
        put(y, tile * 2)  # note

    @ct.kernel
    def kernel(x, y):
        tile = ct.load(x, (0, ct.bid(0)), (4, 8))  # note
        put_doubled(y, tile)  # note

    message = report((2,), kernel, ones(4, 13), ones(16, 4).T)
    assert "reaches element [0, 13] of 'y' (element [0, 5] of block [1, 0, 0])" in message


def test_padding_decides_a_branch():
    @ct.kernel
    def kernel(x, y):
        largest = ct.max(ct.load(x, (0,), (8,)))  # note
        if largest > 0:  # error
            ct.store(y, (0,), ct.ones((1,), ct.float32))

    assert "undefined padding of 'x' reaches a branch" in report((1,), kernel, ones(5), ones(1))


def test_padding_bounds_a_loop():
    @ct.kernel
    def kernel(lengths, y):
        total = ct.sum(ct.load(lengths, (0,), (4,)))  # note
        for i in range(total):  # error
            ct.store(y, (i,), ct.ones((1,), ct.float32))

    assert "of 'lengths' reaches the bounds of a loop" in report((1,), kernel, ones(3, dtype=np.int32), ones(8))


def test_padding_as_indices_of_a_scatter():
    @ct.kernel
    def kernel(places, y):
        indices = ct.load(places, (0,), (8,))  # note
        ct.scatter(y, indices, 1.0)  # error

    message = report((1,), kernel, np.arange(6, dtype=np.int32), ones(8))
    assert "of 'places' reaches an address or its mask (element [6] of" in message


def test_padding_as_indices_of_an_unchecked_gather():
    @ct.kernel
    def kernel(places, x, y):
        indices = ct.load(places, (0,), (8,))  # note
        values = ct.gather(x, indices, check_bounds=False)  # error
        ct.store(y, (0,), values)

    message = report((1,), kernel, np.arange(6, dtype=np.int32), ones(8), ones(6))
    assert "of 'places' reaches an address (element [6] of" in message


def test_a_forgotten_axis_of_the_grid():
    @ct.kernel
    def kernel(y):
        if ct.bid(1) == 0:
            ct.store(y, (ct.bid(0), 0), ct.ones((4, 4), ct.float32))  # note
        else:
            ct.store(y, (ct.bid(0), 0), ct.zeros((4, 4), ct.float32))  # error

    message = report((2, 2), kernel, ones(8, 8))
    assert "race: writes element [0, 0] of 'y', which block [0, 0, 0] writes" in message and "[0, 1, 0])" in message


def test_a_sum_without_atomics():
    @ct.kernel
    def kernel(x, total):
        old = ct.load(total, (0,), (1,))  # error
        ct.store(total, (0,), old + ct.sum(ct.load(x, (ct.bid(0),), (4,))))  # note

    assert "race: reads element [0] of 'total', which block [0, 0, 0] writes" in report((2,), kernel, ones(8), ones(1))


def test_a_transpose_in_place():
    @ct.kernel
    def kernel(x, y):
        tile = ct.load(x, (ct.bid(0), ct.bid(1)), (4, 4))  # error
        ct.store(y, (ct.bid(1), ct.bid(0)), ct.transpose(tile))  # note

    matrix = ones(8, 8)
    assert "race: reads element [0, 4] of 'x', which block [1, 0, 0] writes" in report((2, 2), kernel, matrix, matrix)


def test_a_flag_that_is_only_relaxed():
    @ct.kernel
    def kernel(data, flag, y):
        if ct.bid(0) == 1:
            ct.store(data, (0,), ct.ones((4,), ct.float32))  # note
            ct.atomic_xchg(flag, 0, 2, memory_order=ct.MemoryOrder.RELAXED)
        else:
            while ct.atomic_add(flag, 0, 0, memory_order=ct.MemoryOrder.RELAXED) != 2:
                pass
            values = ct.load(data, (0,), (4,))  # error
            ct.store(y, (0,), values)

    message = report((2,), kernel, ones(4), ones(1, dtype=np.int32), ones(4))
    assert "race: reads element [0] of 'data', which block [1, 0, 0] writes" in message


def test_a_loop_that_goes_one_tile_too_far():
    @ct.kernel
    def kernel(xs, y):
        total = ct.zeros((4,), ct.float32)
        for i in range(xs[1].shape[0] // 4 + 1):
            total += ct.load(xs[1], (i,), (4,), padding_mode=ZERO)  # note
        ct.store(y, (0,), total)  # error

    message = report((1,), kernel, [ones(9), ones(8)], ones(4))
    assert "a tile wholly outside 'xs[1]' reaches element [0] of 'y'" in message
