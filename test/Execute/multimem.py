# RUN: %python -B %S/Inputs/execute.py %s %if sanitizers %{ --deal %} interp sim:sm_100 ptxas:sm_100
"""The multimem ops, in a group of one GPU, and unicast pointers. No GPU can run them on ordinary memory."""
import itertools

import numpy as np
from harness import FLOATS, INF, Check, array, random, type_of


def unsigned(function):
    return lambda a, b: function(a.view(f"u{a.itemsize}"), b.view(f"u{a.itemsize}")).view(a.dtype)


KINDS = {"add": np.add, "min": np.minimum, "max": np.maximum, "and": np.bitwise_and, "or": np.bitwise_or,
         "xor": np.bitwise_xor, "umin": unsigned(np.minimum), "umax": unsigned(np.maximum)}
ELEMENTS = ["i32", "i64", *FLOATS]


class Matrix:
    """The first `columns` of each row of %p. With `transposed`, the tile's rows are the matrix's columns."""

    def __init__(self, element, tile=(8, 32), columns=26, alignment=4, transposed=False, attribute="multicast"):
        self.element, self.tile, self.transposed = element, tile, transposed
        height, width = tile[::-1] if transposed else tile
        self.data = random((2 * height, max(width, 8)), element, -60, 60)
        self.place = np.s_[height:, :min(columns, width)]  # the second tile down
        self.scalars = {"columns": np.int32(columns)}
        pointer = f"tile<ptr<{element}, <{attribute}>>>"
        rows, pitch = self.data.shape
        self.tensor = f"tensor_view<{rows}x?x{element}, strides=[{pitch},1], #cuda_tile.ptr_attr<{attribute}>>"
        self.start = f"""
            %aligned = assume div_by<{alignment}>, %p : $p
            %far = ptr_to_ptr %aligned : $p -> {pointer}
            %tensor = make_tensor_view %far, shape = [{rows}, %columns], strides = [{pitch}, 1]
                : {pointer}, tile<i32> -> {self.tensor}
            %one = constant <i32: 1> : tile<i32>"""
        self.index = "[%zero, %one]" if transposed else "[%one, %zero]"

    def check(self, name, body, after, padding="", **tiles):
        view = f"""partition_view<tile=({self.tile[0]}x{self.tile[1]}), {padding and f"padding_value = {padding},"}
            {self.tensor}{", dim_map=[1, 0]" if self.transposed else ""}>"""
        body = f"{self.start}\n%view = make_partition_view %tensor : {view}\n{body.replace('$view', view)}"
        return Check(f"{name} {self.element} {self.tile} {self.scalars['columns']} {self.transposed}", body,
                     memory={"p": (self.data, after)}, scalars=self.scalars, **tiles)

    def inside(self, tile):
        return (tile.T if self.transposed else tile)[:, self.place[1]]

    def with_tile(self, function, value):
        after = self.data.copy()
        after[self.place] = function(self.data[self.place], self.inside(value))
        return after

    def loaded(self, memory, padding=0):
        tile = array(np.full(self.tile, padding), self.element)
        self.inside(tile)[...] = memory[self.place]
        return tile


def reduction(kind):
    return f"attributes {{reduction = #cuda_tile.multimem_reduction_kind<{kind}>}}"


def load(matrix, kind="add", order="weak"):
    padding, value = ("neg_inf", -INF) if matrix.element in FLOATS else ("zero", 0)
    return matrix.check(f"load {kind} {order}", f"""
        %r, %t = multimem_load_reduce_view_tko {order} %view{matrix.index} {reduction(kind)}
            : $view, tile<i32> -> $r, token""", matrix.data, padding, outputs={"r": matrix.loaded(matrix.data, value)})


def reduce(matrix, kind="add", order="relaxed sys"):
    """Two blocks meet at each element."""
    value = random(matrix.tile, matrix.element, -30, 30)
    after = matrix.with_tile(lambda old, new: KINDS[kind](KINDS[kind](old, new), new), value)
    once = matrix.with_tile(KINDS[kind], value)
    return matrix.check(f"reduce {kind} {order}", f"""
        %t = multimem_reduce_view_tko {order} %view, %v{matrix.index} {reduction(kind)}
            : $view, $v, tile<i32> -> token""", once if kind == "xor" else after, inputs={"v": value},
                        grid="1" if kind == "xor" else "2")


def store(matrix, order="weak"):
    value = random(matrix.tile, matrix.element, -30, 30)
    return matrix.check(f"store {order}", f"""
        %t = multimem_store_view_tko {order} %view, %v{matrix.index} : $view, $v, tile<i32> -> token""",
                        matrix.with_tile(lambda _, new: new, value), inputs={"v": value})


def every_kind():
    for element, kind in itertools.product(ELEMENTS, KINDS):
        if element not in FLOATS or kind == "add":
            yield reduce(Matrix(element), kind)
        if element not in FLOATS or kind == "add" or (kind in ("min", "max") and "16" in element):
            yield load(Matrix(element), kind)
    for element in ELEMENTS:
        yield store(Matrix(element))


def every_shape():
    """Vectors, whole and cut by the tensor's edge; one pair; pairs down a column; a tile that must be split."""
    shapes = [{"tile": (16, 128), "columns": columns, "alignment": 16} for columns in (128, 122)]
    shapes += [{"tile": (1, 2)}, {"tile": (4, 2)}, {"tile": (32, 8), "transposed": True}]
    matrices = [Matrix(element, **shape) for element in ("i32", "bf16", "f16", "f32") for shape in shapes]
    for matrix in *matrices, Matrix("f16", (256, 512), 510, 16):
        yield from (load(matrix), reduce(matrix), store(matrix))


def every_order():
    for scope, tile in itertools.product(["tl_blk", "device", "sys"], [(1, 2), (16, 128)]):
        matrix = Matrix("f16", tile, 128, 16)
        yield from (load(matrix, order=f"acquire {scope}"), store(matrix, f"release {scope}"))
    yield from (reduce(Matrix("i32", (1, 1)), order="release device"), reduce(Matrix("f32"), order="release sys"))
    yield from (load(Matrix("i64"), order="relaxed sys"), store(Matrix("f64"), "relaxed device"))


def chains():
    """Tokens order the ops, although their tiles are dealt out differently."""
    for element in "i32", "f16":
        matrix = Matrix(element, (32, 64), 62, 16)
        value = random(matrix.tile, element, -30, 30)
        after = matrix.with_tile(lambda _, new: new + new, value)
        yield matrix.check("store, reduce and load", f"""
            %a = multimem_store_view_tko weak %view, %v{matrix.index} : $view, $v, tile<i32> -> token
            %b = multimem_reduce_view_tko relaxed sys %view, %v{matrix.index} token = %a
                : $view, $v, tile<i32>, token -> token
            %r, %c = multimem_load_reduce_view_tko weak %view{matrix.index} token = %b
                : $view, tile<i32>, token -> $r, token""", after, "zero", inputs={"v": value},
                           outputs={"r": matrix.loaded(after)})


def unicast():
    for element in "i8", "f16", "f32":
        matrix = Matrix(element, attribute="unicast")
        value = random(matrix.tile, element)
        yield matrix.check("unicast", f"""
            %r, %t = load_view_tko weak %view{matrix.index} : $view, tile<i32> -> $r, token
            %u = store_view_tko weak %v, %view{matrix.index} token = %t : $v, $view, tile<i32> -> token""",
                           matrix.with_tile(lambda _, new: new, value), "zero", inputs={"v": value},
                           outputs={"r": matrix.loaded(matrix.data)})
    one, pointer = array(1, "i32"), "tile<ptr<i32, <unicast>>>"
    yield Check("unicast atomic", f"""
        %far = ptr_to_ptr %p : $p -> {pointer}
        %r, %t = atomic_rmw_tko acq_rel sys %far, add, %v : {pointer}, $v -> {type_of(one)}, token""",
                {"v": one}, {"r": array(41, "i32")}, {"p": (array([41], "i32"), array([42], "i32"))})


def checks():
    for group in every_kind, every_shape, every_order, chains, unicast:
        yield from group()
