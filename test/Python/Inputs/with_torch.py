"""Written as for a GPU, and run under tile-exec --device interp -mcpu=sm_100."""
import threading
from pathlib import Path

import cuda.tile as ct
import pytest
import torch

import tilecodegen


@ct.kernel
def scale(x, y, factor: float):
    ct.store(y, (ct.bid(0),), (ct.load(x, (ct.bid(0),), (16,)).astype(ct.float32) * factor).astype(y.dtype))


def scaled(x, factor):
    y = torch.empty(x.shape, dtype=x.dtype, device="cuda")
    assert x.is_cuda and x.device == y.device
    ct.launch(torch.cuda.current_stream(), (ct.cdiv(len(x), 16),), scale, (x, y, factor))
    return y


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn, torch.int32])
def test_ways_to_the_gpu(dtype):
    x = (torch.arange(40) % 5).to(dtype)
    for moved in x.cuda(), x.to("cuda:0"), x.to(device=torch.device("cuda")), x.to(0), x.pin_memory().cuda():
        assert torch.equal(scaled(moved, 2.0).cpu().float(), 2 * x.float())


def test_a_default_device():
    with torch.device("cuda"):
        assert scaled(torch.ones(3), 2.0).tolist() == [2, 2, 2]
    torch.set_default_device("cuda")
    assert scaled(torch.ones(3), 3.0).tolist() == [3, 3, 3]
    torch.set_default_device(None)


def test_modules_and_backward_passes():
    class Triple(torch.autograd.Function):
        @staticmethod
        def forward(_, x):
            return scaled(x, 3.0)

        @staticmethod
        def backward(_, gradient):
            return scaled(gradient.contiguous(), 3.0)

    layer = torch.nn.Linear(4, 20).to("cuda").cuda()
    optimizer = torch.optim.AdamW(layer.parameters())
    Triple.apply(layer(torch.ones(4, device="cuda"))).sum().backward()
    optimizer.step()
    assert torch.equal(layer.bias.grad, torch.full((20,), 3.0))


def test_streams_events_and_threads():
    results = []
    start, end, stream = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True), torch.cuda.Stream()
    with torch.cuda.stream(stream):
        start.record()
        thread = threading.Thread(target=lambda: results.append(scaled(torch.ones(3, device="cuda"), 2.0)))
        thread.start()
        thread.join()
        end.record()
    torch.cuda.current_stream().wait_stream(stream)
    torch.cuda.synchronize()
    assert results[0].tolist() == [2, 2, 2] and start.elapsed_time(end) > 0
    assert torch.cuda.is_available() and torch.cuda.get_device_capability() == (10, 0)


def test_seeds_and_generators():
    torch.manual_seed(1)
    first = torch.randn(4, device="cuda")
    torch.cuda.manual_seed_all(1)
    assert torch.equal(first, torch.randn(4, device="cuda"))
    assert torch.equal(first, torch.randn(4, device="cuda", generator=torch.Generator(device="cuda").manual_seed(1)))


def test_graphs_are_refused():
    with pytest.raises(RuntimeError, match="CUDA graphs need a GPU"):
        torch.cuda.CUDAGraph()


def test_the_jit_takes_tensors():
    a, c = torch.ones(128, 128, dtype=torch.float16), torch.zeros(128, 128, dtype=torch.float16)
    source = Path(__file__).parents[3] / "examples/matmul.mlir"
    tilecodegen.Function(source, device=tilecodegen.Device("interp"))(a, a, c, 128, 128, 128)
    assert (c == 128).all()
