"""`explained.py FILE...` fails if a kernel gets less than the best, and no remark says so.

What a kernel got is read from its final IR, and not from the passes that make the remarks. Each kernel is also compiled
with hints that cannot be met.
"""
import re
import subprocess
import sys
from collections import Counter

MMA = re.compile(r"= tile\.mma(_async)? ")
ISSUE = r".*tile\.(?:take|slot|view|mma_async)"
RUNS_BESIDE = re.compile(rf"tile\.wait (%\w+ )?\{{pending|mma_async .*\n(?:{ISSUE}.*\n)*(?!{ISSUE}|.*tile\.wait)")
HINTS = {"occupancy": 31, "num_worker_warps_per_cta": 3, "num_cta_in_cga": 4}
SETTINGS = {"occupancy": "occupancy", "num_worker_warps_per_cta": "warps", "num_cta_in_cga": "cluster"}
REMARKS = {
    "slow MMA": {"SlowMMA", "NoTensorCores"},
    "waits at once": {"NotOverlapped"},
    "no TMA": {"NoTMA", "NoProducer", "NotPipelined"},
    "not staged": {"NotPipelined"},
    "hint cut back": {"HintNotMet"},
}


def tile_opt(*arguments, text=None):
    return subprocess.run(["tile-opt", *arguments], input=text, capture_output=True, text=True, check=True)


def indent(line):
    return len(line) - len(line.lstrip())


def innermost_loops(lines):
    starts = [i for i, line in enumerate(lines) if re.match(r" *(%.* = )?(for|loop) ", line)]
    for start in starts:
        end = next(i for i in range(start + 1, len(lines)) if indent(lines[i]) <= indent(lines[start]))
        if not any(start < other < end for other in starts) and "remainder" not in lines[start]:
            yield "\n".join(lines[start:end])


def shortfalls(ir, target):
    best = "wgmma" if target == "sm_90" else "mma.sync"
    if set(re.findall(r'instruction = "(.*?)"', ir)) - {best}:
        yield "slow MMA"
    for loop in filter(MMA.search, innermost_loops(ir.splitlines())):
        if "mma_async" in loop and not RUNS_BESIDE.search(loop):
            yield "waits at once"
        if '"fma"' in loop:
            continue
        if target != "sm_80" and ("tile.tensor_copy" not in ir or "tile.copy" in ir):
            yield "no TMA"
        if target == "sm_80" and "tile.copy" not in loop:
            yield "not staged"
    entry = re.search(r"entry @.*", ir)[0]
    for hint, setting in SETTINGS.items():
        wanted = re.search(rf"(?:default|{target}) = \{{[^}}]*\b{hint} = (\d+)", entry)
        given = re.search(rf"schedule \{{.*\b{setting} = (\d+)", entry)
        if wanted and int(wanted[1]) > int(given[1] if given else 1):
            yield "hint cut back"


def with_hint(text, hint):
    hints = f" optimization_hints=<default = {{{hint} = {HINTS[hint]}}}> {{"
    return re.sub(r"(entry @\w+\(.*?\))( optimization_hints=.*)? \{$", lambda match: match[1] + hints, text, flags=re.M)


seen, silent = Counter(), []
for path in sys.argv[1:]:
    text = tile_opt(path).stdout
    runs = [(text, target) for target in ("sm_80", "sm_90", "sm_120")] + [(with_hint(text, h), "sm_90") for h in HINTS]
    for source, target in runs:
        # Unlike tile-llc, tile-opt fails if the first schedule does not fit.
        result = tile_opt("-", "--passes=default", "--remarks", f"--mcpu={target}", text=source)
        remarks = set(re.findall(r"(?:because .*|is \d+, but .*) \[(\w+)\]", result.stderr))
        for kind in set(shortfalls(result.stdout, target)):
            seen[kind] += 1
            if not REMARKS[kind] & remarks:
                silent.append(f"{path}, {target}: {kind}")
if silent or set(seen) != set(REMARKS):
    sys.exit("\n".join([*silent, f"seen: {dict(seen)}"]))
