"""Runs accumulate.mlir with accumulators that are split once and twice: run_halves.py TILE_RUN."""
import sys
import tempfile
from pathlib import Path

from run_pairs import run

SOURCE = (Path(__file__).parent / "accumulate.mlir").read_text()

with tempfile.TemporaryDirectory() as folder:
    for height, target in [(256, "sm_90"), (512, "sm_90"), (256, "sm_80")]:
        path = Path(folder) / "tall.mlir"
        path.write_text(SOURCE.replace("128x", f"{height}x").replace("x64", "x256"))
        said = run([sys.argv[1], path, "--device=sim", f"-mcpu={target}", "--remarks"], folder, 2, 1, 72,
                   tile=(height, 256))
        assert said.count("[SplitMMA]") == height // 256, said
