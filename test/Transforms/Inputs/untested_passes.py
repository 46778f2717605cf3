"""`untested_passes.py LIST TESTS` fails if a pass in tile-opt's list has no test."""
import re
import sys
from pathlib import Path


def is_tested(name, tests):
    files = [path for path in tests.rglob(f"{name}*") if path.suffix in (".mlir", ".test")]
    return any(re.search(rf"-passes=\S*\b{name}\b", path.read_text()) for path in files)


names = [line.split()[0] for line in Path(sys.argv[1]).read_text().splitlines()]
untested = [name for name in names if not is_tested(name, Path(sys.argv[2]))]
if untested or not names:
    sys.exit(f"of {len(names)} passes, these have no test: {untested}")
