"""Runs the measurements in a child process, so that a fault or a hang costs one candidate and no more."""
import multiprocessing
import os
from collections.abc import Iterator
from multiprocessing.connection import Connection

from . import measure
from .results import OURS, TILEIRAS, Candidate, Plan, Result
from .workloads import WORKLOADS

# Seconds of silence that count as a hang. Libraries load and compile at their first call; cubins only run.
KERNEL_PATIENCE, LIBRARY_PATIENCE = 8, 60
# After this many, or one hang, a contestant's later configurations of that workload are not tried.
FAULTS_ALLOWED = 2
SETUP: Candidate = ("setup", "inputs")


def serve(pending: list[Result], plan: Plan, pipe: Connection) -> None:
    try:
        for result in pending:
            measure.measure(WORKLOADS[result.name], plan, result, pipe.send)
            pipe.send(result)
    except Exception as error:
        pipe.send(f"fault: {error}")
    # Tearing down a CUDA context in order is slow, and can hang after a fault.
    os._exit(0)


def follow(pending: list[Result], pipe: Connection) -> Iterator[Result | tuple[Candidate, str]]:
    """Yields the child's results, and last what it was running and why it stopped, if it did not finish."""
    current = SETUP
    while pending:
        patience = KERNEL_PATIENCE if current[0] in (OURS, TILEIRAS) else LIBRARY_PATIENCE
        try:
            message = pipe.recv() if pipe.poll(patience) else f"hang: no answer in {patience} s"
        except EOFError:
            message = "fault: the process died"
        if isinstance(message, str):
            yield current, message
            return
        if isinstance(message, Result):
            current = SETUP
            yield message
        else:
            current = message


def record_fault(result: Result, candidate: Candidate, why: str) -> None:
    result.fail(candidate, why)
    contestant = candidate[0]
    faults = sum(text.startswith(("fault", "hang")) for text in result.errors[contestant].values())
    if contestant in (OURS, TILEIRAS) and (faults >= FAULTS_ALLOWED or why.startswith("hang")):
        names = [config.name for config in WORKLOADS[result.name].configs]
        for name in names[names.index(candidate[1]) + 1:]:
            result.errors[contestant].setdefault(name, "not tried after the faults of other configurations")


def run(results: list[Result], plan: Plan) -> Iterator[Result]:
    """This process must not have touched the GPU: its children are forks, which spares them importing PyTorch."""
    pending = list(results)
    context = multiprocessing.get_context("fork")
    while pending:
        ours, theirs = context.Pipe(duplex=False)
        child = context.Process(target=serve, args=(pending, plan, theirs), daemon=True)
        child.start()
        theirs.close()
        try:
            for event in follow(pending, ours):
                if isinstance(event, Result):
                    pending.pop(0)
                    yield event
                    continue
                record_fault(pending[0], *event)
                if event[0] == SETUP:
                    yield pending.pop(0)
        finally:
            child.kill()
            child.join()
