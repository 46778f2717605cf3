#!/usr/bin/env python3
"""Runs matmul.mlir on random matrices and compares its result with NumPy's.

usage: run_matmul.py TILE_RUN [OPTION...], such as: run_matmul.py build/bin/tile-run --device sim
"""
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

M, N, K, TILE = 200, 256, 328, 128
TOLERANCE = 1e-3  # rounding to f16 costs up to 2^-11


def main(tile_run: list[str]) -> int:
    random = np.random.default_rng(0)
    a, b = random.standard_normal((M, K)).astype(np.float16), random.standard_normal((K, N)).astype(np.float16)
    with tempfile.TemporaryDirectory() as scratch:
        files = [f"{scratch}/{name}.npy" for name in "abc"]
        for file, matrix in zip(files, (a, b, np.full((M, N), np.nan, np.float16)), strict=True):
            np.save(file, matrix)
        grid = f"{-(-M // TILE)},{-(-N // TILE)}"
        if subprocess.call([*tile_run, str(Path(__file__).with_name("matmul.mlir")), "--grid", grid,
                            "--save", f"2={files[2]}", "--", *files, str(M), str(N), str(K)]):
            return 1
        c = np.load(files[2])
    expected = a.astype(np.float64) @ b.astype(np.float64)
    error = np.abs(c - expected).max() / np.abs(expected).max()
    verdict = "matches" if error <= TOLERANCE else "DOES NOT MATCH"
    print(f"The {M}x{N}x{K} product {verdict} NumPy's: error {error:.1e}, allowed {TOLERANCE:.0e}.")
    return int(not error <= TOLERANCE)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
