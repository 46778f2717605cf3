"""Fills a fuzzer's corpus from the project's own files. usage: seeds.py FUZZER TOOLS_FOLDER CORPUS_FOLDER"""

import hashlib
import io
import itertools
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import ml_dtypes
import numpy as np

ROOT = Path(__file__).parents[2]
LARGEST_SEED = 8192


def tile_opt(tools: Path, text: bytes, *options: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([tools / "tile-opt", "-", *options], input=text, capture_output=True)


def programs() -> Iterator[bytes]:
    """Each part of each test, and each of its entries alone. Small inputs mutate best, so comments are dropped."""
    for path in sorted([*ROOT.glob("test/**/*.mlir"), *ROOT.glob("examples/**/*.mlir")]):
        for part in path.read_bytes().split(b"// -----"):
            text = re.sub(rb"(?m)^\s*//.*\n", b"", part)
            yield text
            yield from (entry[0] for entry in re.finditer(rb"(?ms)^( *)entry @.*?^\1\}", text))


def text(tools: Path) -> Iterator[bytes]:
    yield from programs()
    for path in sorted(ROOT.glob("test/cases/bytecode/*")):
        yield tile_opt(tools, path.read_bytes()).stdout


def bytecode(tools: Path) -> Iterator[bytes]:
    yield from (path.read_bytes() for path in sorted(ROOT.glob("test/**/*.tileirbc")))
    for program, minor in zip(programs(), itertools.cycle([4, 3, 4, 2, 4, 1])):
        yield tile_opt(tools, program, f"--emit-bytecode=13.{minor}").stdout


def passes(tools: Path) -> Iterator[bytes]:
    """Programs as each pass leaves them."""
    for path, target in itertools.product(sorted(ROOT.glob("test/Transforms/**/*.mlir")), ["sm_90", "sm_80"]):
        for entry in re.finditer(rb"(?ms)^( *)entry @.*?^\1\}", path.read_bytes()):
            stages = tile_opt(tools, entry[0], "-passes=default", "--print-after-all", "-mcpu", target).stderr
            yield from re.split(rb"// After .*\n", stages)


def cache(tools: Path) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "TILE_CACHE": "on", "TILE_CACHE_DIR": folder}
        for path in sorted(ROOT.glob("test/Tools/Inputs/*.mlir")):
            subprocess.run([tools / "tile-llc", path, "--emit=cubin"], env=environment, capture_output=True)
        yield from (path.read_bytes() for path in Path(folder).glob("v1/??/*"))


def npy(tools: Path) -> Iterator[bytes]:
    types: list = ["?", "i1", ">u2", "<i4", ">f4", "f8", ml_dtypes.bfloat16, ml_dtypes.float8_e5m2]
    for dtype, shape, order, version in itertools.product(types, [(), (0, 2), (2, 3, 2)], "CF", [1, 2, 3]):
        file = io.BytesIO()
        array = np.arange(np.prod(shape)).reshape(shape).astype(dtype)
        np.lib.format.write_array(file, array.T if order == "F" else array, (version, 0))
        yield file.getvalue()


def main(fuzzer: str, tools: str, corpus: str) -> None:
    sources = {source.__name__: source for source in (text, bytecode, passes, cache, npy)}
    Path(corpus).mkdir(parents=True, exist_ok=True)
    for seed in sources[fuzzer](Path(tools)):
        if 0 < len(seed) <= LARGEST_SEED:
            (Path(corpus) / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
