"""Runs the checks of test/Execute on a GPU as a `tileiras` compiles them. Prints each difference and each refusal.

usage: judge.py BUILD_DIR TILEIRAS [--only TEXT] [--mock LIBRARY]

With NVIDIA's it shows where the checks' answers are only our reading of the specification. With ours it runs them all
far sooner than tile-run can, which makes a CUDA context for each.
"""
import argparse
import ctypes as c
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

EXECUTE = Path(__file__).resolve().parents[1] / "Execute"
sys.path.insert(0, str(EXECUTE / "Inputs"))
from execute import as_bits, difference  # noqa: E402

parser = argparse.ArgumentParser()
parser.add_argument("build", type=Path)
parser.add_argument("tileiras")
parser.add_argument("--only", default="", help="run the checks whose file or name contains this")
parser.add_argument("--mock")
options = parser.parse_args()
np.seterr(all="ignore")
# A GPU prints when it likes, and has no multicast memory in ordinary buffers.
FILES = [file for file in sorted(EXECUTE.glob("*.py")) if file.stem != "multimem"]
CHECKS = [(f"{file.stem}: {check.name}", check) for file in FILES for check in runpy.run_path(file)["checks"]()
          if not check.fails and not check.prints]
CHECKS = [(name, check) for name, check in CHECKS if options.only in name]
WORKERS = 8


class Gpu:
    def __init__(self):
        self.driver = c.CDLL(options.mock or "libcuda.so.1")
        self.call("cuInit", 0)
        self.call("cuCtxSetCurrent", self.make("cuDevicePrimaryCtxRetain", 0))

    def call(self, name, *arguments):
        if result := getattr(self.driver, name)(*arguments):
            raise OSError(f"{name} gave {result}")

    def make(self, name, *arguments):
        handle = c.c_void_p()
        self.call(name, c.byref(handle), *arguments)
        return handle

    def upload(self, array):
        address = self.make("cuMemAlloc_v2", c.c_size_t(array.nbytes))
        self.call("cuMemcpyHtoD_v2", address, as_bits(array).ctypes, c.c_size_t(array.nbytes))
        return address

    def find_difference(self, check, cubin):
        module = self.make("cuModuleLoadData", cubin)
        addresses = {name: self.upload(before) for name, (before, _) in check.arrays().items()}
        scalars = [np.array(value) for value in check.scalars.values()]
        parameters = [*map(c.addressof, addresses.values()), *(scalar.ctypes.data for scalar in scalars)]
        grid = [*map(int, check.grid.split(",")), 1, 1][:3]
        self.call("cuLaunchKernel", self.make("cuModuleGetFunction", module, b"check"), *grid, 1, 1, 1, 0, None,
                  (c.c_void_p * len(parameters))(*parameters), None)
        self.call("cuStreamSynchronize", None)
        differences = []
        for name, (_, want) in check.arrays().items():
            got = np.empty(want.shape, as_bits(want).dtype)
            self.call("cuMemcpyDtoH_v2", got.ctypes, addresses[name], c.c_size_t(got.nbytes))
            self.call("cuMemFree_v2", addresses[name])
            differences.append(difference(check, name, got.view(want.dtype), want))
        self.call("cuModuleUnload", module)
        return "; ".join(filter(None, differences))


def compile_check(index):
    """The cubin, or as text the reason why there is none."""
    with tempfile.TemporaryDirectory() as folder:
        bytecode, cubin = Path(folder, "check.tileirbc"), Path(folder, "check.cubin")
        subprocess.run([options.build / "bin/tile-opt", "-", "--emit-bytecode=13.5", "-o", bytecode],
                       input=CHECKS[index][1].program(), text=True, check=True)
        done = subprocess.run([options.tileiras, bytecode, "--gpu-name", "sm_90", "-o", cubin], capture_output=True,
                              text=True, check=False)
        return done.stderr.partition("\n")[0] or f"exit {done.returncode}" if done.returncode else cubin.read_bytes()


def run_until_fault(jobs):
    """A fault spoils the process's CUDA context, so the jobs after it are left for another."""
    gpu, outcomes = Gpu(), []
    for index, cubin in jobs:
        try:
            outcomes.append((index, gpu.find_difference(CHECKS[index][1], cubin)))
        except OSError as error:
            return [*outcomes, (index, str(error))]
    return outcomes


def main():
    counts, left = Counter(), {}
    with multiprocessing.Pool(len(os.sched_getaffinity(0))) as pool:
        for index, cubin in enumerate(pool.map(compile_check, range(len(CHECKS)), 1)):
            if isinstance(cubin, bytes):
                left[index] = cubin
            else:
                print(f"refused: {CHECKS[index][0]}: {cubin}")
                counts["refused"] += 1
    while jobs := list(left.items()):
        with multiprocessing.Pool(WORKERS, maxtasksperchild=1) as pool:
            shares = pool.map(run_until_fault, [jobs[first::WORKERS] for first in range(min(WORKERS, len(jobs)))], 1)
        for index, why in sorted(outcome for share in shares for outcome in share):
            del left[index]
            counts["differ" if why else "agree"] += 1
            if why:
                print(f"differs: {CHECKS[index][0]}: {why}", flush=True)
    print(f"{counts['agree']} agree, {counts['differ']} differ, {counts['refused']} refused")
    return int(counts["differ"] > 0 or not counts["agree"])


if __name__ == "__main__":
    sys.exit(main())
