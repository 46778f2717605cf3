# RUN: %execute
"""Integer arithmetic on every pair of awkward numbers, against Python's unbounded integers."""
import itertools
import operator

from harness import COMPARISONS, INTEGERS, Check, array, columns, width


def numbers(element, sign):
    bits = width(element)
    patterns = [0, 1, 2, 3, 7, bits - 1, bits, 100, -1, -2, -7, -100, 2**(bits - 1), 2**(bits - 1) - 1,
                0x5A3C96E1F00F1234, 0xDEADBEEFCAFEF00D]
    lowest = -2**(bits - 1) if sign == "signed" else 0
    return sorted({(pattern - lowest) % 2**bits + lowest for pattern in patterns})


def wrapped(values, element):
    return array([value & 1 for value in values] if element == "i1" else values, element)


def binary(op, modifiers, element, sign, function, defined=lambda a, b: True, result=None):
    a, b = columns(pair for pair in itertools.product(numbers(element, sign), repeat=2) if defined(*pair))
    return Check(f"{op} {modifiers} {element}", f"%r = {op} %a, %b{modifiers} : $a{' -> $r' if result else ''}",
                 {"a": wrapped(a, element), "b": wrapped(b, element)},
                 {"r": wrapped(list(map(function, a, b)), result or element)})


def unary(op, modifiers, element, sign, function, result=None):
    [a] = columns(zip(numbers(element, sign)))
    return Check(f"{op} {modifiers} {element} {result or ''}",
                 f"%r = {op} %a{modifiers} : $a{' -> $r' if result else ''}",
                 {"a": wrapped(a, element)}, {"r": wrapped(list(map(function, a)), result or element)})


def truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def with_sign(element, sign):
    bits = width(element)
    lowest = -2**(bits - 1) if sign == "signed" else 0

    def divisible(a, b):
        return b != 0 and (a, b) != (lowest, -1)

    yield binary("maxi", f" {sign}", element, sign, max)
    yield binary("mini", f" {sign}", element, sign, min)
    yield binary("shri", f" {sign}", element, sign, lambda a, b: a >> min(b % 2**bits, bits))
    for name, function in COMPARISONS.items():
        yield binary(f"cmpi {name}", f", {sign}", element, sign, function, result="i1")
    for wider in INTEGERS:
        if width(wider) > bits:
            yield unary("exti", f" {sign}", element, sign, int, wider)
    if element == "i1":
        return
    yield binary("divi", f" {sign}", element, sign, truncated, divisible)
    yield binary("divi", f" {sign} rounding<positive_inf>", element, sign, lambda a, b: -(-a // b), divisible)
    yield binary("remi", f" {sign}", element, sign, lambda a, b: a - truncated(a, b) * b, divisible)
    if sign == "signed":
        yield binary("divi", " signed rounding<negative_inf>", element, sign, operator.floordiv, divisible)
    for op, function in ("addi", operator.add), ("subi", operator.sub), ("muli", operator.mul):
        yield binary(op, f" overflow<no_{sign}_wrap>", element, sign, function,
                     lambda a, b, function=function: lowest <= function(a, b) < lowest + 2**bits)


def negation_checks(element):
    """The least number is its own negation, also for the op that follows."""
    a = array([-2**(width(element) - 1), -6, 0, 6], element)
    for negation in "negi %a", "subi %none, %a", "muli %a, %all":
        yield Check(f"half of {negation} {element}", f"""
            %none = constant <{element}: 0> : $a
            %all = constant <{element}: -1> : $a
            %one = constant <{element}: 1> : $a
            %negated = {negation} : $a
            %r = shri %negated, %one signed : $a""", {"a": a}, {"r": array([int(a[0]) // 2, 3, 0, -3], element)})


def mixed_bounds_check(element):
    """A negative number passes an unsigned bound from below, and then a signed one from above."""
    return Check(f"mixed bounds {element}", f"""
        %low = constant <{element}: 5> : $a
        %high = constant <{element}: 100> : $a
        %mask = constant <{element}: 127> : $a
        %raised = maxi %a, %low unsigned : $a
        %bounded = mini %raised, %high signed : $a
        %r = andi %bounded, %mask : $a""", {"a": array([-1, 0, 50, 120], element)},
                 {"r": array([127, 5, 50, 100], element)})


def widened_checks():
    """An i64 that is known to fit 32 bits is compared and multiplied in 32."""
    for a_sign, b_sign in itertools.product(["signed", "unsigned"], repeat=2):
        a, b = columns(itertools.product(numbers("i32", a_sign), numbers("i32", b_sign)))
        wide = f"tile<{len(a)}xi64>"
        body = f"""
            %x = exti %a {a_sign} : $a -> {wide}
            %y = exti %b {b_sign} : $b -> {wide}
            %product = muli %x, %y : {wide}"""
        outputs = {"product": array(list(map(operator.mul, a, b)), "i64")}
        for (name, function), sign in itertools.product(COMPARISONS.items(), ["signed", "unsigned"]):
            body += f"\n%{name}_{sign} = cmpi {name} %x, %y, {sign} : {wide} -> ${name}_{sign}"
            pairs = [(x, y) if sign == "signed" else (x % 2**64, y % 2**64) for x, y in zip(a, b, strict=True)]
            outputs[f"{name}_{sign}"] = array(list(itertools.starmap(function, pairs)), "i1")
        yield Check(f"widened {a_sign} {b_sign}", body, {"a": array(a, "i32"), "b": array(b, "i32")}, outputs)
    for bound in 4, 5:
        yield Check(f"less than {bound}, from 4 on", f"""
            %x = assume bounded<4, ?>, %a : $a
            %bound = constant <i32: {bound}> : $a
            %r = cmpi less_than %x, %bound, signed : $a -> $r""",
                    {"a": array([4, 5], "i32")}, {"r": array([bound > 4, 0], "i1")})


def checks():
    yield from widened_checks()
    for element in INTEGERS:
        yield from negation_checks(element)
        yield mixed_bounds_check(element)
    for element in ["i1", *INTEGERS]:
        bits = width(element)
        for op, function in {"addi": operator.add, "subi": operator.sub, "muli": operator.mul, "andi": operator.and_,
                             "ori": operator.or_, "xori": operator.xor,
                             "mulhii": lambda a, b, bits=bits: a * b >> bits,
                             "shli": lambda a, b, bits=bits: a << min(b, bits)}.items():
            yield binary(op, "", element, "unsigned", function)
        yield unary("absi", "", element, "signed", abs)
        yield unary("negi", "", element, "signed", operator.neg)
        for narrower in ["i1", *INTEGERS]:
            if width(narrower) < bits:
                yield unary("trunci", "", element, "signed", int, narrower)
        for sign in "signed", "unsigned":
            yield from with_sign(element, sign)
