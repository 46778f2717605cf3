"""Runs Triton's PTX for Blackwell on the simulator: triton_forms.py FOLDER CHECKED_FORMS [PATTERN].

Each case must give NumPy's answer exactly, and together they must use every form that CHECKED_FORMS lists. PATTERN
picks cases by name, and prints the forms that they use instead.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import triton_kernels
from harness import random_bytes
from tensor_forms import SIZES, encode, matrix, scaled_matrix

POINTERS = {"f16": "fp16", "bf16": "bf16", "tf32": "fp32", "f32": "fp32", "s32": "i32", "s8": "i8", "u8": "u8"}
POINTERS |= {"e4m3": "fp8e4nv", "e5m2": "fp8e5", "e2m1": "u8", "ue8m0": "u8", "ue4m3": "fp8e4nv"}


@dataclass
class Case:
    """`types` names those of A and B, and then that of the scales and how many elements each serves."""

    types: str
    m: int
    n: int
    a: str = "k128"  # a major order and the span of the swizzle, or "tmem"
    b: str = "k64"
    width: int = 0  # of the accumulator's loads and stores, if not all of it
    rows: int = 0  # of an instruction, if not all
    adds: bool = True
    copies: bool = False  # the scales come by tcgen05.cp
    kernel: str = "one_mma"
    capability: int = 100

    @property
    def name(self):
        return "_".join(map(str, vars(self).values())).replace(" ", "_")


CASES = [
    Case("f16 f16", 128, 8, "k32", "k128", 1),
    Case("f16 f16", 128, 16, "k64", "mn32", 2),
    Case("bf16 bf16", 128, 32, "k128", "mn32", 4),
    Case("bf16 bf16", 128, 64, "mn32", "mn64", 8),
    Case("f16 f16", 128, 256, "mn64", "mn128", 128),
    Case("bf16 bf16", 128, 128, "mn128", "k32", 64),
    Case("f16 f16", 128, 32, "tmem", "k64", 16, adds=False),
    Case("f16 f16", 128, 32, "k16", "mn16"),
    Case("bf16 bf16", 128, 32, "mn16", "k16"),
    Case("tf32 tf32", 128, 16, "k32", "k64"),
    Case("tf32 tf32", 128, 32, "k64", "k128"),
    Case("tf32 tf32", 128, 64, "k128", "k32"),
    Case("tf32 tf32", 128, 16, "tmem", "k16"),
    Case("tf32 tf32", 128, 16, "k16", "k128"),
    Case("e4m3 e4m3", 128, 64, "k32", "mn32"),
    Case("e4m3 e5m2", 128, 128, "k64", "mn64"),
    Case("e5m2 e4m3", 128, 256, "k128", "mn128"),
    Case("e5m2 e5m2", 128, 16, "mn32", "k128"),
    Case("s8 s8", 128, 32, "mn64", "k32"),
    Case("s8 s8", 128, 16, "mn128", "k64"),
    Case("u8 u8", 128, 16, "tmem", "k16"),
    Case("e4m3 e4m3", 128, 16, "tmem", "k16"),
    Case("e4m3 e4m3", 128, 32, "k16", "mn16"),
    Case("e4m3 e4m3", 128, 16, "mn16", "k128"),
    Case("f16 f16", 64, 8, "k128", "k64", 2),
    Case("bf16 bf16", 64, 16, "tmem", "mn32", 4),
    Case("tf32 tf32", 64, 32, "tmem", "k128", 8),
    Case("e4m3 e4m3", 64, 64, "tmem", "k128", 16),
    Case("s8 s8", 64, 64, "k64", "k128", 32),
    Case("f16 f16", 64, 128, "mn64", "k128"),
    Case("bf16 bf16", 64, 256, "k128", "mn128"),
    Case("f16 f16", 128, 32, rows=64),
    Case("e4m3 e4m3 ue8m0 32", 128, 128, "k128", "mn64"),
    Case("e4m3 e5m2 ue8m0 32", 128, 64, "mn128", "k64"),
    Case("e5m2 e4m3 ue8m0 32", 128, 32, "tmem", "k128"),
    Case("e5m2 e5m2 ue8m0 32", 128, 16, "k64", "k32", adds=False),
    Case("e2m1 e2m1 ue8m0 32", 128, 256, "k128", "k64"),
    Case("e2m1 e2m1 ue8m0 32", 128, 16, "k32", "k128"),
    Case("e2m1 e2m1 ue4m3 16", 128, 128, "k64", "k32"),
    Case("e2m1 e2m1 ue4m3 16", 128, 64, "tmem", "k128"),
    Case("e4m3 e4m3 ue8m0 32", 128, 256, copies=True),
    Case("f16 f16", 128, 64, kernel="gemm"),
    Case("s8 s8", 64, 64, kernel="gemm"),
    Case("e4m3 e4m3 ue8m0 32", 128, 128, kernel="scaled_gemm"),
    *(
        Case(types, 64, 32, kernel="scaled_gemm", capability=120)
        for types in (
            *(f"{a} {b} ue8m0 32" for a in ("e4m3", "e5m2") for b in ("e4m3", "e5m2")),
            "e2m1 e2m1 ue8m0 32",
            "e2m1 e2m1 ue4m3 16",
        )
    ),
]


def operand(seed, type, rows, scaling):
    """The values, their bits, and the bits of their scales. A row has two of the widest swizzle's spans."""
    if scaling:
        return scaled_matrix(seed, type, rows, 512 if type == "e2m1" else 256, scaling[0], int(scaling[1]))
    values = matrix(seed, type, rows, 256 // SIZES[type])
    return values, encode(values, type), random_bytes(seed, 16)


def prepare(case):
    """The kernel's arrays with their types, its constants, and the answer."""
    a_type, b_type, *scaling = case.types.split()
    result = "s32" if a_type in ("s8", "u8") else "f32"
    a, a_bits, a_scales = operand(case.name + "a", a_type, case.m, scaling)
    b, b_bits, b_scales = operand(case.name + "b", b_type, case.n, scaling)
    c = matrix(case.name, result, case.m, case.n)
    arrays = {"out": (encode(0 * c, result), result), "c": (encode(c, result), result)}
    constants = {"M": case.m, "N": case.n, "K": a_bits.shape[1], "SCALES": a_scales.shape[1] if scaling else 0}
    constants |= {"WIDTH": case.width or case.n, "ROWS": case.rows or case.m, "ADDS": case.adds, "COPIES": case.copies}
    for name, place, type, bits, scales in (
        ("a", case.a, a_type, a_bits, a_scales),
        ("b", case.b, b_type, b_bits, b_scales),
    ):
        order, span = re.fullmatch(r"(\D+)(\d*)", place).groups()
        arrays[name] = bits.T if order == "mn" else bits, type
        arrays[f"{name}_scales"] = scales, scaling[0] if scaling else "u8"
        constants |= {name.upper(): type, f"{name.upper()}_PLACE": order, f"{name.upper()}_SPAN": int(span or 0)}
    return arrays, constants, encode(a @ b.T + c * case.adds, result)


def run(case, folder, seed, used):
    """Adds to the forms that are `used`, and returns what is wrong, or None."""
    arrays, constants, expected = prepare(case)
    kernel = getattr(triton_kernels, case.kernel)
    pointers = {name: POINTERS[type] for name, (_, type) in arrays.items()}
    ptx, shared_size = triton_kernels.compile_to_ptx(kernel, case.capability, pointers, constants)
    path = folder / f"{case.name}.ptx"
    path.write_text(ptx)
    # Triton adds two pointers to scratch memory, which these kernels do not use.
    names = [name for name in kernel.arg_names if name in arrays] + ["c", "c"]
    for name in names:
        np.save(folder / name, np.ascontiguousarray(arrays[name][0]).view("u1"))
    options = ["--device=sim", f"--seed={seed}", "--stats", f"--dynamic-shared={shared_size}", "--waive=fences"]
    command = ["tile-run", path, *options, f"--save=0={folder}/found.npy", "--", *(f"{folder}/{n}.npy" for n in names)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        return done.stderr or "tile-run failed"
    used.update(re.findall(r"^form: (.*)", done.stdout, re.MULTILINE))
    wrong = np.count_nonzero(np.load(folder / "found.npy").view("u4") != expected)
    return f"{wrong} of {expected.size} results differ from NumPy's" if wrong else None


def main(folder, checked_forms, pattern=""):
    Path(folder).mkdir(parents=True, exist_ok=True)
    os.environ |= {"TRITON_CACHE_DIR": f"{folder}/cache", "TRITON_DEFAULT_FP_FUSION": "0"}
    used, problems = set(), []
    for seed, case in enumerate(CASES):
        if re.search(pattern, case.name) and (problem := run(case, Path(folder), seed, used)):
            problems.append(f"{case.name}: {problem}")
    listed = set(re.findall(r'^FORM\("(.*)"\)', Path(checked_forms).read_text(), re.MULTILINE))
    problems += [f"no case uses the form '{form}'" for form in sorted(listed - used) if not pattern]
    print("\n".join(problems or sorted(used)))
    return bool(problems) or not used


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
