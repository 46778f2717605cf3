"""A pytest plugin that logs each test as it ends, with the compiles that it caused.

The `tileiras` on PATH is a script that drops a copy of its input into the folder $TILE_SUITE_CALLS, which is the
worker's own, so the compiles of a test's child processes count too. A worker whose CUDA context is lost, or whose test
runs too long, ends at once, and pytest-xdist replaces it.
"""
import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .state import Record, State

SCRATCH = Path(os.environ["TILE_SUITE_SCRATCH"])
SETTINGS = json.loads((SCRATCH / "settings.json").read_text())
STATE = State(Path(SETTINGS["state"]))
MESSAGE_LIMIT = 20_000


def take_compiles(worker: str) -> dict[str, bytes]:
    files = {}
    for path in sorted((SCRATCH / worker).iterdir()):
        files[path.name] = path.read_bytes()
        path.unlink()
    return files


def log(test: str, outcome: str, seconds: float, message: str, compiles: dict[str, bytes],
        earlier: dict[str, bytes] | None = None) -> None:
    folder = STATE.evidence(test)
    shutil.rmtree(folder, ignore_errors=True)
    if outcome == "failed":
        folder.mkdir(parents=True)
        (folder / "message.txt").write_text(f"{test}\n\n{message[:MESSAGE_LIMIT]}\n", errors="replace")
        for name, contents in (compiles or {f"earlier-{n}": c for n, c in (earlier or {}).items()}).items():
            (folder / name).write_bytes(contents)
    count = sum(name.endswith(".tileirbc") for name in compiles)
    cause = " ".join(message.split("\n\n")[0].split())[:300]
    STATE.add(Record(test, SETTINGS["build"], outcome, count, round(seconds, 3), cause, time.time()))


def describe(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    return "\n\n".join(filter(None, [crash and crash.message, report.longreprtext, report.capstdout, report.capstderr]))


def lost_context() -> str | None:
    torch = sys.modules.get("torch")
    try:
        if torch and torch.cuda.is_initialized():
            torch.cuda.synchronize()
    except RuntimeError as error:
        return str(error).split("\n")[0]
    return None


class Worker:
    def __init__(self, name: str) -> None:
        self.name = name
        self.reports: list[Any] = []
        # cuTile Python keeps kernels in memory, so a test may fail on what its function compiled for other parameters.
        self.last_compiles: dict[str, dict[str, bytes]] = {}
        (SCRATCH / name).mkdir()
        os.environ["TILE_SUITE_CALLS"] = str(SCRATCH / name)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if self.name == "gw0":
            STATE.add_collected({item.nodeid for item in items})
        listed = set(SETTINGS["listed"])
        items[:] = [item for item in items if (item.nodeid in listed) == SETTINGS["only_listed"]]
        take_compiles(self.name)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.reports.append(report)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        self.reports, start = [], time.monotonic()
        running = SCRATCH / f"{self.name}.running"
        running.touch()
        # The signal's default action needs no interpreter, which a thread that waits for the GPU may be holding.
        signal.alarm(SETTINGS["test_timeout"])
        yield
        lost = lost_context()
        signal.alarm(0)
        messages = [describe(report) for report in self.reports if report.failed] + ([lost] if lost else [])
        outcome = "failed" if messages else "skipped" if any(report.skipped for report in self.reports) else "passed"
        function, compiles = item.nodeid.partition("[")[0], take_compiles(self.name)
        log(item.nodeid, outcome, time.monotonic() - start, "\n\n".join(messages), compiles,
            self.last_compiles.get(function))
        if compiles:
            self.last_compiles = {function: compiles}
        running.unlink()
        if lost:
            os._exit(1)


class Controller:
    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            log(report.nodeid, "failed", 0, f"cannot be collected\n\n{report.longreprtext}", {})

    def pytest_handlecrashitem(self, crashitem: str, report: Any) -> None:
        worker = report.node.gateway.id
        running = SCRATCH / f"{worker}.running"
        if running.exists():
            seconds = time.time() - running.stat().st_mtime
            cause = "hang: it passed the time limit" if seconds >= SETTINGS["test_timeout"] else "the process died"
            log(crashitem, "failed", seconds, cause, take_compiles(worker))


def pytest_configure(config: Any) -> None:
    is_worker = hasattr(config, "workerinput")
    config.pluginmanager.register(Worker(config.workerinput["workerid"]) if is_worker else Controller())
