# RUN: %execute
"""Branches, loops, the grid, print and assert."""
import numpy as np
from harness import Check, array

ONE = "%one = constant <i32: 1> : tile<i32>\n"


def branches():
    a = array(range(64), "f32")
    for condition in True, False:
        yield Check(f"if {condition}", """
            %r = if %c -> ($a) {
              %negated = negf %a : $a
              yield %negated : $a
            } else {
              yield %a : $a
            }""", {"a": a}, {"r": -a if condition else a}, scalars={"c": np.bool_(condition)})
        yield Check(f"return {condition}", """
            if %c {
              return
            }
            %t = store_ptr_tko weak %p, %zero : $p, tile<i32> -> token""",
                    memory={"p": (array([5], "i32"), array([5 * condition], "i32"))},
                    scalars={"c": np.bool_(condition)})


def counted_loops():
    # The last two end with a step past the largest number.
    for sign, start, stop, step in [("", 0, 10, 3), ("", -5, 4, 2), ("", 7, 7, 1), ("", 3, -3, 1),
                                    ("unsigned", 2**31 - 2, 2**31 + 3, 2), ("", 2**31 - 9, 2**31 - 1, 5),
                                    ("unsigned", 2**32 - 9, 2**32 - 1, 5)]:
        trips = range(start, stop, step)
        yield Check(f"for {sign} {trips}", ONE + f"""
            %total, %count = for {sign} %i in (%start to %stop, step %step) : tile<i32>
                iter_values(%sum = %zero, %done = %zero) -> (tile<i32>, tile<i32>) {{
              %next_sum = addi %sum, %i : tile<i32>
              %next_done = addi %done, %one : tile<i32>
              continue %next_sum, %next_done : tile<i32>, tile<i32>
            }}""", outputs={"total": array(sum(trips), "i32"), "count": array(len(trips), "i32")},
                    scalars={"start": array(start, "i32"), "stop": array(stop, "i32"), "step": array(step, "i32")})
    a, b = array(range(32), "i32"), array(range(32, 64), "i32")
    yield Check("carried values swap, unless a trip is skipped", ONE + """
        %r, %s = for %i in (%zero to %n, step %one) : tile<i32> iter_values(%x = %a, %y = %b) -> ($a, $a) {
          %skip = cmpi equal %i, %one, signed : tile<i32> -> tile<i1>
          if %skip {
            continue %x, %y : $a, $a
          }
          continue %y, %x : $a, $a
        }""", {"a": a, "b": b}, {"r": b, "s": a}, scalars={"n": np.int32(4)})


def constant_loops():
    """One that makes a single trip is replaced by its body."""
    for sign, start, stop, step in [("", 3, 7, 4), ("", 3, 8, 4), ("", 3, 3, 1), ("", -1, 1, 5), ("", 1, -1, 5),
                                    ("unsigned", 1, -1, 2**31 - 1)]:
        trips = range(start, stop % 2**32 if sign else stop, step)
        yield Check(f"constant for {sign} {trips}", ONE + f"""
            %start = constant <i32: {start}> : tile<i32>
            %stop = constant <i32: {stop}> : tile<i32>
            %step = constant <i32: {step}> : tile<i32>
            %r, %s = for {sign} %i in (%start to %stop, step %step) : tile<i32>
                iter_values(%sum = %one, %before = %zero) -> (tile<i32>, tile<i32>) {{
              %next = addi %sum, %i : tile<i32>
              continue %next, %sum : tile<i32>, tile<i32>
            }}""", outputs={"r": array(1 + sum(trips), "i32"), "s": array(1 + sum(trips[:-1]) if trips else 0, "i32")})


def open_loops():
    yield Check("a loop that polls pauses, and goes on", ONE + """
        %start = make_token : token
        %r = loop iter_values(%polls = %one, %order = %start) : tile<i32>, token -> tile<i32> {
          %old, %t = atomic_rmw_tko acquire device %p, xchg, %one token = %order : $p, tile<i32> -> tile<i32>, token
          %done = cmpi equal %polls, %n, signed : tile<i32> -> tile<i1>
          if %done {
            break %old : tile<i32>
          }
          %more = addi %polls, %one : tile<i32>
          continue %more, %t : tile<i32>, token
        }""", outputs={"r": array(1, "i32")}, memory={"p": (array([7], "i32"), array([1], "i32"))},
                scalars={"n": np.int32(12)})
    yield Check("Euclid's algorithm", """
        %r = loop iter_values(%x = %m, %y = %n) : tile<i32>, tile<i32> -> tile<f32> {
          %done = cmpi equal %y, %zero, signed : tile<i32> -> tile<i1>
          if %done {
            %answer = itof %x signed : tile<i32> -> tile<f32>
            break %answer : tile<f32>
          }
          %rest = remi %x, %y signed : tile<i32>
          continue %y, %rest : tile<i32>, tile<i32>
        }""", outputs={"r": array(21, "f32")}, scalars={"m": np.int32(1071), "n": np.int32(462)})
    yield Check("return from a loop", ONE + """
        loop iter_values(%i = %zero) : tile<i32> {
          %done = cmpi equal %i, %n, signed : tile<i32> -> tile<i1>
          if %done {
            return
          }
          %place = offset %p, %i : $p, tile<i32> -> $p
          %t = store_ptr_tko weak %place, %i : $p, tile<i32> -> token
          %next = addi %i, %one : tile<i32>
          continue %next : tile<i32>
        }""", memory={"p": (array([9] * 4, "i32"), array([0, 1, 2, 9], "i32"))}, scalars={"n": np.int32(3)})


def grid():
    yield Check("each block writes its z at its place", """
        %x, %y, %z = get_tile_block_id : tile<i32>
        %width, %height, %depth = get_num_tile_blocks : tile<i32>
        %plane = muli %z, %height : tile<i32>
        %row = addi %plane, %y : tile<i32>
        %start = muli %row, %width : tile<i32>
        %index = addi %start, %x : tile<i32>
        %value = addi %z, %depth : tile<i32>
        %place = offset %p, %index : $p, tile<i32> -> $p
        %ready = gdc_wait_tko -> token
        %stored = store_ptr_tko weak %place, %value token=%ready : $p, tile<i32> -> token
        %launched = gdc_launch_dependents_tko token=%stored -> token""", grid="2,3,4",
                memory={"p": (array([0] * 25, "i32"), array([*np.arange(4, 8).repeat(6).tolist(), 0], "i32"))})


def printing(name, pattern, text, **inputs):
    operands = "".join(f", %{name}" for name in inputs)
    types = " : " + ", ".join(f"${name}" for name in inputs) if inputs else ""
    return Check(f"print {name}", f'%t = print_tko "{pattern}"{operands}{types} -> token', inputs, prints=text)


def messages():
    yield printing("text", r"100%% \22sure\22\n", '100% "sure"\n')
    yield printing("scalars", r"%d, %5.2f|%-4x|%e\n", "-3,  1.50|ff  |2.500000e-01\n", a=array(-3, "i8"),
                   b=array(1.5, "f16"), c=array(-1, "i8"), d=array(0.25, "f64"))
    yield printing("widths", r"%u %lld %d\n", f"{2**32 - 1} {-2**40} [1, 0]\n", a=array(-1, "i32"),
                   b=array(-2**40, "i64"), c=array([1, 0], "i1"))
    for shape in (1,), (2, 4), (2, 1), (2, 2, 2), (128,):
        a = array(np.arange(np.prod(shape)).reshape(shape), "i32")
        yield printing(f"{shape}", r"x=%d;\n", f"x={a.tolist()};\n", a=a)
    yield printing("unsuitable conversions", r"%s %n %d\n", "1 2 3.000000\n", a=array(1, "i32"), b=array(2, "i32"),
                   c=array(3, "f32"))
    yield printing("characters", r"%c%-2c%lld|%3c %hhd %hx\n", "AB 7|[  C,   D] -1 ffff\n", a=array(65, "i8"),
                   b=array(66 + 256, "i32"), c=array(7, "i64"), d=array([67, 68], "i64"), e=array(255, "i32"),
                   f=array(-1, "i32"))
    letters = array(np.arange(256) % 26 + 97, "i8")
    yield Check("print strings that the block has stored", r"""
        %tensor = make_tensor_view %p, shape = [256], strides = [1] : tensor_view<256xi8, strides=[1]>
        %tiles = make_partition_view %tensor : partition_view<tile=(256), tensor_view<256xi8, strides=[1]>>
        %stored = store_view_tko weak %a, %tiles[%zero]
          : $a, partition_view<tile=(256), tensor_view<256xi8, strides=[1]>>, tile<i32> -> token
        %end = constant <i32: 253> : tile<i32>
        %last = offset %p, %end : $p, tile<i32> -> $p
        %word = get_global @word : $p
        %t = print_tko "%s|%5s|%.3s\n", %word, %word, %last token=%stored : $p, $p, $p -> token""", {"a": letters},
                memory={"p": (letters * 0, letters)}, symbols="global @word <i8: [37, 100, 0, 65]> : tile<4xi8>",
                prints="%d|   %d|tuv\n")
    yield Check("prints in token order", r"""
        %first = print_tko "one " -> token
        %second = print_tko "two\n" token=%first -> token""", prints="one two\n")
    mask = np.ones((4, 8), bool)
    yield Check("assert that holds", 'assert %a, "never" : $a', {"a": mask.copy()})
    mask[1, 7] = mask[3, 0] = False
    yield Check("assert that fails", 'assert %a, "50%d off" : $a loc("user.py":12:5)', {"a": mask}, fails=True,
                prints="".join(f"user.py:12:5: block [0, 0, 0], element {element}: assertion failed: 50%d off\n"
                               for element in ([1, 7], [3, 0])))


def checks():
    for group in branches, counted_loops, constant_loops, open_loops, grid, messages:
        yield from group()
