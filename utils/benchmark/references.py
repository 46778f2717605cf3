"""Inputs, float64 answers, and the library calls that every ratio is taken against."""
from collections.abc import Callable, Iterator
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from .model_kernels import SCALE_BLOCK
from .workloads import FP8, WIDTH, Array, Workload

DEVICE = "cuda"


def draw(array: Array) -> Tensor:
    if array.dtype == "int32":
        return torch.randint(array.shape[0], array.shape, dtype=torch.int32, device=DEVICE)
    if array.dtype == "int8":
        return torch.randint(-128, 128, array.shape, dtype=torch.int8, device=DEVICE)
    if array.column_major:
        return draw(Array(array.shape[::-1], array.dtype)).T
    return torch.randn(array.shape, device=DEVICE).to(getattr(torch, array.dtype))


def scores_by_head(workload: Workload, q: Tensor, k: Tensor) -> Iterator[Tensor]:
    """In float64, scaled and masked."""
    every = torch.ones(q.shape[1], k.shape[1], dtype=torch.bool, device=q.device)
    hidden = every.triu(1) | every.tril(-workload.window) if workload.window else every.triu(1)
    for query, key in zip(q, k, strict=True):
        score = (query.double() * workload.scalars[0]) @ key.double().T
        yield score.masked_fill_(hidden, -torch.inf) if workload.causal else score


def inputs_of(workload: Workload) -> list[Tensor]:
    """Random, but for those that must agree with the others."""
    inputs = [draw(array) for array in workload.inputs]
    if workload.formula == "grouped_matmul":
        inputs[2].copy_(torch.tensor([0, *accumulate(workload.groups)]))
    if workload.formula == "paged_decode":
        _, cache, _, table, lengths = inputs
        table.copy_(torch.randperm(table.numel()).reshape(table.shape))
        lengths.fill_(table.shape[1] * cache.shape[1])
    if workload.formula == "attention_backward":
        q, k, v, _, out, lse = inputs
        for head, score in enumerate(scores_by_head(workload, q, k)):
            out[head], lse[head] = score.softmax(1) @ v[head].double(), score.logsumexp(1)
    return inputs


def attention(workload: Workload, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return torch.stack([score.softmax(1) @ v[head] for head, score in enumerate(scores_by_head(workload, q, k))])


def attention_backward(workload: Workload, q: Tensor, k: Tensor, v: Tensor, dout: Tensor, out: Tensor,
                       _: Tensor) -> Tensor:
    grads = q.new_empty((3, *q.shape))
    for head, score in enumerate(scores_by_head(workload, q, k)):
        weight, delta = score.softmax(1), (dout[head] * out[head]).sum(1, keepdim=True)
        ds = (dout[head] @ v[head].T).sub_(delta).mul_(weight).mul_(workload.scalars[0])
        grads[:, head] = torch.stack([ds @ k[head], ds.T @ q[head], weight.T @ dout[head]])
    return grads


def paged_decode(workload: Workload, q: Tensor, k: Tensor, v: Tensor, table: Tensor, lengths: Tensor) -> Tensor:
    out = torch.empty_like(q)
    for sequence, length in enumerate(lengths.tolist()):
        keys, values = (cache[table[sequence]].flatten(0, 1)[:length].transpose(0, 1) for cache in (k, v))
        out[sequence] = (q[sequence] @ keys.mT * workload.scalars[0]).softmax(2) @ values
    return out


def block_scaled_linear(_: Workload, x: Tensor, w: Tensor, x_scales: Tensor, w_scales: Tensor) -> Tensor:
    w_factors = w_scales.repeat_interleave(SCALE_BLOCK, 0).repeat_interleave(SCALE_BLOCK, 1)
    return (x * x_scales.repeat_interleave(SCALE_BLOCK, 1)) @ (w * w_factors).T


def grouped_matmul(workload: Workload, a: Tensor, b: Tensor, _: Tensor) -> Tensor:
    return torch.cat([rows @ weights for rows, weights in zip(a.split(workload.groups), b, strict=True)])


FORMULAS: dict[str, Callable[..., Tensor]] = {
    "matmul": lambda _, a, b: a @ b,
    "linear": lambda _, x, w: x @ w.T,
    "gathered_matmul": lambda _, a, rows, b: a[rows] @ b,
    "matmul_bias_relu": lambda _, a, b, bias: (a @ b + bias).relu(),
    "matmul_transposed_a": lambda _, a, b: a.T @ b,
    "int8_linear": lambda _, x, w: x.double() @ w.double().T,
    "block_scaled_linear": block_scaled_linear,
    "grouped_matmul": grouped_matmul,
    "attention": attention,
    "attention_backward": attention_backward,
    "paged_decode": paged_decode,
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


def worst_row_error(output: Tensor, expected: Tensor, norm_floor: float) -> float:
    """A norm over the whole output would hide a few wrong elements. NaN anywhere gives NaN."""
    norms = expected.norm(dim=1)
    return ((as_rows(output) - expected).norm(dim=1) / norms.clamp(min=norm_floor * norms.mean())).max().item()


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


def library_attention(workload: Workload, inputs: list[Tensor]) -> Callable[[], object]:
    q, k, v = (x.unflatten(0, (-1, workload.heads)) for x in inputs)

    def run() -> Tensor:
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION if workload.is_mma_sync else SDPBackend.CUDNN_ATTENTION):
            return functional.scaled_dot_product_attention(q, k, v, is_causal=workload.causal)

    return run


def cudnn_backward(workload: Workload, inputs: list[Tensor]) -> Callable[[], object]:
    leaves = [x.unflatten(0, (-1, workload.heads)).detach().requires_grad_() for x in inputs[:3]]
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        out = functional.scaled_dot_product_attention(*leaves, is_causal=workload.causal)
    dout = inputs[3].view(out.shape)
    return lambda: torch.autograd.grad(out, leaves, dout, retain_graph=True)


def baseline(workload: Workload, inputs: list[Tensor]) -> Callable[[], object]:
    if workload.formula == "int8_linear":
        return lambda: torch._int_mm(inputs[0], inputs[1].T)
    if workload.formula == "block_scaled_linear":
        x, w, x_scales, w_scales = inputs
        return lambda: torch._scaled_mm(x, w.T, x_scales, w_scales.T, out_dtype=torch.bfloat16)
    if workload.formula == "attention_backward":
        return cudnn_backward(workload, inputs)
    if workload.product:
        return cublas(workload, *workload.product)
    if workload.heads:
        return library_attention(workload, inputs)
    source = torch.randn(workload.bytes_moved // 8, device=DEVICE)
    target = torch.empty_like(source)
    return lambda: target.copy_(source)
