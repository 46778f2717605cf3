"""Times text to PTX for long kernels, against kernels a tenth as long. Needs no GPU."""
import os
import re
import resource
import subprocess
from pathlib import Path
from statistics import mean

from . import long_kernels

LENGTHS = (2, 5, 10, 20, 50, 100, 200, 500, 1000)
MOST_GROWTH = 15
SAMPLE_SECONDS = 0.3


def cpu_seconds(tile_llc: Path, text: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([tile_llc, "-"], input=text, text=True, stdout=subprocess.DEVNULL, check=True,
                   env=os.environ | {"TILE_CACHE": "off"})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def sample(tile_llc: Path, text: str) -> float:
    """A mean, because the least time favours short runs: only they fit in a fast spell of a shared machine."""
    times: list[float] = []
    while sum(times) < SAMPLE_SECONDS:
        times.append(cpu_seconds(tile_llc, text))
    return mean(times)


def run(tile_llc: Path, only: str, rounds: int) -> dict[str, float]:
    """Prints each form's mean time at each length, over interleaved rounds, and returns its worst growth."""
    growth = {}
    print(f"{'seconds, by steps':20}" + "".join(f"{length:7}" for length in LENGTHS) + "  worst growth")
    for form in filter(re.compile(only).search, long_kernels.STEPS):
        texts = {length: long_kernels.kernel(form, length) for length in LENGTHS}
        samples = [{length: sample(tile_llc, text) for length, text in texts.items()} for _ in range(rounds)]
        times = {length: mean(taken[length] for taken in samples) for length in LENGTHS}
        growth[form] = max(times[10 * length] / times[length] for length in LENGTHS if 10 * length in times)
        print(f"{form:20}" + "".join(f"{taken:7.2f}" for taken in times.values()) + f"{growth[form]:14.1f}", flush=True)
    print(f"ten times the steps take at most {max(growth.values(), default=0):.1f} times as long (must {MOST_GROWTH})")
    return growth
