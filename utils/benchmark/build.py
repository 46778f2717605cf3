"""Compiles every candidate ahead of time through cuTile Python, one process a core. Needs no GPU."""
import io
import multiprocessing
import os
import subprocess
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cuda.tile as ct
from cuda.tile import _compile, compilation

from .workloads import ITEM_BYTES, WORKLOADS, Array, Config, Launch, Workload

Jobs = dict[tuple[str, str], Future[str | None]]


def version_of(tileiras: Path) -> str:
    return " ".join(subprocess.run([tileiras, "--version"], capture_output=True, text=True, check=True).stdout.split())


def files_of(folder: Path, workload: Workload, config: Config, suffix: str = "cubin") -> list[Path]:
    """One for each launch."""
    stem = f"{workload.name}.{config.name.replace('+', '.').replace('=', '')}"
    return [folder / ".".join(filter(None, (stem, launch.name, suffix))) for launch in workload.launches(config)]


def constraint(array: Array) -> Any:
    """The facts on which cuTile Python specialises when it is handed such an array."""
    vector = 16 // ITEM_BYTES[array.dtype]
    return compilation.ArrayConstraint(
        getattr(ct, array.dtype), len(array.shape), index_dtype=ct.int32, stride_lower_bound_incl=0, alias_groups=(),
        may_alias_internally=False, base_addr_divisible_by=16,
        stride_constant=[1 if stride == 1 else None for stride in array.strides],
        stride_divisible_by=[1 if stride % vector else vector for stride in array.strides],
        shape_divisible_by=[1 if size % 16 else 16 for size in array.shape])


def signature(workload: Workload, launch: Launch) -> Any:
    parameters = [*(constraint(workload.arrays[index]) for index in launch.arrays),
                  *(compilation.ScalarConstraint(ct.float32) for _ in launch.scalars), *launch.constants]
    return compilation.KernelSignature(parameters, compilation.CallingConvention.cutile_python_v1(), workload.name)


def export(workload: Workload, config: Config, gpu_name: str, paths: list[Path], **options: str) -> None:
    for launch, path in zip(workload.launches(config), paths, strict=True):
        output = io.BytesIO()
        compilation.export_kernel(launch.kernel.replace_hints(**launch.hints), [signature(workload, launch)], output,
                                  gpu_code=gpu_name, **options)
        path.write_bytes(output.getvalue())


def write_bytecode(workloads: list[Workload], gpu_name: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for workload in workloads:
        for config in workload.configs:
            export(workload, config, gpu_name, files_of(folder, workload, config, "tileirbc"),
                   output_format="tileir_bytecode", bytecode_version="13.3")


def put_first_on_path(tileiras: Path, is_peer: bool) -> None:
    os.environ["PATH"] = f"{tileiras.parent}{os.pathsep}{os.environ['PATH']}"
    if is_peer:
        # NVIDIA's compiler must use the toolkit that it came with.
        os.environ.pop("CUDA_HOME", None)


def compile_one(name: str, config: Config, tileiras: Path, gpu_name: str, folder: Path) -> str | None:
    """Returns why there is no cubin, if there is none."""
    try:
        chosen = _compile._find_compiler_bin().path
        if not tileiras.samefile(chosen):
            return f"cuTile Python chose {chosen} over {tileiras}; uninstall nvidia-cuda-tileiras from this environment"
        export(WORKLOADS[name], config, gpu_name, files_of(folder, WORKLOADS[name], config), output_format="cubin")
    except Exception as error:
        return f"compile failed: {error}"
    return None


@contextmanager
def compiling(workloads: list[Workload], tileiras: Path, gpu_name: str, folder: Path, is_peer: bool) -> Iterator[Jobs]:
    """Fills `folder` with the cubins that it lacks while the body runs, and waits for them at its end."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "VERSION").write_text(version_of(tileiras))
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), multiprocessing.get_context("fork"),
                             put_first_on_path, (tileiras, is_peer)) as pool:
        yield {(workload.name, config.name): pool.submit(compile_one, workload.name, config, tileiras, gpu_name, folder)
               for workload in workloads for config in workload.configs
               if not all(map(Path.exists, files_of(folder, workload, config)))}


def failures(jobs: Jobs) -> dict[tuple[str, str], str]:
    return {candidate: why for candidate, job in jobs.items() if (why := job.result())}
