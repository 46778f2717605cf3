# RUN: %execute
"""Matrix products of small whole numbers, which are exact in any order."""
import itertools

import numpy as np
from harness import Check, array, random, tile

SHAPES = [((), 2, 4, 1), ((), 16, 8, 32), ((), 64, 32, 64), ((2,), 16, 16, 32)]  # batch, m, n, k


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


def scaled_products(batch):
    for element, scale, run in [("f8E4M3FN", "f8E8M0FNU", 32), ("f8E5M2", "f8E8M0FNU", 32),
                                ("f4E2M1FN", "f8E8M0FNU", 32), ("f4E2M1FN", "f8E4M3FN", 16)]:
        a, b, c = operands((batch, 16, 8, 64), "f32", "f32")
        p, q = 2 ** random((*batch, 16, 64 // run), "f64", -2, 2), 2 ** random((*batch, 64 // run, 8), "f64", -1, 2)
        left, right = tile(a.shape, element), tile(b.shape, element)
        yield Check(f"mmaf_scaled {element} {scale} {batch}", f"""
            %left = ftof %a : $a -> {left}
            %right = ftof %b : $b -> {right}
            %r = mmaf_scaled %left, %right, %c, %p, %q : {left}, {right}, $c, $p, $q""",
                    {"a": a, "b": b, "c": c, "p": array(p, scale), "q": array(q, scale)},
                    {"r": array((a * p.repeat(run, -1)) @ (b * q.repeat(run, -2)) + c, "f32")})


def checks():
    for shape in SHAPES:
        yield from float_products(shape)
        yield from integer_products(shape)
    for shape in *SHAPES, ((), 4, 8, 128), ((), 16, 16, 128):
        yield from saturating_products(shape)
    yield from scaled_products(())
    yield from scaled_products((2,))
    a, b, c = operands(SHAPES[2], "f8E4M3FN", "f32")
    yield Check("mmaf fast_acc", "%r = mmaf %a, %b, %c fast_acc : $a, $b, $c", {"a": a, "b": b, "c": c},
                {"r": array(wide(a) @ wide(b) + c, "f32")})
