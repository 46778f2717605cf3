#!/usr/bin/env python3
"""Writes SUITE/bytecode/NAME.tileirbc for every case. Needs the cuda-tile package, and no GPU."""
import argparse
import io
import os
import sys
from pathlib import Path
from types import ModuleType

import cuda.tile as ct
import numpy as np
from cuda.tile.compilation import ArrayConstraint, CallingConvention, KernelSignature, ScalarConstraint, export_kernel

from case import element_strides, load

# Debug information names the front end's own files. Blanking their folder at equal length keeps offsets valid.
SITE = bytes(Path(ct.__file__).parents[2])


def constraint(arg):
    """The facts that the front end specialises on when it is handed such an argument."""
    if not isinstance(arg, np.ndarray):
        return ScalarConstraint(ct.float32 if isinstance(arg, float) else ct.int32)
    strides, vector = element_strides(arg), 16 // arg.itemsize
    return ArrayConstraint(
        getattr(ct, arg.dtype.name), arg.ndim, index_dtype=ct.int32, stride_lower_bound_incl=0,
        alias_groups=(), may_alias_internally=False, base_addr_divisible_by=16,
        stride_constant=[1 if s == 1 else None for s in strides],
        stride_divisible_by=[1 if s % vector else vector for s in strides],
        shape_divisible_by=[1 if n % 16 else 16 for n in arg.shape])


def bytecode_of(kernel, case, name: str) -> bytes:
    signature = KernelSignature([*map(constraint, case.args), *case.constants],
                                CallingConvention.cutile_python_v1(), symbol=name)
    out = io.BytesIO()
    export_kernel(kernel, [signature], out, gpu_code="sm_90", output_format="tileir_bytecode",
                  bytecode_version=case.version)
    return out.getvalue().replace(SITE, b"_" * len(SITE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", metavar="SUITE", nargs="?", type=Path, default=Path(__file__).parent,
                        help="a folder with kernels.py and cases.py (default: this script's)")
    suite = parser.parse_args().suite.resolve()
    os.chdir(suite)
    kernels = sys.modules["kernels"] = ModuleType("kernels")
    # Compiled under a relative name, so that the debug information holds no local folder.
    exec(compile(Path("kernels.py").read_text(), "kernels.py", "exec"), kernels.__dict__)
    (suite / "bytecode").mkdir(exist_ok=True)
    for name, make in load(suite / "cases.py").CASES.items():
        case = make()
        (suite / "bytecode" / f"{name}.tileirbc").write_bytes(bytecode_of(getattr(kernels, case.kernel), case, name))


if __name__ == "__main__":
    main()
