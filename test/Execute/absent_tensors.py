# RUN: %execute
"""Pipelined loads of tensors whose first element is never read, and lies nowhere. TMA would touch it."""
import itertools

import numpy as np
from harness import Check, array, random

TRIPS, FAR = 11, 2**40
A, B = random((64, 64 * TRIPS), "f16"), random((64 * TRIPS, 64), "f16")
A_TENSOR = f"tensor_view<64x{64 * TRIPS}xf16, strides=[{64 * TRIPS},1]>"
B_TENSOR = "tensor_view<?x64xf16, strides=[64,1]>"
A_TILES, B_TILES = (f"partition_view<tile=(64x64), padding_value = zero, {tensor}>" for tensor in (A_TENSOR, B_TENSOR))
POINTERS = "tile<64x64xptr<f16>>"


def product_check(name, before, load, trips, **scalars):
    """`load` makes %right from %k and %moved, which is %b and %shift elements. Only `trips` add to the sum."""
    total = sum((A[:, 64 * k:][:, :64].astype(float) @ B[64 * k:][:64].astype(float) for k in trips), np.ones((64, 64)))
    return Check(name, f"""
        %a_aligned = assume div_by<16>, %a : $a
        %a_tensor = make_tensor_view %a_aligned, shape = [64, {64 * TRIPS}], strides = [{64 * TRIPS}, 1] : {A_TENSOR}
        %a_tiles = make_partition_view %a_tensor : {A_TILES}
        %shifted = offset %b, %shift : $b, tile<i64> -> $b
        %moved = assume div_by<16>, %shifted : $b{before}
        %one = constant <i32: 1> : tile<i32>
        %trips = constant <i32: {TRIPS}> : tile<i32>
        %start = make_token : token
        %ones = constant <f32: 1.0> : $r
        %r = for %k in (%zero to %trips, step %one) : tile<i32> iter_values(%sum = %ones) -> ($r) {{
          %left, %left_loaded = load_view_tko weak %a_tiles[%zero, %k] token = %start
            : {A_TILES}, tile<i32> -> tile<64x64xf16>, token{load}
          %next = mmaf %left, %right, %sum : tile<64x64xf16>, tile<64x64xf16>, $r
          continue %next : $r
        }}""", outputs={"r": array(total, "f32")}, memory={"a": (A, A), "b": (B, B)}, scalars=scalars)


def with_rows(trips, shift):
    return product_check(f"{64 * trips} rows at {shift}", f"""
        %b_tensor = make_tensor_view %moved, shape = [%rows, 64], strides = [64, 1] : tile<i32> -> {B_TENSOR}
        %b_tiles = make_partition_view %b_tensor : {B_TILES}""", f"""
          %right, %right_loaded = load_view_tko weak %b_tiles[%k, %zero] token = %start
            : {B_TILES}, tile<i32> -> tile<64x64xf16>, token""",
                         range(trips), shift=np.int64(shift), rows=np.int32(64 * trips))


def starting_early(trips):
    """The tensor starts far before its array, and ends after `trips`. Only its last rows are read."""
    skipped = 2**20
    return product_check(f"{64 * trips} rows after {skipped}", f"""
        %b_tensor = make_tensor_view %moved, shape = [%rows, 64], strides = [64, 1] : tile<i32> -> {B_TENSOR}
        %b_tiles = make_partition_view %b_tensor : {B_TILES}
        %skipped = constant <i32: {skipped // 64}> : tile<i32>""", f"""
          %later = addi %k, %skipped : tile<i32>
          %right, %right_loaded = load_view_tko weak %b_tiles[%later, %zero] token = %start
            : {B_TILES}, tile<i32> -> tile<64x64xf16>, token""",
                         range(trips), shift=np.int64(-64 * skipped), rows=np.int32(skipped + 64 * trips))


def with_mask(wanted, shift):
    """Bit k of `wanted` says whether trip k loads."""
    return product_check(f"trips {wanted:b} at {shift}", f"""
        %b_1x1 = reshape %moved : $b -> tile<1x1xptr<f16>>
        %b_all = broadcast %b_1x1 : tile<1x1xptr<f16>> -> {POINTERS}
        %line = iota : tile<64xi64>
        %columns_1 = reshape %line : tile<64xi64> -> tile<1x64xi64>
        %columns = broadcast %columns_1 : tile<1x64xi64> -> tile<64x64xi64>
        %side = constant <i64: 64> : tile<i64>
        %pitch = constant <i64: 64> : tile<64x64xi64>
        %padding = constant <f16: 0.0> : tile<64x64xf16>""", f"""
          %wide = exti %k signed : tile<i32> -> tile<i64>
          %first = muli %wide, %side : tile<i64>
          %first_1 = reshape %first : tile<i64> -> tile<1xi64>
          %firsts = broadcast %first_1 : tile<1xi64> -> tile<64xi64>
          %rows_0 = addi %firsts, %line : tile<64xi64>
          %rows_1 = reshape %rows_0 : tile<64xi64> -> tile<64x1xi64>
          %rows = broadcast %rows_1 : tile<64x1xi64> -> tile<64x64xi64>
          %row_offsets = muli %rows, %pitch : tile<64x64xi64>
          %offsets = addi %row_offsets, %columns : tile<64x64xi64>
          %places = offset %b_all, %offsets : {POINTERS}, tile<64x64xi64> -> {POINTERS}
          %bits = shri %wanted, %k unsigned : tile<i32>
          %bit = trunci %bits : tile<i32> -> tile<i1>
          %bit_1x1 = reshape %bit : tile<i1> -> tile<1x1xi1>
          %mask = broadcast %bit_1x1 : tile<1x1xi1> -> tile<64x64xi1>
          %right, %right_loaded = load_ptr_tko weak %places, %mask, %padding token = %start
            : {POINTERS}, tile<64x64xi1>, tile<64x64xf16> -> tile<64x64xf16>, token""",
                         [k for k in range(TRIPS) if wanted >> k & 1], shift=np.int64(shift), wanted=np.int32(wanted))


def checks():
    for make, shift in itertools.product([with_rows, with_mask], [0, B.size, FAR]):
        yield make(0, shift)
    yield with_rows(3, 0)
    yield starting_early(3)
    yield with_mask(0b10011010110, 0)
    yield with_mask(0b00011111111, 0)
