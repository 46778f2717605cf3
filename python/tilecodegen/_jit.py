"""Kernels and host functions, compiled as they are first called."""

from __future__ import annotations

import ctypes
import functools
import operator
import os
import struct
from collections.abc import Mapping, Sequence
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path
from typing import Any, Callable, NamedTuple, Union

from . import _library
from ._arguments import pack, unpack
from ._device import Cache, Device, default_device
from ._library import callback, decode, lib, own, threads

Source = Union[str, bytes, "os.PathLike[str]"]
Sizes = Union[int, Sequence[int]]
Grid = Union[Sizes, Callable[[dict[str, Any]], Sizes]]

CUBIN, PTX = 1, 2  # of TilePart
STRICT, TUNE, GENERIC = 1, 2, 4  # of TileFunctionFlag
LAUNCH_OPTIONS = struct.Struct("N3QPPP")


def _read(source: Source) -> tuple[bytes | None, bytes]:
    """The name for diagnostics, and the contents."""
    if isinstance(source, os.PathLike):
        return os.fsencode(source), Path(source).read_bytes()
    if isinstance(source, str) and source.endswith((".mlir", ".tileirbc", ".tilebc")) and "{" not in source:
        raise ValueError(f"a str is the source itself; to read the file, pass Path({source!r})")
    return None, source.encode() if isinstance(source, str) else bytes(source)


def _compile_options(cache: Cache | None, optimization: int, line_info: bool) -> Any:
    if optimization not in range(4):
        raise ValueError(f"expected an optimization level from 0 to 3, found {optimization!r}")
    return ctypes.pointer(_library.CompileOptions(cache=cache and cache._handle, optimization=optimization + 1,
                                                  line_info=line_info))


def _three_sizes(grid: Sizes) -> tuple[int, ...]:
    sizes = tuple(grid) if hasattr(grid, "__len__") else (grid,)  # type: ignore[arg-type]
    if not 1 <= len(sizes) <= 3 or min(sizes) < 0:
        raise ValueError(f"expected a grid of one to three sizes, none negative, found {grid!r}")
    return (*map(operator.index, sizes), 1, 1)[:3]


def _choose_grid(grid: Grid, _: int, values: int, chosen: Any) -> None:
    chosen[0] = 0  # nothing is launched if `grid` raises
    chosen[0], chosen[1], chosen[2] = _three_sizes(grid(unpack(values)) if callable(grid) else grid)


@functools.lru_cache(maxsize=256)
def _fixed_launch(grid: Sizes, stream: int) -> bytes | None:
    """None for an empty grid, since the library reads a plain 0 as 1."""
    sizes = _three_sizes(grid)
    return None if 0 in sizes else LAUNCH_OPTIONS.pack(LAUNCH_OPTIONS.size, *sizes, stream, 0, 0)


def _chosen_launch(grid: Grid, stream: int, kept: list[object]) -> bytes:
    if not callable(grid) and (options := _fixed_launch(_three_sizes(grid), stream)):
        return options
    kept.append(chooser := callback(_library.ChooseGrid, functools.partial(_choose_grid, grid)))
    return LAUNCH_OPTIONS.pack(LAUNCH_OPTIONS.size, 0, 0, 0, stream, ctypes.cast(chooser, c_void_p).value, 0)


class _Code:
    def _artifact(self) -> int | None:
        raise NotImplementedError

    def _part(self, part: int) -> bytes | None:
        context, data, size = threads.context, c_void_p(), c_size_t()
        if artifact := self._artifact():
            context.check(lib.tile_artifact_part(context.handle, artifact, part, byref(data), byref(size)))
        return ctypes.string_at(data, size.value) if data else None

    @property
    def ptx(self) -> str | None:
        """None on the interpreter."""
        return decode(self._part(PTX)) or None

    @property
    def cubin(self) -> bytes | None:
        """None but on a GPU."""
        return self._part(CUBIN)


class Kernel(_Code):
    """What a Function has made for one set of compile-time values and one kind of tensors."""

    def __init__(self, function: Function, handle: c_void_p) -> None:
        self._function, self._handle = function, handle

    def _artifact(self) -> int | None:
        return lib.tile_kernel_artifact(self._handle)

    @property
    def values(self) -> dict[str, Any]:
        """Its compile-time values, tuned ones too."""
        return unpack(lib.tile_kernel_values(self._handle))


class Candidate(NamedTuple):
    """One step of tuning. `error` says why the candidate was dropped; otherwise `seconds` is its time."""

    done: int
    total: int
    values: dict[str, Any]
    seconds: float
    error: str | None


def _report_candidate(progress: Callable[[Candidate], object], _: int, pointer: Any) -> None:
    step = pointer.contents
    progress(Candidate(step.done, step.total, unpack(step.values), step.seconds, decode(step.error) or None))


class Function:
    """An entry of a module. `source` is text, bytecode, or the Path of either; `entry` may be left out if it has one.

    With `tune`, a call with new shapes first tunes the parameters that it leaves open, and tells `progress` of each
    candidate. With `generic`, kernels assume nothing of alignment and strides.
    """

    def __init__(self, source: Source, entry: str | None = None, *, device: Device | None = None,
                 cache: Cache | None = None, tune: bool = False, progress: Callable[[Candidate], object] | None = None,
                 generic: bool = False, optimization: int = 3, line_info: bool = False) -> None:
        self.device = device or default_device()
        flags = STRICT | (TUNE if tune else 0) | (GENERIC if generic else 0)
        options = _library.FunctionOptions(entry=entry and entry.encode(), flags=flags,
                                           compile=_compile_options(cache, optimization, line_info))
        if progress:
            options.progress = callback(_library.Tuned, functools.partial(_report_candidate, progress))
        name, contents = _read(source)
        context = threads.context
        handle = context.make(lib.tile_function_from_source, context.handle, self.device._handle, name, contents,
                              len(contents), byref(options))
        self._handle = own(self, lib.tile_function_destroy, handle, self.device, cache, options)

    def __call__(self, /, *arguments: object, grid: Grid = 1, stream: object = None, **named: object) -> Kernel:
        """Launches the kernel for these arguments, and on a GPU does not wait for it.

        Arguments go by position and then by name. Each is a DLPack tensor, a number or a Pointer. A compile-time
        parameter also takes a type's name such as "f16", a list or a dict. A name that is no parameter's is an error.

        `grid` is one to three sizes, or a function from the compile-time values to those. A size of 0 launches nothing.
        `stream` is a CUstream as an integer, one of PyTorch's, or an object with __cuda_stream__. The default is
        PyTorch's current stream if PyTorch uses the GPU, else the default stream.
        """
        kept: list[object] = []
        packed = pack(arguments, named, kept)
        handle = self.device._stream(stream)
        # Only plain integers are safe to remember: a tensor among the sizes may change.
        is_plain = type(sum(grid) if isinstance(grid, tuple) else grid) is int
        options = (is_plain and _fixed_launch(grid, handle)) or _chosen_launch(grid, handle, kept)
        context, kernel = threads.context, c_void_p()
        context.check(lib.tile_function_call(context.handle, self._handle, packed, len(arguments) + len(named), options,
                                             byref(kernel)))
        return Kernel(self, kernel)

    def compile(self, /, *arguments: object, **named: object) -> Kernel:
        """Makes the kernel, and neither tunes nor launches. Run-time arguments may be left out."""
        context = threads.context
        kept: list[object] = []
        return Kernel(self, context.make(lib.tile_function_kernel, context.handle, self._handle,
                                         pack(arguments, named, kept), len(arguments) + len(named)))


class Program(_Code):
    """A host function of a module, with its kernels. `values` are for the module's compile-time parameters."""

    def __init__(self, source: Source, entry: str | None = None, *, values: Mapping[str, object] | None = None,
                 device: Device | None = None, cache: Cache | None = None, optimization: int = 3,
                 line_info: bool = False) -> None:
        self.device = device or default_device()
        options = _library.ProgramOptions(entry=entry and entry.encode(),
                                          compile=_compile_options(cache, optimization, line_info))
        kept: list[object] = []
        packed = pack((), values or {}, kept)
        name, contents = _read(source)
        context = threads.context
        module = context.make(lib.tile_module_parse, context.handle, name, contents, len(contents))
        if status := lib.tile_module_specialize(module, packed, len(values or {})):
            lib.tile_module_destroy(module)
        context.check(status)
        handle = context.make(lib.tile_program_create, module, self.device._handle, byref(options))
        self._handle = own(self, lib.tile_program_destroy, handle, self.device, cache)

    def _artifact(self) -> int | None:
        return lib.tile_program_artifact(self._handle)

    def __call__(self, /, *arguments: object, stream: object = None, **named: object) -> None:
        """Runs the host function. The caller passes its outputs too, and may pass None for an optional tensor."""
        context, options = threads.context, _library.RunOptions(stream=self.device._stream(stream))
        kept: list[object] = []
        context.check(lib.tile_program_run(context.handle, self._handle, pack(arguments, named, kept),
                                           len(arguments) + len(named), byref(options)))
