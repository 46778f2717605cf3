"""Builds CUDA Tile C++ programs through TileCodegen, and runs them on an H100. Prints a line for each check.

usage: cpp.py FOLDER [--build TILE_EXEC NVCC] [--no-run]

With --build it first makes the programs in FOLDER, which needs nvcc 13.5 and no GPU. They can then run on another
machine, which needs only the driver.
"""
import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = {"examples/cpp/saxpy.cu": 1, "test/gpu/Inputs/tile_kernels.cu": 4}  # with their numbers of tile kernels
CHECKS = {
    "saxpy": ["1000 of 1000 elements are right"],
    "tile_kernels gemm": ["0 of 117600 elements are wrong"],
    "tile_kernels softmax": ["0 of 300000 elements are wrong"],
    "tile_kernels atomics": ["0 of 37 elements are wrong"],
    "tile_kernels printf": [f"block {block} has -7 and 2.50" for block in range(3)],
}


def build(folder, tile_exec, nvcc):
    folder.mkdir(parents=True, exist_ok=True)
    for source, count in SOURCES.items():
        with tempfile.TemporaryDirectory() as stages:
            subprocess.run([tile_exec, nvcc, "-std=c++20", "--enable-tile", "-arch=sm_90", ROOT / source, "-o",
                            folder / Path(source).stem], env=os.environ | {"TILE_DUMP_DIR": stages}, check=True)
            ptx = "".join(path.read_text() for path in Path(stages).rglob("*.ptx"))
        entries = re.findall(r"\.entry (\w+)", ptx)
        assert len(entries) == count, f"of {source}, TileCodegen compiled only {entries}"
        print(f"TileCodegen compiled {', '.join(sorted(entries))}{', with wgmma' if 'wgmma' in ptx else ''}")


def passes(folder, command, expected):
    program, *arguments = command.split()
    done = subprocess.run([folder / program, *arguments], capture_output=True, text=True, timeout=60, check=False)
    is_right = done.returncode == 0 and sorted(done.stdout.splitlines()) == expected
    print(f"ok: {command}" if is_right else f"FAILED: {command}: exit {done.returncode}\n{done.stdout}{done.stderr}")
    return is_right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).resolve())
    parser.add_argument("--build", nargs=2, metavar=("TILE_EXEC", "NVCC"))
    parser.add_argument("--no-run", action="store_true")
    options = parser.parse_args()
    if options.build:
        build(options.folder, *options.build)
    if options.no_run:
        return 0
    results = [passes(options.folder, command, expected) for command, expected in CHECKS.items()]
    print(f"{sum(results)} passed, {len(results) - sum(results)} failed")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
