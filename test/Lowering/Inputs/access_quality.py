"""`access_quality.py TARGET CASE...` prints what the simulator counts of each case's accesses."""
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

suite = Path(__file__).parents[2] / "cases"
sys.path.insert(0, str(suite))

from case import element_strides  # noqa: E402
from cases import CASES  # noqa: E402


def arguments(case, scratch):
    for i, arg in enumerate(case.args):
        if isinstance(arg, np.ndarray):
            # The integers are rows to gather. Lanes that name one row share its sectors, and would look narrow.
            np.save(f"{scratch}/{i}.npy", np.argsort(arg).astype(arg.dtype) if arg.dtype.kind == "i" else arg)
            yield from map(str, [f"{scratch}/{i}.npy", *arg.shape, *element_strides(arg)])
        else:
            yield repr(arg)


for name in sys.argv[2:]:
    case = CASES[name]()
    command = ["tile-run", suite / f"bytecode/{name}.tileirbc", "--device=sim", "--stats", f"--mcpu={sys.argv[1]}"]
    with tempfile.TemporaryDirectory() as scratch:
        command += ["--grid", ",".join(map(str, case.grid)), "--", *arguments(case, scratch)]
        run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=True)
    for line in run.stdout.splitlines():
        if line.startswith(("global ", "shared ")):
            print(f"{name}: {line}")
