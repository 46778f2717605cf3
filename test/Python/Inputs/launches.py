"""ct.launch and ct.tune under tile-exec --device, with NumPy arrays. The checks must find nothing here."""
import dataclasses
import threading

import cuda.tile as ct
import ml_dtypes
import numpy as np
import pytest
from cuda.tile.tune import exhaustive_search

import tilecodegen


@ct.kernel
def copy(x, y, TILE: ct.Constant[int]):
    ct.store(y, (ct.bid(0),), ct.load(x, (ct.bid(0),), (TILE,)))


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.uint16, np.int64, np.float16, np.float64, ml_dtypes.bfloat16,
                                   ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_element_types_and_strides(dtype):
    x = (np.arange(42) % 7).astype(dtype)[1::2]
    y = np.zeros(21, dtype)
    ct.launch(0, (3,), copy, (x, y, 8))
    assert y.tobytes() == x.tobytes()


def test_arrays_of_one_element_or_none():
    y = np.zeros(1, np.float32)
    ct.launch(0, (1,), copy, (y + 3, y, 1))
    ct.launch(0, (1,), copy, (y[:0] + 1, y[:0], 1))
    assert y[0] == 3


def test_lists_tuples_and_scalars():
    @ct.kernel
    def kernel(parts, pair, negates: bool, shift: int):
        y, scale = pair
        total = ct.zeros((4,), ct.float32)
        for i in range(len(parts)):
            total += ct.load(parts[i], (0,), (4,))
        ct.store(y, (0,), (-total if negates else total) * scale + shift)

    parts, y = [np.arange(4, dtype=np.float32) * 10**power for power in range(3)], np.zeros(4, np.float32)
    ct.launch(0, (1,), kernel, (parts, (y, 0.5), True, -7))
    assert np.array_equal(y, np.arange(4) * -55.5 - 7)


@pytest.mark.skipif(ct.__version__.startswith("1.6."), reason="this release takes no dataclasses")
def test_a_dataclass():
    @dataclasses.dataclass(frozen=True)
    class Job:
        y: object
        value: float

    @ct.kernel
    def kernel(job):
        ct.store(job.y, (0,), ct.full((2,), job.value, ct.float32))

    job = Job(np.zeros(2, np.float32), 1.5)
    ct.launch(0, (1,), kernel, (job,))
    assert job.y.tolist() == [1.5, 1.5]


def test_an_update_in_place_happens_and_prints_once(capsys):
    @ct.kernel
    def kernel(x):
        ct.printf("block %d\n", ct.bid(0))
        ct.store(x, (ct.bid(0),), ct.load(x, (ct.bid(0),), (4,)) + 1)

    x = np.arange(7, dtype=np.int32)
    ct.launch(0, (2,), kernel, (x,))
    assert np.array_equal(x, np.arange(1, 8)) and capsys.readouterr().out == "block 0\nblock 1\n"


def test_padding_that_is_masked_or_only_gathered_with():
    @ct.kernel
    def kernel(places, x, total, y):
        indices = ct.load(places, (0,), (8,))
        is_inside = ct.arange(8, dtype=ct.int32) < places.shape[0]
        ct.store(total, (0,), ct.sum(ct.where(is_inside, indices, 0), keepdims=True))
        ct.store(y, (0,), ct.gather(x, indices))

    places, total, y = np.array([3, 1, 2], np.int32), np.zeros(1, np.int32), np.zeros(3)
    ct.launch(0, (1,), kernel, (places, np.arange(4.0) * 2, total, y))
    assert total[0] == 6 and y.tolist() == [6, 2, 4]


def test_the_first_block_waits_for_all_the_others():
    @ct.kernel
    def kernel(parts, arrived, total):
        ct.store(parts, (ct.bid(0),), ct.full((1,), ct.bid(0), ct.int32))
        ct.atomic_add(arrived, 0, 1)
        if ct.bid(0) == 0:
            while ct.atomic_add(arrived, 0, 0) < ct.num_blocks(0):
                pass
            ct.store(total, (0,), ct.sum(ct.load(parts, (0,), (16,)), keepdims=True))

    total = np.zeros(1, np.int32)
    ct.launch(0, (16,), kernel, (np.zeros(16, np.int32), np.zeros(1, np.int32), total))
    assert total[0] == 120


def test_tuning_chooses_among_the_configurations_that_compile():
    x, y = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
    result = exhaustive_search([3, 16, 64], 0, lambda tile: (ct.cdiv(64, tile),), copy, lambda tile: (x, y, tile))
    assert result.best.config in (16, 64) and len(result.failures) == 1 and np.array_equal(x, y)


def test_each_search_runs_each_configuration_once():
    @ct.kernel
    def add(total, amount):
        ct.atomic_add(total, 0, amount)

    total = np.zeros(1, np.int32)
    for expected in 110, 220:
        exhaustive_search([10, 100], 0, lambda _: (1,), add, lambda amount: (total, amount))
        assert total[0] == expected


def test_tuning_gives_up_on_a_launch_that_never_ends():
    @ct.kernel
    def count_up(counter, step):
        while ct.atomic_add(counter, 0, step) != 1:
            pass

    result = exhaustive_search([2, 1], 0, lambda _: (1,), count_up, lambda step: (np.zeros(1, np.int32), step),
                               single_run_timeout_sec=0.2)
    assert result.best.config == 1
    assert [(config, kind.__name__) for config, kind, _ in result.failures] == [(2, "TileLaunchTimeoutError")]


def test_threads_take_turns():
    xs, ys = np.arange(64.0).reshape(4, 16), np.zeros((4, 16))
    threads = [threading.Thread(target=ct.launch, args=(0, (2,), copy, (x, y, 8))) for x, y in zip(xs, ys, strict=True)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert np.array_equal(xs, ys)


def test_bad_launches():
    x = np.zeros(8, np.float32)
    for error, text, launch in [
        (TypeError, "expected a stream", (None, (1,), copy, (x, x, 8))),
        (TypeError, "as the grid", (0, 1, copy, (x, x, 8))),
        (ValueError, "no size below 1", (0, (1, 0), copy, (x, x, 8))),
        (TypeError, "ct.kernel", (0, (1,), print, ())),
        (TypeError, "argument", (0, (1,), copy, (x, x))),
        (TypeError, "no arrays of complex64", (0, (1,), copy, (x.view(np.complex64), x, 8))),
        (tilecodegen.Error, "write to 'y', which is read-only", (0, (1,), copy, (x, np.broadcast_to(x, 8), 8))),
    ]:
        with pytest.raises(error, match=text):
            ct.launch(*launch)
