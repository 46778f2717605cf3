# RUN: %execute
"""Loops whose loads run ahead, over fewer trips than there are stages and over more."""
import numpy as np
from harness import Check, array, random

ROWS, COLUMNS, TILE = 41, 200, 256
TENSOR = f"tensor_view<{ROWS}x{COLUMNS}xf32, strides=[{COLUMNS},1]>"
VIEW = f"partition_view<tile=(1x{TILE}), padding_value=zero, {TENSOR}>"
DATA = random((ROWS, COLUMNS), "f32")
PADDED = np.pad(DATA, ((0, 0), (0, TILE - COLUMNS)))


def weighted_sum(index, row):
    """Doubles the total on each trip, so that the order of the rows shows. `row` defines %row from %i."""
    return f"""
        %aligned = assume div_by<16>, %p : $p
        %tensor = make_tensor_view %aligned, shape = [{ROWS}, {COLUMNS}], strides = [{COLUMNS}, 1] : {TENSOR}
        %view = make_partition_view %tensor : {VIEW}
        %zeros = constant <f32: 0.0> : $r
        %first = constant <{index}: 0> : $start
        %r = for %i in (%start to %stop, step %step) : $start iter_values(%sum = %zeros) -> ($r) {{
          {row}
          %x, %t = load_view_tko weak %view[%row, %first] : {VIEW}, $start -> $r, token
          %twice = addf %sum, %sum : $r
          %next = addf %twice, %x : $r
          continue %next : $r
        }}"""


def expected(rows):
    return {"r": array([sum((PADDED[row] * 2**age for age, row in enumerate(reversed(rows))), np.zeros(TILE))], "f32")}


def bounds(trips, index):
    return {name: array(getattr(trips, name), index) for name in ("start", "stop", "step")}


def rows_in_order():
    for index in "i32", "i64":
        # In the last, a few steps pass the largest number.
        for trips in [range(3, 3), range(5, 2), range(40, 41), range(3, 6), range(7), range(8), range(20, 39),
                      range(1, 41, 3), range(2, 41, 2**30)]:
            yield Check(f"{index} {trips}", weighted_sum(index, "%row = addi %i, %first : $start"),
                        outputs=expected(trips), memory={"p": (DATA, DATA)}, scalars=bounds(trips, index))


def rows_from_a_table():
    """The table ends with the loop, so an entry read for a trip that does not exist would be a fault."""
    look_up = """%place = offset %table, %i : $table, tile<i32> -> $table
          %row, %found = load_ptr_tko weak %place : $table -> tile<i32>, token"""
    for count in 1, 2, 7, 8, 9, 18:
        table = random((count,), "i32", 0, ROWS - 1)
        yield Check(f"{count} rows", weighted_sum("i32", look_up), outputs=expected(table),
                    memory={"p": (DATA, DATA), "table": (table, table)}, scalars=bounds(range(count), "i32"))


def two_passes(trips):
    """Each element is multiplied by its row's sum. A short row is read once, and a long one by more warps."""
    length, row = 2048 * trips - 8, "tile<2048xf32>"
    x = random((length,), "f32")
    tensor = f"tensor_view<{length}xf32, strides=[1]>"
    view = f"partition_view<tile=(2048), padding_value=zero, {tensor}>"
    views = "".join(f"""
        %{name}_aligned = assume div_by<16>, %{name} : ${name}
        %{name}_tensor = make_tensor_view %{name}_aligned, shape = [{length}], strides = [1] : {tensor}
        %{name}_view = make_partition_view %{name}_tensor : {view}""" for name in "xy")
    return Check(f"two passes of {trips} trips", f"""{views}
        %one = constant <i32: 1> : tile<i32>
        %trips = constant <i32: {trips}> : tile<i32>
        %zeros = constant <f32: 0.0> : {row}
        %start = make_token : token
        %sums = for %i in (%zero to %trips, step %one) : tile<i32> iter_values(%sum = %zeros) -> ({row}) {{
          %part, %t = load_view_tko weak %x_view[%i] token = %start : {view}, tile<i32> -> {row}, token
          %next = addf %sum, %part : {row}
          continue %next : {row}
        }}
        %total = reduce %sums dim=0 identities=[0.0 : f32] : {row} -> tile<f32>
          (%a: tile<f32>, %b: tile<f32>) {{ %c = addf %a, %b : tile<f32>  yield %c : tile<f32> }}
        %single = reshape %total : tile<f32> -> tile<1xf32>
        %factor = broadcast %single : tile<1xf32> -> {row}
        for %i in (%zero to %trips, step %one) : tile<i32> {{
          %part, %t = load_view_tko weak %x_view[%i] token = %start : {view}, tile<i32> -> {row}, token
          %scaled = mulf %part, %factor : {row}
          %stored = store_view_tko weak %scaled, %y_view[%i] token = %start : {row}, {view}, tile<i32> -> token
        }}""", memory={"x": (x, x), "y": (np.zeros_like(x), x * x.sum())})


def checks():
    yield from map(two_passes, [1, 3, 4, 5])
    yield from rows_in_order()
    yield from rows_from_a_table()
