#!/usr/bin/env python3
"""Runs the workloads with seeded tiles, sizes and hints through tile-run. Needs the cuda-tile package."""
import argparse
import os
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

import cases
import kernels
from case import Case, integers, normal, poison, seed_inputs, wide
from cases import cdiv
from check import fault
from export import bytecode_of

SIDES = [32, 64, 128, 256]


def product(draw):
    tile = tuple(draw.choice(SIDES) for _ in range(3))
    # Mostly sizes that TMA can take, and always more than one tile with a ragged last one.
    m, n, k = (side + draw.randrange(1, 40) * draw.choice([8, 8, 8, 1]) for side in tile)
    kind = draw.choice(["matmul", "matmul", "tf32", "linear", "gathered"])
    case = cases.matmul(m, n, k, tile, np.float32 if kind == "tf32" else np.float16)
    a, b, c = case.args
    if kind == "linear":
        return replace(case, kernel="linear", args=[a, np.ascontiguousarray(b.T), c])
    if kind == "gathered":
        rows = integers(m, m)
        return replace(case, kernel="gathered_matmul", grid=(cdiv(m, tile[0]), cdiv(n, tile[1])),
                       args=[a, rows, b, c], expected={3: case.expected[2][rows]})
    return case


def attention(draw):
    d, rows, columns = draw.choice([32, 64, 128]), draw.choice(SIDES), draw.choice(SIDES)
    causal = draw.random() < 0.5
    return replace(cases.attention(d, causal), grid=(256 // rows, 2), constants=(d, rows, columns, causal))


def streaming(draw):
    side = draw.choice(SIDES)
    kind = draw.choice(["axpy", "transpose", "layer_norm", "swiglu", "softmax", "row_cumsum"])
    if kind in ("softmax", "row_cumsum"):
        x = normal(5, draw.randrange(side // 2, side + 1), dtype=np.float32)
        want = cases.row_softmax(wide(x)) if kind == "softmax" else wide(x).cumsum(1)
        return Case(kind, (5,), [x, poison(*x.shape, dtype=np.float32)], (side,), {1: want}, 1e-5)
    grids = {"axpy": (cdiv(5000, side),), "transpose": (cdiv(112, side), cdiv(144, side)), "layer_norm": (4,),
             "swiglu": (4, cdiv(1536, side))}
    return replace(cases.CASES[kind](), grid=grids[kind], constants=(side,))


def run(command, seed):
    draw = random.Random(seed)
    seed_inputs(seed)
    case = draw.choice([product, product, attention, streaming])(draw)
    hints = {"occupancy": draw.choice([None, None, 1, 2, 4, 32]), "num_worker_warps": draw.choice([None, None, 4, 8])}
    hints["num_ctas"] = draw.choice([None, None, 1, 2, 4])
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "kernel.tileirbc"
        path.write_bytes(bytecode_of(getattr(kernels, case.kernel).replace_hints(**hints), case, path.stem))
        why = fault(command, path, case, Path(scratch))
    return why and f"seed {seed}, {case.kernel}{case.constants} with {hints}: {why}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tile_run", help="path of the tile-run program")
    parser.add_argument("--device", default="sim")
    parser.add_argument("--mcpu", default="sm_90")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=200)
    options = parser.parse_args()
    command = [options.tile_run, "--device", options.device, f"-mcpu={options.mcpu}"]
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        seeds = range(options.first, options.first + options.count)
        faults = list(filter(None, pool.map(run, [command] * options.count, seeds)))
    print(*faults, f"{options.count - len(faults)} passed, {len(faults)} failed", sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
