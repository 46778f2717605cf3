"""The folder in which runs add up. It is only ever appended to, so a run may be killed at any time.

    results.jsonl   a line for each test that was run, with the build that ran it
    collected.txt   the tests that are known to exist
    failures/NAME/  a failure's message.txt, and each compile's bytecode and options
"""
import hashlib
import json
import os
import re
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Record:
    test: str
    build: str
    outcome: str  # passed, failed or skipped
    compiles: int
    seconds: float
    cause: str
    finished: float


@dataclass(frozen=True)
class State:
    folder: Path

    def append(self, name: str, lines: list[str]) -> None:
        # One write, so that the lines of workers never mix.
        descriptor = os.open(self.folder / name, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
        os.write(descriptor, "".join(f"{line}\n" for line in lines).encode())
        os.close(descriptor)

    def lines(self, name: str) -> list[str]:
        path = self.folder / name
        return path.read_text().split("\n")[:-1] if path.exists() else []

    def add(self, *records: Record) -> None:
        self.append("results.jsonl", [json.dumps(asdict(record)) for record in records])

    def records(self) -> list[Record]:
        return sorted((Record(**json.loads(line)) for line in self.lines("results.jsonl")), key=lambda r: r.finished)

    def latest(self, build: str | None = None) -> dict[str, Record]:
        return {record.test: record for record in self.records() if build in (None, record.build)}

    def collected(self) -> set[str]:
        return set(self.lines("collected.txt"))

    def add_collected(self, tests: set[str]) -> None:
        self.append("collected.txt", sorted(tests - self.collected()))

    def evidence(self, test: str) -> Path:
        readable = re.sub(r"\W+", "_", test.removeprefix("test/test_").replace(".py::test", ""))[:80]
        return self.folder / "failures" / f"{readable}{hashlib.sha256(test.encode()).hexdigest()[:6]}"

    def merge(self, other: "State") -> None:
        self.add(*set(other.records()) - set(self.records()))
        self.add_collected(other.collected())
        latest = self.latest()
        for test, record in other.latest().items():
            if record == latest[test] and other.evidence(test) != self.evidence(test):
                shutil.rmtree(self.evidence(test), ignore_errors=True)
                if other.evidence(test).exists():
                    shutil.copytree(other.evidence(test), self.evidence(test))
