"""Runs accumulate.mlir on grids that pair up in every way: run_pairs.py TILE_RUN MODULE OPTION..."""
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

# Rows and columns of tiles, and K. An odd count leaves a block over, and K = 0 makes no trip.
GRIDS = [(1, 1, 40), (2, 1, 328), (3, 1, 40), (1, 4, 72), (3, 2, 328), (3, 3, 72), (4, 3, 40), (2, 2, 0)]


def run(command, folder, rows, columns, k, *options, tile=(128, 64)):
    m, n = tile[0] * rows - 5, tile[1] * columns - 8
    draw = np.random.default_rng(0)
    a, b, c = (draw.integers(-3, 4, shape) for shape in [(m, k), (k, n), (m, n)])
    files = [Path(folder) / f"{name}.npy" for name in "abc"]
    for path, array, dtype in zip(files, [a, b, c], [np.float16, np.float16, np.float32], strict=True):
        np.save(path, array.astype(dtype))
    done = subprocess.run([*command, *options, f"--grid={rows},{columns}", f"--save=2={files[2]}", "--", *files,
                           str(m), str(n), str(k)], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    assert np.array_equal(np.load(files[2]), c + a @ b), f"wrong on {rows}x{columns} tiles with {options}"
    return done.stdout + done.stderr


def main(command):
    with tempfile.TemporaryDirectory() as folder:
        if "sim" not in command:
            for grid in [*GRIDS, (23, 17, 328), (40, 40, 1000)]:
                run(command, folder, *grid)
            return
        # Even seeds have two multiprocessors, and odd ones three, which leaves every CTA on its own.
        for grid in GRIDS:
            for seed in (0, 1, 2):
                run(command, folder, *grid, f"--seed={seed}")
        # Neighbours along x would share B, but those three apart share A, which is twice as large.
        loaded = [int(re.search(r"tensor loads: (\d+)", run(command, folder, 3, 2, 32, "--stats", f"--seed={seed}"))[1])
                  for seed in (0, 1)]
        assert loaded == [3 * 8192 + 6 * 4096, 6 * 8192 + 6 * 4096], loaded


if __name__ == "__main__":
    main(sys.argv[1:])
