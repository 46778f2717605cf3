"""The C library, through ctypes: its structures and functions, contexts, and diagnostics as exceptions."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import linecache
import threading
import warnings
import weakref
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any, Callable, ClassVar, NamedTuple

from . import library_path


class Diagnostic(NamedTuple):
    """One message of the library. `line` and `column` are 0 where they are unknown."""

    severity: str  # "error", "warning" or "note"
    message: str
    file: str | None
    line: int
    column: int
    source_line: str

    def __str__(self) -> str:
        place = "".join(f"{part}:" for part in (self.file, self.line, self.line and self.column) if part)
        text = f"{place} {self.severity}: {self.message}".lstrip()
        return f"{text}\n    {self.source_line.strip()}" if self.source_line.strip() else text


class Error(RuntimeError):
    """A call has failed. `status` is its TileStatus, such as "INPUT"; `diagnostics` are its errors and their notes."""

    __module__ = __package__

    def __init__(self, status: str, diagnostics: list[Diagnostic]) -> None:
        super().__init__(status, diagnostics)
        self.status, self.diagnostics = status, diagnostics

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics)) or self.status


class TileWarning(RuntimeWarning):
    """A warning of the library, such as that of a division by zero on the interpreter."""


STATUSES = "OK INPUT UNSUPPORTED NOT_FOUND IO DEVICE MEMORY INTERNAL UNKEYABLE DUPLICATE MISSING UNDECLARED".split()
SEVERITIES = "error", "warning", "note"


class Options(ctypes.Structure):
    """A structure that begins with its own size."""

    _fields_: ClassVar[Any] = [("struct_size", c_size_t)]

    def __init__(self, **fields: object) -> None:
        super().__init__(ctypes.sizeof(self), **fields)


class CDiagnostic(ctypes.Structure):
    _fields_ = [("severity", c_int), ("message", c_char_p), ("file", c_char_p), ("line", c_uint), ("column", c_uint),
                ("source_line", c_void_p), ("source_line_size", c_size_t)]


class TuningProgress(ctypes.Structure):
    _fields_ = [("done", c_size_t), ("total", c_size_t), ("values", c_void_p), ("description", c_char_p),
                ("error", c_char_p), ("seconds", c_double)]


Handler = CFUNCTYPE(None, POINTER(CDiagnostic), c_void_p)
Print = CFUNCTYPE(None, c_void_p, c_void_p, c_size_t)
LaunchProgress = CFUNCTYPE(c_int, POINTER(c_uint64))  # it has no use for the user's data, which follows
ChooseGrid = CFUNCTYPE(None, c_void_p, c_void_p, POINTER(c_uint64))
Tuned = CFUNCTYPE(None, c_void_p, POINTER(TuningProgress))


class DeviceOptions(Options):
    _fields_ = [("target", c_char_p), ("print", Print), ("user_data", c_void_p), ("progress", LaunchProgress),
                ("flags", c_uint64)]


class StoreOptions(Options):
    _fields_ = [("byte_limit", c_uint64), ("timeout_ms", c_uint), ("retry_ms", c_uint), ("read_only", c_int)]


class CompileOptions(Options):
    _fields_ = [("target", c_char_p), ("cache", c_void_p), ("libdevice", c_char_p), ("ptxas", c_char_p),
                ("optimization", c_int), ("line_info", c_int), ("ptx_only", c_int), ("max_shared_kib", c_int),
                ("features", c_char_p)]


class FunctionOptions(Options):
    _fields_ = [("entry", c_char_p), ("compile", POINTER(CompileOptions)), ("flags", c_uint64), ("tolerance", c_double),
                ("progress", Tuned), ("user_data", c_void_p)]


class ProgramOptions(Options):
    _fields_ = [("entry", c_char_p), ("compile", POINTER(CompileOptions)), ("kernels", c_void_p)]


class RunOptions(Options):
    _fields_ = [("stream", c_void_p), ("allocate", c_void_p), ("user_data", c_void_p)]


class TraceOptions(Options):
    _fields_ = [("buffer_bytes", c_uint64), ("automatic", c_int), ("payloads", c_int), ("keep_hook", c_int),
                ("reserved", c_int)]


# The result, then the parameters: i is an int or an enum, n a size or a count, p a pointer, s a string, and v nothing.
PROTOTYPES = {
    "artifact_part": "i ppipp", "cache_add_fallback": "i ppp", "cache_counter": "n pi", "cache_create": "i pnp",
    "cache_destroy": "v p", "cache_set_store": "v pp", "context_create": "i ppp", "context_destroy": "v p",
    "device_allocate": "i ppnp", "device_create": "i pipp", "device_destroy": "v p", "device_free": "v pp",
    "device_kind": "i p", "device_map": "i ppspip", "device_name": "s p", "device_ordinal": "i p",
    "device_synchronize": "i ppp", "device_unmap": "v pp", "device_write": "i ppppn", "function_call": "i pppnpp",
    "function_destroy": "v p", "function_from_source": "i ppspnpp", "function_kernel": "i pppnp",
    "kernel_artifact": "p p", "kernel_values": "p p", "module_destroy": "v p", "module_parse": "i pspnp",
    "module_specialize": "i ppn", "program_artifact": "p p", "program_create": "i pppp", "program_destroy": "v p",
    "program_run": "i pppnp", "store_destroy": "v p", "store_open": "i pspp", "trace_json": "i ppp",
    "trace_launch_count": "n p", "trace_session_create": "i ppp", "trace_session_destroy": "v p",
    "trace_session_enter": "i p", "trace_session_exit": "i p", "trace_summary": "i pp",
}


def _load() -> Any:
    types = {"i": c_int, "n": c_size_t, "p": c_void_p, "s": c_char_p, "v": None}
    library = ctypes.CDLL(str(library_path()))
    for name, prototype in PROTOTYPES.items():
        function = getattr(library, f"tile_{name}")
        function.restype, function.argtypes = types[prototype[0]], [types[letter] for letter in prototype[2:]]
    return library


lib = _load()


def decode(text: bytes | None) -> str:
    return (text or b"").decode(errors="replace")


def _copy(given: CDiagnostic) -> Diagnostic:
    file = decode(given.file) or None
    if given.source_line:
        line = decode(ctypes.string_at(given.source_line, given.source_line_size))
    else:  # bytecode only names the user's file
        line = linecache.getline(file, given.line).rstrip("\n") if file else ""
    return Diagnostic(SEVERITIES[given.severity], decode(given.message), file, given.line, given.column, line)


# Python may collect an object during a callback, while the library holds a lock that destroying its handle would take.
# So handles wait here until the next one is made.
_garbage: list[Callable[[], None]] = []


def _destroy(garbage: list[Callable[[], None]]) -> None:
    with contextlib.suppress(IndexError):  # another thread may take the last
        while garbage:
            garbage.pop(0)()


class Context:
    """A TileContext, and what its calls have left for `check`: diagnostics, and the exceptions of callbacks."""

    def __init__(self) -> None:
        pending: list[Diagnostic | BaseException] = []

        def keep(given: Any, _: int) -> None:
            if given.contents.severity < len(SEVERITIES):  # the others are remarks
                pending.append(_copy(given.contents))

        self.garbage: list[Callable[[], None]] = []  # that only this context's thread may destroy
        self.pending, self.handle, self._handler = pending, c_void_p(), Handler(keep)
        self.check(lib.tile_context_create(self._handler, None, ctypes.byref(self.handle)))
        weakref.finalize(self, lib.tile_context_destroy, self.handle).atexit = False

    def check(self, status: int) -> None:
        """Takes the status of a call. Issues its warnings, and raises its error."""
        if not status and not self.pending:
            return
        pending, self.pending[:] = self.pending[:], []
        groups: list[list[Diagnostic]] = []
        for item in pending:
            if isinstance(item, BaseException):
                raise item
            if item.severity != "note" or not groups:
                groups.append([])
            groups[-1].append(item)
        for first, *notes in groups:
            if first.severity == "warning":
                text = "\n".join([first.message, *map(str, notes)])
                warnings.warn_explicit(text, TileWarning, first.file or "tilecodegen", first.line)
        if status:
            raise Error(STATUSES[status], [item for group in groups if group[0].severity == "error" for item in group])

    def make(self, function: Any, *arguments: object) -> c_void_p:
        """Calls a function whose last parameter gives a pointer."""
        _destroy(_garbage)
        _destroy(self.garbage)
        result = c_void_p()
        self.check(function(*arguments, ctypes.byref(result)))
        return result


class _Threads(threading.local):
    def __init__(self) -> None:
        self.context = Context()


threads = _Threads()  # each has a context of its own


def callback(prototype: Any, function: Any) -> Any:
    """Makes a C function whose exception, which cannot cross C, is raised once the library has returned."""

    def guarded(*arguments: object) -> None:
        try:
            function(*arguments)
        except BaseException as error:
            threads.context.pending.append(error)

    return prototype(guarded)


def own(owner: object, destroy: Any, handle: c_void_p, *needed: object, context: Context | None = None) -> c_void_p:
    """Destroys the handle after its owner has gone, and keeps what it needs until then."""
    garbage = context.garbage if context else _garbage
    weakref.finalize(owner, garbage.append, functools.partial(lambda *_: destroy(handle), *needed))
    return handle
