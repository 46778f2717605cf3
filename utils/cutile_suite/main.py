"""Runs the tests of a checkout of NVIDIA/cutile-python against TileCodegen, in parallel, on a GPU machine.

Needs the cuda-tile package of the checkout's release, its test requirements and pytest-xdist. Results add up in the
state folder: a run skips the tests that this build has already run, so the same command resumes. Exits with 1 if a
test has failed or is still to run.
"""
import argparse
import contextlib
import importlib.metadata
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from .state import Record, State

ROOT = Path(__file__).resolve().parents[2]
NO_TESTS_LEFT = 5

# The front end's probes for a bytecode version are not a test's compiles.
RECORDING_COMPILER = """#!/bin/sh
case "${{1##*/}}" in
  probe[0-9]*) ;;
  *) if [ -f "$1" ] && [ -d "$TILE_SUITE_CALLS" ]; then
       cp -- "$1" "$TILE_SUITE_CALLS/$$.tileirbc"
       printf '%s\\n' "$*" > "$TILE_SUITE_CALLS/$$.options"
     fi ;;
esac
exec {tileiras} "$@"
"""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("utils/cutile-suite", description=__doc__)
    add = parser.add_argument
    add("checkout", type=Path, nargs="?", help="without it, only merge and report")
    add("--state", type=Path, default=ROOT / "build/cutile-suite", metavar="FOLDER")
    add("--merge", type=Path, action="append", default=[], metavar="FOLDER", help="first add another state folder")
    add("--failed", action="store_true", help="run only the tests whose last run, by any build, failed")
    add("--files", default="", metavar="REGEX", help="run only these test files")
    add("-k", dest="keywords", default="", metavar="EXPRESSION", help="as pytest's -k")
    add("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("--time-limit", type=float, metavar="SECONDS", help="stop and report after this long")
    add("--test-timeout", type=int, default=90, metavar="SECONDS", help="a longer test has hung (default: 90)")
    add("--causes", type=int, default=25, metavar="N", help="how many causes of failure to print (default: 25)")
    add("--tileiras", type=Path, default=ROOT / "build/libexec/tile/tileiras", metavar="PATH", help="our compiler")
    return parser.parse_args()


def identify_build(tileiras: Path) -> str:
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        importlib.metadata.version("nvidia-cuda-tileiras")
        sys.exit("cuTile Python would prefer the installed nvidia-cuda-tileiras; use an environment without it")
    if not tileiras.exists():
        sys.exit(f"{tileiras} does not exist: build the project, or pass --tileiras")
    version = subprocess.run([tileiras, "--version"], capture_output=True, text=True, check=True).stdout
    if not version.startswith("TileCodegen"):
        sys.exit(f"expected TileCodegen at {tileiras}, found: {version}")
    return " ".join(version.split())


def prepare(options: argparse.Namespace, scratch: Path) -> dict[str, str]:
    """Copies the tests, so that nothing is written into the checkout, and returns pytest's environment."""
    shutil.copytree(options.checkout / "test", scratch / "suite" / "test")
    for name in ("pytest.ini", "README.md"):
        if (options.checkout / name).exists():
            shutil.copy(options.checkout / name, scratch / "suite")
    compiler = scratch / "bin" / "tileiras"
    compiler.parent.mkdir()
    compiler.write_text(RECORDING_COMPILER.format(tileiras=shlex.quote(str(options.tileiras.absolute()))))
    compiler.chmod(0o755)
    search = [str(ROOT / "utils"), *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    return {"CUDA_TILE_COMPILER_TIMEOUT_SEC": "60", "OMP_NUM_THREADS": "1"} | dict(os.environ) | {
        "PATH": f"{compiler.parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, search)),
        "PYTHONHASHSEED": "0",  # workers must collect in one order
        "CUDA_TILE_CACHE_DIR": "off",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        "TILE_SUITE_SCRATCH": str(scratch),
    }


def file_of(test: str) -> str:
    return test.partition("::")[0]


def run(options: argparse.Namespace, state: State, build: str, scratch: Path) -> bool:
    """Returns whether pytest came to its end."""
    files = {f"test/{path.name}" for path in (options.checkout / "test").glob("test_*.py")
             if re.search(options.files, path.name)}
    if not files:
        sys.exit(f"no file of {options.checkout}/test/test_*.py matches '{options.files}'")
    # Each worker, and each replacement, imports every file that is named, so finished files are left out.
    if options.failed:
        listed = {test for test, record in state.latest().items() if record.outcome == "failed"}
        files &= set(map(file_of, listed))
    else:
        listed, collected = set(state.latest(build)), state.collected()
        files -= set(map(file_of, collected)) - set(map(file_of, collected - listed))
    if not files:
        return True
    environment = prepare(options, scratch)
    (scratch / "settings.json").write_text(json.dumps({
        "state": str(state.folder), "build": build, "listed": sorted(listed), "only_listed": options.failed,
        "test_timeout": options.test_timeout}))
    command = [sys.executable, "-m", "pytest", "-p", "cutile_suite.plugin", "-p", "no:cacheprovider", "-q",
               "--tb=short", "--no-summary", "--continue-on-collection-errors", f"--numprocesses={options.jobs}",
               "--maxschedchunk=32", "--max-worker-restart=100000", "-k", options.keywords, *sorted(files)]
    log = state.folder / "pytest.log"
    with log.open("w") as output:
        pytest = subprocess.Popen(command, cwd=scratch / "suite", env=environment, stdout=output, stderr=output,
                                  preexec_fn=os.setpgrp)
    try:
        if (status := pytest.wait(options.time_limit)) in (0, 1, NO_TESTS_LEFT):
            return True
        print(f"pytest stopped with status {status}:\n{log.read_text(errors='replace')[-2000:]}")
    except subprocess.TimeoutExpired:
        print(f"stopped after {options.time_limit:g} s; the same command resumes")
    finally:
        # A test's own children may still hold the GPU.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pytest.pid, signal.SIGKILL)
        pytest.wait()
    return False


def print_causes(state: State, failures: list[Record], limit: int) -> None:
    groups = defaultdict(list)
    for record in failures:
        groups[re.sub(r"\d[\d.e+-]*", "N", record.cause)[:120]].append(record)
    for group in sorted(groups.values(), key=len, reverse=True)[:limit]:
        print(f"{len(group):5}  {group[0].cause[:200]}\n       {state.evidence(group[0].test).name}")
    if failures:
        by_file = Counter(Path(file_of(record.test)).stem for record in failures)
        print("by file:", ", ".join(f"{name} {count}" for name, count in by_file.most_common()))
        print(f"{len(groups)} causes; messages and bytecode are in {state.folder / 'failures'}")


def report(state: State, build: str, causes: int) -> bool:
    """Returns whether every known test has been run by this build and none has failed."""
    latest, collected = state.latest(build), state.collected()
    importable = set(map(file_of, collected))
    records = [record for test, record in latest.items() if test not in importable]
    failures = [record for record in records if record.outcome == "failed"]
    print(build)
    print_causes(state, failures, causes)
    # A failure without a compile of its own may have run a kernel from an earlier test, so it counts against us.
    ours = [record for record in records if record.compiles or record.outcome == "failed"]
    if ours:
        print(f"{sum(record.compiles > 0 for record in records)} tests invoked the compiler, "
              f"{sum(record.compiles for record in records)} times; {sum(not r.compiles for r in failures)} others "
              f"failed; failure rate {len(failures) / len(ours):.2%}")
    if remaining := collected - set(latest):
        print(f"{len(remaining)} tests have not been run by this build")
    counts = Counter(record.outcome for record in records)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return bool(records) and not failures and not remaining


def main() -> int:
    options = parse_options()
    state = State(options.state.resolve())
    state.folder.mkdir(parents=True, exist_ok=True)
    for folder in options.merge:
        if not State(folder).records():
            sys.exit(f"{folder} holds no results")
        state.merge(State(folder.resolve()))
    finished = True
    if options.checkout:
        build = identify_build(options.tileiras)
        with tempfile.TemporaryDirectory() as scratch:
            finished = run(options, state, build, Path(scratch))
    elif records := state.records():
        build = records[-1].build
    else:
        sys.exit(f"{state.folder} holds no results; name a checkout to run")
    return int(not (report(state, build, options.causes) and finished))
