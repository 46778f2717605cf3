# RUN: %execute
"""Pointers, globals, allocas and atomics."""
import itertools
import operator

import numpy as np
from harness import FLOATS, TYPES, Check, array, random


def pointers(element, size, base="p"):
    """Defines %places, as the base plus %i."""
    many = f"tile<{size}xptr<{element}>>"
    return many, f"""
        %single = reshape %{base} : tile<ptr<{element}>> -> tile<1xptr<{element}>>
        %bases = broadcast %single : tile<1xptr<{element}>> -> {many}
        %places = offset %bases, %i : {many}, $i -> {many}
    """


def gathers():
    order = array(np.random.default_rng(0).permutation(64), "i32")
    mask = order < 50
    for element in "i1", "i8", "f8E5M2", "bf16", "f32", "i64":
        data, other = random((50,), element, 0, 3), random((64,), element, -3, 0)
        many, places = pointers(element, 64)
        gathered = data[order % 50]
        yield Check(f"gather {element}", places + f"""
            %r, %t = load_ptr_tko weak %places, %m, %other : {many}, $m, $other -> $r, token
            %s, %u = load_ptr_tko acquire device %places, %m : {many}, $m -> $s, token""",
                    {"i": order, "m": mask, "other": other},
                    {"r": np.where(mask, gathered, other), "s": np.where(mask, gathered, np.zeros_like(other))},
                    {"p": (data, data)})
        scattered = data.copy()
        scattered[order[mask]] = other[mask]
        for ordering in "weak", "release sys":
            yield Check(f"scatter {element} {ordering}",
                        places + f"%t = store_ptr_tko {ordering} %places, %v, %m : {many}, $v, $m -> token",
                        {"i": order, "m": mask, "v": other}, memory={"p": (data, scattered)})


def repeating_gathers():
    """Elements that share an address are loaded once, but only if their masks and paddings agree too."""
    data, lanes = random((512,), "f32", -90, 90), np.arange(1024)
    many, places = pointers("f32", 1024)
    for group, start, rounding, end in [(256, -1024, " rounding<negative_inf>", 1024), (256, -1024, "", 1024),
                                        (256, 0, "", 700), (6, -1024, " rounding<negative_inf>", 1024)]:
        index = (np.floor if rounding else np.trunc)((start + lanes) / group).astype(int) + 256
        yield Check(f"gather in groups of {group} from {start} to {end}{rounding}", f"""
            %lanes = iota : tile<1024xi32>
            %aligned = assume div_by<1024>, %start : tile<i32>
            %first = reshape %aligned : tile<i32> -> tile<1xi32>
            %firsts = broadcast %first : tile<1xi32> -> tile<1024xi32>
            %numbers = addi %firsts, %lanes : tile<1024xi32>
            %size = constant <i32: {group}> : tile<1024xi32>
            %groups = divi %numbers, %size signed{rounding} : tile<1024xi32>
            %middle = constant <i32: 256> : tile<1024xi32>
            %i = addi %groups, %middle : tile<1024xi32>
            %end = constant <i32: {end}> : tile<1024xi32>
            %m = cmpi less_than %lanes, %end, signed : tile<1024xi32> -> tile<1024xi1>
            {places.replace("$i", "tile<1024xi32>")}
            %r, %t = load_ptr_tko weak %places, %m : {many}, tile<1024xi1> -> $r, token
            %s, %u = load_ptr_tko weak %places, %m, %other : {many}, tile<1024xi1>, $other -> $s, token""",
                    {"other": array(lanes, "f32")}, {"r": array(np.where(lanes < end, data[index], 0), "f32"),
                                                     "s": array(np.where(lanes < end, data[index], lanes), "f32")},
                    {"p": (data, data)}, {"start": np.int32(start)})


def casts():
    data = array([0x00020000, 0x11223344], "i32")
    many, places = pointers("i1", 4, "bytes")
    yield Check("a nonzero byte is true, and offsets may be negative", """
        %address = ptr_to_int %p : $p -> tile<i64>
        %four = constant <i64: 4> : tile<i64>
        %later = addi %address, %four : tile<i64>
        %second = int_to_ptr %later : tile<i64> -> $p
        %word, %t = load_ptr_tko weak %second : $p -> tile<i32>, token
        %bytes = ptr_to_ptr %second : $p -> tile<ptr<i1>>""" + places + f"""
        %flags, %u = load_ptr_tko weak %places : {many} -> tile<4xi1>, token
        %r = exti %flags unsigned : tile<4xi1> -> $r""", {"i": array([-4, -3, -2, 0], "i8")},
                {"word": array(0x11223344, "i32"), "r": array([0, 0, 1, 1], "i32")}, {"p": (data, data)})
    yield Check("true assumptions", """
        %aligned = assume div_by<256>, %p : $p
        %runs = assume div_by<4, every 2 along 1>, %a : $a
        %within = assume bounded<-4, 9>, %runs : $a
        %r = assume same_elements<[2, 1]>, %within : $a""", {"a": array([[8, 9, -4, -3]] * 2, "i16")},
                {"r": array([[8, 9, -4, -3]] * 2, "i16")}, {"p": (data, data)})


def storage():
    many, places = pointers("f32", 4)
    backwards = array([3, 2, 1, 0], "i32")
    yield Check("constant global", "%p = get_global @table : tile<ptr<f32>>" + places +
                f"%r, %t = load_ptr_tko weak %places : {many} -> $r, token", {"i": backwards},
                {"r": array([8, 4, 2, 1], "f32")},
                symbols="global constant @table alignment = 16 <f32: [1.0, 2.0, 4.0, 8.0]> : tile<4xf32>")
    yield Check("blocks share a global", """
        %counter = get_global @counter : tile<ptr<i32>>
        %one = constant <i32: 1> : tile<i32>
        %ticket, %t = atomic_rmw_tko relaxed device %counter, add, %one : tile<ptr<i32>>, tile<i32> -> tile<i32>, token
        %place = offset %p, %ticket : $p, tile<i32> -> $p
        %u = store_ptr_tko weak %place, %one : $p, tile<i32> -> token""", grid="3",
                memory={"p": (array([0] * 6, "i32"), array([0, 0, 1, 1, 1, 0], "i32"))},
                symbols="global @counter <i32: 2> : tile<1xi32>")
    many, places = pointers("f32", 128)
    values = array(range(128), "f32")
    for flag in "", "global":
        yield Check(f"reversal through an alloca {flag}",
                    f"%p = alloca num_elem = 128, alignment = 512 {flag} : tile<ptr<f32>>" + places + f"""
            %address = ptr_to_int %p : tile<ptr<f32>> -> tile<i64>
            %low_bits = constant <i64: 511> : tile<i64>
            %misalignment = andi %address, %low_bits : tile<i64>
            %start = make_token : token
            %stored = store_ptr_tko weak %places, %v : {many}, $v -> token
            %fenced = memory_fence_alias_tko %stored
            %both = join_tokens %start, %fenced : token
            %forwards = iota : $i
            %sources = offset %bases, %forwards : {many}, $i -> {many}
            %r, %t = load_ptr_tko weak %sources token=%both : {many} -> $r, token""",
                    {"i": array(range(127, -1, -1), "i32"), "v": values},
                    {"r": values[::-1], "misalignment": array(0, "i64")})


def unsigned(function):
    return lambda a, b: function(a.view(f"u{a.itemsize}"), b.view(f"u{a.itemsize}")).view(a.dtype)


MODES = {"and": operator.and_, "or": operator.or_, "xor": operator.xor, "add": operator.add, "max": np.maximum,
         "min": np.minimum, "umax": unsigned(np.maximum), "umin": unsigned(np.minimum), "xchg": lambda a, b: b}


def atomics():
    index, mask = array(range(32), "i32"), np.arange(32) % 3 > 0
    rows = [(element, *mode) for element in ("i32", "i64") for mode in MODES.items()]
    rows += [(element, "addf", operator.add) for element in FLOATS] + [("f32", "xchg", MODES["xchg"])]
    for element, mode, function in rows:
        many, places = pointers(element, 32)
        data, value = random((32,), element, -90, 90), random((32,), element, -70, 70)
        yield Check(f"atomic_rmw {mode} {element}", places + f"""
            %old, %t = atomic_rmw_tko acq_rel device %places, {mode}, %v, %m : {many}, $v, $m -> $v, token
            %r = select %m, %old, %v : $m, $v""", {"i": index, "v": value, "m": mask},
                    {"r": np.where(mask, data, value)}, {"p": (data, np.where(mask, function(data, value), data))})
        if mode == "xchg":
            continue
        tensor = f"tensor_view<30x{element}, strides=[1]>"
        twice = np.concatenate([function(function(data, value), value)[:30], data[30:]])
        # Padding is for loads, and changes nothing here.
        for padding in "", f"padding_value = {'nan' if element in FLOATS else 'zero'}, ":
            view = f"partition_view<tile=(32), {padding}{tensor}>"
            yield Check(f"atomic_red_view {mode} {view}", f"""
                %tensor = make_tensor_view %p, shape = [30], strides = [1] : {tensor}
                %view = make_partition_view %tensor : {view}
                %t = atomic_red_view_tko relaxed device %view[%zero], {mode}, %v : $v, {view}, tile<i32> -> token""",
                        {"v": value}, memory={"p": (data, twice)}, grid="2")
    many, places = pointers("i32", 32)
    yield Check("atomics to one place", places +
                f"%old, %t = atomic_rmw_tko relaxed tl_blk %places, add, %v : {many}, $v -> $v, token",
                {"i": index // 16, "v": index}, memory={"p": (array([0, 0], "i32"), array([120, 376], "i32"))})
    for element in "i32", "i64", "f32", "f64":
        many, places = pointers(element, 4)
        # Floats compare by their bits, and a masked element gives back what was expected.
        data, expected = array([1, 2, 0, 4], element), np.array([1, 3, -0.0, 5]).astype(TYPES[element])
        yield Check(f"atomic_cas {element}", places +
                    f"%r, %t = atomic_cas_tko relaxed sys %places, %e, %v, %m : {many}, $v, $m -> $r, token",
                    {"i": index[:4], "e": expected, "v": array([7] * 4, element), "m": array([1, 1, 1, 0], "i1")},
                    {"r": array([1, 2, 0, 5], element)},
                    {"p": (data, array([7, 2, 7 * (element[0] == "i"), 4], element))})


def vector_atomics():
    """Sums of floats go several to an instruction, as far as the alignment, the mask and the tensor's end allow."""
    for element, alignment, end in itertools.product(FLOATS, [4, 16], [1024, 1000, 1001]):
        data, value = random((1024,), element, -40, 40), random((1024,), element, -30, 30)
        inside = np.arange(1024) < end
        many, places = pointers(element, 1024, "aligned")
        aligned = f"%aligned = assume div_by<{alignment}>, %p : $p"
        tensor = f"tensor_view<?x{element}, strides=[1]>"
        yield Check(f"vector red {element} {alignment} {end}", f"""{aligned}
            %tensor = make_tensor_view %aligned, shape = [%n], strides = [1] : tile<i32> -> {tensor}
            %view = make_partition_view %tensor : partition_view<tile=(1024), {tensor}>
            %t = atomic_red_view_tko relaxed device %view[%zero], addf, %v
                : $v, partition_view<tile=(1024), {tensor}>, tile<i32> -> token""", {"v": value},
                    memory={"p": (data, np.where(inside, data + value + value, data))},
                    scalars={"n": np.int32(end)}, grid="2")
        yield Check(f"vector atom {element} {alignment} {end}", f"""{aligned}
            %i = iota : tile<1024xi32>
            %end = constant <i32: {end}> : tile<1024xi32>
            %m = cmpi less_than %i, %end, signed : tile<1024xi32> -> tile<1024xi1>
            {places.replace("$i", "tile<1024xi32>")}
            %old, %t = atomic_rmw_tko acq_rel device %places, addf, %v, %m : {many}, $v, tile<1024xi1> -> $v, token
            %r = select %m, %old, %v : tile<1024xi1>, $v""", {"v": value}, {"r": np.where(inside, data, value)},
                    {"p": (data, np.where(inside, data + value, data))})


def checks():
    for group in gathers, repeating_gathers, casts, storage, atomics, vector_atomics:
        yield from group()
