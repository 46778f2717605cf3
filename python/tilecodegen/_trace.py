"""Timelines from inside kernels."""

from __future__ import annotations

from ctypes import byref, c_char_p
from typing import Literal

from . import _library
from ._library import decode, lib, own, threads

RANGES = "auto", "always", "never"


class Trace:
    """A trace session of this thread. Inside `with`, each launch waits for its kernel and collects its events.

    `ranges` says when a kernel gets automatic ranges; "auto" is when it has no events of its own. `buffer_bytes` bounds
    the events of one launch.
    """

    def __init__(self, *, ranges: Literal["auto", "always", "never"] = "auto", buffer_bytes: int = 64 << 20) -> None:
        if ranges not in RANGES:
            raise ValueError(f"expected one of {', '.join(RANGES)} as the ranges, found {ranges!r}")
        options = _library.TraceOptions(buffer_bytes=buffer_bytes, automatic=RANGES.index(ranges))
        context = self._context = threads.context
        handle = context.make(lib.tile_trace_session_create, context.handle, byref(options))
        self._handle = own(self, lib.tile_trace_session_destroy, handle, context=context)

    def __enter__(self) -> Trace:
        if threads.context is not self._context:
            raise RuntimeError("a Trace can be entered only by the thread that made it")
        self._context.check(lib.tile_trace_session_enter(self._handle))
        return self

    def __exit__(self, *_: object) -> None:
        self._context.check(lib.tile_trace_session_exit(self._handle))

    @property
    def launch_count(self) -> int:
        return int(lib.tile_trace_launch_count(self._handle))

    def json(self) -> str:
        """The launches so far as Chrome trace JSON, which Perfetto opens."""
        text = c_char_p()
        self._context.check(lib.tile_trace_json(self._handle, byref(text), None))
        return decode(text.value)

    def summary(self) -> str:
        """A table with the count, and the total, median and worst time, of each range."""
        text = c_char_p()
        self._context.check(lib.tile_trace_summary(self._handle, byref(text)))
        return decode(text.value)
