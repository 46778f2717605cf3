"""Times the code of a GPU that is not at hand, on a Hopper one, against peers that use the same instructions."""
import os
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from .results import TRITON
from .workloads import ATTENTION, CUBE, WORKLOADS, Config, Goal, Workload

# What the GEMM aims at.
FAMILIES = {"sm_80": 1.10, "sm_120": 1.15}
GEMM_CONFIGS = [Config((*sides, depth), num_worker_warps=warps) for depth in (32, 64)
                for sides, warps in (((128, 128), 4), ((128, 128), None), ((128, 256), None), ((256, 128), None))]
ATTENTION_CONFIGS = [Config((128, 128)), Config((128, 64)), Config((128, 64), num_worker_warps=4),
                     Config((128, 32), num_worker_warps=4), Config((64, 64), occupancy=2)]


def workloads_of(family: str) -> list[Workload]:
    gemm = Goal(f"bf16 matmul as {family}, against Triton", 1.00, FAMILIES[family], against=TRITON)
    attention = Goal(f"attention as {family}", 0.95, 1.05)
    return [replace(WORKLOADS["matmul_{}x{}x{}".format(*CUBE)], configs=GEMM_CONFIGS, goal=gemm, is_mma_sync=True),
            *(replace(workload, configs=ATTENTION_CONFIGS, goal=attention, is_mma_sync=True, has_triton_peer=False)
              for workload in WORKLOADS.values() if workload.goal == ATTENTION)]


def adopt(family: str) -> str:
    """Replaces the workloads with the family's, and returns the target to compile for."""
    chosen = workloads_of(family)
    WORKLOADS.clear()
    WORKLOADS.update({workload.name: workload for workload in chosen})
    os.environ["DISABLE_MMA_V3"] = "1"  # keeps Triton on mma.sync
    if family == "sm_80":
        return family
    # Its own PTX has instructions that Hopper lacks.
    os.environ.update(TILE_MATTR="-wgmma,-multicast", TILE_MAX_SHARED="99")
    return "sm_90"


def write_script(path: Path, lines: str) -> Path:
    path.write_text(f"#!/bin/sh\n{lines}\n")
    path.chmod(0o755)
    return path


def assembling_for_hopper(tileiras: Path, folder: Path) -> Path:
    """A tileiras whose ptxas is given sm_90 in place of sm_80. cuTile Python also probes it with another target."""
    real = shutil.which("ptxas") or sys.exit("--family sm_80 needs ptxas on PATH")
    ptxas = write_script(folder / "ptxas-for-hopper",
                         f'[ "$2" != -arch=sm_80 ] || {{ shift 2; set -- -v -arch=sm_90 "$@"; }}\n'
                         f'exec {shlex.quote(real)} "$@"')
    return write_script(folder / "tileiras", f'exec {shlex.join([str(tileiras), f"--ptxas={ptxas}"])} "$@"')
