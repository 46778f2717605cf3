# RUN: %execute
"""Ops that make and rearrange tiles."""
import itertools

import numpy as np
from harness import FLOATS, INTEGERS, Check, array, random


def numbered(*shape):
    return array(np.arange(np.prod(shape)).reshape(shape), "i32")


def checks():
    for element in INTEGERS:
        yield Check(f"iota {element}", "%r = iota : $r", outputs={"r": array(range(128), element)})
    for element in INTEGERS + FLOATS + ["f8E4M3FN"]:
        point = "" if element in INTEGERS else ".0"
        yield Check(f"constant {element}", f"""
            %r = constant <{element}: [[1{point}, -2{point}], [3{point}, 40{point}]]> : $r
            %s = constant <{element}: -7{point}> : $s""",
                    outputs={"r": array([[1, -2], [3, 40]], element), "s": array([-7] * 64, element)})
    for element in "i1", "i8", "f16", "f64":
        mask, a, b = random((4, 16), "i1", 0, 1), random((4, 16), element, 0, 2), random((4, 16), element, -1, 0)
        yield Check(f"select {element}", "%r = select %m, %a, %b : $m, $a", {"m": mask, "a": a, "b": b},
                    {"r": np.where(mask, a, b)})
    a = numbered(4, 8, 16)
    yield Check("reshape", "%r = reshape %a : $a -> $r", {"a": a}, {"r": a.reshape(32, 1, 16)})
    for order in itertools.permutations(range(3)):
        yield Check(f"permute {order}", f"%r = permute %a {list(order)} : $a -> $r", {"a": a},
                    {"r": a.transpose(order)})
    for shape in itertools.product([1, 4], [1, 8], [1, 16]):
        yield Check(f"broadcast {shape}", "%r = broadcast %a : $a -> $r", {"a": numbered(*shape)},
                    {"r": np.broadcast_to(numbered(*shape), a.shape)})
    for dim in range(3):
        yield Check(f"cat {dim}", f"%r = cat %a, %b dim = {dim} : $a, $b -> $r", {"a": a, "b": -a},
                    {"r": np.concatenate([a, -a], dim)})
    for shape, index in ((2, 8, 4), (1, 0, 3)), ((1, 1, 1), (3, 5, 9)), ((4, 2, 16), (0, 2, 0)):
        place = tuple(slice(i * size, (i + 1) * size) for i, size in zip(index, shape, strict=True))
        changed = a.copy()
        changed[place] = -numbered(*shape)
        given = {name: np.int32(i) for name, i in zip("ijk", index, strict=True)}
        fixed = "".join(f"%{name} = constant <i32: {i}> : tile<i32>\n" for name, i in given.items())
        for kind, prelude, scalars in ("given", "", given), ("constant", fixed, {}):
            yield Check(f"extract {shape} at {kind} indices", prelude + "%r = extract %a[%i, %j, %k] : $a -> $r",
                        {"a": a}, {"r": a[place]}, scalars=scalars)
            yield Check(f"insert {shape} at {kind} indices", prelude + "%r = insert %b, %a[%i, %j, %k] : $b, $a",
                        {"a": a, "b": changed[place]}, {"r": changed}, scalars=scalars)
