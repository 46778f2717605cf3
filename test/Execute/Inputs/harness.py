"""A check is a few lines of Tile IR with their inputs and their right answers, which come from NumPy or fractions."""
import itertools
import math
import operator
from dataclasses import dataclass, field
from fractions import Fraction
from string import Template

import ml_dtypes
import numpy as np

TYPES = {name: np.dtype(dtype) for name, dtype in {
    "i1": bool, "i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64,
    "f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn, "f8E5M2": ml_dtypes.float8_e5m2, "f8E8M0FNU": ml_dtypes.float8_e8m0fnu,
}.items()}
NAMES = {dtype: name for name, dtype in TYPES.items()}
INTEGERS = ["i8", "i16", "i32", "i64"]
FLOATS = ["f16", "bf16", "f32", "f64"]
ROUNDINGS = ["nearest_even", "zero", "negative_inf", "positive_inf"]
COMPARISONS = {"equal": operator.eq, "not_equal": operator.ne, "less_than": operator.lt,
               "less_than_or_equal": operator.le, "greater_than": operator.gt, "greater_than_or_equal": operator.ge}
NAN, INF = math.nan, math.inf


def is_float(dtype):
    return dtype.kind not in "biu"


def width(integer_element):
    return int(integer_element[1:])


def array(values, element):
    """Integers wrap."""
    if element in INTEGERS:
        return np.array(np.array(values, object) % 2**64, np.uint64).astype(TYPES[element])
    return np.array(values, np.float64).astype(TYPES[element])


def random(shape, element, low=-4, high=4):
    """Seeded by its arguments. Floats are whole numbers too, so that sums are exact in any order."""
    generator = np.random.default_rng([*shape, len(element), high - low])
    return array(generator.integers(low, high + 1, shape), element)


def columns(rows):
    """The columns of the rows, repeated up to a power of two."""
    rows = list(rows)
    return list(zip(*itertools.islice(itertools.cycle(rows), 1 << (len(rows) - 1).bit_length()), strict=True))


def rounded(value: Fraction, element, mode="nearest_even", fraction_bits=None):
    """The IEEE 754 rounding of an exact number, as a Python float."""
    info = ml_dtypes.finfo(TYPES[element])
    if value == 0:
        return 0.0
    size = abs(value)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, int(info.minexp)) - (fraction_bits or int(info.nmant)))
    inward = mode == "zero" or mode == ("positive_inf" if value < 0 else "negative_inf")
    to_whole = {"nearest_even": round, "nearest_away": lambda x: math.floor(x + Fraction(1, 2))}.get(mode, math.ceil)
    size = (math.floor if inward else to_whole)(size / unit) * unit
    result = float(size) if size <= Fraction(float(info.max)) else float(info.max) if inward else INF
    return -result if value < 0 else result


def tile(shape, element):
    return f"tile<{'x'.join([*map(str, shape), element])}>"


def type_of(value):
    return tile(value.shape, NAMES[value.dtype])


def flat_view(name, value):
    tensor = f"tensor_view<{value.size}x{NAMES[value.dtype]}, strides=[1]>"
    view = f"partition_view<tile=({value.size}), {tensor}>"
    return view, tile([value.size], NAMES[value.dtype]), f"""
    %{name}_tensor = make_tensor_view %{name}_address, shape = [{value.size}], strides = [1] : {tensor}
    %{name}_view = make_partition_view %{name}_tensor : {view}"""


@dataclass
class Check:
    """In the body, %x is the tile, pointer or scalar named x, $x is its type, and %zero is an i32."""

    name: str
    body: str
    inputs: dict = field(default_factory=dict)   # tiles that are loaded first
    outputs: dict = field(default_factory=dict)  # tiles that the body defines, and their right values
    memory: dict = field(default_factory=dict)   # pointers, each with its array before and after
    scalars: dict = field(default_factory=dict)
    ulps: int = 0
    grid: str = "1"
    symbols: str = ""
    prints: str = ""
    fails: bool = False
    emits: dict = field(default_factory=dict)  # for a target, what its PTX must have if the check is to mean anything

    def arrays(self):
        unwritten = {name: np.full(tile.nbytes, 0xA5, np.uint8).view(tile.dtype) for name, tile in self.outputs.items()}
        return {**{name: (value, value) for name, value in self.inputs.items()},
                **{name: (unwritten[name], value) for name, value in self.outputs.items()}, **self.memory}

    def program(self):
        pointers = {name: f"tile<ptr<{NAMES[value.dtype]}>>" for name, (value, _) in self.arrays().items()}
        types = pointers | {name: type_of(value) for name, value in (self.inputs | self.outputs | self.scalars).items()}
        parameters = [f"%{name}{'' if name in self.memory else '_address'}: {type}" for name, type in pointers.items()]
        parameters += [f"%{name}: {types[name]}" for name in self.scalars]
        text = "    %zero = constant <i32: 0> : tile<i32>"
        for name, value in self.inputs.items():
            view, flat, lines = flat_view(name, value)
            text += f"""{lines}
    %{name}_flat, %{name}_token = load_view_tko weak %{name}_view[%zero] : {view}, tile<i32> -> {flat}, token
    %{name} = reshape %{name}_flat : {flat} -> {types[name]}"""
        text += "\n" + Template(self.body).substitute(types)
        for name, value in self.outputs.items():
            view, flat, lines = flat_view(name, value)
            text += f"""{lines}
    %{name}_flat = reshape %{name} : {types[name]} -> {flat}
    %{name}_token = store_view_tko weak %{name}_flat, %{name}_view[%zero] : {flat}, {view}, tile<i32> -> token"""
        entry = f"entry @check({', '.join(parameters)})"
        return f"cuda_tile.module @test {{\n  {self.symbols}\n  {entry} {{\n{text}\n    return\n  }}\n}}\n"
