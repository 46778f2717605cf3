"""Runs short chains of elementwise ops, with awkward constants and inputs, and holds a device to the interpreter.

Such chains are what the peephole rules of LLVM and ptxas match, and random programs seldom hit one. Chains are taken
in a fixed, scattered order, until all have run or a limit is met. Needs tile-run on PATH.
"""
import argparse
import itertools
import math
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "Execute/Inputs"))
from harness import FLOATS, INF, INTEGERS, NAN, array, tile, width  # noqa: E402

LANES = 256
SCATTERING_PRIME = 1_000_000_007
ORDERINGS = ["less_than", "less_than_or_equal", "greater_than", "greater_than_or_equal", "equal"]
SIGNS = ["signed", "unsigned"]


def inputs(element):
    if element in FLOATS:
        tiny = {"f16": 2.0**-20, "f64": 2.0**-1030}.get(element, 2.0**-130)
        return array([NAN, INF, -INF, 0, -0.0, 1, -1, 0.5, -0.5, 2.5, -3, 1 / 3, 300, -60000, tiny, -tiny], element)
    top = 2 ** (width(element) - 1)
    return array([0, 1, -1, 2, -2, 7, -7, 127, 128, 255, -129, 40000, top, top - 1, top + 1, 0x5A3C96E1F00F1234],
                 element)


def constants(element):
    if element in FLOATS:
        return {"zero": 0, "minus_zero": -0.0, "one": 1, "minus_one": -1, "two": 2, "infinity": INF}
    top = 2 ** (width(element) - 1)
    return {"zero": 0, "one": 1, "minus_one": -1, "four": 4, "mask": 127 if element == "i8" else 255, "least": top,
            "most": top - 1}


def lanes_of(element):
    return tile([LANES], element)


# A step is a list of ops. In it, @in is the step's input, @last the previous op's result and @x the chain's input.
def choices(element, comparison, other):
    whole, truths = lanes_of(element), lanes_of("i1")
    return [[f"{comparison} : {whole} -> {truths}", f"select @last, {arms} : {truths}, {whole}"]
            for arms in (f"@in, {other}", f"{other}, @in")]


def round_trip(element, there, middle, back):
    whole, between = lanes_of(element), lanes_of(middle)
    return [f"{there} : {whole} -> {between}", f"{back} : {between} -> {whole}"]


def float_steps(element, others):
    whole = lanes_of(element)
    yield from ([f"{op} @in : {whole}"] for op in ("negf", "absf", "floor", "ceil", "sqrt"))
    for other in others:
        for modifier in ["", "flush_to_zero"] if element == "f32" else [""]:
            yield from ([f"{op} @in, {other} {modifier} : {whole}"] for op in ("addf", "mulf", "minf", "maxf"))
        yield from ([f"{op} @in, {other} propagate_nan : {whole}"] for op in ("minf", "maxf"))
        yield [f"subf {other}, @in : {whole}"]
        yield [f"fma @in, %y, {other} : {whole}"]
    for other in "%zero", "%one", "%y":
        for ordering, order in itertools.product(ORDERINGS, ["ordered", "unordered"]):
            yield from choices(element, f"cmpf {ordering} {order} @in, {other}", other)
    for middle in sorted({*FLOATS, "f8E4M3FN", "f8E5M2"} - {element}):
        yield round_trip(element, "ftof @in", middle, "ftof @last")
    for middle, sign in itertools.product(INTEGERS, SIGNS):
        yield round_trip(element, f"ftoi @in {sign} saturating", middle, f"itof @last {sign}")
    for ordering, sign in itertools.product(ORDERINGS[::2], SIGNS):
        yield round_trip(element, f"cmpf {ordering} ordered @in, %zero", "i1", f"itof @last {sign}")
    yield from ([f"divf {operands} : {whole}"] for operands in ("@in, %two", "@in, %minus_one", "%one, @in"))


def integer_steps(element, others):
    whole = lanes_of(element)
    yield from ([f"{op} @in : {whole}"] for op in ("negi", "absi"))
    for other in others:
        yield from ([f"{op} @in, {other} : {whole}"] for op in ("addi", "muli", "mulhii", "andi", "ori", "xori"))
        yield [f"subi {other}, @in : {whole}"]
        yield from ([f"{op} @in, {other} {sign} : {whole}"] for op in ("mini", "maxi") for sign in SIGNS)
    for other in "%one", "%four", "%y":
        yield [f"shli @in, {other} : {whole}"]
        yield from ([f"shri @in, {other} {sign} : {whole}"] for sign in SIGNS)
    for other, sign in itertools.product(["%four", "%mask"], SIGNS):
        yield from ([f"{op} @in, {other} {sign} : {whole}"] for op in ("divi", "remi"))
    for other, ordering, sign in itertools.product(["%zero", "%y"], ORDERINGS[::2], SIGNS):
        yield from choices(element, f"cmpi {ordering} @in, {other}, {sign}", other)
        yield round_trip(element, f"cmpi {ordering} @in, {other}, {sign}", "i1", f"exti @last {sign}")
    for middle, sign in itertools.product(["i1", *INTEGERS[:INTEGERS.index(element)]], SIGNS):
        yield round_trip(element, "trunci @in", middle, f"exti @last {sign}")
    for middle, sign in itertools.product(["f16", "f32", "f64"], SIGNS):
        yield round_trip(element, f"itof @in {sign}", middle, f"ftoi @last {sign} saturating")


@cache
def steps(element):
    others = ["@x", "%y", *(f"%{name}" for name in constants(element))]
    return list((float_steps if element in FLOATS else integer_steps)(element, others))


def chain_at(element, length, index):
    every = steps(element)
    place = index * SCATTERING_PRIME % len(every) ** length
    return [every[place // len(every) ** position % len(every)] for position in range(length)]


def program(element, chains):
    """Row i is the input and then the result of chain i. The last row is %y."""
    whole, row = lanes_of(element), tile([1, LANES], element)
    tensor = f"tensor_view<{len(chains) + 1}x{LANES}x{element}, strides=[{LANES},1]>"
    view = f"partition_view<tile=(1x{LANES}), {tensor}>"

    def load(name, i):
        return [f"%at{i} = constant <i32: {i}> : tile<i32>",
                f"%row{i}, %read{i} = load_view_tko weak %view[%at{i}, %left] : {view}, tile<i32> -> {row}, token",
                f"{name} = reshape %row{i} : {row} -> {whole}"]

    lines = [f"%tensor = make_tensor_view %p, shape = [{len(chains) + 1}, {LANES}], strides = [{LANES}, 1] : {tensor}",
             f"%view = make_partition_view %tensor : {view}", "%left = constant <i32: 0> : tile<i32>",
             *load("%y", len(chains))]
    for name, value in constants(element).items():
        bits = array([value], element).view(f"u{inputs(element).itemsize}")[0]
        lines.append(f"%{name} = constant <{element}: {bits:#x}> : {whole}")
    for i, chain in enumerate(chains):
        last = f"%x{i}"
        lines += load(last, i)
        for step in chain:
            given = last
            for op in step:
                op = op.replace("@in", given).replace("@last", last).replace("@x", f"%x{i}")
                last = f"%v{len(lines)}"
                lines.append(f"{last} = {op}")
        lines += [f"%new{i} = reshape {last} : {whole} -> {row}",
                  f"%done{i} = store_view_tko weak %new{i}, %view[%at{i}, %left] : {row}, {view}, tile<i32> -> token"]
    entry = f"entry @chains(%p: tile<ptr<{element}>>) optimization_hints=<default = {{num_worker_warps_per_cta = 4}}>"
    return "\n".join([f"cuda_tile.module @chains {{ {entry} {{", *lines, "return } }"])


def faults(options, element, chains):
    numbers = inputs(element)
    bits = f"u{numbers.itemsize}"
    rows = np.stack([np.repeat(numbers, len(numbers))] * len(chains) + [np.tile(numbers, len(numbers))])
    answers = []
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "chains.mlir").write_text(program(element, chains))
        np.save(f"{scratch}/rows.npy", rows.view(bits) if element == "bf16" else rows)
        for device in ["interp"], [options.device, f"-mcpu={options.mcpu}"]:
            run = subprocess.run(["tile-run", "chains.mlir", "--device", *device, "--save=0=out.npy", "--", "rows.npy"],
                                 cwd=scratch, capture_output=True, text=True, env=os.environ | {"TILE_CACHE": "off"})
            if run.returncode:
                return [f"{element} on {device[0]}: exit {run.returncode}: {run.stderr.strip()[:300]}"] * len(chains)
            answers.append(np.load(f"{scratch}/out.npy").view(numbers.dtype))
    want, got = answers
    wrong = (want.view(bits) != got.view(bits)) & ~((want != want) & (got != got))
    return [f"{describe(chains[i])}: for x = {rows[i, j]} and y = {rows[-1, j]}, {got[i, j]} and not {want[i, j]}"
            for i, j in enumerate(wrong[:-1].argmax(axis=1)) if wrong[i, j]]


def describe(chain):
    """Each op with the element type of its result."""
    return "; ".join(f"{op.partition(' : ')[0]} -> {op.rpartition('x')[2][:-1]}" for step in chain for op in step)


def run_kernel(options, deadline, job):
    element, first = job
    end = min(first + options.chains, len(steps(element)) ** options.length)
    if time.time() > deadline:
        return 0, []
    return end - first, faults(options, element, [chain_at(element, options.length, i) for i in range(first, end)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--mcpu", default="sm_90")
    parser.add_argument("--elements", nargs="+", default=FLOATS + INTEGERS)
    parser.add_argument("--length", type=int, default=2, help="steps in a chain")
    parser.add_argument("--chains", type=int, default=500, help="chains in a kernel")
    parser.add_argument("--kernels", type=int, default=100, help="most kernels for each element type")
    parser.add_argument("--time-limit", type=float, default=math.inf, metavar="SECONDS")
    options = parser.parse_args()
    totals = {element: len(steps(element)) ** options.length for element in options.elements}
    jobs = [(element, first) for first in range(0, options.kernels * options.chains, options.chains)
            for element, total in totals.items() if first < total]
    ran = failed = 0
    with ProcessPoolExecutor() as pool:
        for count, found in pool.map(partial(run_kernel, options, time.time() + options.time_limit), jobs):
            ran, failed = ran + count, failed + len(found)
            for line in dict.fromkeys(found):
                print(line, flush=True)
    print(f"of {sum(totals.values())} chains, {ran - failed} passed, {failed} failed")
    return int(failed > 0 or not ran)


if __name__ == "__main__":
    sys.exit(main())
