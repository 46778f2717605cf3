"""Traces matmul and attention at full size on a Hopper GPU, and checks their answers, their waits, what tracing costs
and the trace's clock. Leaves the traces in the current folder. Needs PyTorch, and the build's bin/ and lib/.

usage: tracing.py BUILD_DIR
"""
import os
import re
import subprocess
import sys

import numpy as np
import torch
from harness import ROOT, WORK, attempt, finish, options, run

sys.path.insert(0, str(ROOT / "test/Trace/Inputs"))
import timeline

torch.manual_seed(0)


def words_for(name, tensors):
    words = []
    for i, tensor in enumerate(tensors):
        np.save(WORK / f"{name}{i}.npy", tensor.cpu().numpy())
        words += [WORK / f"{name}{i}.npy", *tensor.shape, *tensor.stride()]
    return words


def trace(name, grid, words, output, expected):
    """Returns a report, and how far the trace's span is from the time between CUDA events."""
    command = [ROOT / f"test/cases/bytecode/{name}.tileirbc", "--device=cuda", f"--grid={grid}", "--bench"]
    tracing = ["--trace", f"{name}.json", f"--save={output}={WORK}/out.npy"]
    printed = [run("tile-run", *command, *more, "--", *words, TILE_CACHE="off") for more in ([], tracing) * 2]
    medians = [float(re.search(r"median ([\d.]+) us", text)[1]) for text in printed]
    plain, traced = sum(medians[::2]) / 2, sum(medians[1::2]) / 2
    (launch,), tracks = timeline.read(f"{name}.json")
    span = float(launch["dur"])
    report = f"{plain:.1f} us plain, {traced:.1f} us traced ({traced / plain - 1:+.1%}); {medians}\n{printed[-1]}"

    answer = torch.from_numpy(np.load(WORK / "out.npy")).cuda().float()
    assert ((answer - expected).norm(dim=-1) / expected.norm(dim=-1)).max() < 2**-9, f"wrong answer; {report}"
    waits = {(role, event["name"].rpartition(" ")[0]) for (_, role), events in tracks.items() for event in events}
    assert {("consumers", "await load"), ("consumers", "await product"), ("producer", "await free stage")} <= waits
    assert launch["args"]["dropped"] == 0 and traced < 1.1 * plain, report
    return report, span / medians[-1] - 1


def matmul_is_traced():
    a, b = torch.randn(2, 4096, 4096, device="cuda").half()
    return trace("matmul", 32 * 16, words_for("matmul", [a, b, torch.zeros_like(a)]), 10, a.float() @ b.float())[0]


def attention_is_traced_and_its_span_agrees_with_events():
    q, k, v = torch.randn(3, 64, 4096, 128, device="cuda").half()
    expected = torch.nn.functional.scaled_dot_product_attention(*(x[None].float() for x in (q, k, v)))[0]
    words = [*words_for("attention", [q, k, v, torch.zeros_like(q)]), 128**-0.5]
    report, deviation = trace("attention", "32,64", words, 21, expected)
    report = f"span {deviation:+.1%} from the events; {report}"
    assert abs(deviation) < 0.05, report
    return report


def events_arrive_as_on_the_simulator():
    path = f"{options.build}/bin:{os.environ['PATH']}"
    subprocess.run([sys.executable, "-B", ROOT / "test/Trace/Inputs/check_events.py", WORK / "events", "cuda"],
                   env=os.environ | {"PATH": path, "TILE_CACHE": "off"}, check=True)


finish(list(map(attempt, [matmul_is_traced, attention_is_traced_and_its_span_agrees_with_events,
                          events_arrive_as_on_the_simulator])))
