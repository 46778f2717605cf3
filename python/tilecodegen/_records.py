"""What tile-exec's --remarks, --dump and --trace ask for."""

from __future__ import annotations

import atexit
import contextlib
import functools
import hashlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import _cutile, _settings
from ._library import Context, threads
from ._trace import Trace


def _run_tool(bytecode: bytes, program: str, *options: str) -> bytes:
    """Its output, or else its errors."""
    path = Path(_settings.TILEIRAS).parents[2] / "bin" / program
    done = subprocess.run([path, "-", *options], input=bytecode, capture_output=True)
    return done.stderr if done.returncode else done.stdout


def _report(kernel: Any, signature: Any, bytecode: bytes) -> str:
    """The compiler knows an array only by its parameter's number."""
    names = _cutile.parameter_names(kernel, signature)
    text = _run_tool(bytecode, "tile-llc", f"-mcpu={_cutile.target()}", "--emit=report").decode(errors="replace")
    return re.sub(r"%arg(\d+)", lambda match: f"`{names[int(match[1])]}`", text)


def _dump(name: str, bytecode: bytes, report: str) -> None:
    folder = Path(_settings.DUMP_FOLDER) / f"{name}-{hashlib.sha256(bytecode).hexdigest()[:8]}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "kernel.mlir").write_bytes(_run_tool(bytecode, "tile-opt", "--print-locations"))
    (folder / "kernel.ptx").write_bytes(_run_tool(bytecode, "tile-llc", f"-mcpu={_cutile.target()}"))
    (folder / "remarks.txt").write_text(report, encoding="utf-8")


def explain(kernel: Any, signature: Any, bytecode: bytes) -> None:
    """The tools compile the kernel afresh, so no cache can hide it. It never fails the launch."""
    name = _cutile.python_function(kernel).__name__
    try:
        report = _report(kernel, signature, bytecode)
        if _settings.REPORTS:
            print(report, end="", file=sys.stderr, flush=True)
        if _settings.DUMP_FOLDER:
            _dump(name, bytecode, report)
    except OSError as error:
        print(f"tile-exec: warning: cannot explain '{name}': {error}", file=sys.stderr)


def _write_trace(trace: Trace) -> None:
    path = Path(_settings.TRACE_FILE)
    if os.getpid() != _settings.COMMAND_PROCESS:
        path = path.with_stem(f"{path.stem}-{os.getpid()}")
    path.write_text(trace.json(), encoding="utf-8")
    launches = f"{trace.launch_count} launch{'' if trace.launch_count == 1 else 'es'}"
    print(f"{trace.summary()}tile-exec: note: wrote {launches} to {path}", file=sys.stderr)


@functools.cache
def _trace() -> Trace:
    atexit.register(_write_trace, trace := Trace())
    return trace


_shared_context = functools.cache(Context)


@contextlib.contextmanager
def tracing() -> Iterator[None]:
    """Threads must take turns here. They borrow one context, so that their launches make one timeline."""
    if not _settings.TRACE_FILE:
        yield
        return
    own, threads.context = threads.context, _shared_context()
    try:
        with _trace():
            yield
    finally:
        threads.context = own
