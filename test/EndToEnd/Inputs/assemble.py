"""Turns cases into cubins through tile-as. usage: assemble.py TARGET [--cpu-seconds LIMIT] [CASE...]"""
import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

CASES = Path(__file__).parents[2] / "cases" / "bytecode"


def fault(case, target, limit):
    with tempfile.TemporaryDirectory() as scratch:
        cubin, before = Path(scratch, "out.cubin"), os.times()
        run = subprocess.run(["tile-as", CASES / f"{case}.tileirbc", "-o", cubin, "--gpu-name", target, "-O3",
                              "--lineinfo"], capture_output=True, text=True)
        after = os.times()
        if run.returncode:
            return f"exit {run.returncode}: {run.stderr.strip()[:400]}"
        image = cubin.read_bytes()
    if not image.startswith(b"\x7fELF") or f".text.{case}\0".encode() not in image:
        return "the output is no cubin with this kernel"
    # Processor time, since other tests run beside this one.
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return f"took {seconds:.1f} s, allowed {limit:g}" if seconds > limit else None


parser = argparse.ArgumentParser()
parser.add_argument("target")
parser.add_argument("--cpu-seconds", type=float, default=float("inf"))
parser.add_argument("cases", nargs="*", default=sorted(path.stem for path in CASES.glob("*.tileirbc")))
options = parser.parse_intermixed_args()
faults = [f"{case}: {why}" for case in options.cases if (why := fault(case, options.target, options.cpu_seconds))]
print(*faults, f"{len(options.cases) - len(faults)} passed, {len(faults)} failed", sep="\n")
sys.exit(bool(faults))
