"""The programs of examples/host, with inputs and NumPy's answers. As a script, it checks them on one device.

usage: examples.py TILE_RUN DEVICE
"""
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).resolve().parents[3] / "examples/host"
random = np.random.default_rng(0)


@dataclass
class Case:
    module: str
    entry: str
    arguments: list  # arrays, floats and None; the output comes after them
    expected: np.ndarray
    values: dict = field(default_factory=dict)

    @property
    def path(self):
        return EXAMPLES / f"{self.module}.mlir"

    @property
    def definitions(self):
        return [f"-D{name}={value}" for name, value in self.values.items()]

    def check(self, found):
        """Rounding to f16 alone is off by up to 2^-11 of the largest result."""
        shapes = [getattr(argument, "shape", argument) for argument in self.arguments]
        assert found.shape == self.expected.shape and found.dtype == np.float16, (self.module, shapes, found.shape)
        error = np.abs(found - self.expected).max(initial=0)
        assert error <= 2**-9 * np.abs(self.expected).max(initial=0), f"{self.module} is off by {error} on {shapes}"


def halves(*shape, scale=1.0):
    return (scale * random.standard_normal(shape)).astype(np.float16)


def split_k(m, n, k, **values):
    a, b = halves(m, k), halves(k, n)
    return Case("split_k", "matmul", [a, b], a.astype(float) @ b.astype(float), values)


def norm(m, n, has_bias, **values):
    x, weight, bias = halves(m, n), halves(n), halves(n) if has_bias else None
    wide = x.astype(float)
    y = wide / np.sqrt((wide * wide).sum(1, keepdims=True) / max(n, 1) + 0.25) * weight
    return Case("norm", "rms", [x, weight, 0.25, bias], y + bias if has_bias else y, values)


def mlp(m, d, h, **values):
    x, gate, up, down = halves(m, d), halves(d, h, scale=d**-0.5), halves(d, h, scale=d**-0.5), halves(h, d)
    g, u = (x.astype(float) @ weights.astype(float) for weights in (gate, up))
    hidden = (g / (1 + np.exp(-g)) * u).astype(np.float16)
    return Case("mlp", "gated", [x, gate, up, down], hidden.astype(float) @ down.astype(float), values)


def small_cases():
    tiles = {"TM": 64, "TN": 64, "TK": 32}
    return [split_k(70, 72, 424, **tiles), split_k(5, 9, 259, ALIGN=1, **tiles), split_k(0, 8, 16), split_k(3, 8, 0),
            norm(3, 2120, True), norm(3, 72, False), norm(2, 301, True, ALIGN=1), norm(0, 8, True), norm(4, 0, False),
            mlp(100, 40, 72, ROWS=64, **tiles), mlp(9, 21, 35, ALIGN=1, **tiles), mlp(0, 8, 8)]


def run_from_files(case, run, folder):
    """`run` takes the words of tile-run's command line."""
    words = []
    for index, argument in enumerate(case.arguments):
        words.append("none" if argument is None else argument)
        if isinstance(argument, np.ndarray):
            words[-1] = folder / f"{index}.npy"
            np.save(words[-1], argument)
    run(case.path, *case.definitions, "--entry", case.entry, "--save", f"{len(words)}={folder}/out.npy", "--", *words)
    case.check(np.load(folder / "out.npy"))


if __name__ == "__main__":
    cases = small_cases()
    for one in cases:
        with tempfile.TemporaryDirectory() as work:
            run_from_files(one, lambda *words: subprocess.run([sys.argv[1], "--device", sys.argv[2], *map(str, words)],
                                                              check=True), Path(work))
    print(f"{len(cases)} cases are right")
