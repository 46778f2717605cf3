"""The JIT of `import tilecodegen`."""
import ctypes
import gc
import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest

import tilecodegen
from tilecodegen import Cache, Device, Error, Function, Program, Trace

ROOT = Path(__file__).parents[3]
SCALE = """cuda_tile.module @test {
  param $T : type of %x = f32
  param $N : int = 16 tune [4, 16]
  param $SCALE : float = 2.0
  param $EXTRA = {sizes = [1, [2, 3]], flag = true}
  entry @scale(%x: tile<ptr<$T>>, %x.shape0: tile<i32>, %x.stride0: tile<i32>, %bias: tile<$T>) {
    %view = make_tensor_view %x, shape = [%x.shape0], strides = [%x.stride0] : tile<i32> -> !view
    %tiles = make_partition_view %view : !tiles
    %i, %j, %k = get_tile_block_id : tile<i32>
    %old, %loaded = load_view_tko weak %tiles[%i] : !tiles, tile<i32> -> !tile, token
    %scale = constant <$T: $SCALE> : !tile
    %one = reshape %bias : tile<$T> -> tile<1x$T>
    %all = broadcast %one : tile<1x$T> -> !tile
    %new = fma %old, %scale, %all : !tile
    %t = store_view_tko weak %new, %tiles[%i] token = %loaded : !tile, !tiles, tile<i32> -> token
  }
}
!view = tensor_view<?x$T, strides=[?]>
!tiles = partition_view<tile=($N), !view>
!tile = tile<$N x $T>
"""
ENDLESS = """entry @count() {
  %one = constant <i64: 1> : tile<i64>
  loop iter_values(%n = %one) : tile<i64> {
    %next = addi %n, %one : tile<i64>
    continue %next : tile<i64>
  }
}"""
INTERPRETER = Device("interp")


def cover(size):
    return lambda values: -(-size // values["N"])


class Foreign:
    """A tensor that has nothing but DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@pytest.mark.parametrize("kind", ["interp", "sim"])
def test_arguments_go_by_position_and_by_name(kind):
    scale = Function(SCALE, device=Device(kind))
    gc.collect()  # the function keeps its device
    x = np.arange(40, dtype=np.float64)
    kernel = scale(Foreign(x[::2]), bias=1, SCALE=3.0, N=8, EXTRA={"a": [True, "f16", -1.5]}, grid=cover(20))
    assert np.array_equal(x, [3 * i + 1 if i % 2 == 0 else i for i in range(40)])
    assert kernel.values == {"T": "f64", "N": 8, "SCALE": 3.0, "EXTRA": {"a": [True, "f16", -1.5]}}
    assert kernel.cubin is None and (".entry scale" in kernel.ptx if kind == "sim" else kernel.ptx is None)


def test_bytecode_and_an_empty_grid():
    x, y = np.ones((6, 4000), np.float16), np.zeros((6, 4000), np.float16)
    softmax = Function(ROOT / "test/cases/bytecode/softmax.tileirbc", device=INTERPRETER)
    arguments = x.ravel(), 6, 4000, 4000, 1, y.ravel(), 6, 4000, 4000, 1
    softmax(*arguments, grid=(6, 0))
    assert not y.any()
    softmax(*arguments, grid=[6])
    assert (y == np.float16(1 / 4000)).all()


def test_tuning_and_the_cache(tmp_path):
    for expected_candidates in 2, 0:
        candidates, cache, x = [], Cache(tmp_path), np.ones(32, np.float32)
        scale = Function(SCALE, device=Device("sim"), cache=cache, tune=True, progress=candidates.append)
        assert scale(x, 1.0, grid=cover(32)).values["N"] in (4, 16) and (x == 3).all()
        assert [each.values["N"] for each in candidates if each.seconds > 0].count(4) == expected_candidates // 2
        assert cache.counters["compiles"] == len(candidates) == expected_candidates


def test_a_shipped_cache_is_only_read(tmp_path):
    def compiles(cache, size):
        Function(SCALE, device=Device("sim"), cache=cache).compile(N=size)
        return cache.counters["compiles"]

    def shipped_files():
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "shipped").rglob("*")}

    assert compiles(Cache(tmp_path / "shipped"), 4) == 1
    before = shipped_files()
    for size, expected in (4, 0), (16, 1), (16, 0):
        assert compiles(Cache(tmp_path / "own", shipped=tmp_path / "shipped"), size) == expected
    assert shipped_files() == before
    with pytest.warns(match="no folder .*mistyped"):
        Cache(tmp_path / "own", shipped=tmp_path / "mistyped")


def test_host_functions():
    x, weight, y = np.full((2, 8), 3, np.float16), np.arange(8, dtype=np.float16), np.zeros((2, 8), np.float16)
    rms = Program(ROOT / "examples/host/norm.mlir", values={"ALIGN": 1}, device=INTERPRETER)
    rms(x, weight, 0.0, None, y=y)
    assert np.array_equal(y, [weight, weight])
    with pytest.raises(Error, match=r"norm.mlir:\d+:\d+: error: in @rms: size 0 of %weight is 4"):
        rms(x, weight[:4], 0.0, y=y)
    with pytest.raises(Error, match=r"\(out\); there are x, weight, \w+, bias, y"):
        rms(x, weight, 0.0, out=y)


def test_a_trace_session():
    scale, x = Function(SCALE, device=INTERPRETER), np.ones(32, np.float32)
    with Trace() as trace:
        scale(x, 1.0, grid=2)
    scale(x, 1.0, grid=2)
    names = [event["name"] for event in json.loads(trace.json())["traceEvents"]]
    assert trace.launch_count == 1 and "scale: 1 launch" in trace.summary()
    assert sum(name.startswith("kernel") for name in names) == 2 and (x == 7).all()


def test_errors_have_their_diagnostics():
    with pytest.raises(Error) as failure:
        Function("entry @k() {\n  %x = nonsense\n}", device=INTERPRETER)
    (diagnostic,) = failure.value.diagnostics
    assert (failure.value.status, diagnostic.line, diagnostic.source_line) == ("INPUT", 2, "  %x = nonsense")
    scale, x = Function(SCALE, device=INTERPRETER), np.ones(4, np.float32)
    for error, text, call in [
        (Error, "there is no parameter 'bais'; there are x, bias, T, N, SCALE, EXTRA", lambda: scale(x, bais=1)),
        (Error, "'bias' has no value", lambda: scale(x)),
        (Error, "negative stride", lambda: scale(x[::-1], 1)),
        (TypeError, "found object", lambda: scale(x, object())),
        (OverflowError, "64 bits", lambda: scale(x, 2**64)),
        (ValueError, "read-only", lambda: scale(np.broadcast_to(x, 4), 1)),
        (ValueError, "one to three sizes", lambda: scale(x, 1, grid=(1, 1, 1, 1))),
        (KeyError, "TM", lambda: scale(x, 1, grid=lambda values: values["TM"])),
        (ValueError, "pass Path", lambda: Function("scale.mlir")),
        (ValueError, "kind of device", lambda: Device("tpu")),
        (Error, "sm_10", lambda: Device("sim", target="sm_10")),
    ]:
        with pytest.raises(error, match=text):
            call()
    assert (x == 1).all()


def test_warnings_and_prints(capsys):
    source = """entry @k(%n: tile<i32>) {
      %quotient = divi %n, %n signed : tile<i32>
      %printed = print_tko "%d", %n : tile<i32> -> token
    }"""
    with pytest.warns(tilecodegen.TileWarning, match="division by zero"):
        Function(source, device=INTERPRETER)(0)
    assert capsys.readouterr().out == "0"


def test_a_function_may_be_collected_while_its_device_is_busy():
    def stop(*_):
        functions.clear()
        raise TimeoutError

    device = Device("interp", progress=stop)
    functions = [Function(SCALE, device=device)]
    functions[0].compile()
    with pytest.raises(TimeoutError):
        Function(ENDLESS, device=device)()


def test_a_signal_stops_a_long_launch():
    """Its handler runs as Ctrl-C's does."""
    reports = []

    def note(*counts):
        reports.append(counts)
        signal.setitimer(signal.ITIMER_REAL, 0.01)

    signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        Function(ENDLESS, device=Device("interp", progress=note))(grid=3)
    assert reports[0] == (0, 3)


def test_a_gpu_gets_the_callers_stream(monkeypatch):
    """Every kernel of the mock driver stores its second argument at its first."""
    monkeypatch.setenv("TILE_LIBCUDA", os.environ["MOCK_CUDA"])
    device, value = Device(), ctypes.c_int32()
    store = Function("entry @store(%p: tile<ptr<i32>>, %value: tile<i32>) {}", device=device)

    class Stream:
        def __cuda_stream__(self):
            return 0, 0x1234

    kernel = store(tilecodegen.Pointer(ctypes.addressof(value)), 7, stream=Stream())
    device.synchronize(0x1234)
    assert device.kind == "cuda" and value.value == 7 and kernel.cubin
    assert ctypes.c_void_p.in_dll(ctypes.CDLL(os.environ["MOCK_CUDA"]), "mock_stream").value == 0x1234
