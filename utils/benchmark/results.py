"""What a run finds, in the shape of its JSON."""
from dataclasses import dataclass, field
from pathlib import Path

OURS, TRITON, TILEIRAS, BASELINE = "ours", "triton", "tileiras", "baseline"
ORIGINAL = "original"  # our code for the workload that this one is judged against

# A contestant, and the name of one of its configurations.
Candidate = tuple[str, str]


@dataclass(frozen=True)
class Plan:
    cubins: dict[str, Path]  # a folder for each contestant that is a Tile IR compiler
    triton: bool
    rounds: int
    round_ms: float
    time_all: bool


@dataclass
class Result:
    """All times are in microseconds, and the dictionaries are keyed by contestant."""

    name: str
    device: str = ""
    times: dict[str, float] = field(default_factory=dict)  # of the winners, interleaved
    winners: dict[str, str] = field(default_factory=dict)
    tuning: dict[str, dict[str, float]] = field(default_factory=dict)  # of each right configuration
    errors: dict[str, dict[str, str]] = field(default_factory=dict)

    def fail(self, candidate: Candidate, why: str) -> None:
        self.errors.setdefault(candidate[0], {})[candidate[1]] = why

    def has_failed(self, candidate: Candidate) -> bool:
        return candidate[1] in self.errors.get(candidate[0], {})
