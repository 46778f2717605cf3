"""Checks that the self-test uses each feature of a target, and each form of MMA that test/cases get there.

The folder is what `tile-exec --self-test --dump` wrote.
"""
import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

CASES = Path(__file__).parents[2] / "cases/bytecode"
# The kernel to look at first. It only saves time.
LIKELY = {"tcgen05": "gemm-f16", "wgmma": "swizzle-32", "scaled-mma": "mxfp8-e4m3", "tall-f64-mma": "gemm-f64",
          "multicast": "multicast", "cp-async": "gemm-f32", "setmaxnreg": "gemm-tall", "large-shared": "gemm-f16",
          "fp8": "round-e4m3", "tf32-rounding": "round-tf32", "bf16-atomics": "atomics-single",
          "vector-atomics": "atomics-f32"}
MMA = re.compile(r"\b(?:mma\.sync|wgmma\.mma_async|tcgen05\.mma)\b[^;]*")


def compile_to_ptx(source: Path, *options: str) -> subprocess.CompletedProcess:
    # The variable asks only for what the target has. A cubin gets large shared memory unasked, but PTX does not.
    environment = os.environ | {"TILE_MATTR": "+large-shared,+tcgen05"}
    return subprocess.run(["tile-llc", source, *options], capture_output=True, text=True, env=environment)


def feature_names(kernel: Path) -> list[str]:
    return compile_to_ptx(kernel, "-mattr=?").stderr.split("the features are ")[1].strip().split(", ")


def is_untried(feature: str, target: str, kernels: list[Path]) -> bool:
    for kernel in sorted(kernels, key=lambda kernel: kernel.stem != LIKELY.get(feature, "small-f16")):
        on = compile_to_ptx(kernel, f"-mcpu={target}", f"-mattr=+{feature}")
        if f"{target} lacks" in on.stderr:
            return False
        off = compile_to_ptx(kernel, f"-mcpu={target}", f"-mattr=-{feature}")
        on.check_returncode()
        off.check_returncode()
        if on.stdout != off.stdout:
            return False
    return True


def mma_forms(ptx: str) -> set[str]:
    """Each opcode, with the kinds of its operands and the values of its flags and of tcgen05's descriptor."""
    descriptors = dict(re.findall(r"mov\.b32\s+(%r\d+), (\d{8,});", ptx))
    forms = (re.sub(r"\{[^}]*\}", "{}", re.sub(r"\s+", " ", mma)) for mma in MMA.findall(ptx))
    return {re.sub(r"(%\w+)( ?\+ ?\d+)?", lambda operand: descriptors.get(operand[1], "%"), form) for form in forms}


def untried_forms(target: str, folder: Path) -> list[str]:
    tried = set().union(*(mma_forms(ptx.read_text()) for ptx in folder.glob("*.ptx")))
    faults = []
    for case in sorted(CASES.glob("*.tileirbc")):
        compiled = compile_to_ptx(case, f"-mcpu={target}")
        compiled.check_returncode()
        untried = sorted(mma_forms(compiled.stdout) - tried)
        faults += [f"no kernel has '{form}', as {case.stem} does" for form in untried]
    return faults


def untried_features(target: str, folder: Path, unused: list[str]) -> list[str]:
    kernels = sorted(folder.glob("*.mlir"))
    return [f"no kernel uses {feature}" for feature in feature_names(kernels[0])
            if feature not in unused and is_untried(feature, target, kernels)] + [
            f"{feature} is used after all" for feature in unused
            if not is_untried(feature, target, [folder / f"{LIKELY[feature]}.mlir"])]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--unused", action="append", default=[], help="a feature that the compiler never uses there")
    parser.add_argument("--no-forms", action="store_true")
    options = parser.parse_args()
    faults = untried_features(options.target, options.folder, options.unused)
    faults += [] if options.no_forms else untried_forms(options.target, options.folder)
    print(*faults, sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
