"""Scalar and warp instructions on awkward operands, with their meaning written out in exact arithmetic."""

import math
import operator
import re
from fractions import Fraction

import numpy as np
from harness import Form, as_bytes, kernel, random_bytes

THREADS = 128
# Bits of exponent and of fraction.
FORMATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52), "e5m2": (5, 2), "e4m3": (4, 3)}
ROUNDINGS = {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}
ROUNDINGS["rna"] = lambda x: math.trunc(x + Fraction(1 if x > 0 else -1, 2))
TYPE = re.compile(r"([bsu]\d+|b?f\d+|e\dm\d)(x2)?")


def width(type):
    if type.endswith("x2"):
        return 2 * width(type[:-2])
    return 1 + sum(FORMATS[type]) if type in FORMATS else 32 if type == "amount" else int(type[1:])


def decode(type, bits):
    bits %= 1 << width(type)
    sign = bits >> width(type) - 1
    if type not in FORMATS:
        return bits - (sign << width(type)) * (type[0] == "s")
    e, f = FORMATS[type]
    exponent, fraction = bits >> f & (1 << e) - 1, bits & (1 << f) - 1
    if exponent == (1 << e) - 1 and (type != "e4m3" or fraction == 7):
        return math.nan if fraction else (-1) ** sign * math.inf
    return (-1) ** sign * math.ldexp(fraction + (exponent > 0) * (1 << f), max(exponent, 1) - (1 << e - 1) + 1 - f)


def encode(type, value, rounding="rn", finite=False, dropped=0):
    if type not in FORMATS:
        return int(value) % (1 << width(type))
    e, f = FORMATS[type]
    if value != value:
        return (1 << e + f) - 1
    negative = value < 0 or (value == 0 and math.copysign(1, value) < 0)
    largest = 0x7E if type == "e4m3" else ((1 << e) - 1 << f) - 1
    code = largest + (not finite)
    if abs(value) != math.inf:
        value, least = Fraction(value), 2 - (1 << e - 1)
        exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
        exponent = max(exponent - (abs(value) < Fraction(2) ** exponent), least) if value else least
        units = abs(ROUNDINGS[rounding](value / Fraction(2) ** (exponent - f + dropped))) << dropped
        stays_finite = finite or rounding in ("rz", "rp" if negative else "rm")
        code = min((exponent - least << f) + units, largest + (not stays_finite)) >> dropped << dropped
    return code | negative << e + f


def operands(seed, type):
    """Half edge cases, and half random values; floats are mostly near 1, so that they meet."""
    if type.endswith("x2"):
        low, high = operands(seed, type[:-2]), operands(seed + "high", type[:-2])
        return [a | b << width(type) // 2 for a, b in zip(low, high, strict=True)]
    top = 1 << width(type) - 1
    edges = [0, 1, 2, top - 1, top, top + 1, 2 * top - 1, 2 * top - 2, 7, 100]
    randoms = [int(value) for value in random_bytes(seed + type, 8 * THREADS).view("u8")]
    if type == "amount":
        return [value % 70 for value in randoms]
    if type in FORMATS:
        edges += [encode(type, x, finite=type == "e4m3") for x in (1, -1, 0.5, 1.5, 2.5, -3.5, math.inf, -math.inf)]
        fraction = FORMATS[type][1]
        near = [encode(type, (-2.0) ** (value % 11 - 3)) | value >> 11 & (1 << fraction) - 1 for value in randoms]
        randoms[::2] = near[::2]
    choices = random_bytes(seed, THREADS)
    return [edges[c // 2 % len(edges)] if c % 2 else r % (2 * top) for c, r in zip(choices, randoms, strict=True)]


def flush(type, value):
    return math.copysign(0, value) if abs(value) < 2.0 ** (2 - (1 << FORMATS[type][0] - 1)) else value


def exactly(function, rounding):
    """Uses fractions where all is finite, and the host's arithmetic for infinities and the sign of zero."""

    def compute(*values):
        with np.errstate(all="ignore"):
            rough = float(function(*map(np.longdouble, values)))
            if not all(map(math.isfinite, values)) or (function is operator.truediv and values[1] == 0):
                return rough
            exact = function(*map(Fraction, values))
            if exact or rounding != "rm" or function in (operator.mul, operator.truediv):
                return exact or rough
            return -float(
                function(*(np.longdouble(v if i == 1 and len(values) == 3 else -v) for i, v in enumerate(values)))
            )

    return compute


def root(value):
    if not 0 < value < math.inf:
        return math.nan if value < 0 else value
    scaled = int(Fraction(value) * 4**700)
    return Fraction(2 * math.isqrt(scaled) + (math.isqrt(scaled) ** 2 != scaled), 2**701)


def lanewise(opcode, function, result=None, sources=None, text=None):
    """`function` takes and gives numbers. Types that are not given are the opcode's last."""
    parts = opcode.split(".")
    type = [part for part in parts if TYPE.fullmatch(part)][-1]
    result = result or type
    sources = sources.split() if isinstance(sources, str) else [type] * (sources or 2)
    rounding = next((part for part in parts if part in ROUNDINGS), "rn")
    element = result.removesuffix("x2")

    def compute_element(types, bits):
        values = [decode(t, b) for t, b in zip(types, bits, strict=True)]
        value = function(*(flush(types[0], v) for v in values)) if "ftz" in parts else function(*values)
        bits = encode(element, value, rounding, "satfinite" in parts, 13 * ("tf32" in parts))
        return encode(element, flush(element, decode(element, bits))) if "ftz" in parts else bits

    def compute(*bits):
        if result == element:
            return compute_element(sources, bits)
        source = sources[0].removesuffix("x2")
        halves = [[bits[1]], [bits[0]]] if source == sources[0] else [bits, [b >> width(source) for b in bits]]
        low, high = (compute_element([source] * len(half), half) for half in halves)
        return low | high << width(element)

    return opcode, text or f"{opcode} {{}};", result, sources, lambda columns: list(map(compute, *columns))


def quotient(a, b):
    return math.trunc(Fraction(a, b))


def field(type, value, start, length):
    bits = value >> start & (1 << length) - 1
    return bits - (bits >> length - 1 << length) * (type[0] == "s") if length else 0


def permute(a, b, selectors):
    data = (b << 32 | a).to_bytes(8, "little")
    picks = [selectors >> 4 * i & 15 for i in range(4)]
    return int.from_bytes(bytes(data[p & 7] if p < 8 else data[p & 7] // 128 * 255 for p in picks), "little")


def predicate(opcode, function, sources=2):
    return lanewise(opcode, function, "u32", sources, f"{opcode} %p0, {{2}};\nselp.u32 {{1}}, 1, 0, %p0;")


def integers():
    for type in "s16", "u16", "s32", "u32", "s64", "u64":
        bits = width(type)
        for name, function in ("add", operator.add), ("sub", operator.sub), ("mul.lo", operator.mul):
            yield lanewise(f"{name}.{type}", function)
        yield lanewise(f"mad.hi.{type}", lambda a, b, c, bits=bits: (a * b >> bits) + c, sources=3)
        yield lanewise(f"min.{type}", min)
        yield lanewise(f"max.{type}", max)
        yield lanewise(f"shr.{type}", operator.rshift, sources=f"{type} amount")
        for name, function in ("div", quotient), ("rem", lambda a, b: a - quotient(a, b) * b):
            # The divisor is made neither 0 nor -1.
            text = f"or.b{bits} {{4}}, {{4}}, 1;\nand.b{bits} {{4}}, {{4}}, -3;\n{name}.{type} {{0}};"
            yield lanewise(f"{name}.{type}", lambda a, b, f=function: f(a, (b | 1) & ~2), text=text)
        for name in "lt", "le", "gt", "ge", "eq", "ne":
            yield predicate(f"setp.{name}.{type}", getattr(operator, name))
        if bits < 64:
            yield lanewise(f"mul.wide.{type}", operator.mul, f"b{2 * bits}")
    yield lanewise("add.sat.s32", lambda a, b: min(max(a + b, -(2**31)), 2**31 - 1))
    yield lanewise("add.s16x2", operator.add)
    yield lanewise("max.u16x2", max)
    yield lanewise("min.relu.s32", lambda a, b: max(min(a, b), 0))
    yield lanewise("abs.s32", abs, sources=1)
    yield lanewise("neg.s64", operator.neg, sources=1)
    yield lanewise("sad.s32", lambda a, b, c: abs(a - b) + c, sources=3)
    yield lanewise("mul24.hi.s32", lambda a, b: field("s", a, 0, 24) * field("s", b, 0, 24) >> 16)
    yield lanewise("set.lt.f32.s32", lambda a, b: float(a < b), "f32")
    carries = "add.cc.u32 {3}, {3}, {4};\naddc.u32 {1}, 0, 0;"
    yield lanewise("add.cc.u32", lambda a, b: a + b >> 32, text=carries)
    yield lanewise("sub.cc.u32", lambda a, b: -(a < b), text=carries.replace("add", "sub"))


def bit_operations():
    for bits in 32, 64:
        type = f"b{bits}"
        yield lanewise(f"shl.{type}", operator.lshift, sources=f"{type} amount")
        yield lanewise(f"popc.{type}", int.bit_count, "u32", 1)
        yield lanewise(f"clz.{type}", lambda a, bits=bits: bits - a.bit_length(), "u32", 1)
        yield lanewise(f"brev.{type}", lambda a, bits=bits: int(f"{a:0{bits}b}"[::-1], 2), sources=1)
        yield lanewise(f"bfind.s{bits}", lambda a: max(a, ~a).bit_length() - 1, "u32", 1)
        for sign in "su":
            yield lanewise(f"bfe.{sign}{bits}", lambda *v, s=sign: field(s, *v), sources=f"{sign}{bits} amount amount")
        yield lanewise(
            f"bfi.{type}",
            lambda a, b, at, n: b & ~((1 << n) - 1 << at) | a % (1 << n) << at,
            sources=f"{type} {type} amount amount",
        )
    for mode, limit in ("wrap", lambda n: n % 32), ("clamp", lambda n: min(n, 32)):
        sources = "b32 b32 amount"
        yield lanewise(f"shf.l.{mode}.b32", lambda a, b, n, f=limit: (b << 32 | a) << f(n) >> 32, sources=sources)
        yield lanewise(f"shf.r.{mode}.b32", lambda a, b, n, f=limit: (b << 32 | a) >> f(n), sources=sources)
        yield lanewise(f"bmsk.{mode}.b32", lambda a, b, f=limit: (1 << f(b)) - 1 << f(a), sources="amount amount")
        yield lanewise(f"szext.{mode}.s32", lambda a, b, f=limit: field("s", a, 0, f(b)), sources="s32 amount")
    yield lanewise("prmt.b32", permute, sources=3)
    yield lanewise("prmt.b32.f4e", lambda a, b, c: (b << 32 | a) >> c % 4 * 8, sources=3)
    yield lanewise("lop3.b32", lambda a, b, c: a & b | ~c, sources=3, text="lop3.b32 {}, 0xd5;")
    yield lanewise("mov.b64", lambda a, b: b << 32 | a, sources="b32 b32", text="mov.b64 {1}, {{{2}}};")
    yield lanewise("mov.b32", lambda a: a >> 16, "b16", 1, text="mov.b32 {{_, {1}}}, {2};")


def extreme(choose, keeps_nan):
    def compute(*values):
        numbers = [value for value in values if value == value]
        if len(numbers) < 1 + keeps_nan:
            return math.nan
        return choose(numbers, key=lambda value: (value, math.copysign(1, value)))

    return compute


def floats():
    arithmetic = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "fma": lambda a, b, c: a * b + c}
    for name, function in (arithmetic | {"div": operator.truediv}).items():
        variants = [f"{rounding}.{type}" for rounding in ("rn", "rz", "rm", "rp") for type in ("f32", "f64")]
        variants += ["rn.ftz.f32"] + ["rn.f16", "rn.f16x2", "rn.bf16", "rn.bf16x2"] * (name != "div")
        for variant in variants:
            yield lanewise(f"{name}.{variant}", exactly(function, variant[:2]), sources=2 + (name == "fma"))
    for variant in "rn.f32", "rz.f32", "rp.f32", "rn.f64", "rm.f64", "rp.f64":
        yield lanewise(f"sqrt.{variant}", root, sources=1)
        yield lanewise(f"rcp.{variant}", lambda a: exactly(operator.truediv, "rn")(1, a), sources=1)
    for type in "f32", "f64", "f16x2", "bf16":
        for name, choose in ("min", min), ("max", max):
            yield lanewise(f"{name}.{type}", extreme(choose, False))
            if type != "f64":
                yield lanewise(f"{name}.NaN.{type}", extreme(choose, True))
        yield lanewise(f"abs.{type}", abs, sources=1)
        yield lanewise(f"neg.{type}", operator.neg, sources=1)
    for type in "f32", "f64", "f16", "bf16":
        yield predicate(f"setp.le.{type}", operator.le)
        yield predicate(f"setp.gtu.{type}", lambda a, b: not a <= b)
        yield predicate(f"setp.ne.{type}", lambda a, b: a < b or a > b)
        yield predicate(f"setp.nan.{type}", lambda a, b: a != a or b != b)
    yield lanewise("copysign.f32", lambda a, b: -abs(b) if a < 0 else abs(b), sources="s32 f32")
    yield predicate("testp.finite.f64", math.isfinite, 1)
    yield predicate("testp.subnormal.f32", lambda a: 0 < abs(a) < 2.0**-126, 1)


def clamp(type, value):
    low = -(1 << width(type) - 1) * (type[0] == "s")
    return min(max(value, low), low + (1 << width(type)) - 1)


def to_integer(rounding, to, source):
    def compute(value):
        if value != value:
            return (1 << width(to) - 1) * (64 in (width(to), width(source)))
        return clamp(to, ROUNDINGS[rounding](value) if math.isfinite(value) else value)

    return compute


def conversions():
    def convert(modifiers, to, source, function=operator.pos):
        sources = 2 if to.endswith("x2") and not source.endswith("x2") else 1
        return lanewise(f"cvt.{modifiers}{to}.{source}", function, to.replace("tf32", "f32"), sources)

    for rounding in "rn", "rz", "rm", "rp":
        for pair in "f32 f64", "f16 f32", "f16 f64", "f32 s32", "f32 u64", "f64 s64", "f16 s32", "bf16 f32":
            yield convert(f"{rounding}.", *pair.split())
        for to, source in ("s32", "f32"), ("u32", "f32"), ("s64", "f64"), ("u64", "f32"), ("s16", "f16"):
            yield convert(f"{rounding}i.", to, source, to_integer(rounding, to, source))
        integral = ROUNDINGS[rounding]
        yield convert(f"{rounding}i.", "f32", "f32", lambda a, f=integral: math.copysign(f(a), a) if a - a == 0 else a)
    for pair in "f32 f16", "f32 bf16", "f64 f32", "s64 s16", "u64 s32", "s16 u64", "u32 u16":
        yield convert("", *pair.split())
    for to, source in ("s16", "s32"), ("u16", "s64"), ("s32", "u32"):
        yield convert("sat.", to, source, lambda a, to=to: clamp(to, a))
    yield convert("sat.", "f32", "f32", lambda a: min(a, 1) if a > 0 else 0)
    yield convert("rn.relu.", "f16x2", "f32", lambda a: 0 if a <= 0 else a)
    for modifiers, to in ("rn.", "f16x2"), ("rz.", "bf16x2"), ("rn.satfinite.", "f16"), ("rn.", "tf32"):
        yield convert(modifiers, to, "f32")
    # Adding a half to the bits of a NaN may give anything.
    yield lanewise("cvt.rna.tf32.f32", float, "f32", "s16", "cvt.rn.f32.s16 {1}, {2};\ncvt.rna.tf32.f32 {1}, {1};")
    for type in "e4m3x2", "e5m2x2":
        yield convert("rn.satfinite.", type, "f32")
        yield convert("rn.satfinite.", type, "f16x2")
        yield convert("rn.", "f16x2", type)


def warpwide(opcode, function, text, type="u32"):
    """`function` takes a warp's values and a lane."""

    def compute(columns):
        values = [decode(type, bits) for bits in columns[0]]
        return [encode(type, function(values[t - t % 32 :][:32], t % 32)) for t in range(THREADS)]

    return opcode, f"{opcode} {text};", type, [type], compute


def atomic(name, type, function, sources=2):
    """Gives what is in memory afterwards. The first operand is what was there."""
    word = f"b{width(type)}"
    replacement = ", {5}" * (sources == 3)
    text = f"st.global.{word} [%x6], {{3}};\natom.global.{name}.{type} {{1}}, [%x6], {{4}}{replacement};\n"
    return lanewise(f"atom.{name}.{type}", function, sources=sources, text=text + f"ld.global.{word} {{1}}, [%x6];")


def collectives():
    yield warpwide("shfl.sync.bfly.b32", lambda v, i: v[i ^ 5], "{}, 5, 31, -1")
    yield warpwide("shfl.sync.up.b32", lambda v, i: v[i - 3 * (i % 8 >= 3)], "{}, 3, 0x1800, -1")
    yield warpwide("shfl.sync.down.b32", lambda v, i: v[i + 3 * (i % 16 < 13)], "{}, 3, 0x101f, -1")
    yield warpwide("shfl.sync.idx.b32", lambda v, i: v[i // 4 * 4 + 2], "{}, 6, 0x1c1f, -1")
    yield warpwide("redux.sync.add.u32", lambda v, i: sum(v), "{}, -1")
    yield warpwide("redux.sync.min.s32", lambda v, i: min(v), "{}, -1", "s32")
    ballot = "%p0, {2}, 100;\nvote.sync.ballot.b32 {1}, !%p0, -1"
    yield warpwide("setp.gt.u32", lambda v, i: sum((x <= 100) << j for j, x in enumerate(v)), ballot)
    for name, type, function in ("min", "s32", min), ("max", "u64", max), ("xor", "b64", operator.xor):
        yield atomic(name, type, function)
    yield atomic("inc", "u32", lambda old, limit: 0 if old >= limit else old + 1)
    yield atomic("dec", "u32", lambda old, limit: limit if old == 0 or old > limit else old - 1)
    yield atomic("cas", "b16", lambda old, compared, new: new if old == compared else old, 3)
    for name, type in ("add", "f64"), ("add.noftz", "f16"), ("add.noftz", "bf16x2"):
        yield atomic(name, type, exactly(operator.add, "rn"))


def family(name, instructions):
    """Thread t runs each instruction on column t of its operands. In its text, {0} is all registers, {1} is the
    result, {2} is all sources, and each source follows."""
    body, inputs, outputs = "mad.wide.u32 %x7, %t, 8, %in;\nmad.wide.u32 %x6, %t, 8, %out;\n", [], []
    for opcode, text, result, sources, compute in instructions:
        registers = [f"%{ {16: 'h', 32: 'r', 64: 'x'}[width(type)] }{i}" for i, type in enumerate([result, *sources])]
        for i, type in enumerate(sources):
            body += f"ld.global.b{width(type)} {registers[i + 1]}, [%x7+{8 * THREADS * len(inputs)}];\n"
            inputs.append(operands(f"{opcode}{i}", type))
        body += text.format(", ".join(registers), registers[0], ", ".join(registers[1:]), *registers[1:])
        body += f"\nst.global.b{width(result)} [%x6], {registers[0]};\nadd.u64 %x6, %x6, {8 * THREADS};\n"
        outputs.append((opcode, result, compute(inputs[-len(sources) :]), inputs[-len(sources) :]))

    def normalise(output):
        """Every NaN becomes the same."""
        words = output.view("u8").reshape(-1, THREADS).tolist()
        for row, (_, result, *_) in zip(words, outputs, strict=True):
            type = result.removesuffix("x2")
            shifts = range(0, width(result), width(type))
            row[:] = [sum(canonical(type, word >> shift) << shift for shift in shifts) for word in row]
        return as_bytes(np.array(words, "u8"))

    def describe(offset):
        opcode, _, _, columns = outputs[offset // 8 // THREADS]
        return f"{opcode} of {', '.join(hex(column[offset // 8 % THREADS]) for column in columns)}"

    expected = normalise(as_bytes(np.array([output[2] for output in outputs], "u8")))
    return Form(name, kernel(THREADS, 16, body), as_bytes(np.array(inputs, "u8")), expected, normalise, describe)


def canonical(type, bits):
    value = decode(type, bits)
    return encode(type, value) if value != value else bits % (1 << width(type))


def forms():
    for instructions in integers, bit_operations, floats, conversions, collectives:
        yield family(f"scalar_{instructions.__name__}", instructions())
