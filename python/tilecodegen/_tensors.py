"""Describes Python's arrays as DLPack's DLTensor. It imports neither NumPy nor PyTorch."""

from __future__ import annotations

import ctypes
import sys
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

CPU, CUDA = 1, 2  # of DLDeviceType

# DLPack's code for each of NumPy's and ml_dtypes' types that Tile IR has.
TYPE_CODES = {
    "bool": 6, "bfloat16": 4, "float8_e4m3fn": 10, "float8_e5m2": 12, "float8_e8m0fnu": 14,
    **{f"{kind}{bits}": code for code, kind in enumerate(["int", "uint"]) for bits in (8, 16, 32, 64)},
    **{f"float{bits}": 2 for bits in (16, 32, 64)},
}


class DLTensor(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("device_type", c_int32), ("device_id", c_int32), ("ndim", c_int32),
                ("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16), ("shape", POINTER(c_int64)),
                ("strides", POINTER(c_int64)), ("byte_offset", c_uint64)]


class DLManagedTensor(ctypes.Structure):
    _fields_ = [("tensor", DLTensor), ("manager", c_void_p), ("deleter", c_void_p)]


CAPSULE_NAME = b"dltensor"
open_capsule = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
make_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))


def loaded_type(module: str, name: str) -> Any:
    """If the program has not imported the module, this is a tuple of no types, of which nothing is an instance."""
    return getattr(sys.modules.get(module), name, ())


def is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, loaded_type(module, name))


def is_tensor(value: object) -> bool:
    return hasattr(type(value), "__dlpack__")


def is_read_only(value: Any) -> bool:
    return is_instance(value, "numpy", "ndarray") and not value.flags.writeable


def _describe_ndarray(array: Any) -> DLTensor:
    """NumPy's own DLPack has neither the types of ml_dtypes nor read-only arrays."""
    if array.dtype.name not in TYPE_CODES or not array.dtype.isnative:
        raise TypeError(f"Tile IR has no arrays of {array.dtype}")
    if any(stride % array.itemsize for stride in array.strides):
        raise ValueError(f"expected strides of whole elements of {array.itemsize} bytes, found {array.strides}")
    sizes = c_int64 * array.ndim
    return DLTensor(array.ctypes.data, CPU, 0, array.ndim, TYPE_CODES[array.dtype.name], 8 * array.itemsize, 1,
                    sizes(*array.shape), sizes(*(stride // array.itemsize for stride in array.strides)))


def describe(value: Any, kept: list[object]) -> int:
    """The address of a DLTensor, which lasts while `value` and the items of `kept` do."""
    if is_instance(value, "torch", "Tensor"):
        capsule = sys.modules["torch"].to_dlpack(value)  # much faster than its __dlpack__
    elif is_instance(value, "numpy", "ndarray"):
        kept.append(tensor := _describe_ndarray(value))
        return ctypes.addressof(tensor)
    elif value.__dlpack_device__()[0] == CPU:
        capsule = value.__dlpack__()
    else:
        capsule = value.__dlpack__(stream=-1)  # the caller's stream orders the work, so the producer need not wait
    kept.append(capsule)
    return int(open_capsule(capsule, CAPSULE_NAME))


def measures_of(tensor: DLTensor) -> list[int]:
    """The sizes, then the strides."""
    sizes = tensor.shape[:tensor.ndim]
    if tensor.strides:
        return [*sizes, *tensor.strides[:tensor.ndim]]
    strides = [1] * tensor.ndim
    for dim in reversed(range(1, tensor.ndim)):
        strides[dim - 1] = strides[dim] * sizes[dim]
    return [*sizes, *strides]


def span_of(tensor: DLTensor) -> tuple[int, int]:
    """The address of the first element, and the bytes from there to the end of the last."""
    measures = measures_of(tensor)
    sizes, strides = measures[:tensor.ndim], measures[tensor.ndim:]
    count = 0 if 0 in sizes else 1 + sum((size - 1) * stride for size, stride in zip(sizes, strides))
    return (tensor.data or 0) + tensor.byte_offset, (count * tensor.bits * tensor.lanes + 7) // 8
