"""Times text to PTX for long kernels, against kernels a tenth as long. Needs no GPU."""
import os
import re
import resource
import subprocess
from pathlib import Path

from . import long_kernels

LENGTHS = (2, 5, 10, 20, 50, 100, 200, 500, 1000)
MOST_GROWTH = 15


def cpu_seconds(tile_llc: Path, text: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([tile_llc, "-"], input=text, text=True, stdout=subprocess.DEVNULL, check=True,
                   env=os.environ | {"TILE_CACHE": "off"})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def run(tile_llc: Path, only: str, rounds: int) -> dict[str, float]:
    """Prints each form's least time at each length, and returns its worst growth."""
    growth = {}
    print(f"{'seconds, by steps':20}" + "".join(f"{length:7}" for length in LENGTHS) + "  worst growth")
    for form in filter(re.compile(only).search, long_kernels.STEPS):
        times = {length: min(cpu_seconds(tile_llc, long_kernels.kernel(form, length)) for _ in range(rounds))
                 for length in LENGTHS}
        growth[form] = max(times[10 * length] / times[length] for length in LENGTHS if 10 * length in times)
        print(f"{form:20}" + "".join(f"{taken:7.2f}" for taken in times.values()) + f"{growth[form]:14.1f}", flush=True)
    print(f"ten times the steps take at most {max(growth.values(), default=0):.1f} times as long (must {MOST_GROWTH})")
    return growth
