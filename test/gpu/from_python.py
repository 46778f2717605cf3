"""Checks the Python package on a GPU: tile-exec's --trace and --dump, and the JIT's streams, graphs and cost. Needs
PyTorch, Triton and cuTile Python. Leaves matmul.json in the current folder.

usage: tile-exec python from_python.py BUILD_DIR
"""
import json
import sys
import timeit

import cuda.tile as ct
import torch
import triton
from harness import ROOT, WORK, attempt, finish, run

import tilecodegen

EXAMPLE = ROOT / "examples/matmul.py"
matmul = tilecodegen.Function(ROOT / "examples/embed/matmul.mlir")


def a_traced_program_keeps_its_answer_and_names_python_lines():
    output = run("tile-exec", "--trace", "matmul.json", sys.executable, EXAMPLE)
    with open("matmul.json") as file:
        names = {event["name"] for event in json.load(file)["traceEvents"]}
    assert "The product is exact." in output and any(name.startswith("loop matmul.py:") for name in names), output


def a_dump_does_not_depend_on_cutiles_cache():
    for folder in WORK / "cold", WORK / "warm":
        run("tile-exec", "--dump", folder, sys.executable, EXAMPLE, CUDA_TILE_CACHE_DIR=str(WORK / "cutile"))
        assert "mma" in next(folder.glob("matmul-*/kernel.ptx")).read_text()


def a_call_on_the_current_stream_is_captured_in_a_graph():
    a, c = (torch.zeros(128, 128, dtype=dtype, device="cuda") for dtype in (torch.float16, torch.float32))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        matmul(a, a, c, TM=128, TN=128)
    a.fill_(1)
    graph.replay()
    assert (c == 128).all()


@triton.jit
def triton_idle(a, b, c):
    pass


@ct.kernel
def cutile_idle(a, b, c):
    pass


def a_repeated_call_costs_less_than_tritons():
    idle = tilecodegen.Function("entry @idle(%a: tile<ptr<f32>>, %b: tile<ptr<f32>>, %c: tile<ptr<f32>>) {}")
    x, stream = torch.zeros(16, device="cuda"), torch.cuda.current_stream()
    calls = [lambda: idle(x, x, x), lambda: triton_idle[(1,)](x, x, x),
             lambda: ct.launch(stream, (1,), cutile_idle, (x, x, x))]
    ours, theirs, cutile = (1e6 * min(timeit.repeat(call, torch.cuda.synchronize, number=500)) / 500 for call in calls)
    report = f"{ours:.1f} us; Triton {theirs:.1f} us; cuTile {cutile:.1f} us"
    assert ours < theirs, report
    return report


finish([*map(attempt, [a_traced_program_keeps_its_answer_and_names_python_lines,
                       a_dump_does_not_depend_on_cutiles_cache,
                       a_call_on_the_current_stream_is_captured_in_a_graph,
                       a_repeated_call_costs_less_than_tritons])])
