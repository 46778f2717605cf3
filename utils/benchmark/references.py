"""Inputs, float64 answers, and the library calls that every ratio is taken against."""
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from .workloads import FP8, WIDTH, Array, Workload

DEVICE = "cuda"


def draw(array: Array) -> Tensor:
    if array.dtype == "int32":
        return torch.randint(array.shape[0], array.shape, dtype=torch.int32, device=DEVICE)
    if array.column_major:
        return draw(Array(array.shape[::-1], array.dtype)).T
    return torch.randn(array.shape, device=DEVICE).to(getattr(torch, array.dtype))


def attention(workload: Workload, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    future = torch.ones(q.shape[1], k.shape[1], dtype=torch.bool, device=q.device).triu(1)
    out = torch.empty_like(q)
    for head in range(len(q)):
        score = (q[head] * workload.scalars[0]) @ k[head].T
        out[head] = (score.masked_fill_(future, -torch.inf) if workload.causal else score).softmax(1) @ v[head]
    return out


FORMULAS: dict[str, Callable[..., Tensor]] = {
    "matmul": lambda _, a, b: a @ b,
    "linear": lambda _, x, w: x @ w.T,
    "gathered_matmul": lambda _, a, rows, b: a[rows] @ b,
    "matmul_bias_relu": lambda _, a, b, bias: (a @ b + bias).relu(),
    "matmul_transposed_a": lambda _, a, b: a.T @ b,
    "attention": attention,
    "axpy": lambda workload, x, y: workload.scalars[0] * x + y,
    "softmax": lambda _, x: x.softmax(1),
    "rms_norm": lambda _, x, w: x * ((x * x).mean(1, keepdim=True) + 1e-5).rsqrt() * w,
    "layer_norm": lambda _, x, w, bias: functional.layer_norm(x, w.shape, w, bias, 1e-5),
    "swiglu": lambda _, x: functional.silu(x.chunk(2, 1)[0]) * x.chunk(2, 1)[1],
    "transpose": lambda _, x: x.T,
    "row_cumsum": lambda _, x: x.cumsum(1),
}


def as_rows(x: Tensor) -> Tensor:
    return x.reshape(-1, x.shape[-1] if x.dim() > 1 else WIDTH).float()


def answer(workload: Workload, inputs: list[Tensor]) -> Tensor:
    wide = [x.float().double() if x.is_floating_point() else x.long() for x in inputs]
    return as_rows(FORMULAS[workload.formula](workload, *wide))


def worst_row_error(output: Tensor, expected: Tensor) -> float:
    """A norm over the whole output would hide a few wrong elements. NaN anywhere gives NaN."""
    return ((as_rows(output) - expected).norm(dim=1) / expected.norm(dim=1)).max().item()


def cublas(workload: Workload, m: int, n: int, k: int) -> Callable[[], object]:
    dtype = workload.inputs[0].dtype
    a = draw(Array((m, k), dtype))
    b = draw(Array((k, n), dtype, workload.formula == "linear" or workload.inputs[1].column_major))
    if dtype == FP8:
        one = torch.ones((), device=DEVICE)
        return lambda: torch._scaled_mm(a, b, one, one, out_dtype=torch.bfloat16)
    torch.set_float32_matmul_precision("high")
    c = torch.empty(m, n, dtype=a.dtype, device=DEVICE)
    return lambda: torch.mm(a, b, out=c)


def cudnn(workload: Workload, inputs: list[Tensor]) -> Callable[[], object]:
    q, k, v = (x.unflatten(0, (-1, workload.heads)) for x in inputs)

    def run() -> Tensor:
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            return functional.scaled_dot_product_attention(q, k, v, is_causal=workload.causal)

    return run


def baseline(workload: Workload, inputs: list[Tensor]) -> Callable[[], object]:
    if workload.product:
        return cublas(workload, *workload.product)
    if workload.heads:
        return cudnn(workload, inputs)
    source = torch.randn(workload.bytes_moved // 8, device=DEVICE)
    target = torch.empty_like(source)
    return lambda: target.copy_(source)
