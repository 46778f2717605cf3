"""Devices, streams and caches."""

from __future__ import annotations

import functools
import os
import sys
import warnings
from collections.abc import Generator
from ctypes import byref, string_at
from typing import Any, Callable, Literal

from . import _library
from ._library import callback, decode, lib, own, threads
from ._tensors import is_instance

KINDS = "auto", "interp", "sim", "cuda"
COUNTERS = "memory_hits", "store_hits", "compiles", "links", "writes", "io_errors", "rejects"


def _print_from_kernel(_: int, text: int, size: int) -> None:
    print(decode(string_at(text, size)), end="", flush=True)


def _watch(progress: Callable[[int, int], object] | None) -> Generator[bool, Any, None]:
    """Is sent the progress of launches, and answers whether to stop. Python raises a pending Ctrl-C as soon as it runs
    again. A function would then be ahead of its `try`, but a generator resumes inside it."""
    must_stop = False
    while True:
        try:
            counts = yield must_stop
            while True:
                if progress:
                    progress(counts[0], counts[1])
                counts = yield False
        except GeneratorExit:
            return
        except BaseException as error:
            threads.context.pending.append(error)
            must_stop = True


class Device:
    """Where kernels run: a GPU, whose tensors are CUDA's, or the interpreter or the simulator, whose are the host's.

    "auto" is the GPU if there is one, else the interpreter. A GPU is that of the current CUDA context. `target` is
    what to compile for, such as "sm_100". `check` turns on the interpreter's checks. Away from a GPU, `progress` is
    called during a long launch with the blocks that are done and their total; its exception stops the launch.
    """

    def __init__(self, kind: Literal["auto", "interp", "sim", "cuda"] = "auto", *, target: str | None = None,
                 check: bool = False, progress: Callable[[int, int], object] | None = None) -> None:
        if kind not in KINDS:
            raise ValueError(f"expected one of {', '.join(KINDS)} as the kind of device, found {kind!r}")
        next(watcher := _watch(progress))
        options = _library.DeviceOptions(target=target and target.encode(), flags=check,
                                         print=callback(_library.Print, _print_from_kernel),
                                         progress=_library.LaunchProgress(watcher.send))
        context = threads.context
        handle = context.make(lib.tile_device_create, context.handle, KINDS.index(kind), byref(options))
        self._handle = own(self, lib.tile_device_destroy, handle, options)
        self._ordinal = lib.tile_device_ordinal(handle)
        self.kind: str = KINDS[lib.tile_device_kind(handle)]
        self.name: str = decode(lib.tile_device_name(handle))

    def __repr__(self) -> str:
        return f"<tilecodegen.Device: {self.name}>"

    def synchronize(self, stream: object = None) -> None:
        """Waits for the stream, and raises the failure of any kernel on it."""
        context = threads.context
        context.check(lib.tile_device_synchronize(context.handle, self._handle, self._stream(stream)))

    def _stream(self, stream: Any) -> int:
        """The CUstream of an argument. None is PyTorch's current stream if PyTorch uses the GPU, else the default."""
        if self.kind != "cuda":
            return 0
        if stream is None:
            torch = sys.modules.get("torch")
            # torch.cuda.current_stream() would cost as much as the rest of a call.
            return torch._C._cuda_getCurrentRawStream(self._ordinal) if torch and torch.cuda.is_initialized() else 0
        if isinstance(stream, int):
            return stream
        if is_instance(stream, "torch.cuda", "Stream"):
            return int(stream.cuda_stream)
        if hasattr(stream, "__cuda_stream__"):
            return int(stream.__cuda_stream__()[1])
        raise TypeError(f"expected a CUstream as an int, or an object with __cuda_stream__, found {stream!r}")


@functools.cache
def default_device() -> Device:
    """The device of what is made without one: `Device()`, made at the first need."""
    return Device()


class Cache:
    """Keeps compiled kernels and tuned values in a folder or on a Redis server. None is ~/.cache/tilecodegen.

    `shipped` is a second such location, which is read when the first lacks an entry, and is never changed.
    """

    def __init__(self, location: str | os.PathLike[str] | None = None, *,
                 shipped: str | os.PathLike[str] | None = None) -> None:
        context = threads.context
        stores: list[object] = []

        def open_store(place: str | os.PathLike[str] | None, read_only: bool) -> object:
            name = None if place is None else os.fsencode(place)
            options = _library.StoreOptions(read_only=read_only)
            stores.append(context.make(lib.tile_store_open, context.handle, name, byref(options)))
            return stores[-1]

        def destroy(cache: object) -> None:
            lib.tile_cache_destroy(cache)
            for store in stores:
                lib.tile_store_destroy(store)

        self._handle = own(self, destroy, context.make(lib.tile_cache_create, context.handle, 0))
        lib.tile_cache_set_store(self._handle, open_store(location, False))
        if shipped is not None:
            if "://" not in os.fspath(shipped) and not os.path.isdir(shipped):
                warnings.warn(f"there is no folder {os.fspath(shipped)!r} of shipped kernels", stacklevel=2)
            context.check(lib.tile_cache_add_fallback(context.handle, self._handle, open_store(shipped, True)))

    @property
    def counters(self) -> dict[str, int]:
        """How many hits, compiles, links, writes, errors and rejected entries there have been."""
        return {name: lib.tile_cache_counter(self._handle, index) for index, name in enumerate(COUNTERS)}
