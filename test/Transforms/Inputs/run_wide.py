"""Runs accumulate.mlir, widened to tiles of 128x256: run_wide.py TILE_RUN MODULE OPTION..."""
import sys
import tempfile

from run_pairs import run

with tempfile.TemporaryDirectory() as folder:
    for grid in (3, 2, 328), (3, 3, 40):
        run(sys.argv[1:], folder, *grid, tile=(128, 256))
