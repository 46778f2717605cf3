"""Checks and times cuTile Python kernels, compiled by TileCodegen, beside cuBLAS, cuDNN, Triton and a device copy.

Needs a GPU, PyTorch and cuda-tile. Exits with 1 if a kernel of ours did not compile, faulted or gave a wrong answer.
"""
import argparse
import importlib
import json
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from . import build, compile_time, families, growth, report
from .results import OURS, TILEIRAS, Plan, Result
from .workloads import WORKLOADS, Workload

ROOT = Path(__file__).resolve().parents[2]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("utils/bench", description=__doc__)
    add = parser.add_argument
    add("--only", default="", metavar="REGEX", help="workloads to run, and those that they are judged against")
    add("--peers", choices=["triton", "none"], default="triton", help="the libraries and the copy always run")
    add("--peer-tileiras", type=Path, metavar="PATH", help="NVIDIA's tileiras, or a folder from --write-peer-cubins")
    add("--tileiras", type=Path, default=ROOT / "build/libexec/tile/tileiras", metavar="PATH", help="our compiler")
    add("--gpu-name", metavar="sm_XX", help="the target (default: this machine's GPU, or sm_90)")
    add("--family", choices=families.FAMILIES, help="on Hopper, time a GEMM and attention as that GPU's code")
    add("--quick", action="store_true", help="time for 10 ms a round instead of 50")
    add("--all-configs", action="store_true", help="time every configuration in full, and print each")
    add("--time-limit", type=float, metavar="SECONDS", help="start no workload after this long")
    add("--json", type=Path, metavar="FILE", help="where results go (default: build/bench.json)")
    add("--chart", type=Path, metavar="FILE.svg", help="also draw the results")
    add = parser.add_argument_group("without a GPU").add_mutually_exclusive_group().add_argument
    add("--list", action="store_true", help="list the workloads and their configurations")
    add("--write-bytecode", type=Path, metavar="FOLDER", help="write every candidate's bytecode")
    add("--write-cubins", type=Path, metavar="FOLDER", help="compile every candidate with our compiler")
    add("--write-peer-cubins", type=Path, metavar="FOLDER", help="compile those it lacks with --peer-tileiras")
    add("--compile-time", action="store_true", help="time bytecode to cubin over the test cases")
    add("--growth", action="store_true", help="time long kernels to PTX, against kernels a tenth as long")
    add("--report", type=Path, nargs="+", metavar="JSON", help="print earlier runs as one; later files win")
    options = parser.parse_args()
    if options.write_peer_cubins and not options.peer_tileiras:
        parser.error("--write-peer-cubins needs --peer-tileiras")
    if options.peer_tileiras and not options.peer_tileiras.exists():
        parser.error(f"{options.peer_tileiras} does not exist")
    try:
        re.compile(options.only)
    except re.error as error:
        parser.error(f"--only: {error}")
    options.gpu_name = families.adopt(options.family) if options.family else options.gpu_name or local_gpu_name()
    return options


def local_gpu_name() -> str:
    try:
        answer = subprocess.run(["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"],
                                capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return "sm_90"
    return "sm_" + answer.split()[0].replace(".", "")


def select(only: str) -> list[Workload]:
    chosen = [workload for workload in WORKLOADS.values() if re.search(only, workload.name)]
    if not chosen:
        sys.exit(f"no workload matches '{only}'; see --list")
    names = {name for workload in chosen for name in (workload.name, workload.original)}
    return [workload for workload in WORKLOADS.values() if workload.name in names]


def our_compiler(options: argparse.Namespace) -> Path:
    if not options.tileiras.exists():
        sys.exit(f"{options.tileiras} does not exist: build the project, or pass --tileiras")
    if not (version := build.version_of(options.tileiras)).startswith("TileCodegen"):
        sys.exit(f"expected TileCodegen at {options.tileiras}, found: {version}")
    return options.tileiras.absolute()


def write_json(options: argparse.Namespace, default_name: str, contents: object) -> None:
    path = options.json or ROOT / "build" / default_name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(contents, indent=1) + "\n")


def conclude(results: list[Result], options: argparse.Namespace) -> int:
    print(f"\n{results[0].device}\n{report.summary(results)}")
    if options.chart:
        options.chart.write_text(report.chart(results))
    return int(any(OURS in result.errors or OURS not in result.times for result in results))


def write_cubins(workloads: list[Workload], options: argparse.Namespace) -> int:
    is_peer = bool(options.write_peer_cubins)
    folder = options.write_peer_cubins or options.write_cubins
    if not is_peer:
        for workload in workloads:
            for config in workload.configs:
                for path in build.files_of(folder, workload, config):
                    path.unlink(missing_ok=True)
    tileiras = options.peer_tileiras.absolute() if is_peer else our_compiler(options)
    with build.compiling(workloads, tileiras, options.gpu_name, folder, is_peer) as jobs:
        failures = build.failures(jobs)
    for (name, config_name), why in failures.items():
        print(f"{name} {config_name}: {why}")
    print(f"{len(jobs) - len(failures)} compiled, {len(failures)} failed")
    return int(bool(failures))


def compile_all(results: dict[str, Result], options: argparse.Namespace, scratch: Path) -> dict[str, Path]:
    """Returns each compiler's folder of cubins, and enters the failures in `results`."""
    compilers, folders = {OURS: our_compiler(options)}, {OURS: scratch / OURS}
    if options.peer_tileiras and options.peer_tileiras.is_dir():
        folders[TILEIRAS] = options.peer_tileiras
    elif options.peer_tileiras:
        compilers[TILEIRAS], folders[TILEIRAS] = options.peer_tileiras.absolute(), scratch / TILEIRAS
    workloads = [WORKLOADS[name] for name in results]
    for contestant, path in compilers.items():
        with build.compiling(workloads, path, options.gpu_name, folders[contestant], contestant != OURS) as jobs:
            # This takes seconds, which pass while the compilers run.
            importlib.import_module("torch")
        for (name, config), why in build.failures(jobs).items():
            results[name].fail((contestant, config), why)
    return folders


def benchmark(workloads: list[Workload], options: argparse.Namespace, scratch: Path) -> int:
    start = time.monotonic()
    pending = {workload.name: Result(workload.name) for workload in workloads}
    plan = Plan(compile_all(pending, options, scratch), options.peers == "triton", rounds=4,
                round_ms=10 if options.quick else 50, time_all=options.all_configs)
    versions = {name: (folder / "VERSION").read_text() for name, folder in plan.cubins.items()}
    for package in ["torch", "cuda.tile"] + ["triton"] * plan.triton:
        versions[package] = str(importlib.import_module(package).__version__)
    from . import supervise
    if plan.triton:
        from . import triton_peer
        triton_peer.fill_cache(workloads)
    print(f"{versions[OURS]}\ncompiled in {time.monotonic() - start:.0f} s\n\n{report.HEADER}", flush=True)
    results = []
    for result in supervise.run(list(pending.values()), plan):
        results.append(result)
        print(report.row(result, options.all_configs), flush=True)
        write_json(options, "bench.json", {"versions": versions, "gpu_name": options.gpu_name, "rounds": plan.rounds,
                                           "round_ms": plan.round_ms, "results": [asdict(r) for r in results]})
        if options.time_limit and time.monotonic() - start > options.time_limit:
            print(f"out of time after {len(results)} of {len(workloads)} workloads")
            break
    return conclude(results, options)


def run(options: argparse.Namespace, scratch: Path) -> int:
    if options.family == "sm_80":
        options.tileiras = families.assembling_for_hopper(our_compiler(options), scratch)
    if options.compile_time:
        times = compile_time.run(our_compiler(options), options.peer_tileiras, options.gpu_name, options.only,
                                 rounds=1 if options.quick else 3)
        write_json(options, "compile-time.json", times)
        return int(not times or not all(case[OURS] for case in times.values()))
    if options.growth:
        growths = growth.run(our_compiler(options).parents[2] / "bin/tile-llc", options.only, 1 if options.quick else 3)
        write_json(options, "growth.json", growths)
        return int(not growths)
    workloads = select(options.only)
    if options.list:
        for workload in workloads:
            print(f"{workload.name:40}{' '.join(config.name for config in workload.configs)}")
        return 0
    if options.write_bytecode:
        build.write_bytecode(workloads, options.gpu_name, options.write_bytecode)
        return 0
    if options.write_cubins or options.write_peer_cubins:
        return write_cubins(workloads, options)
    if options.report:
        found = {r["name"]: Result(**r) for path in options.report for r in json.loads(path.read_text())["results"]}
        results = [found[workload.name] for workload in workloads if workload.name in found]
        if not results:
            sys.exit("these files hold none of the chosen workloads")
        print(report.HEADER, *(report.row(result, options.all_configs) for result in results), sep="\n")
        return conclude(results, options)
    return benchmark(workloads, options, scratch)


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        return run(parse_options(), Path(scratch))
