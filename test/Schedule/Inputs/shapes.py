#!/usr/bin/env python3
"""Runs each kernel of this folder through tile-run, for several loop counts, and compares with NumPy's answer.

Results must be equal: inputs are small whole numbers, so each exp2 is a power of two, and sums are exact in any order.
"""
import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import ml_dtypes
import numpy as np

UNWRITTEN, GUARD = 99, 4096


@dataclass
class Size:
    iterations: int
    rows: int  # that the blocks share, 128 to each
    columns: int  # likewise, in a GEMM
    missing: int  # from the last iteration's tile

    def length(self, tile):
        return max(self.iterations * tile - self.missing, 0)


# The simulator is slow, so only short loops get several blocks. The longest goes round any ring.
SIZES = [Size(0, 70, 72, 0), Size(1, 130, 136, 16), Size(2, 128, 128, 0), Size(3, 100, 120, 48), Size(11, 125, 104, 16)]


@dataclass
class Output:
    expected: np.ndarray
    dtype: type = np.float32
    initial: float = UNWRITTEN


@dataclass
class Launch:
    grid: tuple
    arguments: list  # arrays, outputs and integers


def cdiv(a, b):
    return -(-a // b)


def dense(random, *shape, dtype=np.float16):
    return random.integers(-2, 3, shape).astype(dtype)


def sparse(random, rows, columns, count):
    """Each row has `count` elements of 1 or -1, which bounds its dot product with any row of signs()."""
    chosen = random.random((rows, columns)).argsort(1) < count
    return (chosen * random.choice([-1, 1], (rows, columns))).astype(np.float16)


def signs(random, *shape):
    return random.integers(-1, 2, shape).astype(np.float16)


def matmul(a, b):
    """Not by BLAS, whose idle threads spin while tile-run works."""
    return np.einsum("ik,kj->ij", a.astype(np.float64), b.astype(np.float64))


def gemm_grid(size):
    return cdiv(size.rows, 128), cdiv(size.columns, 128)


def gemm(random, size, accumulator=np.float32):
    """No sum exceeds 2 * 11 * 64, which f16 holds exactly."""
    m, n, k = size.rows, size.columns, size.length(64)
    a, b = dense(random, m, k), signs(random, k, n)
    return Launch(gemm_grid(size), [a, b, Output(matmul(a, b), accumulator), m, n, k])


def block_sparse(random, size):
    m, n, k = size.rows, size.columns, size.length(64)
    a, b = dense(random, m, k), dense(random, k, n)
    # Among the sizes, the first and the last iteration are each both taken and skipped, and so are runs of them.
    pattern = [0, 1, 1, 0, 0, 1, 1, 1, 1, 0, 1, 0, 1]
    mask = np.array([np.roll(pattern, -row - size.iterations % 2)[:size.iterations] for row in range(cdiv(m, 128))])
    kept = a * mask.repeat(128, 0).repeat(64, 1)[:m, :k]
    return Launch(gemm_grid(size), [a, b, Output(matmul(kept, b)), mask.astype(np.int32), m, n, k])


def pages(random, size):
    m, n, k = size.rows, size.columns, size.length(64)
    count = k // 16
    a, pool = dense(random, m, k), dense(random, count + 3, 16, n)
    pool[-1, 9:] = 0  # The last page of the pool is cut short.
    table = random.permutation(np.arange(3, count + 3)).astype(np.int32)
    c = matmul(a, pool[table].reshape(k, n))
    rows = (count + 2) * 16 + 9
    return Launch(gemm_grid(size), [a, pool.reshape(-1, n)[:rows], Output(c), table, m, n, k, rows, count])


def block_scaled(random, size):
    m, n, k = size.rows, size.columns, size.length(128)
    a, b = (dense(random, rows, k, dtype=ml_dtypes.float8_e4m3fn) for rows in (m, n))
    a_scales, b_scales = (random.integers(1, 6, (rows, size.iterations)).astype(np.float32) / 4
                          for rows in (m, cdiv(n, 128)))
    c = matmul(a.astype(np.float64) * a_scales.repeat(128, 1)[:, :k],
               (b.astype(np.float64) * b_scales.repeat(128, 0).repeat(128, 1)[:n, :k]).T)
    return Launch(gemm_grid(size), [a.view(np.uint8), b.view(np.uint8), Output(c), a_scales, b_scales, m, n, k])


def grouped(random, size):
    n = size.columns
    groups = [(0, 64), (size.rows, size.length(64)), (0, 128), (24, 40), (0, 0)]
    matrices = [(dense(random, m, k), dense(random, k, n)) for m, k in groups]
    parts = [(a, b, matmul(a, b)) for a, b in matrices]
    sizes = np.array([[matrix.size for matrix in part] for part in parts])
    table = np.hstack([groups, sizes.cumsum(0) - sizes]).astype(np.int32)
    a, b, c = (np.concatenate([matrix.ravel() for matrix in kind]) for kind in zip(*parts, strict=True))
    return Launch((3,), [a, b, Output(c), table, len(groups), n])


def attention_backward(random, size, gradients):
    """Scores are within 3 of zero, so dS is a small whole number times a power of two, which f16 holds exactly."""
    queries, keys = (size.rows, size.length(64)) if gradients == ["dq"] else (size.length(64), size.rows)
    depth = 56 if size.missing > 16 else 64
    q, k = sparse(random, queries, depth, 3), signs(random, keys, depth)
    v, do = signs(random, keys, depth), signs(random, queries, depth)
    lse, delta = (dense(random, queries, dtype=np.float32) for _ in range(2))
    p = np.exp2(matmul(q, k.T) - lse[:, None])
    ds = p * (matmul(do, v.T) - delta[:, None])
    outputs = {"dq": Output(matmul(ds, k), initial=0 if "dk" in gradients else UNWRITTEN),
               "dk": Output(matmul(ds.T, q)), "dv": Output(matmul(p.T, do))}
    return Launch((cdiv(size.rows, 128),),
                  [q, k, v, do, lse, delta, *map(outputs.get, gradients), queries, keys, depth])


def mla(random, size):
    """Only the last division rounds. Without keys it is 0 / 0."""
    queries, keys = size.rows, size.length(64)
    depth, pe_depth = (120, 32) if size.missing > 16 else (128, 64)
    q, q_pe = sparse(random, queries, depth, 3), sparse(random, queries, pe_depth, 2)
    kv, k_pe = signs(random, keys, depth), signs(random, keys, pe_depth)
    p = np.exp2(matmul(q, kv.T) + matmul(q_pe, k_pe.T))
    with np.errstate(invalid="ignore"):
        out = matmul(p, kv).astype(np.float32) / p.sum(1, keepdims=True).astype(np.float32)
    return Launch((cdiv(queries, 128),), [q, q_pe, kv, k_pe, Output(out), queries, keys, depth, pe_depth])


def microscaled(random, size, is_fp4):
    m, n, k = size.rows, size.columns, size.iterations * 128 - 2 * size.missing
    block, scale_type = (16, ml_dtypes.float8_e4m3fn) if is_fp4 else (32, ml_dtypes.float8_e8m0fnu)
    blocks = size.iterations * 128 // block
    element = ml_dtypes.float4_e2m1fn if is_fp4 else ml_dtypes.float8_e4m3fn
    a, b = (dense(random, rows, k, dtype=element) for rows in (m, n))
    scales = [random.choice([0.5, 1, 2, 3 if is_fp4 else 4], (rows, blocks)) for rows in (m, n)]
    left, right = (x.astype(np.float64) * s.repeat(block, 1)[:, :k] for x, s in zip((a, b), scales, strict=True))
    if is_fp4:
        a, b = ((x.view(np.uint8)[:, ::2] | x.view(np.uint8)[:, 1::2] << 4).view(np.int8) for x in (a, b))
    return Launch(gemm_grid(size), [a, b, Output(matmul(left, right.T)), *(s.astype(scale_type) for s in scales),
                                    m, n, a.shape[1], blocks])


KERNELS = {
    "attention-dq": partial(attention_backward, gradients=["dq"]),
    "attention-dkdv": partial(attention_backward, gradients=["dk", "dv"]),
    "attention-fused": partial(attention_backward, gradients=["dk", "dv", "dq"]),
    "block-scaled": block_scaled,
    "f16-accumulator": partial(gemm, accumulator=np.float16),
    "gdc-wait": gemm,
    "grouped": grouped,
    "if-loads-inside": block_sparse,
    "if-loads-outside": block_sparse,
    "mla": mla,
    "mxfp8": partial(microscaled, is_fp4=False),
    "nvfp4": partial(microscaled, is_fp4=True),
    "pages": pages,
    "while": gemm,
}


def guarded(array):
    """The elements after the end show a stray store, and spoil the result of a stray load."""
    return np.concatenate([array.ravel(), np.full(GUARD, UNWRITTEN, array.dtype)])


def fault(command, launch, folder):
    options, arguments, outputs = ["--grid", ",".join(map(str, launch.grid))], [], {}
    for index, argument in enumerate(launch.arguments):
        path = folder / f"{index}.npy"
        if isinstance(argument, Output):
            outputs[index] = guarded(argument.expected)
            options += ["--save", f"{index}={path}"]
            np.save(path, guarded(np.full(argument.expected.shape, argument.initial, argument.dtype)))
        elif isinstance(argument, np.ndarray):
            np.save(path, guarded(argument))
        arguments.append(str(argument if isinstance(argument, int) else path))
    run = subprocess.run([*command, *options, "--", *arguments], capture_output=True, text=True, timeout=300,
                         env={"TILE_CACHE": "off"} | os.environ)
    if run.returncode or run.stderr:
        return f"exit {run.returncode}: {run.stderr.strip()[:400]}"
    for index, want in outputs.items():
        got = np.load(folder / f"{index}.npy")
        wrong = np.flatnonzero((got != want) & ~(np.isnan(got) & np.isnan(want)))
        if wrong.size:
            return f"argument {index}[{wrong[0]}] is {got[wrong[0]]}, not {want[wrong[0]]}; {wrong.size} differ"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tile_run", help="path of the tile-run program")
    parser.add_argument("names", nargs="*", help="kernels to run (default: all)")
    parser.add_argument("--device", default="interp")
    parser.add_argument("--mcpu", help="target to compile for")
    parser.add_argument("--seed", type=int, default=0, help="picks the inputs, and the simulator's timing")
    options = parser.parse_args()
    device = ["--device", options.device, *([f"--mcpu={options.mcpu}"] if options.mcpu else [])]
    device += ["--seed", str(options.seed)] if options.device == "sim" else []
    here = Path(__file__).parent
    runs = [(name, size) for name in options.names or KERNELS for size in SIZES]
    failed = 0
    for name, size in runs:
        launch = KERNELS[name](np.random.default_rng([options.seed, size.iterations]), size)
        with tempfile.TemporaryDirectory() as folder:
            why = fault([options.tile_run, str(here / f"{name}.mlir"), *device], launch, Path(folder))
        if why:
            failed += 1
            print(f"{name}, {size}: {why}", flush=True)
    print(f"{len(runs) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
