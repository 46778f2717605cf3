"""The files that tile-exec's --dump and --trace ask for."""

from __future__ import annotations

import atexit
import contextlib
import functools
import hashlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from . import _settings
from ._library import Context, threads
from ._trace import Trace


def dump(name: str, bytecode: bytes, target: str) -> None:
    """Writes a kernel's folder. The tools make it afresh, so no cache can hide it. It never fails the launch."""
    folder = Path(_settings.DUMP_FOLDER) / f"{name}-{hashlib.sha256(bytecode).hexdigest()[:8]}"
    tools = Path(_settings.TILEIRAS).parents[2] / "bin"
    compiler = [str(tools / "tile-llc"), "-", f"-mcpu={target}"]
    commands = [[str(tools / "tile-opt"), "-", "--print-locations", "-o", "kernel.mlir"],
                [*compiler, "-o", "kernel.ptx"],
                [*compiler, "--remarks", "--emit=cubin", "-o", os.devnull]]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with open(folder / "remarks.txt", "wb") as remarks:
            for command in commands:
                subprocess.run(command, input=bytecode, stderr=remarks, cwd=folder)
    except OSError as error:
        print(f"tile-exec: warning: cannot dump '{name}': {error}", file=sys.stderr)


def _write_trace(trace: Trace) -> None:
    path = Path(_settings.TRACE_FILE)
    if os.getpid() != _settings.COMMAND_PROCESS:
        path = path.with_stem(f"{path.stem}-{os.getpid()}")
    path.write_text(trace.json(), encoding="utf-8")
    print(f"{trace.summary()}tile-exec: note: wrote {trace.launch_count} launches to {path}", file=sys.stderr)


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
