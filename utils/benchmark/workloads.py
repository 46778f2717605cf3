"""What is measured: each workload's kernel, arguments, candidate tiles and goal. Nothing here needs a GPU."""
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import kernels

from . import edits

BF16, F32, FP8 = "bfloat16", "float32", "float8_e4m3fn"
ITEM_BYTES = {BF16: 2, F32: 4, FP8: 1, "int32": 4}

# Bounds on a row's relative error. Rounding a result to bf16 alone can cost 2^-8.
ROUNDED, ROUNDED_TWICE, TF32 = 2**-7, 2**-6, 2e-3


@dataclass(frozen=True)
class Array:
    shape: tuple[int, ...]
    dtype: str = BF16
    column_major: bool = False

    @property
    def strides(self) -> tuple[int, ...]:
        if self.column_major:
            return 1, self.shape[0]
        return tuple(math.prod(self.shape[axis + 1:]) for axis in range(len(self.shape)))


@dataclass(frozen=True)
class Config:
    tile: tuple[int, ...]
    occupancy: int | None = None
    num_worker_warps: int | None = None
    num_ctas: int | None = None

    @property
    def hints(self) -> dict[str, int]:
        return {name: value for name in ("occupancy", "num_worker_warps", "num_ctas") if (value := getattr(self, name))}

    @property
    def name(self) -> str:
        return "x".join(map(str, self.tile)) + "".join(f"+{name}={value}" for name, value in self.hints.items())


@dataclass(frozen=True)
class Goal:
    title: str
    must: float
    aim: float | None = None
    mean: bool = True  # judged by the geometric mean of its workloads, or else by the slowest


@dataclass(frozen=True)
class Workload:
    """The kernel is called with the inputs, the output, the scalars, the leading constants, the tile and the rest."""

    name: str
    kernel: Any
    formula: str  # names its reference in references.py, and its Triton peer
    inputs: tuple[Array, ...]
    output: Array
    configs: Sequence[Config]
    grid: Callable[[Config, int], tuple[int, ...]]  # also given the number of multiprocessors
    goal: Goal
    tolerance: float = ROUNDED
    flops: int = 0  # zero where bandwidth is what counts
    product: tuple[int, int, int] | None = None  # M, N and K of the dense product that is its baseline
    heads: int = 0
    causal: bool = False
    scalars: tuple[float, ...] = ()
    original: str | None = None  # the workload of which this is an edit

    def constants(self, config: Config) -> tuple[int, ...]:
        return (self.output.shape[-1], *config.tile, self.causal) if self.heads else config.tile

    @property
    def baseline(self) -> str:
        return "cuBLAS" if self.product else "cuDNN" if self.heads else "copy"

    @property
    def bytes_moved(self) -> int:
        return sum(math.prod(array.shape) * ITEM_BYTES[array.dtype] for array in (*self.inputs, self.output))


DENSE = Goal("bf16 matmul and linear", 0.93, 1.02)
NARROW = Goal("fp8 linear; tf32, B column-major", 0.85, 1.00, mean=False)
TF32_ROW_MAJOR = Goal("tf32, B row-major", 0.60, 0.95)
UNALIGNED = Goal("bf16 4001x4005x4003", 0.80, 1.50)
GATHERED = Goal("gathered matmul", 0.88, 0.97)
ATTENTION = Goal("attention", 0.92, 1.03)
STREAMING = Goal("bandwidth kernels", 0.92, 0.98, mean=False)
HARDER_STREAMING = Goal("layer norm; softmax on rows of 4001", 0.85, 0.95, mean=False)
EDITS = Goal("edits, against their originals", 0.90, mean=False)

CUBE = (4096, 4096, 4096)
SHAPES = [CUBE, (8192, 8192, 8192), (2048, 2048, 2048), (8192, 8192, 1024), (4000, 4104, 4040), (64, 8192, 8192)]
ROWS, WIDTH = 32768, 4096


def cdiv(a: int, b: int) -> int:
    return -(-a // b)


def product_configs(m: int, dtype: str) -> list[Config]:
    depth = 128 // ITEM_BYTES[dtype]
    if m <= 64:
        return [Config((64, 64, 128)), Config((64, 64, 256)), Config((64, 32, 256)), Config((64, 128, 128))]
    return [Config((128, 256, depth)), Config((256, 128, depth)), Config((128, 128, depth)),
            Config((128, 128, depth), occupancy=2), Config((128, 256, depth), num_ctas=2), Config((256, 256, depth))]


def matmul(shape: tuple[int, int, int], goal: Goal, dtype: str = BF16, column_major: bool = False) -> Workload:
    m, n, k = shape
    kind = "matmul" if dtype == BF16 else "matmul_tf32_" + ("column_major" if column_major else "row_major")
    return Workload(f"{kind}_{m}x{n}x{k}", kernels.matmul, "matmul",
                    (Array((m, k), dtype), Array((k, n), dtype, column_major)), Array((m, n), dtype),
                    product_configs(m, dtype), lambda c, _: (cdiv(m, c.tile[0]) * cdiv(n, c.tile[1]),), goal,
                    TF32 if dtype == F32 else ROUNDED, 2 * m * n * k, shape)


def linear(shape: tuple[int, int, int], goal: Goal, dtype: str = BF16) -> Workload:
    m, n, k = shape
    return replace(matmul(shape, goal), name=f"linear{'_fp8' if dtype == FP8 else ''}_{m}x{n}x{k}",
                   kernel=kernels.linear, formula="linear", inputs=(Array((m, k), dtype), Array((n, k), dtype)),
                   configs=product_configs(m, dtype), tolerance=ROUNDED_TWICE if dtype == FP8 else ROUNDED)


def gathered_matmul(shape: tuple[int, int, int]) -> Workload:
    m, n, k = shape
    return replace(matmul(shape, GATHERED), name=f"gathered_matmul_{m}x{n}x{k}", kernel=kernels.gathered_matmul,
                   formula="gathered_matmul", inputs=(Array((m, k)), Array((m,), "int32"), Array((k, n))),
                   grid=lambda c, _: (cdiv(m, c.tile[0]), cdiv(n, c.tile[1])))


def attention(heads: int, depth: int, causal: bool, batch: int = 4, length: int = 4096) -> Workload:
    array = Array((batch * heads, length, depth))
    configs = [Config((128, 128)), Config((128, 64)), Config((256, 64)), Config((256, 128)),
               Config((64, 64), occupancy=2), Config((128, 64), occupancy=2)]
    return Workload(f"attention_{heads}x{depth}{'_causal' if causal else ''}", kernels.attention, "attention",
                    (array,) * 3, array, configs, lambda c, _: (length // c.tile[0], batch * heads), ATTENTION,
                    ROUNDED_TWICE, (2 if causal else 4) * batch * heads * length**2 * depth, heads=heads, causal=causal,
                    scalars=(depth**-0.5,))


def tiles(*sizes: int) -> list[Config]:
    return [Config((size,)) for size in sizes]


def bandwidth_workloads(rows: int = ROWS, width: int = WIDTH) -> list[Workload]:
    matrix, vector, flat = Array((rows, width)), Array((width,)), Array((rows * width,))
    ragged, singles = Array((rows, width - 95)), Array((rows // 2, width), F32)
    whole_row = [Config((width,)), Config((width,), num_worker_warps=4), Config((width,), num_worker_warps=8)]

    def by_row(name: str, inputs: tuple[Array, ...], goal: Goal = STREAMING) -> Workload:
        return Workload(name, getattr(kernels, name), name, inputs, inputs[0], whole_row,
                        lambda *_: (inputs[0].shape[0],), goal)

    return [
        Workload("axpy", kernels.axpy, "axpy", (flat, flat), flat, tiles(1024, 2048, 4096, 8192),
                 lambda c, _: (cdiv(rows * width, c.tile[0]),), STREAMING, scalars=(1.5,)),
        by_row("softmax", (matrix,)),
        by_row("rms_norm", (matrix, vector)),
        Workload("swiglu", kernels.swiglu, "swiglu", (Array((rows, 2 * width)),), matrix, tiles(1024, 2048, 4096),
                 lambda c, _: (rows, cdiv(width, c.tile[0])), STREAMING),
        Workload("transpose", kernels.transpose, "transpose", (matrix,), Array((width, rows)), tiles(64, 128),
                 lambda c, _: (cdiv(rows, c.tile[0]), cdiv(width, c.tile[0])), STREAMING, tolerance=0),
        replace(by_row("row_cumsum", (singles,)), tolerance=2e-5),
        replace(by_row("layer_norm", (matrix, vector, vector), HARDER_STREAMING),
                configs=[*tiles(1024, 2048), *whole_row]),
        replace(by_row("softmax", (ragged,), HARDER_STREAMING), name=f"softmax_{width - 95}"),
    ]


def edit(original: Workload, kernel: str, **changes: Any) -> Workload:
    return replace(original, name=f"edit_{kernel}", kernel=getattr(edits, kernel), goal=EDITS, original=original.name,
                   **changes)


def edited_workloads(product: Workload, softmax: Workload) -> list[Workload]:
    a, b = product.inputs
    (m, k), n, batch = a.shape, b.shape[1], 4

    def resident_blocks(config: Config, multiprocessors: int) -> tuple[int]:
        return (multiprocessors * (config.occupancy or 1),)

    return [
        edit(product, "matmul_bias_relu", formula="matmul_bias_relu", inputs=(a, b, Array((n,)))),
        edit(product, "matmul_transposed_a", formula="matmul_transposed_a", inputs=(Array((k, m)), b)),
        edit(product, "matmul_batched", inputs=(Array((batch, m // 2, k)), Array((batch, k, n // 2))),
             output=Array((batch, m // 2, n // 2)),
             grid=lambda c, _: (cdiv(m // 2, c.tile[0]) * cdiv(n // 2, c.tile[1]), batch)),
        edit(product, "matmul_persistent", grid=resident_blocks),
        edit(product, "matmul_gathers"),
        edit(softmax, "softmax_gathers"),
        edit(softmax, "softmax_persistent", grid=resident_blocks,
             configs=[replace(softmax.configs[0], occupancy=occupancy) for occupancy in (4, 8, 16)]),
    ]


def all_workloads() -> dict[str, Workload]:
    streaming = bandwidth_workloads()
    workloads = [
        *(make(shape, DENSE) for make in (matmul, linear) for shape in SHAPES),
        linear(CUBE, NARROW, FP8),
        matmul(CUBE, NARROW, F32, column_major=True),
        matmul(CUBE, TF32_ROW_MAJOR, F32),
        matmul((4001, 4005, 4003), UNALIGNED),
        gathered_matmul(CUBE),
        *(attention(heads, depth, causal) for heads, depth in ((16, 128), (32, 64)) for causal in (False, True)),
        *streaming,
        *edited_workloads(matmul(CUBE, DENSE), next(w for w in streaming if w.name == "softmax")),
    ]
    return {workload.name: workload for workload in workloads}


WORKLOADS = all_workloads()
