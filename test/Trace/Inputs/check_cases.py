"""Traces cases of plain bytecode, and again with a mark before every op: check_cases.py TARGET CASE..."""
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import timeline

SUITE = Path(__file__).parents[2] / "cases"
sys.path.insert(0, str(SUITE))
from cases import CASES  # noqa: E402
from check import fault  # noqa: E402

target = f"-mcpu={sys.argv[1]}"


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, re.findall(r"remark: .*", done.stderr)


def trace(path, device, scratch):
    why = fault(["tile-run", "--device", device, target, "--trace", scratch / "trace.json"], path, CASES[path.stem](),
                scratch)
    assert not why, f"{path.stem} on {device}: {why}"
    return timeline.read(scratch / "trace.json")[1]


def with_marks(text):
    lines, combiner = [], None
    for number, line in enumerate(text.splitlines()):
        indent = line[:len(line) - len(line.lstrip())]
        if combiner is None and re.match(r" {4,}(%|if|for|yield|continue|return)", line):
            lines.append(f'{indent}trace.mark "{number}"')
        combiner = indent if line.lstrip().startswith("(") else None if line == f"{combiner}}}" else combiner
        lines.append(line)
    return "\n".join(lines)


def runs_of_blocks(tracks):
    """Counts the sequences of marks that tile blocks made. A resident block makes one after another."""
    names = " ".join(event["name"] for events in tracks.values() for event in events) + " "
    return Counter(re.split(rf"(?<!\d){names.split()[0]} ", names))


def check(name, scratch):
    bytecode = SUITE / "bytecode" / f"{name}.tileirbc"
    tracks = trace(bytecode, "sim", scratch)
    ranges = sorted({(role.split(" #")[0], event["name"]) for (_, role), events in tracks.items() for event in events})
    print(*(f"{name}: {role}: {title}" for role, title in ranges), sep="\n")

    plain, marked = scratch / "plain.mlir", scratch / f"{name}.mlir"
    plain.write_text(output("tile-opt", bytecode)[0])
    marked.write_text(with_marks(plain.read_text()))
    ptx, remarks = output("tile-llc", plain, target, "--remarks")
    assert output("tile-llc", marked, target)[0] == ptx, f"{name}: events changed the PTX with tracing off"
    assert output("tile-llc", marked, target, "--remarks", "--trace", "--verify-each")[1] == remarks, \
        f"{name}: events changed the plan"
    assert runs_of_blocks(trace(marked, "sim", scratch)) == runs_of_blocks(trace(marked, "interp", scratch)), \
        f"{name}: events moved"


for case in sys.argv[2:]:
    with tempfile.TemporaryDirectory() as folder:
        check(case, Path(folder))
