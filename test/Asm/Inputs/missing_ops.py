"""Fails if an op of Ops.def does not occur in a file of text."""

import re
import sys
from pathlib import Path

table, text = (Path(name).read_text() for name in sys.argv[1:])
ops = set(re.findall(r'^TILE_OP\(\w+, "(\w+)"', table, re.MULTILINE))
used = set(re.findall(r"^ *(?:%[%\w, ]+ = |cuda_tile\.)?(\w+)", text, re.MULTILINE))
assert ops, "found no ops in the table"
assert ops <= used, f"missing: {sorted(ops - used)}"
