"""ct.launch through our JIT, for tile-exec's --device and --trace."""

from __future__ import annotations

import contextlib
import contextvars
import ctypes
import functools
import inspect
import io
import sys
import threading
import time
import weakref
from collections.abc import Iterator
from typing import Any

from . import _cutile, _records, _settings, _tensors
from ._device import Device
from ._jit import Function
from ._parameters import Array, Parameters, with_arrays

LARGEST_GRID = 2**24 - 1, 65535, 65535


class Progress:
    """A line on standard error about a launch that is slow: in place on a terminal, and seldom elsewhere."""

    def __init__(self) -> None:
        self.label, self.start, self.due, self.is_showing = "", 0.0, 0.0, False
        self.limit: tuple[float, type[Exception]] | None = None  # the seconds of a launch, and what ends it after them

    @contextlib.contextmanager
    def of(self, label: str) -> Iterator[None]:
        self.label, self.start = label, time.monotonic()
        self.due = self.start + 2
        try:
            yield
        finally:
            if self.is_showing:
                print("\033[K", end="", file=sys.stderr, flush=True)
            self.is_showing = False

    def show(self, done: int, total: int) -> None:
        if self.limit and time.monotonic() - self.start > self.limit[0]:
            raise self.limit[1](f"CUDA kernel launch exceeded timeout of {self.limit[0]:g} s: {self.label}")
        if time.monotonic() < self.due:
            return
        line = f"tile-exec: {self.label}: {done} of {total} blocks"
        self.is_showing = sys.stderr.isatty()
        print(f"\033[K{line}\r" if self.is_showing else f"{line}\n", end="", file=sys.stderr, flush=True)
        self.due += 0 if self.is_showing else 30


_progress = Progress()
_lock = threading.RLock()  # a device runs one launch at a time anyway


@contextlib.contextmanager
def time_limit(seconds: float, error: type[Exception]) -> Iterator[None]:
    with _lock:
        _progress.limit = seconds, error
        try:
            yield
        finally:
            _progress.limit = None


@functools.cache
def _device(kind: Any) -> Device:
    return Device(kind, target=_settings.TARGET or None, check=_settings.CHECKS, progress=_progress.show)


class Variant:
    """A kernel, for one of its signatures."""

    def __init__(self, kernel: Any, signature: Any) -> None:
        self.signature = signature
        function = _cutile.python_function(kernel)
        self.name, self.parameter_names = function.__name__, list(inspect.signature(function).parameters)
        self.bytecode = _cutile.bytecode_of(kernel, signature)
        self.functions: dict[str, Function] = {}  # by kind of device
        if _settings.EXPLAINS:
            _records.explain(kernel, signature, self.bytecode)

    def flatten(self, parameters: Parameters, arguments: tuple[object, ...]) -> list[object]:
        return [word for each in zip(self.parameter_names, arguments, self.signature.parameters)
                for word in parameters.flatten(*each)]

    def run(self, kind: str, stream: object, grid: tuple[int, ...], arguments: tuple[object, ...]) -> None:
        device = _device(kind)
        if kind not in self.functions:  # cuTile's bytecode already states what is true of the arrays
            self.functions[kind] = Function(self.bytecode, device=device, generic=True, line_info=kind == "sim")
        with Parameters(device) as parameters, _progress.of(f"{self.name} on {device.name}"):
            self.functions[kind](*self.flatten(parameters, arguments), grid=grid, stream=stream)


_variants: weakref.WeakKeyDictionary[Any, dict[str, list[Variant]]] = weakref.WeakKeyDictionary()


def _variant_for(kernel: Any, arguments: tuple[object, ...]) -> Variant:
    signature = _cutile.signature_of(kernel, arguments)
    namesakes = _variants.setdefault(kernel, {}).setdefault(signature.symbol, [])
    for variant in namesakes:
        if variant.signature == signature:
            return variant
    namesakes.append(Variant(kernel, signature))
    return namesakes[-1]


def _check_launch(stream: object, grid: Any, kernel: object, arguments: object) -> None:
    """Refuses what cuTile refuses on a GPU, with exceptions of the same types."""
    if stream is None or isinstance(stream, (str, float, tuple)):
        raise TypeError(f"expected a stream, or 0 for the default one, found {stream!r}")
    if not isinstance(grid, tuple) or not all(isinstance(size, int) for size in grid):
        raise TypeError(f"expected a tuple of integers as the grid, found {grid!r}")
    if len(grid) > 3 or not all(0 < size <= limit for size, limit in zip(grid, LARGEST_GRID)):
        raise ValueError(f"expected a grid of at most {LARGEST_GRID} with no size below 1, found {grid}")
    if not _cutile.is_kernel(kernel):
        raise TypeError(f"expected a function that is decorated with ct.kernel, found {kernel!r}")
    if not isinstance(arguments, tuple):
        raise TypeError(f"expected a tuple of the kernel's arguments, found {type(arguments).__name__}")


def _arrays_of(variant: Variant, arguments: tuple[object, ...]) -> list[Array]:
    with Parameters(_device("interp")) as parameters:
        variant.flatten(parameters, arguments)
    return parameters.arrays


def _rehearse(variant: Variant, grid: tuple[int, ...], arguments: tuple[object, ...]) -> None:
    """The checks are the interpreter's, so it runs ahead of the simulator. Then its writes are undone."""
    spans = [_tensors.span_of(array.tensor) for array in _arrays_of(variant, arguments) if not array.is_read_only]
    saved = [(start, ctypes.string_at(start, size)) for start, size in spans if size]
    output = io.StringIO()
    try:
        with contextlib.redirect_stdout(output):
            variant.run("interp", 0, grid, arguments)
    except Exception:
        print(output.getvalue(), end="")
        raise
    for start, contents in saved:
        ctypes.memmove(start, contents, len(contents))


def launch(stream: object, grid: Any, kernel: Any, arguments: Any, /, *,
           programmatic_dependent_launch: bool = False) -> None:
    """Launches do not overlap here, which `programmatic_dependent_launch` only allows."""
    _check_launch(stream, grid, kernel, arguments)
    grid, arguments = grid or (1,), with_arrays(tuple(arguments))
    with _lock:
        variant = _variant_for(kernel, arguments)
        if _settings.DEVICE == "sim" and _settings.CHECKS:
            _rehearse(variant, grid, arguments)
        with _records.tracing():
            variant.run(_settings.DEVICE or "cuda", stream, grid, arguments)


_times: contextvars.ContextVar[dict[object, float]] = contextvars.ContextVar("times")


@contextlib.contextmanager
def searching() -> Iterator[None]:
    """ct.tune asks for a launch's time until the answers agree, so within one search it is measured only once."""
    token = _times.set({})
    try:
        yield
    finally:
        _times.reset(token)


def benchmark(stream: object, grid: Any, kernel: Any, arguments: Any, *_: object) -> float:
    """The microseconds of a launch."""
    _check_launch(stream, grid, kernel, arguments)
    with _lock:
        disguised = with_arrays(tuple(arguments))
        variant = _variant_for(kernel, disguised)
        shapes = tuple(tuple(_tensors.measures_of(array.tensor)) for array in _arrays_of(variant, disguised))
        key = variant, grid, shapes, tuple(each for each in arguments if isinstance(each, (int, float)))
        times = _times.get({})
        if key not in times:
            start = time.perf_counter()
            launch(stream, grid, kernel, arguments)
            times[key] = 1e6 * (time.perf_counter() - start)
        return times[key]
