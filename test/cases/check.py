#!/usr/bin/env python3
"""Runs each case's bytecode through tile-run and compares what it leaves with NumPy's answer.

Arrays travel flat, outputs with a guard after their end. Inputs and guards must come back unchanged.
"""
import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from case import Case, element_strides, load, seed_inputs


def fault(command: list[str], bytecode: Path, case: Case, scratch: Path) -> str | None:
    options = ["--entry", bytecode.stem, "--grid", ",".join(map(str, case.grid))]
    args: list[str] = []
    sent: dict[int, np.ndarray] = {}
    for i, arg in enumerate(case.args):
        if not isinstance(arg, np.ndarray):
            args.append(repr(arg))
            continue
        options += ["--save", f"{len(args)}={scratch}/out{i}.npy"]
        guard = np.full(max(4096, arg.size) if i in case.expected else 0, 99, arg.dtype)
        sent[i] = np.concatenate([arg.ravel(), guard])
        np.save(scratch / f"in{i}.npy", sent[i])
        args += map(str, [scratch / f"in{i}.npy", *arg.shape, *element_strides(arg)])
    try:
        run = subprocess.run([*command, str(bytecode), *options, "--", *args],
                             capture_output=True, text=True, timeout=120, env={"TILE_CACHE": "off"} | os.environ)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)[:200]
    if run.returncode:
        return f"exit {run.returncode}: {run.stderr.strip()[:200]}"
    for i, before in sent.items():
        after, want = np.load(scratch / f"out{i}.npy"), case.expected.get(i)
        if (after.shape, after.dtype) != (before.shape, before.dtype):
            return f"argument {i}: saved as {after.dtype}{after.shape}"
        free = 0 if want is None else want.size
        if after[free:].tobytes() != before[free:].tobytes():
            return f"argument {i}: {'an input was changed' if want is None else 'written past its end'}"
        if want is None:
            continue
        got = after[:free].reshape(want.shape)
        error = np.abs(got.astype(np.float64) - want).max() / max(np.abs(want).max(), 1e-30)
        if not error <= case.tolerance:
            return f"argument {i}: error {error:.2g}, allowed {case.tolerance:g}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tile_run", help="path of the tile-run program")
    parser.add_argument("names", nargs="*", help="cases to run (default: all)")
    parser.add_argument("--device", default="interp")
    parser.add_argument("--mcpu", help="target to compile for")
    parser.add_argument("--check", action="store_true", help="turn on the interpreter's checks")
    parser.add_argument("--seed", type=int, default=0, help="picks the inputs, and the simulator's timing")
    parser.add_argument("--suite", type=Path, default=Path(__file__).parent)
    options = parser.parse_args()
    command = [options.tile_run, "--device", options.device] + ([f"-mcpu={options.mcpu}"] if options.mcpu else [])
    command += ["--check"] * options.check + ["--seed", str(options.seed)] * (options.device == "sim")
    cases = load(options.suite / "cases.py").CASES
    names, failed = options.names or list(cases), 0
    for name in names:
        seed_inputs(options.seed)
        with tempfile.TemporaryDirectory() as scratch:
            why = fault(command, options.suite / "bytecode" / f"{name}.tileirbc", cases[name](), Path(scratch))
        if why:
            failed += 1
            print(f"{name}: {why}")
    print(f"{len(names) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
