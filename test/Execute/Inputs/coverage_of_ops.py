"""Lists the ops of the table that no check uses."""
import re
import runpy
import sys
from pathlib import Path

import numpy as np

np.seterr(all="ignore")
ops = set(re.findall(r'^TILE_OP\(\w+,\s*"(\w+)"', Path(sys.argv[1]).read_text(), re.M))
used = set()
for file in Path(sys.argv[2]).glob("*.py"):
    for check in runpy.run_path(str(file))["checks"]():
        used.update(re.findall(r"^\s*(?:%[^=\n]*=\s*)?(?:cuda_tile\.)?(\w+)", check.program(), re.M))
print(f"{len(ops)} ops, and no check executes: {sorted(ops - used)}")
