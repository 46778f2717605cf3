"""From the arguments of ct.launch to the parameters of the kernel's entry.

An array becomes its address, sizes and strides. A list becomes the address of a table of those, and its length. Tuples
and dataclasses are flattened, and constants vanish.
"""

from __future__ import annotations

import copy
import ctypes
import dataclasses
from collections.abc import Iterator
from contextlib import ExitStack
from ctypes import c_int64
from typing import Any

from . import _tensors
from ._arguments import Pointer
from ._device import Device
from ._library import lib, threads
from ._tensors import DLManagedTensor, DLTensor

_KEEP = ctypes.CFUNCTYPE(None)(lambda: None)  # as a deleter, since an Array owns its tensor


class Array:
    """An array of the user's. To cuTile, which refuses the host's memory, it says that it is on a GPU."""

    def __init__(self, value: object) -> None:
        self.kept = [value]
        self.is_read_only = _tensors.is_read_only(value)
        self.tensor = DLTensor.from_address(_tensors.describe(value, self.kept))
        self._disguised = DLManagedTensor(self.tensor, None, ctypes.cast(_KEEP, ctypes.c_void_p))
        self._disguised.tensor.device_type = _tensors.CUDA

    def __dlpack_device__(self) -> tuple[int, int]:
        return _tensors.CUDA, self.tensor.device_id

    def __dlpack__(self, **_: object) -> object:
        return _tensors.make_capsule(ctypes.addressof(self._disguised), _tensors.CAPSULE_NAME, None)


def _fields_of(value: Any) -> list[str]:
    is_instance = dataclasses.is_dataclass(value) and not isinstance(value, type)
    return [field.name for field in dataclasses.fields(value)] if is_instance else []


def with_arrays(value: Any) -> Any:
    """The same argument, with an Array for each tensor in it."""
    if _tensors.is_tensor(value):
        return value if isinstance(value, Array) else Array(value)
    if type(value) in (tuple, list):
        return type(value)(map(with_arrays, value))
    if names := _fields_of(value):
        value = copy.copy(value)
        for name in names:
            object.__setattr__(value, name, with_arrays(getattr(value, name)))
    return value


class Parameters(ExitStack):
    """Gives arrays their addresses on a device, which last until the `with` ends."""

    def __init__(self, device: Device) -> None:
        super().__init__()
        self.device = device
        self.arrays: list[Array] = []

    def _map(self, name: str, tensor: DLTensor, is_read_only: bool) -> int:
        context, device = threads.context, self.device._handle
        address = context.make(lib.tile_device_map, context.handle, device, name.encode(), ctypes.byref(tensor),
                               is_read_only)
        self.callback(lambda _: lib.tile_device_unmap(device, address), tensor)
        return address.value or 0

    def _words(self, name: str, array: object) -> list[int]:
        if not isinstance(array, Array):
            raise TypeError(f"under tile-exec's --device and --trace, the array '{name}' must have __dlpack__")
        tensor = array.tensor
        self.arrays.append(array)
        if self.device.kind != "cuda":
            return [self._map(name, tensor, array.is_read_only), *_tensors.measures_of(tensor)]
        if tensor.device_type == _tensors.CPU:
            raise ValueError(f"the array '{name}' is not on a CUDA device")
        return [(tensor.data or 0) + tensor.byte_offset, *_tensors.measures_of(tensor)]

    def _table(self, name: str, words: list[int]) -> int:
        table = (c_int64 * len(words))(*words)
        if self.device.kind != "cuda":
            self.callback(lambda _: None, table)
            shape = (c_int64 * 1)(len(words))
            return self._map(name, DLTensor(ctypes.addressof(table), _tensors.CPU, 0, 1, 0, 64, 1, shape), True)
        context, device, size = threads.context, self.device._handle, ctypes.sizeof(table)
        address = context.make(lib.tile_device_allocate, context.handle, device, size)
        self.callback(lib.tile_device_free, device, address)  # the driver frees it only once the kernel has ended
        context.check(lib.tile_device_write(context.handle, device, address, table, size))
        return address.value or 0

    def flatten(self, name: str, value: Any, constraint: Any) -> Iterator[object]:
        """`constraint` is the argument's part of the kernel's signature."""
        kind = type(constraint).__name__
        if kind == "ArrayConstraint":
            address, *measures = self._words(name, value)
            yield from (Pointer(address), *measures)
        elif kind == "ListConstraint":
            words = [word for index, item in enumerate(value) for word in self._words(f"{name}[{index}]", item)]
            yield from (Pointer(self._table(name, words)), len(value))
        elif kind == "TupleConstraint":
            for index, part in enumerate(constraint.items):
                yield from self.flatten(f"{name}[{index}]", value[index], part)
        elif kind == "DataclassConstraint":
            for field, part in zip(_fields_of(value), constraint.fields):
                yield from self.flatten(f"{name}.{field}", getattr(value, field), part)
        elif kind == "ScalarConstraint":
            yield value
        elif kind != "ConstantConstraint":
            raise TypeError(f"tile-exec cannot pass '{name}', which cuTile takes as a {kind}")
