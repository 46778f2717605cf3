"""Stands in for NVIDIA's driver under --device, as far as cuTile Python asks it about a GPU and about its arrays."""

from __future__ import annotations

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_uint, c_void_p
from typing import Any, Callable

from . import _settings

NOT_SUPPORTED = 801
DRIVER_VERSION = 13050
MULTIPROCESSORS = 4  # persistent kernels size their grids by this, so a small number makes them loop
LARGEST_GRID = 2**31 - 1, 65535, 65535
CONTEXT = 1  # any handle but NULL

_MAJOR, _MINOR = _settings.compute_capability()
DEVICE_ATTRIBUTES = {5: LARGEST_GRID[0], 6: LARGEST_GRID[1], 7: LARGEST_GRID[2], 16: MULTIPROCESSORS, 75: _MAJOR,
                     76: _MINOR}
POINTER_ATTRIBUTES = {1: c_void_p(CONTEXT), 2: c_uint(2), 9: c_int(0)}  # its context, device memory, and GPU 0
ERROR_TEXT = b"this needs a GPU, and tile-exec --device has none"


def _give(result: Any, value: object) -> int:
    if value is None:
        return NOT_SUPPORTED
    result[0] = value
    return 0


def _giving(kind: Any, value: object) -> Any:
    return CFUNCTYPE(c_int, POINTER(kind))(lambda result: _give(result, value))


def _returning(status: int) -> Any:
    return CFUNCTYPE(c_int)(lambda: status)


def _get_pointer_attribute(result: int, attribute: int) -> int:
    if attribute not in POINTER_ATTRIBUTES:
        return NOT_SUPPORTED
    value = POINTER_ATTRIBUTES[attribute]
    ctypes.memmove(result, ctypes.byref(value), ctypes.sizeof(value))
    return 0


# Each declares only the parameters that it reads.
FUNCTIONS: dict[bytes, Callable[..., int]] = {
    b"cuCtxSynchronize": _returning(0),
    b"cuDeviceGet": _giving(c_int, 0),
    b"cuDeviceGetAttribute": CFUNCTYPE(c_int, POINTER(c_int), c_int)(
        lambda result, attribute: _give(result, DEVICE_ATTRIBUTES.get(attribute))),
    b"cuDeviceGetCount": _giving(c_int, 1),
    b"cuDriverGetVersion": _giving(c_int, DRIVER_VERSION),
    b"cuGetErrorString": CFUNCTYPE(c_int, c_int, POINTER(c_char_p))(lambda _, result: _give(result, ERROR_TEXT)),
    b"cuInit": _returning(0),
    b"cuPointerGetAttribute": CFUNCTYPE(c_int, c_void_p, c_int)(_get_pointer_attribute),
    b"cuStreamCreate": _giving(c_void_p, 0),
    b"cuStreamDestroy": _returning(0),
}
_REFUSE = _returning(NOT_SUPPORTED)


def _find(name: bytes, result: Any) -> int:
    function: Any = FUNCTIONS.get(name, _REFUSE)
    return _give(result, ctypes.cast(function, c_void_p))


get_proc_address = CFUNCTYPE(c_int, c_char_p, POINTER(c_void_p))(_find)
