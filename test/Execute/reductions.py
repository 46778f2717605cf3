# RUN: %execute
"""Reductions and scans along each dimension."""
import itertools

import numpy as np
from harness import Check, array, random, tile, type_of


def region(element, line):
    return f"(%x: tile<{element}>, %sum: tile<{element}>) {{\n{line}\nyield %next : tile<{element}>\n}}"


def bodies_with_tiles():
    words = random((4, 256), "i32", 0, 2**31 - 1)
    bytewise = region("i32", """%x1 = reshape %x : tile<i32> -> tile<1xi32>
        %sum1 = reshape %sum : tile<i32> -> tile<1xi32>
        %x4 = pack %x1 : tile<1xi32> -> tile<4xi8>
        %sum4 = pack %sum1 : tile<1xi32> -> tile<4xi8>
        %both = cat %x4, %sum4 dim = 0 : tile<4xi8>, tile<4xi8> -> tile<8xi8>
        %rows = reshape %both : tile<8xi8> -> tile<2x4xi8>
        %columns = permute %rows [1, 0] : tile<2x4xi8> -> tile<4x2xi8>
        %added = reduce %columns dim=1 identities=[0 : i8] : tile<4x2xi8> -> tile<4xi8>
          (%p: tile<i8>, %q: tile<i8>) { %r8 = addi %p, %q : tile<i8>  yield %r8 : tile<i8> }
        %kept = andi %added, %m : $m
        %next1 = unpack %kept : tile<4xi8> -> tile<1xi32>
        %next = reshape %next1 : tile<1xi32> -> tile<i32>""")
    parts, mask = words.view(np.int8).reshape(4, 256, 4), array([-1, 0, -1, -1], "i8")
    for op, total in ("reduce %a dim=1", np.sum), ("scan %a dim=1 reverse=false", np.cumsum):
        masked = (parts & mask).view(np.int32)[..., 0]
        yield Check(f"{op} by bytes", f"%r = {op} identities=[0 : i32] : $a -> $r\n{bytewise}",
                    {"a": masked, "m": mask}, {"r": total(parts & mask, 1, np.int8).view(np.int32)[..., 0]})
    # A sum, as the product of a row that holds both numbers and a table that picks each once.
    a = random((8, 64), "f32")
    yield Check("sum by products", "%r = reduce %a dim=1 identities=[0.0 : f32] : $a -> $r\n" + region("f32", """
        %x1 = reshape %x : tile<f32> -> tile<1x1xf32>
        %sum1 = reshape %sum : tile<f32> -> tile<1x1xf32>
        %row = cat %x1, %sum1 dim = 1 : tile<1x1xf32>, tile<1x1xf32> -> tile<1x2xf32>
        %table = constant <f32: [[3.0, 1.0], [5.0, 1.0]]> : tile<2x2xf32>
        %zeros = constant <f32: 0.0> : tile<1x2xf32>
        %both = mmaf %row, %table, %zeros : tile<1x2xf32>, tile<2x2xf32>, tile<1x2xf32>
        %one = constant <i32: 1> : tile<i32>
        %second = extract %both[%zero, %one] : tile<1x2xf32> -> tile<1x1xf32>
        %next = reshape %second : tile<1x1xf32> -> tile<f32>"""), {"a": a}, {"r": a.sum(1)})


def in_loops():
    """A loop keeps its state's totals within warps, and deals long rows out so that no two threads hold one weight."""
    loop = """%one = constant <i32: 1> : tile<i32>
        %r = for %i in (%zero to %n, step %one) : tile<i32> iter_values(%state = %a) -> ($a) {{
          %totals = reduce %state dim={dim} identities=[0 : i32] : $a -> {totals} {add}
          %line = reshape %totals : {totals} -> {line}
          %spread = broadcast %line : {line} -> $a
          %weights = broadcast %w : $w -> $a
          %scaled = muli %state, %weights : $a
          %new = addi %scaled, %spread : $a
          continue %new : $a
        }}"""
    for shape, dim in ((128, 16), 0), ((64, 64), 0), ((4, 32, 16), 1), ((4, 2048), 1):
        a, w = random(shape, "i32", -99, 99), random((*[1] * (len(shape) - 1), shape[-1]), "i32", -9, 9)
        state = a
        for _ in range(3):
            state = state * w + state.sum(dim, np.int32, keepdims=True)
        line = a.sum(dim, np.int32, keepdims=True)
        body = loop.format(dim=dim, totals=type_of(line.squeeze(dim)), line=type_of(line),
                           add=region("i32", "%next = addi %x, %sum : tile<i32>"))
        yield Check(f"recurrence on {shape}", body, {"a": a, "w": w}, {"r": state}, scalars={"n": array(3, "i32")})


def columns_of_products():
    """In an MMA's layout each thread has many columns, whose totals the lanes share out."""
    for rows, columns in (64, 64), (128, 16), (64, 256):
        a, b = random((rows, 16), "f16"), random((16, columns), "f16")
        product, sums = a.astype(np.float32) @ b.astype(np.float32), tile((rows, columns), "f32")
        rows_of = tile((rows, columns), "i32")
        multiply = f"%zeros = constant <f32: 0.0> : {sums}\n%p = mmaf %a, %b, %zeros : $a, $b, {sums}"
        yield Check(f"column sums {rows}x{columns}", f"""{multiply}
            %r = reduce %p dim=0 identities=[0.0 : f32] : {sums} -> $r
            {region("f32", "%next = addf %x, %sum : tile<f32>")}""", {"a": a, "b": b}, {"r": product.sum(0)},
                    emits={"sm_90": "shfl.sync.idx"})
        yield Check(f"first largest of each column {rows}x{columns}", f"""{multiply}
            %line = iota : tile<{rows}xi32>
            %column = reshape %line : tile<{rows}xi32> -> tile<{rows}x1xi32>
            %rows = broadcast %column : tile<{rows}x1xi32> -> {rows_of}
            %r, %s = reduce %p, %rows dim=0 identities=[0xFF800000 : f32, {rows} : i32] : {sums}, {rows_of} -> $r, $s
            (%x: tile<f32>, %y: tile<f32>, %i: tile<i32>, %j: tile<i32>) {{
              %top = maxf %x, %y : tile<f32>
              %first = mini %i, %j signed : tile<i32>
              %is_larger = cmpf greater_than ordered %x, %y : tile<f32> -> tile<i1>
              %is_tie = cmpf equal ordered %x, %y : tile<f32> -> tile<i1>
              %larger = select %is_larger, %i, %j : tile<i1>, tile<i32>
              %place = select %is_tie, %first, %larger : tile<i1>, tile<i32>
              yield %top, %place : tile<f32>, tile<i32>
            }}""", {"a": a, "b": b}, {"r": product.max(0), "s": array(product.argmax(0), "i32")})


def checks():
    yield from bodies_with_tiles()
    yield from columns_of_products()
    yield from in_loops()
    for element, shape in [("f32", (4, 8, 32)), ("f16", (2, 1, 64)), ("i8", (16, 16)), ("i64", (1024,)), ("f64", (2,))]:
        a = random(shape, element)
        op, zero = ("addi", "0") if element[0] == "i" else ("addf", "0.0")
        add = f"identities=[{zero} : {element}] : $a -> $r\n"
        add += region(element, f"%next = {op} %x, %sum : tile<{element}>")
        for dim in range(len(shape)):
            yield Check(f"sum {element} {shape} {dim}", f"%r = reduce %a dim={dim} {add}", {"a": a},
                        {"r": np.asarray(a.sum(dim, a.dtype))})
            yield Check(f"cumsum {element} {shape} {dim}", f"%r = scan %a dim={dim} reverse=false {add}", {"a": a},
                        {"r": a.cumsum(dim, a.dtype)})
            yield Check(f"reverse cumsum {element} {shape} {dim}", f"%r = scan %a dim={dim} reverse=true {add}",
                        {"a": a}, {"r": np.flip(np.flip(a, dim).cumsum(dim, a.dtype), dim)})

    # Where rows are loaded as vectors, a warp's lanes are spread over several of them.
    for element, rows, length in ("f32", 16, 128), ("f32", 8, 256), ("f16", 64, 128):
        a = random((rows, length), element)
        tensor = f"tensor_view<{rows}x{length}x{element}, strides=[{length},1]>"
        view, whole = f"partition_view<tile=({rows}x{length}), {tensor}>", type_of(a)
        yield Check(f"sum of aligned rows {element} {rows}", f"""
            %aligned = assume div_by<16>, %p : $p
            %tensor = make_tensor_view %aligned, shape = [{rows}, {length}], strides = [{length}, 1] : {tensor}
            %view = make_partition_view %tensor : {view}
            %a, %t = load_view_tko weak %view[%zero, %zero] : {view}, tile<i32> -> {whole}, token
            %r = reduce %a dim=1 identities=[0.0 : {element}] : {whole} -> $r
            """ + region(element, f"%next = addf %x, %sum : tile<{element}>"),
                    outputs={"r": a.sum(1, a.dtype)}, memory={"p": (a, a)})

    # One element after another, f16 would stop counting at 2048.
    yield Check("long sum", "%r = reduce %a dim=0 identities=[0.0 : f16] : $a -> $r\n" +
                region("f16", "%next = addf %x, %sum : tile<f16>"), {"a": np.ones(4096, np.float16)},
                {"r": array(4096, "f16")})

    # Filling gaps with the last nonzero element is associative, but does not commute.
    gaps = random((4, 256), "i32", 0, 99) * (random((4, 256), "i32", 0, 9) == 0)
    for reverse, step in ("false", 1), ("true", -1):
        filled = [list(itertools.accumulate(row[::step], lambda last, x: x or last))[::step] for row in gaps.tolist()]
        yield Check(f"fill gaps, reverse={reverse}",
                    f"%r = scan %a dim=1 reverse={reverse} identities=[0 : i32] : $a -> $r\n" +
                    region("i32", """%none = constant <i32: 0> : tile<i32>
                        %is_gap = cmpi equal %sum, %none, signed : tile<i32> -> tile<i1>
                        %next = select %is_gap, %x, %sum : tile<i1>, tile<i32>"""),
                    {"a": gaps}, {"r": array(filled, "i32")})

    a = array(np.random.default_rng(0).permutation(512).reshape(8, 64), "f32")
    for dim in range(2):
        yield Check(f"argmax {dim}", f"""
            %r, %s = reduce %a, %i dim={dim} identities=[0xFF800000 : f32, 0 : i32] : $a, $i -> $r, $s
            (%x: tile<f32>, %best: tile<f32>, %place: tile<i32>, %best_place: tile<i32>) {{
              %wins = cmpf greater_than ordered %x, %best : tile<f32> -> tile<i1>
              %value = select %wins, %x, %best : tile<i1>, tile<f32>
              %where = select %wins, %place, %best_place : tile<i1>, tile<i32>
              yield %value, %where : tile<f32>, tile<i32>
            }}""", {"a": a, "i": array(np.indices(a.shape)[dim], "i32")},
                    {"r": a.max(dim), "s": array(a.argmax(dim), "i32")})
