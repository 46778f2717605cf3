"""What is measured: each workload's kernel, arguments, candidate tiles and goal. Nothing here needs a GPU."""
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import kernels

from . import backward_kernels, edits, model_kernels
from .results import BASELINE, ORIGINAL

BF16, F32, FP8 = "bfloat16", "float32", "float8_e4m3fn"
ITEM_BYTES = {BF16: 2, F32: 4, FP8: 1, "int8": 1, "int32": 4}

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
    allow_tma: bool | None = None  # for a kernel that takes this hint for one of its loads, as its last constant
    form: str = ""  # where the work can be divided among kernels in several ways

    @property
    def hints(self) -> dict[str, int]:
        return {name: value for name in ("occupancy", "num_worker_warps", "num_ctas") if (value := getattr(self, name))}

    @property
    def name(self) -> str:
        hints = "".join(f"+{name}={value}" for name, value in self.hints.items())
        hints += "+allow_tma=0" if self.allow_tma is False else ""
        return (f"{self.form}_" if self.form else "") + "x".join(map(str, self.tile)) + hints


@dataclass(frozen=True)
class Launch:
    """The kernel is called with the arrays, the scalars and the constants."""

    kernel: Any
    arrays: tuple[int, ...]  # indices into the workload's
    scalars: tuple[float, ...]
    constants: tuple[int, ...]
    grid: Callable[[int], tuple[int, ...]]  # given the number of SMs
    hints: dict[str, int] = field(default_factory=dict)
    name: str = ""  # among several


@dataclass(frozen=True)
class Goal:
    title: str
    must: float
    aim: float | None = None
    mean: bool = True  # judged by the geometric mean of its workloads, or else by the slowest
    against: str = BASELINE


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
    goal: Goal | None  # None if it is only there to be compared with
    tolerance: float = ROUNDED
    flops: int = 0  # zero where bandwidth is what counts
    product: tuple[int, int, int] | None = None  # M, N and K of the dense product that is its baseline
    heads: int = 0
    causal: bool = False
    scalars: tuple[float, ...] = ()
    original: str | None = None  # the workload against which this is judged, as an edit is
    share: float = 1  # of the baseline's FLOPs, that this needs
    norm_floor: float = 0  # a row's error is relative to at least this share of the mean row's norm
    has_triton_peer: bool = True
    is_mma_sync: bool = False  # and so are its peers
    leading: tuple[int, ...] = ()  # constants
    trailing: tuple[int, ...] = ()
    groups: tuple[int, ...] = ()  # the rows of each
    window: int = 0
    scratch: tuple[Array, ...] = ()
    several: Callable[["Workload", Config], list[Launch]] | None = None  # launches that stand in for the kernel

    @property
    def arrays(self) -> tuple[Array, ...]:
        return *self.inputs, self.output, *self.scratch

    def launches(self, config: Config) -> list[Launch]:
        if self.several:
            return self.several(self, config)
        load_hints = () if config.allow_tma is None else (config.allow_tma,)
        return [Launch(self.kernel, tuple(range(len(self.arrays))), self.scalars,
                       (*self.leading, *config.tile, *self.trailing, *load_hints), partial(self.grid, config),
                       config.hints)]

    @property
    def baseline(self) -> str:
        attention = "FA2" if self.is_mma_sync else "cuDNN"
        return "cuBLAS" if self.product else attention if self.heads else "copy"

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
BACKWARD = Goal("attention backward", 0.90, 1.05, mean=False)
BLOCK_SCALED = Goal("block-scaled fp8", 0.95, 1.20)
GROUPED = Goal("grouped matmul", 0.90, 1.00)
INT8 = Goal("int8 linear", 0.90, 1.00)
PAGED = Goal("paged decode", 0.85, 0.95, mean=False)
WINDOW = Goal("sliding window, against our causal", 0.80, 0.90, against=ORIGINAL)

CUBE = (4096, 4096, 4096)
SHAPES = [CUBE, (8192, 8192, 8192), (2048, 2048, 2048), (8192, 8192, 1024), (4000, 4104, 4040), (64, 8192, 8192)]
ROWS, WIDTH = 32768, 4096
GROUP_ROWS = (500, 4000, 1100, 2900, 730, 3370, 1650, 2134)


def cdiv(a: int, b: int) -> int:
    return -(-a // b)


def resident_blocks(config: Config, multiprocessors: int) -> tuple[int]:
    return (multiprocessors * (config.occupancy or 1),)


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


def int8_linear(shape: tuple[int, int, int]) -> Workload:
    m, n, k = shape
    return replace(linear(shape, INT8, "int8"), name=f"linear_int8_{m}x{n}x{k}", kernel=model_kernels.int8_linear,
                   formula="int8_linear", output=Array((m, n), "int32"), tolerance=0, has_triton_peer=False)


def block_scaled_linear(shape: tuple[int, int, int]) -> Workload:
    """The scales lie as cuBLAS needs them."""
    m, n, k = shape
    plain, block = linear(shape, BLOCK_SCALED, FP8), model_kernels.SCALE_BLOCK
    scales = Array((m, k // block), F32, column_major=True), Array((n // block, k // block), F32)
    configs = [Config((128, 128)), Config((256, 128)), Config((128, 128), num_ctas=2), Config((128, 128), occupancy=2),
               Config((64, 128), occupancy=2)]
    return replace(plain, name=f"linear_block_scaled_{m}x{n}x{k}", kernel=model_kernels.block_scaled_linear,
                   formula="block_scaled_linear", inputs=plain.inputs + scales, configs=configs, has_triton_peer=False)


def grouped_matmul(groups: tuple[int, ...], n: int, k: int) -> Workload:
    dense = matmul((sum(groups), n, k), GROUPED)
    configs = [Config((*sides, 64), allow_tma=allowed) for allowed in (True, False)
               for sides in ((128, 256), (256, 128), (128, 128))]
    return replace(dense, name=f"grouped_matmul_{len(groups)}x{n}x{k}", kernel=model_kernels.grouped_matmul,
                   inputs=(dense.inputs[0], Array((len(groups), k, n)), Array((len(groups) + 1,), "int32")),
                   formula="grouped_matmul", configs=configs, grid=resident_blocks, groups=groups,
                   has_triton_peer=False)


def attention(heads: int, depth: int, causal: bool, batch: int = 4, length: int = 4096) -> Workload:
    array = Array((batch * heads, length, depth))
    configs = [Config((128, 128)), Config((128, 64)), Config((256, 64)), Config((256, 128)),
               Config((64, 64), occupancy=2), Config((128, 64), occupancy=2)]
    return Workload(f"attention_{heads}x{depth}{'_causal' if causal else ''}", kernels.attention, "attention",
                    (array,) * 3, array, configs, lambda c, _: (length // c.tile[0], batch * heads), ATTENTION,
                    ROUNDED_TWICE, (2 if causal else 4) * batch * heads * length**2 * depth, heads=heads, causal=causal,
                    scalars=(depth**-0.5,), leading=(depth,), trailing=(causal,))


def window_workloads(window: int, heads: int, depth: int, batch: int, length: int) -> list[Workload]:
    """The window, after the causal attention of the same shape against which it is judged."""
    causal = replace(attention(heads, depth, True, batch, length), name=f"attention_{heads}x{depth}_causal_{length}",
                     goal=None, has_triton_peer=False)
    flops = 4 * batch * heads * depth * sum(min(row + 1, window) for row in range(length))
    return [causal, replace(causal, name=f"attention_window_{window}", kernel=model_kernels.window_attention,
                            goal=WINDOW, original=causal.name, flops=flops, share=flops / causal.flops, window=window,
                            leading=(window, depth), trailing=())]


def backward_launches(workload: Workload, config: Config) -> list[Launch]:
    """A tile is the rows that a block holds and the rows of a step: for keys, and then for queries if it is split."""
    q, k, v, dout, out, lse, grads, delta, dq_sum = range(len(workload.arrays))
    heads, length, depth = workload.inputs[q].shape

    def launch(name: str, arrays: tuple[int, ...], scalars: tuple[float, ...], *tile: int) -> Launch:
        return Launch(getattr(backward_kernels, name), arrays, scalars, (depth, *tile),
                      lambda _: (length // tile[0], heads), name=name)

    def with_mmas(name: str, tile: tuple[int, ...], *more: int) -> Launch:
        arrays = q, k, v, dout, lse, delta, grads, *more
        return replace(launch(name, arrays, workload.scalars, *tile, workload.causal), hints=config.hints)

    if config.form == "split":
        return [launch("prepare", (out, dout, delta), (), 64), with_mmas("dk_dv", config.tile[:2]),
                with_mmas("dq", config.tile[2:])]
    return [launch("prepare_and_clear", (out, dout, delta, dq_sum), (), 64), with_mmas("dq_dk_dv", config.tile, dq_sum),
            launch("round_dq", (dq_sum, grads), workload.scalars, 64)]


def attention_backward(heads: int, depth: int, causal: bool, batch: int = 4, length: int = 4096) -> Workload:
    """FLOPs count five MMAs. Under a causal mask the first row of dQ is zero, so errors need a floor."""
    forward = attention(heads, depth, causal, batch, length)
    array, rows = forward.output, Array((batch * heads, length), F32)
    configs = [*(Config(tile, form="split") for tile in ((128, 64, 128, 64), (128, 64, 128, 128), (128, 32, 128, 64))),
               Config((64, 64, 64, 64), occupancy=2, form="split"),
               *(Config(tile, form="fused") for tile in ((128, 64), (128, 32), (64, 64)))]
    return replace(forward, name=forward.name.replace("attention", "attention_backward"), kernel=None,
                   formula="attention_backward", inputs=(*(array,) * 5, rows), output=Array((3, *array.shape)),
                   scratch=(rows, Array(array.shape, F32)), several=backward_launches, configs=configs, goal=BACKWARD,
                   flops=forward.flops * 5 // 2, norm_floor=0.05, has_triton_peer=False)


def paged_decode(page: int, sequences: int = 32, length: int = 8192, kv_heads: int = 8, depth: int = 128) -> Workload:
    """Eight query heads share each KV head."""
    queries, cache = Array((sequences, kv_heads, 8, depth)), Array((sequences * length // page, page, kv_heads, depth))
    inputs = queries, cache, cache, Array((sequences, length // page), "int32"), Array((sequences,), "int32")
    configs = [Config((rows, tokens), occupancy) for rows in (16, 64) for tokens, occupancy in
               ((128, None), (64, 2), (128, 2))]
    return Workload(f"paged_decode_{page}", model_kernels.paged_decode, "paged_decode", inputs, queries, configs,
                    lambda *_: (kv_heads, sequences), PAGED, ROUNDED_TWICE, scalars=(depth**-0.5,),
                    leading=(page, depth), has_triton_peer=False)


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
                   has_triton_peer=False, **changes)


def edited_workloads(product: Workload, softmax: Workload) -> list[Workload]:
    a, b = product.inputs
    (m, k), n, batch = a.shape, b.shape[1], 4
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
        int8_linear(CUBE),
        block_scaled_linear((8192, 4096, 4096)),
        grouped_matmul(GROUP_ROWS, 4096, 4096),
        *(attention(heads, depth, causal) for heads, depth in ((16, 128), (32, 64)) for causal in (False, True)),
        *window_workloads(1024, heads=16, depth=128, batch=4, length=8192),
        *(attention_backward(32, 128, causal) for causal in (False, True)),
        *map(paged_decode, (16, 128)),
        *streaming,
        *edited_workloads(matmul(CUBE, DENSE), next(w for w in streaming if w.name == "softmax")),
    ]
    return {workload.name: workload for workload in workloads}


WORKLOADS = all_workloads()
