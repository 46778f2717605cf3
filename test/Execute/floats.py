# RUN: %execute
"""Floating-point arithmetic in every rounding mode against exact fractions, and functions against NumPy."""
import itertools
import math
import operator
from fractions import Fraction

import ml_dtypes
import numpy as np
from harness import COMPARISONS, FLOATS, INF, NAN, ROUNDINGS, TYPES, Check, array, columns, rounded

ARITHMETIC = {"addf": operator.add, "subf": operator.sub, "mulf": operator.mul, "divf": operator.truediv}
# Each with the largest error that CUDA documents for it, in units of the last place, plus one for NumPy's.
FUNCTIONS = {"exp": (np.exp, 3), "exp2": (np.exp2, 3), "log": (np.log, 2), "log2": (np.log2, 2), "sin": (np.sin, 3),
             "cos": (np.cos, 3), "tan": (np.tan, 5), "sinh": (np.sinh, 4), "cosh": (np.cosh, 3), "tanh": (np.tanh, 3),
             "rsqrt": (lambda x: 1 / np.sqrt(x), 3), "ceil": (np.ceil, 0), "floor": (np.floor, 0),
             "absf": (np.abs, 0), "negf": (np.negative, 0)}
SPECIAL = [0.0, -0.0, 1.0, -2.5, 3.0, INF, -INF, NAN]


def finite(element):
    info = ml_dtypes.finfo(TYPES[element])
    eps, tiny = float(info.eps), float(info.smallest_normal)
    values = [1 + eps, -1 - 3 * eps, eps / 2, 1 / 3, -0.7, 3, 1000.1, float(info.max), -0.75 * tiny, 2.5 * tiny]
    return [float(value) for value in array(values, element)]


def check(op, modifiers, element, rows, function, ulps=0, result=None):
    operands = dict(zip("abc", columns(rows), strict=False))
    body = f"%r = {op} {', '.join('%' + name for name in operands)} {modifiers} : $a{' -> $r' if result else ''}"
    return Check(f"{op} {modifiers} {element}", body, {name: array(v, element) for name, v in operands.items()},
                 {"r": array(list(map(function, *operands.values())), result or element)}, ulps=ulps)


def exactly(function, element, mode):
    def compute(*operands):
        value = function(*map(Fraction, operands))
        return -0.0 if value == 0 and mode == "negative_inf" else rounded(value, element, mode)
    return compute


def square_root(value):
    """Exact, or strictly between the same two floats as the true root."""
    scale = 2**700
    whole = math.isqrt(int(value * scale**2))
    return Fraction(2 * whole + (whole**2 != value * scale**2), 2 * scale)


def fused(a, b, c):
    return a * b + c


def extremum(choose, propagates):
    def compute(a, b):
        if math.isnan(a) or math.isnan(b):
            return NAN if propagates else b if math.isnan(a) else a
        return choose(a, b, key=lambda x: (x, math.copysign(1, x)))
    return compute


def rounding_checks(element):
    numbers = finite(element)
    pairs = list(itertools.product(numbers, repeat=2))
    # The last product is a tie, which only the tiny addend breaks.
    triples = [*itertools.product(numbers[:6], repeat=3), *((numbers[0], 1.5, c) for c in numbers[-2:])]
    for mode in ROUNDINGS:
        modifier = f"rounding<{mode}>"
        for op, function in ARITHMETIC.items():
            yield check(op, modifier, element, pairs, exactly(function, element, mode))
        yield check("fma", modifier, element, triples, exactly(fused, element, mode))
        yield check("sqrt", modifier, element, [[abs(x)] for x in [*numbers, 4]], exactly(square_root, element, mode))


def special_checks(element):
    pairs = list(itertools.product(SPECIAL, repeat=2))
    for op, function in {**ARITHMETIC, "remf": np.fmod}.items():
        yield check(op, "", element, pairs, lambda a, b, function=function: function(np.float64(a), b))
    yield check("remf", "", element, itertools.product(finite(element), repeat=2), np.fmod)
    for (op, choose), flag in itertools.product([("maxf", max), ("minf", min)], ["", "propagate_nan"]):
        yield check(op, flag, element, pairs, extremum(choose, flag))
    for (name, function), order in itertools.product(COMPARISONS.items(), ["ordered", "unordered"]):
        def compare(a, b, function=function, order=order):
            return order == "unordered" if math.isnan(a) or math.isnan(b) else function(a, b)
        yield check(f"cmpf {name} {order}", "", element, pairs, compare, result="i1")


def clamp_checks(element):
    """NaN goes to whichever bound is applied first. ptxas, left to itself, takes it to 0 in either order."""
    numbers = array([NAN, -NAN, -INF, -2, 0.25, 1, 3, INF], element)
    constants = f"%one = constant <{element}: 1.0> : $a\n%low = constant <{element}: 0.0> : $a\n"
    truths = "tile<8xi1>"
    from_above = {
        "minf": "%y = minf %a, %one : $a",
        "minf from the left": "%y = minf %one, %a : $a",
        "less_than": f"%c = cmpf less_than ordered %a, %one : $a -> {truths}\n%y = select %c, %a, %one : {truths}, $a",
        "greater_than": f"%c = cmpf greater_than unordered %a, %one : $a -> {truths}\n"
                        f"%y = select %c, %one, %a : {truths}, $a",
    } | ({"flush_to_zero": "%y = minf %a, %one flush_to_zero : $a"} if element == "f32" else {})
    for name, bound in from_above.items():
        yield Check(f"clamp by {name} {element}", f"{constants}{bound}\n%r = maxf %y, %low : $a", {"a": numbers},
                    {"r": array([1, 1, 0, 0, 0.25, 1, 1, 1], element)})
    yield Check(f"clamp from below {element}", f"{constants}%y = maxf %a, %low : $a\n%r = minf %y, %one : $a",
                {"a": numbers}, {"r": array([0, 0, 0, 0, 0.25, 1, 1, 1], element)})
    yield Check(f"clamp from -0 {element}", f"""{constants}%least = constant <{element}: -0.0> : $a
        %y = maxf %a, %least : $a
        %r = minf %y, %one propagate_nan : $a""", {"a": numbers}, {"r": array([-0.0] * 4 + [0.25, 1, 1, 1], element)})


def zero_choice_checks(element):
    """A choice between -0 and 0 is no minimum or maximum."""
    numbers = array([NAN, -0.0, 0.0, -2], element)
    for name, order, keeps_if in itertools.product(COMPARISONS, ["ordered", "unordered"], [True, False]):
        holds = np.where(np.isnan(numbers), order == "unordered", COMPARISONS[name](numbers, 0))
        yield Check(f"choice by {name} {order} {keeps_if} {element}", f"""
            %none = constant <{element}: 0.0> : $a
            %c = cmpf {name} {order} %a, %none : $a -> tile<4xi1>
            %r = select %c, {'%a, %none' if keeps_if else '%none, %a'} : tile<4xi1>, $a""",
                    {"a": numbers}, {"r": array(np.where(holds == keeps_if, numbers, 0), element)})


def function_checks(element):
    numbers = [float(x) for x in array([*SPECIAL, 0.001, 0.3, -0.5, 0.999, 1.5, -7.25, 9, 10.5], element)]
    for op, (function, ulps) in FUNCTIONS.items():
        yield check(op, "", element, zip(numbers), function, ulps if element in ("f32", "f64") else min(ulps, 1))
    yield check("atan2", "", element, itertools.product(numbers, repeat=2), np.arctan2, 4)
    yield check("fpowf", "", element, itertools.product(numbers, repeat=2), np.power, 5)
    for exponent in "i8", "i32":
        a, n = columns(itertools.product([0.0, -0.0, 1, -1, 2, -0.5, 1.5, INF], [0, 1, 2, 3, -1, -2, 5, -3]))
        yield Check(f"fpowi {element} {exponent}", "%r = fpowi %a, %n : $a, $n",
                    {"a": array(a, element), "n": array(n, exponent)}, {"r": array(np.power(a, n), element)}, ulps=2)


def constant_power_checks(element):
    """Some exponents go another way when they are constants."""
    base = array([*SPECIAL, *finite(element)[:8]], element)
    for op, kind, exponents in ("fpowf", element, [2.0, 3.0, -1.0, 0.5, 4.0]), ("fpowi", "i8", [2, 3, -1, 4]):
        for exponent in exponents:
            types = "$a" if op == "fpowf" else "$a, tile<16xi8>"
            powers = np.power(base.astype(np.float64), np.full(16, float(exponent)))  # NumPy too has such shortcuts
            yield Check(f"{op} to a constant {exponent} {element}", f"""
                %n = constant <{kind}: {exponent}> : tile<16x{kind}>
                %r = {op} %a, %n : {types}""", {"a": base}, {"r": array(powers, element)}, ulps=2)


def flushed(function):
    def flush(x):
        return math.copysign(0, x) if abs(x) < 2.0**-126 else x
    return lambda *operands: flush(function(*(np.float64(flush(x)) for x in operands)))


def f32_checks():
    small = [2.0**-130, -2.0**-127, 1.5 * 2.0**-126, -2.0**-126, 2.0**-20, 1, 2.0**20]
    pairs = list(itertools.product(small, repeat=2))
    for op, function in {**ARITHMETIC, "maxf": extremum(max, False), "minf": extremum(min, False)}.items():
        yield check(op, "flush_to_zero", "f32", pairs, flushed(function))
    yield check("fma", "flush_to_zero", "f32", itertools.product(small[:5], repeat=3), flushed(fused))
    yield check("sqrt", "flush_to_zero", "f32", zip(small), flushed(np.sqrt))
    yield check("rsqrt", "flush_to_zero", "f32", zip(small), flushed(FUNCTIONS["rsqrt"][0]), 2)
    yield check("exp2", "flush_to_zero", "f32", zip([-130, -126, 0, 3]), flushed(np.exp2))
    plain = [0.25, 0.5, 1, 1.5, 2, 3, 5.5, 7]
    for mode in "approx", "full":
        yield check("divf", f"rounding<{mode}>", "f32", itertools.product(plain, repeat=2), operator.truediv, 2)
    yield check("sqrt", "rounding<approx>", "f32", zip(plain), np.sqrt, 2)
    yield check("exp", "rounding<approx>", "f32", zip(plain), np.exp, 10)
    yield check("tanh", "rounding<approx>", "f32", zip(plain), np.tanh, 2**13)  # a relative error of 2^-11


def shared_divisor_checks():
    """Many elements over one divisor go another way than divf of two tiles, and must round the same."""
    generator = np.random.default_rng(0)
    usual = generator.standard_normal(4096) * 2.0 ** generator.integers(-90, 90, 4096)
    edges = [0, -0.0, 2.0**-149, 2.0**-126, 1.1 * 2.0**-101, 1.1 * 2.0**-100, 1.9 * 2.0**99, 3e38, INF, -INF, NAN]
    dividends = array(usual, "f32")
    dividends[:len(edges) * 8:8] = edges
    for divisor in [3, 0.1, 2 - 2.0**-23, 1 + 2.0**-23, 1.3 * 2.0**-24, 1.7 * 2.0**23, -3, 1e-40, 3e38, 0, INF]:
        with np.errstate(all="ignore"):
            quotients = dividends / np.float32(divisor)
        yield Check(f"divf by {divisor}", """
            %all = broadcast %b : $b -> $a
            %r = divf %a, %all : $a""", {"a": dividends, "b": array([divisor], "f32")}, {"r": quotients})


def constant_divisor_checks():
    """Division by a power of two becomes multiplication, which must round subnormal quotients the same."""
    dividends = array([*SPECIAL, *finite("f32")[-5:], 2.0**-149, 3 * 2.0**-149, 1.1 * 2.0**-124], "f32")
    for divisor in 2.0, 0.125, -4.0, 3.0, 2.0**-126, 2.0**-127, 2.0**126, 2.0**127:
        yield Check(f"divf by a constant {divisor}", f"""
            %b = constant <f32: {divisor:.9e}> : $a
            %r = divf %a, %b : $a""", {"a": dividends}, {"r": dividends / np.float32(divisor)})


def checks():
    for element in FLOATS:
        yield from rounding_checks(element)
        yield from special_checks(element)
        yield from clamp_checks(element)
        yield from function_checks(element)
        yield from constant_power_checks(element)
    for element in "f32", "f64":
        yield from zero_choice_checks(element)
    yield from f32_checks()
    yield from shared_divisor_checks()
    yield from constant_divisor_checks()
