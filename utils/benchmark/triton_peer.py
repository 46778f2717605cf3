"""Triton's candidates for each workload. They are checked and tuned just as ours are."""
import itertools
import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, wait
from functools import partial

from torch import Tensor
from triton.tools.tensor_descriptor import TensorDescriptor

from . import references, triton_kernels
from .workloads import ITEM_BYTES, WORKLOADS, Workload, cdiv

Candidates = Iterator[tuple[str, Callable[[], object]]]


def products(workload: Workload, inputs: list[Tensor], c: Tensor) -> Candidates:
    a, b = inputs[0], inputs[-1].T if workload.formula == "linear" else inputs[-1]
    picked = inputs[1] if len(inputs) == 3 else None
    (m, n), k, column_major = c.shape, a.shape[1], b.stride(0) == 1
    aligned = all(size * ITEM_BYTES[workload.inputs[0].dtype] % 16 == 0 for size in (n, k))
    for tm, tn, tk in dict.fromkeys(config.tile for config in workload.configs):
        stage_bytes = (tm + tn) * tk * a.element_size()
        options = {"num_warps": 8 if tm * tn >= 128 * 128 else 4, "num_stages": min(4, 200_000 // stage_bytes)}
        grid = (cdiv(m, tm) * cdiv(n, tn),)
        yield f"{tm}x{tn}x{tk}", partial(triton_kernels.matmul_pointers[grid], a, picked, b, c, m, n, k, *b.stride(),
                                         tm, tn, tk, k % tk == 0, **options)
        # The result is stored through shared memory, where a larger tile does not fit.
        if aligned and picked is None and tm * tn * c.element_size() <= 64 << 10:
            blocks = [(a, [tm, tk]), (b.T, [tn, tk]) if column_major else (b, [tk, tn]), (c, [tm, tn])]
            descriptors = [TensorDescriptor.from_tensor(*block) for block in blocks]
            yield f"{tm}x{tn}x{tk} descriptors", partial(triton_kernels.matmul_descriptors[grid], *descriptors,
                                                         m, n, k, tm, tn, tk, column_major, **options)


def synchronous_products(workload: Workload, inputs: list[Tensor], c: Tensor) -> Candidates:
    (a, b), (m, n), k = inputs, c.shape, inputs[0].shape[1]
    tiles = dict.fromkeys(config.tile for config in workload.configs)
    for (tm, tn, tk), warps, stages in itertools.product(tiles, (4, 8), (3, 4)):
        if tm * tn <= 64 * 64 * warps:
            yield f"{tm}x{tn}x{tk} warps={warps} stages={stages}", partial(
                triton_kernels.matmul_pointers[cdiv(m, tm) * cdiv(n, tn),], a, None, b, c, m, n, k, *b.stride(),
                tm, tn, tk, k % tk == 0, num_warps=warps, num_stages=stages)


def attention(workload: Workload, inputs: list[Tensor], out: Tensor) -> Candidates:
    heads, length, depth = out.shape
    for tm, tn, warps, stages in (128, 128, 8, 2), (128, 128, 8, 3), (128, 64, 8, 3), (128, 64, 4, 3), (64, 64, 4, 3):
        yield f"{tm}x{tn} warps={warps} stages={stages}", partial(
            triton_kernels.attention[length // tm, heads], *inputs, out, *workload.scalars, length, depth, tm, tn,
            workload.causal, num_warps=warps, num_stages=stages)


def streams(workload: Workload, inputs: list[Tensor], out: Tensor) -> Candidates:
    sizes = inputs[0].shape if workload.formula == "transpose" else out.shape[-1:]
    kernel = getattr(triton_kernels, workload.formula)
    for config in workload.configs:
        for warps in () if config.hints else (4, 8):
            yield f"{config.name} warps={warps}", partial(kernel[workload.grid(config, 0)], *inputs, out,
                                                          *workload.scalars, *sizes, *config.tile, num_warps=warps)


def candidates(workload: Workload, inputs: list[Tensor], output: Tensor) -> Candidates:
    family = products if workload.product else attention if workload.heads else streams
    if workload.has_triton_peer:
        yield from (synchronous_products if workload.is_mma_sync else family)(workload, inputs, output)


def launch_once(name: str, part: int, parts: int) -> None:
    workload = WORKLOADS[name]
    inputs = [references.draw(array) for array in workload.inputs]
    for _, run in list(candidates(workload, inputs, references.draw(workload.output)))[part::parts]:
        run()


def fill_cache(workloads: list[Workload]) -> None:
    """Triton compiles at a first launch, which takes seconds. Its disk cache lets other processes do that together.

    A candidate that fails here fails again when it is measured, and is reported then.
    """
    parts = 3
    jobs = [(workload.name, part, parts) for workload in workloads if workload.has_triton_peer
            for part in range(parts)]
    if jobs:
        with ProcessPoolExecutor(min(len(jobs), len(os.sched_getaffinity(0))),
                                 multiprocessing.get_context("fork")) as pool:
            wait([pool.submit(launch_once, *job) for job in jobs])
