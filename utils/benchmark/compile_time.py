"""Times bytecode to cubin over the test cases, with the cache off. Needs no GPU."""
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

CASES = Path(__file__).resolve().parents[2] / "test" / "cases" / "bytecode"
PATIENCE = 40
MUST, AIM = 0.50, 0.25


def seconds(tileiras: Path, bytecode: Path, gpu_name: str, is_peer: bool) -> float | None:
    environment = {name: value for name, value in os.environ.items() if not (is_peer and name == "CUDA_HOME")}
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        try:
            subprocess.run([tileiras, bytecode, "-o", f"{scratch}/out.cubin", "--gpu-name", gpu_name, "-O3",
                            "--lineinfo"], env=environment | {"TILE_CACHE": "off"}, capture_output=True, check=True,
                           timeout=PATIENCE)
        except subprocess.SubprocessError:
            return None
        return time.perf_counter() - start


def run(ours: Path, peer: Path | None, gpu_name: str, only: str, rounds: int) -> dict[str, dict[str, float | None]]:
    """Prints a table, and returns each case's median times; None stands for a failure or a time-out."""
    compilers = {"ours": ours} | ({"tileiras": peer} if peer else {})
    results: dict[str, dict[str, float | None]] = {}
    ratios = []
    print(f"{'case':24}" + "".join(f"{name + ', s':>13}" for name in compilers) + ("   ratio" if peer else ""))
    for bytecode in sorted(path for path in CASES.glob("*.tileirbc") if re.search(only, path.stem)):
        samples: dict[str, list[float]] = {name: [] for name in compilers}
        for done in range(rounds):
            for name, path in compilers.items():
                if len(samples[name]) == done and (taken := seconds(path, bytecode, gpu_name, name != "ours")):
                    samples[name].append(taken)
        times = results[bytecode.stem] = {name: statistics.median(taken) if len(taken) == rounds else None
                                          for name, taken in samples.items()}
        line = f"{bytecode.stem:24}" + "".join(f"{t:13.3f}" if t else f"{'failed':>13}" for t in times.values())
        if (mine := times["ours"]) and (theirs := times.get("tileiras")):
            ratios.append(mine / theirs)
            line += f"{ratios[-1]:8.2f}"
        print(line, flush=True)
    if ratios:
        print(f"geometric mean of {len(ratios)} ratios: {statistics.geometric_mean(ratios):.2f} "
              f"(must {MUST:.2f}, aim {AIM:.2f})")
    return results
