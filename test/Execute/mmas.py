# RUN: %execute
"""Matrix products of small whole numbers, which are exact in any order."""
import itertools

import ml_dtypes
import numpy as np
from harness import TYPES, Check, array, random, tile

SHAPES = [((), 2, 4, 1), ((), 16, 8, 32), ((), 64, 32, 64), ((2,), 16, 16, 32)]  # batch, m, n, k
# The sign of a sum that is zero depends on the order of its terms.
WITHOUT_NEGATIVE_ZERO = "\n%plus = constant <f32: 0.0> : $c\n%r = addf %sum, %plus : $c"


def operands(shape, element, accumulator, low=-2, high=2):
    batch, m, n, k = shape
    return (random((*batch, m, k), element, low, high), random((*batch, k, n), element, low + 1, high),
            random((*batch, m, n), accumulator))


def wide(value):
    return value.astype(np.float64)


def float_products(shape):
    for element, accumulator in [("f16", "f16"), ("f16", "f32"), ("bf16", "f32"), ("f32", "f32"), ("f64", "f64"),
                                 ("f8E4M3FN", "f32"), ("f8E5M2", "f32"), ("f8E4M3FN", "f16")]:
        a, b, c = operands(shape, element, accumulator)
        yield Check(f"mmaf {element} {accumulator} {shape}", "%r = mmaf %a, %b, %c : $a, $b, $c",
                    {"a": a, "b": b, "c": c}, {"r": array(wide(a) @ wide(b) + wide(c), accumulator)})
    a, b, c = operands(shape, "f64", "f64")
    a *= 1 + 2**-40  # any narrower type loses the difference
    yield Check(f"mmaf fine f64 {shape}", "%r = mmaf %a, %b, %c : $a, $b, $c", {"a": a, "b": b, "c": c},
                {"r": a @ b + c})
    a, b, c = operands(shape, "f32", "f32")
    left, right = tile(a.shape, "tf32"), tile(b.shape, "tf32")
    fine = a * np.float32(1 + 2**-12)  # tf32 loses the difference, and f32 must not
    yield Check(f"mmaf tf32 {shape}", f"""
        %left = ftof %a : $a -> {left}
        %right = ftof %b : $b -> {right}
        %r = mmaf %left, %right, %c : {left}, {right}, $c
        %s = mmaf %a, %b, %c : $a, $b, $c""", {"a": fine, "b": b, "c": c},
                {"r": a @ b + c, "s": array(wide(fine) @ wide(b) + c, "f32")})


def integer_products(shape):
    a, b, c = operands(shape, "i8", "i32", -128, 127)
    for left, right in itertools.product(["signed", "unsigned"], repeat=2):
        x, y = (wide(v if sign == "signed" else v.view(np.uint8)) for v, sign in [(a, left), (b, right)])
        yield Check(f"mmai {left} {right} {shape}", f"%r = mmai %a, %b, %c {left} {right} : $a, $b, $c",
                    {"a": a, "b": b, "c": c}, {"r": (x @ y + c).astype(np.int32)})


def saturating_products(shape):
    """Sums start near either end of i32. They saturate after each 32 terms, and may then come back."""
    a, b, c = operands(shape, "i8", "i32", -128, 127)
    start = np.where(c < 0, -2**31 - 1000 * wide(c), 2**31 - 1 - 1000 * wide(c))
    total = start
    for k in range(0, a.shape[-1], 32):
        total = np.clip(total + wide(a[..., k:k + 32]) @ wide(b[..., k:k + 32, :]), -2**31, 2**31 - 1)
    yield Check(f"mmai saturates {shape}", "%r = mmai %a, %b, %c signed signed : $a, $b, $c",
                {"a": a, "b": b, "c": start.astype(np.int32)}, {"r": total.astype(np.int32)})


def scaled_products(shape):
    batch, m, n, k = shape
    for element, scale, run in [("f8E4M3FN", "f8E8M0FNU", 32), ("f8E5M2", "f8E8M0FNU", 32),
                                ("f4E2M1FN", "f8E8M0FNU", 32), ("f4E2M1FN", "f8E4M3FN", 16)]:
        a, b, c = operands(shape, "f32", "f32")
        p, q = 2 ** random((*batch, m, k // run), "f64", -2, 2), 2 ** random((*batch, k // run, n), "f64", -1, 2)
        left, right = tile(a.shape, element), tile(b.shape, element)
        yield Check(f"mmaf_scaled {element} {scale} {shape}", f"""
            %left = ftof %a : $a -> {left}
            %right = ftof %b : $b -> {right}
            %r = mmaf_scaled %left, %right, %c, %p, %q : {left}, {right}, $c, $p, $q""",
                    {"a": a, "b": b, "c": c, "p": array(p, scale), "q": array(q, scale)},
                    {"r": array((a * p.repeat(run, -1)) @ (b * q.repeat(run, -2)) + c, "f32")})


def extreme_scales(shape, element, left_powers, right_powers):
    """Scaled operands leave the range of f32, but their products do not. Scales repeat along K, so sums are exact."""
    a, b, c = operands(shape, "f32", "f32")
    info = ml_dtypes.finfo(TYPES[element] if element in TYPES else ml_dtypes.float4_e2m1fn)
    # The largest power of two, or the least numbers, whichever the scale takes out of range.
    a, b = (wide(x) * (2.0 ** (int(info.maxexp) - 2) if max(powers) > 0 else 1.5 * 2 * float(info.smallest_subnormal))
            for x, powers in ((a, left_powers), (b, right_powers)))
    blocks = a.shape[-1] // 32
    p = np.broadcast_to(2.0 ** np.resize(left_powers, a.shape[-2])[:, None], (*a.shape[:-1], blocks))
    q = np.broadcast_to(2.0 ** np.resize(right_powers, b.shape[-1]), (*b.shape[:-2], blocks, b.shape[-1]))
    left, right = tile(a.shape, element), tile(b.shape, element)
    return Check(f"mmaf_scaled {element} by 2^{left_powers} and 2^{right_powers} {shape}", f"""
        %left = ftof %a : $a -> {left}
        %right = ftof %b : $b -> {right}
        %sum = mmaf_scaled %left, %right, %c, %p, %q : {left}, {right}, $c, $p, $q{WITHOUT_NEGATIVE_ZERO}""",
                 {"a": array(a, "f32"), "b": array(b, "f32"), "c": c * 0, "p": array(p, "f8E8M0FNU"),
                  "q": array(q, "f8E8M0FNU")}, {"r": array((a * p.repeat(32, -1)) @ (b * q.repeat(32, -2)), "f32")})


def infinite_elements():
    """Each class of scales meets infinities, and a scale that is NaN."""
    a, b, c = operands(SHAPES[1], "f8E5M2", "f32")
    a[:, 0], a[::2, 1], b[:2] = 1, np.inf, 2
    b[1, 1], b[1, 2] = -1, 0
    p = 2.0 ** np.resize([-127, 0, 10, np.nan, -3], (16, 1))
    q = 2.0 ** np.resize([-127, 100, 5], (1, 8))
    with np.errstate(invalid="ignore", under="ignore"):
        expected = array(((wide(a) * p)[:, :, None] * (wide(b) * q)).sum(1), "f32")
    return Check("mmaf_scaled of infinities",
                 "%sum = mmaf_scaled %a, %b, %c, %p, %q : $a, $b, $c, $p, $q" + WITHOUT_NEGATIVE_ZERO,
                 {"a": a, "b": b, "c": c * 0, "p": array(p, "f8E8M0FNU"), "q": array(q, "f8E8M0FNU")},
                 {"r": expected + np.float32(0)})


def rounded_on_the_way(mode, expected):
    """A staged load is rounded to tf32 by whatever moves it, which knows only one mode."""
    a = np.full((64, 64), 1 + 2.0**-11 + (2.0**-12 if mode == "zero" else 0), np.float32)
    tensor = "tensor_view<64x64xf32, strides=[64,1]>"
    view = f"partition_view<tile=(64x64), {tensor}>"
    return Check(f"mmaf of a load that rounds to tf32 by {mode}", f"""
        %aligned = assume div_by<16>, %p : $p
        %tensor = make_tensor_view %aligned, shape = [64, 64], strides = [64, 1] : {tensor}
        %view = make_partition_view %tensor : {view}
        %one = constant <i32: 1> : tile<i32>
        %start = constant <f32: 0.0> : $r
        %right = ftof %b : $b -> tile<64x64xtf32>
        %r = for %i in (%zero to %n, step %one) : tile<i32> iter_values(%sum = %start) -> ($r) {{
          %a, %t = load_view_tko weak %view[%zero, %i] : {view}, tile<i32> -> $r, token
          %left = ftof %a rounding<{mode}> : $r -> tile<64x64xtf32>
          %next = mmaf %left, %right, %sum : tile<64x64xtf32>, tile<64x64xtf32>, $r
          continue %next : $r
        }}""", {"b": np.eye(64, dtype=np.float32)}, {"r": np.full((64, 64), expected, np.float32)}, {"p": (a, a)},
                 {"n": np.int32(1)})


def checks():
    for shape in SHAPES:
        yield from float_products(shape)
        yield from integer_products(shape)
    for shape in *SHAPES, ((), 4, 8, 128), ((), 16, 16, 128):
        yield from saturating_products(shape)
    for shape in ((), 16, 8, 64), ((2,), 16, 8, 64), ((2,), 128, 16, 64):
        yield from scaled_products(shape)
    yield from float_products(((), 128, 16, 32))
    yield infinite_elements()
    for mode, expected in ("zero", 1), ("nearest_away", 1 + 2.0**-10), ("nearest_even", 1):
        yield rounded_on_the_way(mode, expected)
    for element in "f8E4M3FN", "f8E5M2", "f4E2M1FN":
        yield extreme_scales(SHAPES[2], element, [127, 100, 3], [-127, -120, -90])
        yield extreme_scales(SHAPES[2], element, [-124 if element == "f8E4M3FN" else -117], [110])  # the least in range
        yield extreme_scales(SHAPES[3], element, [-127, -100], [20, 127])
    a, b, c = operands(SHAPES[2], "f8E4M3FN", "f32")
    yield Check("mmaf fast_acc", "%r = mmaf %a, %b, %c fast_acc : $a, $b, $c", {"a": a, "b": b, "c": c},
                {"r": array(wide(a) @ wide(b) + c, "f32")})
