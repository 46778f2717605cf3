"""Checks host programs against a real GPU and its driver: as plans, as exported C, and in CUDA graphs. Prints a line
for each check, and goes on after one that fails. Needs PyTorch, a C compiler, and the build's bin/ and lib/.

usage: host.py BUILD_DIR [--mock LIBRARY]

With --mock it is a rehearsal on small sizes with that driver, and leaves out graphs, PyTorch and timings.
"""
import ctypes as c
import os
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from harness import CUDA, FLOAT, INTEGER, ROOT, TENSOR, WORK, Argument, Session, attempt, finish, options, run, work

sys.path.insert(0, str(ROOT / "test/Host/Inputs"))
import examples

if options.mock:
    os.environ["TILE_LIBCUDA"] = options.mock
    CASES = [examples.small_cases()[index] for index in (0, 4, 9)]
else:
    CASES = [examples.split_k(200, 264, 8200), examples.norm(1001, 4104, True), examples.mlp(1100, 520, 1032, ROWS=512)]
SPLIT_K, NORM, MLP = CASES
pool = ThreadPoolExecutor(8)


# ---- The driver, through ctypes ----

driver = c.CDLL(options.mock or "libcuda.so.1")


def cuda(name, *arguments):
    result = getattr(driver, name)(*arguments)
    assert result == 0, f"{name} gave {result}"


def made(name, *arguments):
    handle = c.c_void_p()
    cuda(name, c.byref(handle), *arguments)
    return handle


class DLTensor(c.Structure):
    _fields_ = [("data", c.c_void_p), ("device", c.c_int * 2), ("rank", c.c_int), ("code", c.c_uint8),
                ("bits", c.c_uint8), ("lanes", c.c_uint16), ("shape", c.POINTER(c.c_int64)),
                ("strides", c.POINTER(c.c_int64)), ("offset", c.c_uint64)]


def describe(address, shape, strides=None):
    sizes = c.c_int64 * len(shape)
    return DLTensor(address, (2, 0), len(shape), 2, 16, 1, sizes(*shape), strides and sizes(*strides))


def write(tensor, array):
    cuda("cuMemcpyHtoD_v2", c.c_void_p(tensor.data), array.ctypes, c.c_size_t(array.nbytes))
    cuda("cuStreamSynchronize", None)


def upload(array):
    tensor = describe(made("cuMemAlloc_v2", c.c_size_t(array.nbytes)).value, array.shape)
    write(tensor, array)
    return tensor


def download(tensor, stream=None):
    array = np.empty(tensor.shape[:tensor.rank], np.float16)
    cuda("cuStreamSynchronize", stream)
    cuda("cuMemcpyDtoH_v2", array.ctypes, c.c_void_p(tensor.data), c.c_size_t(array.nbytes))
    return array


def upload_arguments(case):
    """The output is full of NaN."""
    arguments = [*case.arguments, np.full(case.expected.shape, np.nan, np.float16)]
    return [upload(argument) if isinstance(argument, np.ndarray) else argument for argument in arguments]


# ---- The two ways to call a program ----

Allocate = c.CFUNCTYPE(c.c_void_p, c.c_void_p, c.c_char_p, c.POINTER(DLTensor), c.c_size_t)


class RunOptions(c.Structure):
    _fields_ = [("size", c.c_size_t), ("stream", c.c_void_p), ("allocate", Allocate), ("user_data", c.c_void_p)]


class HostOptions(c.Structure):
    _fields_ = [("stream", c.c_void_p), ("allocate", Allocate), ("user_data", c.c_void_p), ("error", c.c_char * 512)]


def counted(arguments):
    return (Argument * len(arguments))(*arguments), c.c_size_t(len(arguments))


class Plan:
    def __init__(self, case):
        library, module, self.program = session.library, c.c_void_p(), c.c_void_p()
        source = case.path.read_bytes()
        session.check(library.tile_module_parse(session.context, None, source, c.c_size_t(len(source)),
                                                c.byref(module)))
        values = [Argument(name.encode(), INTEGER, 0, value) for name, value in case.values.items()]
        session.check(library.tile_module_specialize(module, *counted(values)))
        session.check(library.tile_program_create(module, session.device, None, c.byref(self.program)))

    def __call__(self, arguments, stream=None, allocate=None):
        given = [Argument(None, FLOAT, 0, int(np.float64(one).view(np.int64))) if isinstance(one, float) else
                 Argument(None, TENSOR, 0, 0 if one is None else c.addressof(one)) for one in arguments]
        run_options = RunOptions(c.sizeof(RunOptions), stream, Allocate(allocate or 0))
        session.check(session.library.tile_program_run(session.context, self.program, *counted(given),
                                                       c.byref(run_options)))


class Exported:
    def __init__(self, case, embed="cubin"):
        folder = Path(tempfile.mkdtemp(dir=WORK))
        run("tile-llc", case.path, *case.definitions, f"-mcpu={TARGET}", "--emit=host-c",
            f"--embed={'ptx' if options.mock else embed}", "-o", folder / "program.c", TILE_CACHE="off")
        subprocess.run([os.environ.get("CC", "cc"), "-O2", "-Wall", "-Wextra", "-Werror", "-fPIC", "-shared",
                        *([f'-DTILE_LIBCUDA="{options.mock}"'] if options.mock else []), folder / "program.c",
                        "-o", folder / "program.so", "-ldl", "-pthread"], check=True)
        self.function = getattr(c.CDLL(str(folder / "program.so")), f"run_{case.module}_{case.entry}")

    def __call__(self, arguments, stream=None, allocate=None):
        host = HostOptions(stream, Allocate(allocate or 0))
        given = [c.c_float(one) if isinstance(one, float) else one and c.byref(one) for one in arguments]
        status = self.function(*given, c.byref(host))
        assert status == 0, f"status {status}: {host.error}"


def check_call(program, case):
    arguments = upload_arguments(case)
    program(arguments)
    case.check(download(arguments[-1]))


# ---- The checks ----

def tile_run_gives_right_answers_from_files():
    def one(case):
        examples.run_from_files(case, partial(run, "tile-run", "--device", "cuda", TILE_CACHE_DIR=str(WORK / "cache")),
                                Path(tempfile.mkdtemp(dir=WORK)))

    cases = CASES if options.mock else CASES + examples.small_cases()
    with ThreadPoolExecutor(6) as workers:
        list(workers.map(one, cases))
    return f"{len(cases)} cases"


def plans_give_right_answers():
    for case in CASES:
        plans[case.module] = Plan(case)
        check_call(plans[case.module], case)


def exported_c_gives_right_answers():
    for case in CASES:
        check_call(exported[case.module].result(), case)


def exported_c_with_ptx_gives_right_answers():
    check_call(exported["ptx"].result(), SPLIT_K)


def an_absent_bias_and_gaps_between_rows_work_both_ways():
    x, weight, epsilon, bias = NORM.arguments
    wide = upload(np.concatenate([x, x[:, :8]], axis=1))
    for program in plans["norm"], exported["norm"].result():
        out = upload(np.full(x.shape, np.nan, np.float16))
        program([describe(wide.data, x.shape, (x.shape[1] + 8, 1)), upload(weight), epsilon, None, out])
        examples.Case("norm", "rms", [], NORM.expected - bias).check(download(out))


def replay(program, case):
    """A second input, written after the capture, must give a second answer: here, the first one's negative."""
    arguments = upload_arguments(case)
    stream, graph = made("cuStreamCreate", 1), c.c_void_p()
    cuda("cuStreamBeginCapture_v2", stream, 0)
    try:
        program(arguments, stream)
    finally:
        cuda("cuStreamEndCapture", stream, c.byref(graph))
    assert np.isnan(download(arguments[-1], stream)).all(), "the capture ran a kernel"
    executable = made("cuGraphInstantiateWithFlags", graph, c.c_uint64(0))
    for sign in 1, -1, 1:
        write(arguments[-2], sign * case.arguments[-1])
        cuda("cuGraphLaunch", executable, stream)
        case.check(sign * download(arguments[-1], stream))
    nodes = c.c_size_t()
    cuda("cuGraphGetNodes", graph, None, c.byref(nodes))
    cuda("cuGraphExecDestroy", executable)
    cuda("cuGraphDestroy", graph)
    return f"{case.module} has {nodes.value} nodes"


def a_graph_captures_plans_and_replays_them():
    return ", ".join(replay(plans[case.module], case) for case in (SPLIT_K, MLP))


def a_graph_captures_exported_c_and_replays_it():
    return ", ".join(replay(exported[case.module].result(), case) for case in (SPLIT_K, MLP))


def a_graph_captures_even_the_first_call_of_exported_c():
    return replay(exported["cold"].result(), SPLIT_K)


def exported_c_runs_in_other_contexts_on_other_threads():
    def one(_):
        context = made("cuCtxCreate_v2", 0, 0)
        check_call(exported["split_k"].result(), SPLIT_K)
        cuda("cuCtxDestroy_v2", context)

    with ThreadPoolExecutor(2) as workers:
        list(workers.map(one, range(3)))
    check_call(exported["split_k"].result(), SPLIT_K)


def on_torch(program, *tensors):
    """Calls on PyTorch's stream, and has PyTorch allocate the output."""
    import torch
    outputs = []

    def allocate(_, name, wanted, size):
        outputs.append(torch.empty(wanted[0].shape[:wanted[0].rank], dtype=torch.float16, device="cuda"))
        return outputs[0].data_ptr()

    given = [describe(one.data_ptr(), one.shape, one.stride()) if torch.is_tensor(one) else one for one in tensors]
    program([*given, None], torch.cuda.current_stream().cuda_stream, allocate)
    return outputs[0]


def pytorch_allocates_outputs_and_captures_a_graph():
    import torch
    for program in plans["split_k"], exported["split_k"].result():
        a, b = (torch.from_numpy(array).cuda() for array in SPLIT_K.arguments)
        SPLIT_K.check(on_torch(program, a, b).cpu().numpy())
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            product = on_torch(program, a, b)
        b.neg_()
        graph.replay()
        SPLIT_K.check(-product.cpu().numpy())


def the_examples_keep_up_with_pytorch():
    """They are meant to be read, so half of PyTorch's speed will do. Both sides run as graphs."""
    import torch
    from torch.nn import functional

    def microseconds(call):
        call()
        graph, times = torch.cuda.CUDAGraph(), []
        with torch.cuda.graph(graph):
            call()
        for _ in range(9):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record()
            for _ in range(10):
                graph.replay()
            end.record()
            end.synchronize()
            times.append(start.elapsed_time(end) * 100)
        return statistics.median(times)

    torch.manual_seed(0)
    a, b, x, weight, gate, up, down = (torch.randn(shape, dtype=torch.float16, device="cuda") / 32 for shape in (
        (256, 32768), (32768, 256), (4096, 4096), (4096,), (4096, 8192), (4096, 8192), (8192, 4096)))
    whole_mlp = Plan(examples.Case("mlp", "gated", [], None))
    pairs = {"split_k": (lambda: on_torch(plans["split_k"], a, b), lambda: a @ b),
             "norm": (lambda: on_torch(plans["norm"], x, weight, 0.25, weight),
                      lambda: functional.rms_norm(x, (4096,), weight, 0.25) + weight),
             "mlp": (lambda: on_torch(whole_mlp, x, gate, up, down),
                     lambda: (functional.silu(x @ gate) * (x @ up)) @ down)}
    times = {name: [microseconds(call) for call in pair] for name, pair in pairs.items()}
    report = ", ".join(f"{name} {ours:.1f} us against {theirs:.1f}" for name, (ours, theirs) in times.items())
    assert all(ours < 2 * theirs for ours, theirs in times.values()), report
    return report


def a_plan_adds_under_a_microsecond_to_a_launch():
    """The driver's own time for a temporary is not the plan's."""
    output = run("program-bench")
    rows = re.findall(r"(\S+) us a launch over .*?(?:allocation takes (\S+) us)?$", output, re.MULTILINE)
    assert len(rows) == 3 and all(float(extra) - float(memory or 0) < 1 for extra, memory in rows), output
    return "; ".join(output.splitlines())


with work, pool:
    cuda("cuInit", 0)
    cuda("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))
    TARGET = "sm_{}{}".format(*(made("cuDeviceGetAttribute", attribute, 0).value or 0 for attribute in (75, 76)))
    from_files = pool.submit(attempt, tile_run_gives_right_answers_from_files)
    exported = {case.module: pool.submit(Exported, case) for case in CASES}
    exported |= {"ptx": pool.submit(Exported, SPLIT_K, "ptx"), "cold": pool.submit(Exported, SPLIT_K)}
    if not options.mock:
        pool.submit(__import__, "torch")  # it is slow to load
    session, plans = Session(CUDA), {}
    results = list(map(attempt, [plans_give_right_answers, exported_c_gives_right_answers,
                                 exported_c_with_ptx_gives_right_answers,
                                 an_absent_bias_and_gaps_between_rows_work_both_ways]))
    results.append(from_files.result())
    pool.shutdown()  # The timings have the GPU to themselves.
    if not options.mock:
        results += map(attempt, [a_plan_adds_under_a_microsecond_to_a_launch, a_graph_captures_plans_and_replays_them,
                                 a_graph_captures_exported_c_and_replays_it,
                                 pytorch_allocates_outputs_and_captures_a_graph, the_examples_keep_up_with_pytorch,
                                 a_graph_captures_even_the_first_call_of_exported_c,
                                 exported_c_runs_in_other_contexts_on_other_threads])
finish(results)
