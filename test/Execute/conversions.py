# RUN: %execute
"""Conversions between all types of numbers, and the ops that keep bits."""
import itertools
import math
from fractions import Fraction

import ml_dtypes
import numpy as np
from harness import FLOATS, INF, INTEGERS, NAN, ROUNDINGS, TYPES, Check, array, columns, rounded, tile

FP8 = ["f8E4M3FN", "f8E5M2"]
F4 = [0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6]
F4_PAIRS = array([low | (low + 1) << 4 for low in range(0, 16, 2)], "i8")
E5M3 = [(code % 8 + 8 * (code >= 8)) * 2.0 ** (max(code // 8, 1) - 18) for code in range(255)] + [NAN]
# Ties of each type with their neighbours, the edges of each range, and specials.
AWKWARD = [sign * value for sign in (1, -1) for value in [
    0.0, 0.1, 1 / 3, 447, 464, 480, 57344, 61440, 65519, 65520, 1e30, 3.4e38, 1e300, INF,
    *(2.0**-exponent * factor for exponent in (10, 17, 25, 134, 150) for factor in (1, 1.5, 3)),
    *(1 + odd * 2.0**-bits + nudge for bits in (3, 4, 8, 11, 24) for odd in (1, 3) for nudge in (0, 2.0**-40)),
]] + [NAN]


def awkward(element):
    [values] = columns(zip(AWKWARD))
    return array(values, element)


def convert(value, element, mode, fraction_bits=None):
    if element in FP8:
        largest = float(ml_dtypes.finfo(TYPES[element]).max)
        if math.isnan(value):
            return largest if element == "f8E4M3FN" else NAN
        value = min(max(value, -largest), largest)
    return rounded(Fraction(value), element, mode, fraction_bits) if math.isfinite(value) and value else value


def conversion(op, modifiers, source, result, element):
    return Check(f"{op} {modifiers} {source.dtype} {element}", f"%r = {op} %a {modifiers} : $a -> $r", {"a": source},
                 {"r": array(result, element)})


def float_to_float():
    for source, result in itertools.permutations(FLOATS + FP8, 2):
        values = np.arange(256, dtype=np.uint8).view(TYPES[source]) if source in FP8 else awkward(source)
        is_free = (source, result) in [("f64", "f32"), ("bf16", "f16")]
        modes = ROUNDINGS[:1] if result in FP8 else ROUNDINGS if is_free else ROUNDINGS[:2]
        for mode in modes:
            wanted = [convert(float(x), result, mode) for x in values]
            yield conversion("ftof", f"rounding<{mode}>", values, wanted, result)
    a = awkward("f32")
    for mode in "nearest_even", "zero", "nearest_away":
        yield Check(f"ftof tf32 {mode}", f"""
            %narrow = ftof %a rounding<{mode}> : $a -> {tile(a.shape, "tf32")}
            %r = ftof %narrow : {tile(a.shape, "tf32")} -> $r""",
                    {"a": a}, {"r": array([convert(float(x), "f32", mode, 10) for x in a], "f32")})


def exact_widenings():
    """They take every rounding mode, and none changes a number. Tiles of 256 are converted a word at a time."""
    every = np.arange(256, dtype=np.uint8)
    sources = {name: (every.view(np.int8), every.view(TYPES[name])) for name in [*FP8, "f8E8M0FNU"]}
    sources |= {"f8E5M3FNU": (every.view(np.int8), E5M3), "f4E2M1FN": (F4_PAIRS, F4)}
    sources |= {name: (awkward(name), awkward(name)) for name in ("f16", "bf16", "f32")}
    wide = ["f16", "bf16", "tf32", "f32", "f64"]
    narrowest = {"f8E8M0FNU": "f64", "f8E5M3FNU": "bf16", "f16": "tf32", "bf16": "tf32", "f32": "f64"}
    modes = [*ROUNDINGS[1:], "nearest_away"]
    for source, (bits, values) in sources.items():
        for result in wide[wide.index(narrowest.get(source, "f16")):]:
            narrow, widened = tile([len(values)], source), tile([len(values)], result)
            stored = result.removeprefix("t")
            body = f"%small = {'unpack' if source == 'f4E2M1FN' else 'bitcast'} %a : $a -> {narrow}"
            for mode in modes:
                body += f"""
                    %{mode}_wide = ftof %small rounding<{mode}> : {narrow} -> {widened}
                    %{mode}_r = {"ftof" if result == "tf32" else "bitcast"} %{mode}_wide : {widened} -> ${mode}_r"""
            wanted = array(list(map(float, values)), stored)
            yield Check(f"exact widening {source} {result}", body, {"a": bits}, {f"{mode}_r": wanted for mode in modes})


def scale_types():
    a = array([1, 1.01, 1.5, 3, 0.3, 2.0**-126, 2.0**100, 1000], "f32")
    for mode, whole in ("zero", np.floor), ("positive_inf", np.ceil):
        yield conversion("ftof", f"rounding<{mode}>", a, 2 ** whole(np.log2(a.astype(float))), "f8E8M0FNU")
    every = np.arange(256, dtype=np.uint8)
    yield conversion("ftof", "", every.view(TYPES["f8E8M0FNU"]), [*2.0 ** np.arange(-127, 128), NAN], "f32")
    yield Check("ftof f8E5M3FNU", """
        %small = bitcast %a : $a -> tile<256xf8E5M3FNU>
        %wide = ftof %small : tile<256xf8E5M3FNU> -> $wide
        %back = ftof %wide : $wide -> tile<256xf8E5M3FNU>
        %r = bitcast %back : tile<256xf8E5M3FNU> -> $r""",
                {"a": every.view(np.int8)}, {"wide": array(E5M3, "f32"), "r": every.view(np.int8)})


def integer_and_float():
    for integer, element, sign in itertools.product(INTEGERS, FLOATS, ["signed", "unsigned"]):
        bits = int(integer[1:])
        low, high = (-2**(bits - 1), 2**(bits - 1) - 1) if sign == "signed" else (0, 2**bits - 1)
        # The last is just past a tie of bf16, by less than a double can hold.
        patterns = [0, 1, -1, 257, 2051, -2049, 2**24 + 1, 2**24 + 3, 2**53 + 1, low, high, 2**62 + 2**54 + 1]
        [whole] = columns([(pattern - low) % 2**bits + low] for pattern in patterns)
        yield conversion("itof", sign, array(whole, integer), [rounded(Fraction(x), element) for x in whole], element)
        real = array([0, -0.0, 0.9, -0.9, 1.5, -2.5, 100.7, 127.9, 200, -129, 4e4, 3e9, 1e19, INF, -INF, NAN], element)
        clamped = [0 if math.isnan(x) else int(min(max(x, low), high)) for x in map(float, real)]
        yield conversion("ftoi", f"{sign} saturating", real, clamped, integer)
        [fitting] = columns([x] for x in map(float, real) if math.isfinite(x) and low <= int(x) <= high)
        yield conversion("ftoi", sign, array(fitting, element), list(map(int, fitting)), integer)
    for sign, one in ("signed", -1), ("unsigned", 1):
        yield conversion("itof", sign, array([0, 1], "i1"), [0, one], "f32")
    for element in FLOATS:
        real = array([0, -0.0, 0.25, -0.25, 1, 2, -4, NAN], element)
        yield conversion("ftoi", "unsigned", real, real != 0, "i1")
        yield conversion("ftoi", "unsigned saturating", real, real >= 1, "i1")
        yield conversion("ftoi", "signed saturating", real, real <= -1, "i1")


def integers_to_small_floats():
    """Like ftof, they saturate."""
    whole = [0, 1, 17, 19, 448, 464, 465, 1000, 57344, 61440, 100000, 2**31 - 1, -465, -1000, -100000, -2**31]
    for integer, element in itertools.product(["i32", "i64"], FP8):
        yield conversion("itof", "signed", array(whole, integer),
                         [convert(float(x), element, "nearest_even") for x in whole], element)


def bytes_to_float():
    """With four or more to a thread, bytes are converted a word at a time."""
    every = np.arange(256, dtype=np.uint8)
    for element, sign in itertools.product(FLOATS, ["signed", "unsigned"]):
        yield conversion("itof", sign, every.view(np.int8), every.view(np.int8) if sign == "signed" else every, element)


def integers_to_bf16():
    """They go through f32, which must not round them first, unless their range shows that it cannot."""
    ties = [(257 << shift) + nudge for shift in (0, 15, 16, 22) for nudge in (-1, 0, 1, 2 << shift)]
    for bounds, sign, whole in [("?, ?", "signed", [*ties, *(-x for x in ties)]),
                                ("-16777216, 16777216", "signed", [*ties[:6], 2**24, -2**24]),
                                ("0, 33554432", "signed", ties[4:12]),
                                ("-16777216, 0", "unsigned", [0, 2**32 - 2**23 - 1])]:
        yield Check(f"itof bounded<{bounds}> {sign}", f"""
            %bounded = assume bounded<{bounds}>, %a : $a
            %r = itof %bounded {sign} : $a -> $r""", {"a": array(whole, "i32")},
                    {"r": array([rounded(Fraction(x), "bf16") for x in whole], "bf16")})


def round_trips():
    """Only those that lose nothing may be folded away."""
    for element, through in itertools.permutations(FLOATS + FP8, 2):
        values = awkward(element)
        wanted = [convert(convert(float(x), through, "nearest_even"), element, "nearest_even") for x in values]
        yield Check(f"round trip {element} {through}", f"""
            %there = ftof %a : $a -> {tile(values.shape, through)}
            %r = ftof %there : {tile(values.shape, through)} -> $r""", {"a": values}, {"r": array(wanted, element)})


def sub_byte():
    yield Check("unpack f4", """
        %small = unpack %a : $a -> tile<16xf4E2M1FN>
        %r = ftof %small : tile<16xf4E2M1FN> -> $r""", {"a": F4_PAIRS}, {"r": array(F4, "f32")})
    near = [0.25, 0.3, 0.75, 1.4, 2.5, 3.4, 5, 100, -0.1, -0.5, -1.25, -1.6, -1.75, -2.6, -3.5, -INF]
    yield Check("pack f4", """
        %small = ftof %a : $a -> tile<16xf4E2M1FN>
        %r = pack %small : tile<16xf4E2M1FN> -> $r""", {"a": array(near, "f32")}, {"r": F4_PAIRS})
    for sign, values in ("unsigned", range(16)), ("signed", [*range(8), *range(-8, 0)]):
        yield Check(f"i4 {sign}", f"""
            %small = unpack %a : $a -> tile<16xi4>
            %wide = exti %small {sign} : tile<16xi4> -> $wide
            %back = trunci %wide : $wide -> tile<16xi4>
            %r = pack %back : tile<16xi4> -> $r""", {"a": F4_PAIRS},
                    {"wide": array(list(values), "i32"), "r": F4_PAIRS})


def same_bits():
    data = array(np.arange(256) * 7 % 101, "i8")
    for element in "i16", "f32", "i64":
        wide = data.view(TYPES[element])
        yield Check(f"unpack {element}", "%r = unpack %a : $a -> $r", {"a": data}, {"r": wide})
        yield Check(f"pack {element}", "%r = pack %a : $a -> $r", {"a": wide}, {"r": data})
    for source, result in ("i8", "f8E4M3FN"), ("f16", "bf16"), ("f32", "i32"), ("i64", "f64"):
        yield Check(f"bitcast {source} {result}", "%r = bitcast %a : $a -> $r", {"a": data.view(TYPES[source])},
                    {"r": data.view(TYPES[result])})


def checks():
    for group in (float_to_float, exact_widenings, scale_types, integer_and_float, integers_to_small_floats,
                  bytes_to_float, integers_to_bf16, round_trips, sub_byte, same_bits):
        yield from group()
