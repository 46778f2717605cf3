# RUN: %execute
"""Loops of products with work beside them. The numbers are small and whole, so sums are exact in any order."""
import itertools
from dataclasses import replace

import numpy as np
from harness import NAMES, Check, array, random, tile

DEPTH = 64  # of a trip


def view(name, matrix, shape, transposed=False):
    """The lines that make %NAME_tiles of the pointer %NAME, and its type. A transposed view is named NAME_t."""
    (rows, columns), element = matrix.shape, NAMES[matrix.dtype]
    tensor = f"tensor_view<{rows}x{columns}x{element}, strides=[{columns},1]>"
    order = ", dim_map=[1, 0]" if transposed else ""
    tiles = f"partition_view<tile=({shape[0]}x{shape[1]}), padding_value = zero, {tensor}{order}>"
    new = f"{name}_t" if transposed else name
    return f"""
        %{new}_aligned = assume div_by<16>, %{name} : ${name}
        %{new}_tensor = make_tensor_view %{new}_aligned, shape = [{rows}, {columns}], strides = [{columns}, 1]
          : {tensor}
        %{new}_tiles = make_partition_view %{new}_tensor : {tiles}""", tiles


def loop_check(name, trips, loads, step, result):
    """Each load is (name, matrix, tile shape, index), and gives %NAME_tile. `step` makes %next from %sum."""
    views = trip = ""
    for pointer, matrix, shape, index, *transposed in loads:
        lines, tiles = view(pointer, matrix, shape, *transposed)
        new = f"{pointer}_t" if transposed else pointer
        views += lines
        trip += f"""
          %{new}_tile, %{new}_loaded = load_view_tko weak %{new}_tiles[{index}] token = %start
            : {tiles}, tile<i32> -> {tile(shape, NAMES[matrix.dtype])}, token"""
    return Check(name, f"""{views}
        %one = constant <i32: 1> : tile<i32>
        %start = make_token : token
        %zeros = constant <f32: 0.0> : $r
        %r = for %k in (%zero to %trips, step %one) : tile<i32> iter_values(%sum = %zeros) -> ($r) {{{trip}
          {step}
          continue %next : $r
        }}""", outputs={"r": array(result, "f32")}, memory={load[0]: (load[1], load[1]) for load in loads},
                 scalars={"trips": np.int32(trips)})


def by_trips(a, b, trips):
    """The product of each trip."""
    return [a[:, k * DEPTH:][:, :DEPTH].astype(float) @ b[k * DEPTH:][:DEPTH].astype(float) for k in range(trips)]


def dequantised(rows, stored, element, is_linear, trips=5):
    """Weights are widened and scaled on each trip. A linear layer stores them transposed."""
    a, b = random((rows, trips * DEPTH), element), random((trips * DEPTH, 64), stored, -8, 7)
    scales = random((trips, 64), element, 1, 2)
    left, right, narrow = tile((rows, DEPTH), element), tile((DEPTH, 64), element), tile((DEPTH, 64), stored)
    weights = ("b", b.T.copy(), (DEPTH, 64), "%k, %zero", True) if is_linear else ("b", b, (DEPTH, 64), "%k, %zero")
    source = "%b_t_tile" if is_linear else "%b_tile"
    return loop_check(f"dequantised {rows} {stored} {element} {is_linear}", trips, [
        ("a", a, (rows, DEPTH), "%zero, %k"), weights, ("s", scales, (1, 64), "%k, %zero")], f"""
        %wide = {f'itof {source} signed' if stored == 'i8' else f'ftof {source}'} : {narrow} -> {right}
        %scales = broadcast %s_tile : {tile((1, 64), element)} -> {right}
        %right = mulf %wide, %scales : {right}
        %next = mmaf %a_tile, %right, %sum : {left}, {right}, $r""",
                      sum(map(np.multiply, by_trips(a, b, trips), scales.astype(float))))


def scaled(rows, columns, shape, element, trips):
    """Each trip's product is scaled by a row, a column or a number. A row's tensor ends inside its last tile."""
    a, b = random((rows, 12 * DEPTH), "f16"), random((12 * DEPTH, columns), "f16")
    is_row = shape[1] > 1
    scales = random((12, columns - 16) if is_row else (shape[0], 12), element, 1, 3)
    padded = np.pad(scales.astype(float), ((0, 0), (0, 16)))
    factors = [padded[k] if is_row else padded[:, k, None] for k in range(trips)]
    left, right, narrow, wide = (tile((rows, DEPTH), "f16"), tile((DEPTH, columns), "f16"), tile(shape, element),
                                 tile(shape, "f32"))
    widen = {"f32": "reshape %s_tile", "i8": "itof %s_tile signed"}.get(element, "ftof %s_tile")
    return loop_check(f"scaled {rows}x{columns} by {shape} of {element}, {trips} trips", trips, [
        ("a", a, (rows, DEPTH), "%zero, %k"), ("b", b, (DEPTH, columns), "%k, %zero"),
        ("s", scales, shape, "%k, %zero" if is_row else "%zero, %k")], f"""
        %part = mmaf %a_tile, %b_tile, %zeros : {left}, {right}, $r
        %wide = {widen} : {narrow} -> {wide}
        %scales = broadcast %wide : {wide} -> $r
        %next = fma %part, %scales, %sum : $r""",
                      sum(map(np.multiply, by_trips(a, b, trips), factors), np.zeros((rows, columns))))


def one_cache_twice(rows, trips=3):
    """As in latent attention, one tensor is loaded transposed for the first product and as it is for the second."""
    q, c = random((rows, 64), "f16", -1, 1), random((trips * 32 - 5, 64), "f16", -1, 1)
    scores, weights = tile((rows, 32), "f32"), tile((rows, 32), "f16")
    return loop_check(f"one cache twice {rows}", trips, [
        ("q", q, (rows, 64), "%zero, %zero"), ("c", c, (64, 32), "%zero, %k", True),
        ("c", c, (32, 64), "%k, %zero")], f"""
        %none = constant <f32: 0.0> : {scores}
        %scores = mmaf %q_tile, %c_t_tile, %none : {tile((rows, 64), "f16")}, tile<64x32xf16>, {scores}
        %weights = ftof %scores : {scores} -> {weights}
        %next = mmaf %weights, %c_tile, %sum : {weights}, tile<32x64xf16>, $r""",
                      q.astype(float) @ c.T.astype(float) @ c.astype(float))


def carried_sums(trips):
    """A loop of mma.sync issues each trip's last step in the next. With no trip, even a zero keeps its sign."""
    a, b = random((32, 3 * DEPTH), "f16"), random((3 * DEPTH, 32), "f16")
    products = by_trips(a, b, trips)
    check = loop_check(f"carried sums, {trips} trips", trips, [
        ("a", a, (32, DEPTH), "%zero, %k"), ("b", b, (DEPTH, 32), "%k, %zero")],
        "%next = mmaf %a_tile, %b_tile, %sum : tile<32x64xf16>, tile<64x32xf16>, $r",
                       sum(products) + 0.5 if trips else np.full((32, 32), -0.0))
    return replace(check, body=check.body.replace("<f32: 0.0>", "<f32: 0.5>" if trips else "<f32: -0.0>"))


def added_on_each_trip(element, rows, columns, pitch, is_transposed=False, is_read_back=False, trips=3):
    """Two blocks add each trip's product to a tensor, which may be smaller than the tile, or part of wider rows."""
    side = 128
    a, b = random((64, trips * DEPTH), "f16", -1, 1), random((trips * DEPTH, side), "f16", -1, 1)
    product, blocks = sum(by_trips(a, b, trips)), 1 if is_read_back else 2
    before = random((rows, pitch), element)
    after = before.astype(float)
    after[:, :columns] += blocks * (product.T if is_transposed else product)[:rows, :columns]
    tensor = f"tensor_view<{rows}x{columns}x{element}, strides=[{pitch},1]>"
    tiles = f"partition_view<tile=(64x{side}), {tensor}{', dim_map=[1, 0]' if is_transposed else ''}>"
    (a_lines, a_tiles), (b_lines, b_tiles) = view("a", a, (64, DEPTH)), view("b", b, (DEPTH, side))
    sums, terms = tile((64, side), "f32"), tile((64, side), element)
    read_back = f"%r, %read = load_view_tko weak %tiles[%zero, %zero] token = %last : {tiles}, tile<i32> -> $r, token"
    name = f"added {element} {rows}x{columns} of {pitch}, {is_transposed=}, {is_read_back=}"
    return Check(name, f"""{a_lines}{b_lines}
        %aligned = assume div_by<16>, %p : $p
        %tensor = make_tensor_view %aligned, shape = [{rows}, {columns}], strides = [{pitch}, 1] : {tensor}
        %tiles = make_partition_view %tensor : {tiles}
        %one = constant <i32: 1> : tile<i32>
        %start = make_token : token
        %zeros = constant <f32: 0.0> : {sums}
        %last = for %k in (%zero to %trips, step %one) : tile<i32> iter_values(%token = %start) -> (token) {{
          %left, %t0 = load_view_tko weak %a_tiles[%zero, %k] : {a_tiles}, tile<i32> -> tile<64x64xf16>, token
          %right, %t1 = load_view_tko weak %b_tiles[%k, %zero] : {b_tiles}, tile<i32> -> tile<64x{side}xf16>, token
          %part = mmaf %left, %right, %zeros : tile<64x64xf16>, tile<64x{side}xf16>, {sums}
          %terms = {"reshape" if element == "f32" else "ftof"} %part : {sums} -> {terms}
          %added = atomic_red_view_tko relaxed device %tiles[%zero, %zero], addf, %terms token = %token
            : {terms}, {tiles}, tile<i32> -> token
          continue %added : token
        }}
        {read_back if is_read_back else ""}""", outputs={"r": array(after, element)} if is_read_back else {},
                 memory={"a": (a, a), "b": (b, b), "p": (before, array(after, element))},
                 scalars={"trips": np.int32(trips)}, grid=str(blocks), emits={"sm_90": "cp.reduce.async.bulk"})


def checks():
    yield from map(carried_sums, [0, 1, 3])
    for element in "f32", "f16", "bf16":
        yield added_on_each_trip(element, 64, 128, 128)
        yield added_on_each_trip(element, 50, 104, 136)
    yield added_on_each_trip("f32", 64, 128, 144)
    yield added_on_each_trip("f32", 63, 128, 128)
    yield added_on_each_trip("f32", 128, 64, 64, is_transposed=True)
    yield added_on_each_trip("f32", 64, 128, 128, is_read_back=True)
    for rows, is_linear in itertools.product([16, 64], [False, True]):
        yield dequantised(rows, "i8", "bf16", is_linear)
        yield dequantised(rows, "f8E4M3FN", "f16", is_linear)
    for rows in 16, 64:
        for columns, element in (32, "f32"), (64, "f16"), (128, "i8"), (32, "f64"), (256, "f32"):
            yield scaled(rows, columns, (1, columns), element, 11)
        for shape, trips in itertools.product([(1, 64), (rows, 1), (1, 1)], [0, 1, 11]):
            yield scaled(rows, 64, shape, "f32", trips)
        yield one_cache_twice(rows)
