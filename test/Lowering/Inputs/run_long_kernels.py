"""`run_long_kernels.py DEVICE STEPS` holds the device's answer for each long kernel to the interpreter's."""
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[3] / "utils/benchmark"))
import long_kernels  # noqa: E402


def answer(scratch, device):
    subprocess.run(["tile-run", scratch / "long.mlir", "--device", device, "--save", f"1={scratch}/result.npy", "--",
                    scratch / "in.npy", scratch / "zeros.npy", "40"], check=True)
    return np.load(scratch / "result.npy")


with tempfile.TemporaryDirectory() as folder:
    scratch = Path(folder)
    # With small whole numbers, sums are exact in any order.
    np.save(scratch / "in.npy", (np.arange(64 * 4096) ** 2 % 1009 % 3 - 1).astype(np.float16))
    np.save(scratch / "zeros.npy", np.zeros(64 * 64, np.float32))
    for form in long_kernels.STEPS:
        (scratch / "long.mlir").write_text(long_kernels.kernel(form, int(sys.argv[2])))
        want, got = answer(scratch, "interp"), answer(scratch, sys.argv[1])
        assert want.any() and np.isfinite(want).all(), f"{form} has no telling answer"
        assert np.array_equal(want, got), f"{form} is off by {np.abs(want - got).max()}"
        print(f"{form} agrees")
