# RUN: %execute
"""Loads and stores through each kind of view of a 10x13 matrix whose rows are 16 apart."""
import itertools

import numpy as np
from harness import INF, NAN, Check, array, tile

PADDINGS = {"": 0, "zero": 0, "neg_zero": -0.0, "nan": NAN, "pos_inf": INF, "neg_inf": -INF}
DATA = array(np.arange(1, 161).reshape(10, 16), "f32")
TENSOR = "tensor_view<?x13xf32, strides=[?,1]>"
MAKE_TENSOR = f"%tensor = make_tensor_view %p, shape = [%height, 13], strides = [%pitch, 1] : tile<i32> -> {TENSOR}"
SIZES = {"height": np.int32(10), "pitch": np.int32(16)}


def accesses(kind, layout, ending, index, rows, columns, paddings=("",)):
    """`rows` and `columns` give the matrix's coordinates for each element of the tile."""
    rows, columns = np.broadcast_arrays(rows, columns)
    inside = (rows < 10) & (columns < 13)
    index = {name: array(value, "i32") for name, value in zip("ij", index, strict=True)}
    index_types = "$i, $j" if kind == "gather_scatter_view" else "$i"
    for padding in paddings:
        view = f"{kind}<{layout}, {f'padding_value = {padding}, ' if padding else ''}{TENSOR}{ending}>"
        prelude = f"{MAKE_TENSOR}\n%view = make_{kind} %tensor : {view}\n"
        name = f"{view} at {[value.tolist() for value in index.values()]}"
        loaded = array(np.where(inside, DATA[rows % 10, columns % 16], PADDINGS[padding]), "f32")
        yield Check(f"load {name}",
                    prelude + f"%r, %t = load_view_tko weak %view[%i, %j] : {view}, {index_types} -> $r, token",
                    index, {"r": loaded}, {"p": (DATA, DATA)}, SIZES)
        if padding:
            continue
        value, stored = -array(np.arange(rows.size).reshape(rows.shape), "f32"), DATA.copy()
        stored[rows[inside], columns[inside]] = value[inside]
        yield Check(f"store {name}",
                    prelude + f"%t = store_view_tko weak %v, %view[%i, %j] : $v, {view}, {index_types} -> token",
                    {**index, "v": value}, {}, {"p": (DATA, stored)}, SIZES)


def shape_check(kind, layout, ending, shape):
    view = f"{kind}<{layout}, {TENSOR}{ending}>"
    return Check(f"shapes of {view}", f"""{MAKE_TENSOR}
        %view = make_{kind} %tensor : {view}
        %m, %n = get_tensor_shape %tensor : {TENSOR} -> tile<i64>
        %r, %s = get_index_space_shape %view : {view} -> tile<i32>""", {},
                 {"m": array(10, "i64"), "n": array(13, "i64"),
                  "r": array(shape[0], "i32"), "s": array(shape[1], "i32")},
                 {"p": (DATA, DATA)}, SIZES)


def small_types():
    data = array([0x10, 0x32, 0x54], "i8")
    tensor = "tensor_view<6xf4E2M1FN, strides=[1]>"
    view = f"partition_view<tile=(8), padding_value = zero, {tensor}>"
    yield Check("4-bit elements are packed", f"""
        %small = ptr_to_ptr %p : $p -> tile<ptr<f4E2M1FN>>
        %tensor = make_tensor_view %small, shape = [6], strides = [1] : {tensor}
        %view = make_partition_view %tensor : {view}
        %old, %t = load_view_tko weak %view[%zero] : {view}, tile<i32> -> tile<8xf4E2M1FN>, token
        %r = ftof %old : tile<8xf4E2M1FN> -> $r
        %negated = negf %r : $r
        %new = ftof %negated : $r -> tile<8xf4E2M1FN>
        %u = store_view_tko weak %new, %view[%zero] token = %t : tile<8xf4E2M1FN>, {view}, tile<i32> -> token""",
                outputs={"r": array([0, 0.5, 1, 1.5, 2, 3, 0, 0], "f32")},
                memory={"p": (data, array([0x98, 0xBA, 0xDC], "i8"))})
    for element in "f8E4M3FN", "f16", "bf16", "f64":
        data = array([1, 2, 3, 4, 5, 6], element)
        tensor = f"tensor_view<3x{element}, strides=[2]>"
        view = f"partition_view<tile=(4), padding_value = nan, {tensor}>"
        yield Check(f"padding of {element}", f"""
            %tensor = make_tensor_view %p, shape = [3], strides = [2] : {tensor}
            %view = make_partition_view %tensor : {view}
            %r, %t = load_view_tko weak %view[%zero] : {view}, tile<i32> -> $r, token""",
                    outputs={"r": array([1, 3, 5, NAN], element)}, memory={"p": (data, data)})


def nibbles(kind, layout, tensor_shape, strides, index, rows, columns, dynamic):
    """4-bit elements that start, end or step in the middle of a byte."""
    numbers = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
    before = np.random.default_rng(0).integers(0, 16, 202)
    rows, columns = np.broadcast_arrays(rows, columns)
    inside = (rows < tensor_shape[0]) & (columns < tensor_shape[1])
    places = (rows * strides[0] + columns * strides[1]) * inside
    after = before.copy()
    after[places[inside]] ^= 8
    pitch, index = "?" if dynamic else strides[0], dict(zip("ij", (array(i, "i32") for i in index), strict=True))
    tensor = f"tensor_view<{tensor_shape[0]}x{tensor_shape[1]}xf4E2M1FN, strides=[{pitch},{strides[1]}]>"
    view, small = f"{kind}<{layout[0]}, padding_value = zero, {tensor}{layout[1]}>", tile(rows.shape, "f4E2M1FN")
    index_types = "$i, $j" if kind == "gather_scatter_view" else "$i"
    return Check(f"{view} at {[i.tolist() for i in index.values()]} with pitch {strides[0]}", f"""
        %small = ptr_to_ptr %p : $p -> tile<ptr<f4E2M1FN>>
        %tensor = make_tensor_view %small, shape = {list(tensor_shape)},
            strides = [{"%pitch" if dynamic else pitch}, {strides[1]}] : {"tile<i32> -> " * dynamic}{tensor}
        %view = make_{kind} %tensor : {view}
        %old, %t = load_view_tko weak %view[%i, %j] : {view}, {index_types} -> {small}, token
        %r = ftof %old : {small} -> $r
        %negated = negf %r : $r
        %new = ftof %negated : $r -> {small}
        %u = store_view_tko weak %new, %view[%i, %j] token = %t : {small}, {view}, {index_types} -> token""",
                 index, {"r": array(np.where(inside, numbers[before[places]], 0), "f32")},
                 {"p": tuple(array(codes[::2] | codes[1::2] << 4, "i8") for codes in (before, after))},
                 {"pitch": np.int32(strides[0])})


def half_bytes():
    down, across = np.arange(4)[:, None], np.arange(8)
    for pitch, dynamic in itertools.product((16, 15), (False, True)):
        strided = "tile=(4x8), traversal_strides=[3,5]", ""
        for j in 0, 1, 2:
            yield nibbles("strided_view", strided, (10, 14), (pitch, 1), (1, j), 3 + down, 5 * j + across, dynamic)
        yield nibbles("partition_view", ("tile=(4x8)", ""), (10, 13), (pitch, 1), (2, 1), 8 + down, 8 + across, dynamic)
        yield nibbles("partition_view", ("tile=(4x1)", ""), (10, 14), (pitch, 1), (1, 3), 4 + down, 3, dynamic)
        picked = np.array([7, 0, 10, 3])
        yield nibbles("gather_scatter_view", ("tile=(4x8)", ", sparse_dim=0"), (10, 14), (pitch, 1), (picked, 2),
                      picked[:, None], 2 + across, dynamic)
    picked = np.array([12, 1, 5, 13, 0, 2, 100, 9])
    yield nibbles("gather_scatter_view", ("tile=(4x8)", ", sparse_dim=1"), (10, 14), (16, 1), (7, picked), 7 + down,
                  picked, False)
    yield nibbles("partition_view", ("tile=(4x8)", ""), (4, 8), (40, 3), (0, 0), down, across, False)


def checks():
    down, across = np.arange(4)[:, None], np.arange(8)
    for i, j in (0, 0), (1, 1), (2, 1), (3, 0), (0, 2):
        yield from accesses("partition_view", "tile=(4x8)", "", (i, j), 4 * i + down, 8 * j + across,
                            PADDINGS if (i, j) == (2, 1) else [""])
        yield from accesses("partition_view", "tile=(4x8)", ", dim_map=[1, 0]", (i, j), 8 * j + across, 4 * i + down)
        strided = "tile=(4x8), traversal_strides=[3,5]"
        yield from accesses("strided_view", strided, "", (i, j), 3 * i + down, 5 * j + across, ["", "nan"])
        yield from accesses("strided_view", strided, ", dim_map=[1, 0]", (i, j), 5 * j + across, 3 * i + down)
    rows, columns = np.array([7, 0, 10, 3]), np.array([12, 1, 5, 13, 0, 2, 100, 9])
    yield from accesses("gather_scatter_view", "tile=(4x8)", ", sparse_dim=0", (rows, 6), rows[:, None], 6 + across,
                        ["", "neg_inf"])
    yield from accesses("gather_scatter_view", "tile=(4x8)", ", sparse_dim=1", (7, columns), 7 + down, columns)
    yield shape_check("partition_view", "tile=(4x8)", "", (3, 2))
    yield shape_check("partition_view", "tile=(4x8)", ", dim_map=[1, 0]", (4, 2))
    yield shape_check("strided_view", "tile=(4x8), traversal_strides=[3,5]", "", (4, 3))
    yield from small_types()
    yield from half_bytes()
