"""Checks the cache and the JIT against a real GPU and its driver. Prints a line for each check, and goes on after one
that fails. Needs PyTorch, and the build's bin/ and lib/.

usage: embed.py BUILD_DIR [--mock LIBRARY]

With --mock it is a rehearsal: the tools get that driver, and the eager calls get NumPy and the simulator.
"""
import ctypes as c
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from harness import CUDA, INTEGER, ROOT, SIMULATOR, TENSOR, WORK, Argument, Session, attempt, finish, options, run, work

MATMUL = ROOT / "examples/embed/matmul.mlir"


# ---- The cache, across processes ----

def store(cache, **expected):
    """Runs a kernel that stores 7, in a new process, and checks its result and what the cache counted."""
    given, result = f"{cache}-in.npy", Path(f"{cache}-out.npy")
    np.save(given, np.zeros(2, np.int32))
    result.unlink(missing_ok=True)
    output = run("tile-run", ROOT / "test/Tools/Inputs/store.mlir", "--device", "cuda", "--cache-stats",
                 "--save", f"0={result}", "--", given, 7, TILE_CACHE_DIR=str(cache))
    assert np.load(result).tolist() == [7, 0], f"wrong result: {np.load(result)}"
    counts = {name: int(count) for name, count in re.findall(r"(\w+) (\d+)", output.partition("cache: ")[2])}
    assert all(counts[name] == count for name, count in expected.items()), f"expected {expected}:\n{output}"
    return output


def a_fresh_process_hits_what_a_cold_one_stored():
    store(WORK / "cold", hits=0, compiles=1, links=1, writes=2)
    store(WORK / "cold", hits=1, compiles=0, links=0, writes=0)


def refuse(cache, keeps_ptx):
    store(cache, compiles=1)
    run("spoil-cubins", cache)
    for entry in cache.glob("v1/??/*"):
        if not keeps_ptx and entry.read_bytes()[12] == 2:
            entry.unlink()
    # One hit is the refused entry's own.
    output = store(cache, hits=1 + keeps_ptx, compiles=int(not keeps_ptx), links=1, rejects=1)
    store(cache, hits=1, compiles=0, links=0, rejects=0)
    return re.search(r"replacing a cached kernel: (.*)", output)[1]


def a_refused_cubin_is_linked_again_from_the_ptx_entry():
    return refuse(WORK / "relink", True)


def a_refused_cubin_is_compiled_again_without_the_ptx_entry():
    return refuse(WORK / "recompile", False)


def the_example_tunes_once_and_is_right():
    # The mock computes nothing, so the rehearsal leaves the example no driver.
    variables = {"TILE_LIBCUDA": str(WORK / "none")} if options.mock else {}
    cold = run("embed", MATMUL, WORK / "example", **variables)
    assert "dropped" not in cold and "tunings: 1" in cold and ("interpreter" in cold) == bool(options.mock), cold
    warm = run("embed", MATMUL, WORK / "example", **variables)
    assert "compiles: 0, tunings: 0" in warm, warm
    return "; ".join(cold.splitlines())


def an_eager_call_costs_a_bare_launch_and_a_disk_hit_a_millisecond():
    output = run("jit-bench", MATMUL, "--cache", WORK / "bench")
    extra, hit = (float(re.search(rf"{label}: (\S+) us", output)[1]) for label in ("eager call", "disk hit"))
    assert options.mock or (extra < 1 and hit < 1000), output
    return "; ".join(output.splitlines())


# ---- The library, through ctypes and DLPack ----

ChooseGrid = c.CFUNCTYPE(None, c.c_void_p, c.c_void_p, c.POINTER(c.c_uint64))


class LaunchOptions(c.Structure):
    _fields_ = [("size", c.c_size_t), ("grid", c.c_uint64 * 3), ("stream", c.c_void_p), ("choose_grid", ChooseGrid),
                ("user_data", c.c_void_p)]


class FunctionOptions(c.Structure):
    _fields_ = [("size", c.c_size_t), ("entry", c.c_char_p), ("compile", c.c_void_p), ("flags", c.c_uint64)]


TUNE = 2
capsule_pointer = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(("PyCapsule_GetPointer", c.pythonapi))


class Matmul(Session):
    def __init__(self, flags):
        super().__init__(SIMULATOR if options.mock else CUDA)
        self.library.tile_argument_find.restype = c.POINTER(Argument)
        self.function = c.c_void_p()
        source = MATMUL.read_bytes()
        self.check(self.library.tile_function_from_source(
            self.context, self.device, b"matmul.mlir", source, c.c_size_t(len(source)),
            c.byref(FunctionOptions(c.sizeof(FunctionOptions), None, None, flags)), c.byref(self.function)))

    def __call__(self, a, b, out, stream, **values):
        def choose_grid(_, chosen, grid):
            for axis, name in enumerate((b"TM", b"TN")):
                grid[axis] = -(-out.shape[axis] // self.library.tile_argument_find(c.c_void_p(chosen), name)[0].value)

        capsules = [to_dlpack(tensor) for tensor in (a, b, out)]
        arguments = [Argument(None, TENSOR, 0, capsule_pointer(capsule, b"dltensor")) for capsule in capsules]
        arguments += [Argument(name.encode(), INTEGER, 0, value) for name, value in values.items()]
        launch = LaunchOptions(size=c.sizeof(LaunchOptions), stream=stream, choose_grid=ChooseGrid(choose_grid))
        self.check(self.library.tile_function_call(self.context, self.function, (Argument * len(arguments))(*arguments),
                                                   c.c_size_t(len(arguments)), c.byref(launch), None))

    def counter(self, which):
        return self.library.tile_function_counter(self.function, which)

    def close(self):
        self.library.tile_function_destroy(self.function)
        super().close()


def to_dlpack(tensor):
    return tensor.__dlpack__() if options.mock else sys.modules["torch"].utils.dlpack.to_dlpack(tensor)


def eager(flags, offsets, **values):
    """Multiplies views that start `offset` elements into longer rows. Small integers make every sum exact."""
    m, n, k = (40, 24, 16) if options.mock else (392, 264, 200)
    stream, upload, download = None, np.copy, np.copy
    if not options.mock:
        import torch
        import torch.utils.dlpack
        side = torch.cuda.Stream()
        torch.cuda.set_stream(side)
        stream, upload, download = side.cuda_stream, lambda x: torch.from_numpy(x).cuda(), lambda x: x.cpu().numpy()
    matmul = None
    for seed, offset in enumerate(offsets):
        random = np.random.default_rng(seed)
        a, b = (random.integers(-4, 5, shape).astype(np.float16) for shape in ((m, k + 8), (k, n + 8)))
        out = np.full((m, n + 8), -1, np.float32)
        on_device = [upload(array) for array in (a, b, out)]
        matmul = matmul or Matmul(flags)  # in the CUDA context that the first upload has made
        matmul(*(tensor[:, offset:offset + size] for tensor, size in zip(on_device, (k, n, n), strict=True)), stream,
               **values)
        out[:, offset:offset + n] = a[:, offset:offset + k].astype(np.float32) @ b[:, offset:offset + n]
        wrong = np.count_nonzero(download(on_device[2]) != out)
        assert not wrong, f"{wrong} of {out.size} elements are wrong at offset {offset}"
    counters = [matmul.counter(which) for which in range(3)]
    matmul.close()
    assert (download(upload(out)) == out).all(), "closing the device has disturbed its host"
    return counters


def eager_calls_take_tensors_on_the_callers_stream():
    counters = eager(0, [0, 0, 1], TM=64, TN=64)
    assert counters == [2, 2, 0], f"expected a kernel for each alignment, found {counters}"


def an_eager_call_tunes_on_the_callers_tensors():
    counters = eager(TUNE, [0, 0], TN=64)
    assert counters == [1, 1, 1], f"expected one binding, kernel and tuning, found {counters}"


def captured(flags, **values):
    """Makes a function's first call while PyTorch captures a graph in the strictest mode, and then replays that."""
    import torch
    a, b = (torch.randint(-4, 5, (256, 256), device="cuda").half() for _ in range(2))
    out, graph = torch.zeros(256, 256, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="global"):
        matmul = Matmul(flags)
        matmul(a, b, out, torch.cuda.current_stream().cuda_stream, **values)
    assert not out.any(), "the launch ran instead of being captured"
    graph.replay()
    assert torch.equal(out.double(), a.double() @ b.double()), "the replay is wrong"
    return matmul, lambda: matmul(a, b, out, torch.cuda.current_stream().cuda_stream, **values)


def a_first_call_is_captured_in_a_graph():
    captured(0, TM=64, TN=64)[0].close()


def a_first_call_is_captured_untuned_and_tunes_afterwards():
    matmul, call_again = captured(TUNE, TN=64)
    assert matmul.counter(2) == 0, "it tuned during the capture"
    call_again()
    assert matmul.counter(2) == 1, "it did not tune after the capture"
    matmul.close()


with work:
    with ThreadPoolExecutor(4) as pool:
        others = pool.map(attempt, [a_fresh_process_hits_what_a_cold_one_stored,
                                    a_refused_cubin_is_linked_again_from_the_ptx_entry,
                                    a_refused_cubin_is_compiled_again_without_the_ptx_entry,
                                    the_example_tunes_once_and_is_right])
        if not options.mock:
            import torch  # noqa: F401 (it is slow to load, so that happens meanwhile)
        results = list(others)
    # The timing has the GPU to itself. The checks in this process come last, since a crash would end it.
    results += map(attempt, [an_eager_call_costs_a_bare_launch_and_a_disk_hit_a_millisecond,
                             eager_calls_take_tensors_on_the_callers_stream,
                             an_eager_call_tunes_on_the_callers_tensors])
    if not options.mock:  # CaptureTest.c has these against the mock
        results += map(attempt, [a_first_call_is_captured_in_a_graph,
                                 a_first_call_is_captured_untuned_and_tunes_afterwards])
finish(results)
