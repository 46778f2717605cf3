"""Checks and times one workload's candidates on the GPU."""
import math
import statistics
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

import cuda.tile as ct
import torch
from cuda.tile import _compile
from torch import Tensor

from . import build, references
from .results import BASELINE, ORIGINAL, OURS, TRITON, Candidate, Plan, Result
from .workloads import WORKLOADS, Launch, Workload

Run = Callable[[], object]
Announce = Callable[[Candidate], None]
TUNING_LAUNCHES, SHORT_TUNING_LAUNCHES, SHORT_MICROSECONDS = 7, 100, 100


@cache
def cache_sized_buffer() -> Tensor:
    return torch.empty(256 << 20, dtype=torch.int8, device=references.DEVICE).view(torch.int32)


def median_time(run: Run, launches: int) -> float:
    """As triton.testing.do_bench: events around each launch, with the L2 cache flushed before it."""
    events = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(launches)]
    run()
    for start, end in events:
        cache_sized_buffer().zero_()
        start.record()
        run()
        end.record()
    torch.cuda.synchronize()
    return 1000 * statistics.median(start.elapsed_time(end) for start, end in events)


def tile_launcher(workload: Workload, launch: Launch, cubin: Path, arrays: list[Tensor]) -> Run:
    """Launches through cuTile Python, whose first launch is handed the cubin that it compiled for us earlier."""
    kernel = launch.kernel.replace_hints(**launch.hints)
    stream = torch.cuda.current_stream()
    grid = launch.grid(torch.cuda.get_device_properties(0).multi_processor_count)
    arguments = (*(arrays[index] for index in launch.arrays), *launch.scalars, *launch.constants)
    loaded = False

    def prebuilt(_: Any, signatures: list[Any], *rest: Any, **named: Any) -> Any:
        return _compile.CompilationResult([signatures[0].with_symbol(workload.name)], cubin=cubin.read_bytes())

    def run() -> None:
        nonlocal loaded
        if loaded:
            ct.launch(stream, grid, kernel, arguments)
            return
        with mock.patch.object(_compile, "compile_tile", side_effect=prebuilt) as compile_tile:
            ct.launch(stream, grid, kernel, arguments)
        if not compile_tile.called:
            raise RuntimeError(f"cuTile Python did not load {cubin}, so another compiler's kernel ran")
        loaded = True

    return run


def in_turn(runs: list[Run]) -> Run:
    return runs[0] if len(runs) == 1 else lambda: [run() for run in runs]


def candidates(workload: Workload, plan: Plan, inputs: list[Tensor], output: Tensor,
               scratch: list[Tensor]) -> Iterator[tuple[Candidate, Run]]:
    entrants = [(contestant, workload, folder) for contestant, folder in plan.cubins.items()]
    if workload.original and workload.goal and workload.goal.against == ORIGINAL:
        entrants.append((ORIGINAL, WORKLOADS[workload.original], plan.cubins[OURS]))
    for contestant, entered, folder in entrants:
        for config in entered.configs:
            cubins = zip(entered.launches(config), build.files_of(folder, entered, config), strict=True)
            runs = [tile_launcher(entered, launch, cubin, [*inputs, output, *scratch]) for launch, cubin in cubins]
            yield (contestant, config.name), in_turn(runs)
    if plan.triton:
        from . import triton_peer
        for name, run in triton_peer.candidates(workload, inputs, output):
            yield (TRITON, name), run


def spoil(array: Tensor) -> Tensor:
    return array.fill_(math.nan if array.is_floating_point() else torch.iinfo(array.dtype).min)


def check(workload: Workload, run: Run, output: Tensor, scratch: list[Tensor], expected: Tensor) -> None:
    for array in output, *scratch:
        spoil(array)
    run()
    error = references.worst_row_error(output, expected, workload.norm_floor)
    if not error <= workload.tolerance:
        raise ValueError(f"wrong answer: a row is off by {error:.2g} of its norm, allowed {workload.tolerance:.2g}; "
                         f"{int(output.isnan().sum())} elements are NaN or unwritten")


def interleave(runs: dict[Candidate, Run], result: Result, plan: Plan, announce: Announce) -> dict[Candidate, float]:
    rounds: dict[Candidate, list[float]] = {candidate: [] for candidate in runs}
    order = list(runs)
    for number in range(plan.rounds):
        for candidate in order:
            announce(candidate)
            # Flushing takes about 100 microseconds.
            launches = round(1000 * plan.round_ms / (result.tuning[candidate[0]][candidate[1]] + 100))
            rounds[candidate].append(median_time(runs[candidate], max(launches, 3)))
        # The clock depends on the power that the last kernel drew, so nobody keeps a place or a predecessor.
        order.reverse()
        if number % 2:
            order = order[1:] + order[:1]
    return {candidate: statistics.median(times) for candidate, times in rounds.items()}


def measure(workload: Workload, plan: Plan, result: Result, announce: Announce) -> None:
    """Fills in `result`, skipping what has already failed there. Raises if the GPU is left unusable."""
    result.device = torch.cuda.get_device_name()
    inputs = references.inputs_of(workload)
    output, *scratch = map(references.draw, (workload.output, *workload.scratch))
    expected = references.answer(workload, inputs)
    # PyTorch loads its own kernels at their first use, which must not be taken for a candidate's hang.
    references.worst_row_error(spoil(output), expected, workload.norm_floor)
    runs = {(BASELINE, workload.baseline): references.baseline(workload, inputs)}
    runs.update(candidates(workload, plan, inputs, output, scratch))

    def attempt(candidate: Candidate) -> None:
        announce(candidate)
        times = result.tuning.setdefault(candidate[0], {})
        try:
            # The original's answers are checked in its own row.
            if candidate[0] not in (BASELINE, ORIGINAL) and candidate[1] not in times:
                check(workload, runs[candidate], output, scratch, expected)
            microseconds = median_time(runs[candidate], TUNING_LAUNCHES)
            # The first few launches of a short kernel are too uneven to choose by.
            if microseconds < SHORT_MICROSECONDS:
                microseconds = median_time(runs[candidate], SHORT_TUNING_LAUNCHES)
            times[candidate[1]] = min(microseconds, times.get(candidate[1], math.inf))
        except Exception as error:
            torch.cuda.synchronize()
            times.pop(candidate[1], None)
            result.fail(candidate, str(error) or repr(error))

    # The clock depends on what has just run, so each gets a second trial, in the opposite order.
    for candidate in [*runs, *reversed(runs)]:
        if not result.has_failed(candidate):
            attempt(candidate)
    finalists = {(contestant, name): runs[contestant, name] for contestant, times in result.tuning.items()
                 for name in times if plan.time_all or times[name] == min(times.values())}
    for (contestant, name), time in interleave(finalists, result, plan, announce).items():
        if plan.time_all:
            result.tuning[contestant][name] = time
        if time < result.times.get(contestant, math.inf):
            result.times[contestant], result.winners[contestant] = time, name
