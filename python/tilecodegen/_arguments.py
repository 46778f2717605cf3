"""Python's values as arrays of TileArgument, and back."""

from __future__ import annotations

import ctypes
import functools
import numbers
import struct
import sys
from collections.abc import Iterable, Mapping
from typing import Any, Callable, NamedTuple

from . import _tensors

INTEGER, FLOAT, BOOL, TYPE, LIST, MAP, TENSOR, POINTER = range(1, 9)

# The name, the kind, the count, and the value in each of its forms.
WITH_INTEGER, WITH_FLOAT, WITH_ADDRESS = (struct.Struct(f"PiN{value}") for value in "qdP")

# Takes the address of the name, the value, and a list for what must be kept alive.
Packer = Callable[[int, Any, list[object]], bytes]


class Pointer(NamedTuple):
    """An address on the device, as an argument."""

    address: int


def _address_of(data: bytes, kept: list[object]) -> int:
    kept.append(buffer := ctypes.create_string_buffer(data))
    return ctypes.addressof(buffer)


def _torch_packer() -> Packer:
    to_dlpack, open_capsule, capsule_name = sys.modules["torch"].to_dlpack, _tensors.open_capsule, _tensors.CAPSULE_NAME
    pack_address = WITH_ADDRESS.pack

    def pack_tensor(name: int, value: Any, kept: list[object]) -> bytes:
        kept.append(capsule := to_dlpack(value))
        return pack_address(name, TENSOR, 0, open_capsule(capsule, capsule_name))

    return pack_tensor


def _pack_tensor(name: int, value: Any, kept: list[object]) -> bytes:
    if _tensors.is_read_only(value):
        raise ValueError("a kernel may write to any of its tensors, so pass a copy of an array that is read-only")
    return WITH_ADDRESS.pack(name, TENSOR, 0, _tensors.describe(value, kept))


def _pack_integer(name: int, value: Any, _: list[object]) -> bytes:
    if not -2**63 <= int(value) < 2**64:
        raise OverflowError(f"expected an integer of at most 64 bits, found {value}")
    return WITH_ADDRESS.pack(name, INTEGER, 0, int(value) % 2**64)


def _pack_items(name: int, value: Any, kept: list[object]) -> bytes:
    kind, items = (MAP, pack((), value, kept)) if isinstance(value, Mapping) else (LIST, pack(value, {}, kept))
    return WITH_ADDRESS.pack(name, kind, len(value), _address_of(items, kept))


@functools.cache
def _packer_for(kind: type) -> Packer:
    """It is chosen once for each type, since a repeated call must cost little."""
    if issubclass(kind, _tensors.loaded_type("torch", "Tensor")):
        return _torch_packer()
    packers: list[tuple[Any, Packer]] = [
        (kind if hasattr(kind, "__dlpack__") else (), _pack_tensor),
        ((bool, _tensors.loaded_type("numpy", "bool_")),
         lambda name, value, _: WITH_INTEGER.pack(name, BOOL, 0, bool(value))),
        (numbers.Integral, _pack_integer),
        (numbers.Real, lambda name, value, _: WITH_FLOAT.pack(name, FLOAT, 0, value)),
        (Pointer, lambda name, value, _: WITH_ADDRESS.pack(name, POINTER, 0, value.address)),
        (type(None), lambda name, *_: WITH_ADDRESS.pack(name, TENSOR, 0, 0)),
        (str, lambda name, value, kept: WITH_ADDRESS.pack(name, TYPE, 0, _address_of(value.encode(), kept))),
        ((Mapping, list, tuple), _pack_items),
    ]
    for base, packer in packers:
        if issubclass(kind, base):
            return packer
    raise TypeError(f"expected a DLPack tensor, a number, a type's name, a list or a dict, found {kind.__name__}")


@functools.lru_cache(maxsize=1024)
def _terminated(name: str) -> tuple[object, int]:
    buffer = ctypes.create_string_buffer(name.encode())
    return buffer, ctypes.addressof(buffer)


def pack(positional: Iterable[Any], named: Mapping[str, Any], kept: list[object]) -> bytes:
    """The array points into what is added to `kept`."""
    packed = b""
    for value in positional:
        packed += _packer_for(value.__class__)(0, value, kept)
    for name, value in named.items():
        buffer, address = _terminated(name)
        kept.append(buffer)
        packed += _packer_for(value.__class__)(address, value, kept)
    return packed


def unpack(address: int) -> Any:
    """A compile-time value."""
    data = ctypes.string_at(address, WITH_ADDRESS.size)
    _, kind, count, word = WITH_ADDRESS.unpack(data)
    if kind == TYPE:
        return ctypes.string_at(word).decode()
    if kind in (LIST, MAP):
        items = range(word, word + count * WITH_ADDRESS.size, WITH_ADDRESS.size)
        if kind == LIST:
            return [unpack(item) for item in items]
        return {(ctypes.c_char_p.from_address(item).value or b"").decode(): unpack(item) for item in items}
    value = (WITH_FLOAT if kind == FLOAT else WITH_INTEGER).unpack(data)[3]
    return bool(value) if kind == BOOL else value
