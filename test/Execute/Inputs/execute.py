"""Runs the checks of one file through tile-run, on each device: interp, sim:sm_90, cuda:sm_80 and so on.

The device ptxas:TARGET only assembles each program.
"""
import argparse
import itertools
import runpy
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import Check, is_float


def as_bits(array):
    return np.asarray(array, order="C").view(f"u{array.itemsize}")


def as_saved(array):
    """NumPy cannot read back every type of ml_dtypes, so those travel as their bits."""
    return array if array.dtype.type.__module__ == "numpy" else as_bits(array)


def ordinal(array):
    """Neighbouring floats are one apart, and so are the two zeros."""
    bits, sign = as_bits(array).astype(object), 1 << 8 * array.itemsize - 1
    return np.where(bits >= sign, sign - 1 - bits, bits)


def difference(check: Check, name, got, want):
    got, want = got.ravel(), want.ravel()
    right = as_bits(got) == as_bits(want)
    if is_float(want.dtype):
        with np.errstate(all="ignore"):
            wide_got, wide_want = got.astype(np.float64), want.astype(np.float64)
            near = abs(ordinal(got) - ordinal(want)) <= check.ulps
            right |= near.astype(bool) & np.isfinite(wide_got) & np.isfinite(wide_want)
            right |= np.isnan(wide_got) & np.isnan(wide_want)
    if right.all():
        return None
    i = np.flatnonzero(~right)[0]
    sources = [f"{key}={value.ravel()[i]}" for key, value in check.inputs.items() if value.size == want.size]
    return f"%{name}[{i}] is {got[i]}, not {want[i]}; {np.sum(~right)} of {right.size} differ {' '.join(sources)}"


def fault(check: Check, device: str, folder: Path):
    kind, _, target = device.partition(":")
    (folder / "kernel.mlir").write_text(check.program())
    if target in check.emits:
        run = subprocess.run(["tile-llc", folder / "kernel.mlir", f"-mcpu={target}"], capture_output=True, text=True)
        if check.emits[target] not in run.stdout:
            return f"its PTX has no '{check.emits[target]}'"
    if kind == "ptxas":
        run = subprocess.run(["tile-llc", folder / "kernel.mlir", f"-mcpu={target}", "--emit=cubin"],
                             capture_output=True, timeout=120)
        return None if run.stdout.startswith(b"\x7fELF") and not run.stderr else run.stderr.decode()[:400] or "no cubin"
    command = ["tile-run", str(folder / "kernel.mlir"), "--device", kind, "--grid", check.grid]
    command += [f"-mcpu={target}"] if target else []
    arrays = check.arrays()
    for index, (name, (before, _)) in enumerate(arrays.items()):
        np.save(folder / f"{name}.npy", as_saved(before))
        command += ["--save", f"{index}={folder}/{name}.after.npy"]
    command += ["--", *(f"{folder}/{name}.npy" for name in arrays), *map(str, check.scalars.values())]
    (folder / "command").write_text(shlex.join(command) + "\n")
    run = subprocess.run(command, capture_output=True, text=True, timeout=120)
    if run.returncode != check.fails or (run.stderr and not check.fails):
        return f"exit {run.returncode}: {run.stderr.strip()[:400]}"
    printed = run.stdout.replace(f"{folder}/", "")
    if check.fails:  # Elements fail in any order.
        printed = "".join(sorted(printed.splitlines(keepends=True)))
    if printed != check.prints:
        return f"printed {printed!r}, not {check.prints!r}"
    for name, (_, want) in {} if check.fails else arrays.items():
        if why := difference(check, name, np.load(folder / f"{name}.after.npy").view(want.dtype), want):
            return why
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("devices", nargs="+")
    parser.add_argument("--only", default="", help="run the checks whose names contain this")
    parser.add_argument("--deal", action="store_true", help="deal the checks out to the devices, each to just one")
    parser.add_argument("--keep", type=Path, help="stop at the first failure, with its files and command here")
    options = parser.parse_args()
    np.seterr(all="ignore")
    checks = [check for check in runpy.run_path(options.file)["checks"]() if options.only in check.name]
    runs = list(zip(itertools.cycle(options.devices), checks) if options.deal else
                itertools.product(options.devices, checks))
    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        for device, check in runs:
            if why := fault(check, device, folder):
                print(f"{device}: {check.name}: {why}")
                failed += 1
                if options.keep:
                    return 1
    print(f"{len(runs) - failed} passed, {failed} failed")
    return int(failed > 0 or not checks)


if __name__ == "__main__":
    sys.exit(main())
