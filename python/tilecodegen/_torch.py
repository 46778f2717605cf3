"""Adapts PyTorch as it loads. Under --device, "cuda" means the host, where all work is done as it is issued."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib
import sys
import threading
import time
from types import SimpleNamespace
from typing import Any, Callable

from . import _settings


def load_package(torch: Any, run: Callable[[], None]) -> None:
    run()
    if _settings.DEVICE:
        _replace_cuda_functions(torch)
        _redirect_generators(torch)
        _redirect_default_device()
        _redirect_tensors(torch)
        return
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        torch.cuda._lazy_init = _with_advice(torch.cuda._lazy_init)


def _with_advice(initialize: Callable[[], None]) -> Callable[[], None]:
    """Without a GPU, most programs fail in PyTorch before they reach cuTile."""

    @functools.wraps(initialize)
    def advising() -> None:
        try:
            initialize()
        except (AssertionError, RuntimeError) as error:
            raise type(error)(f"{error}. {_settings.NO_GPU_ADVICE}") from None

    return advising


# ---- torch.cuda ----


def _nothing(*_: object, **__: object) -> None:
    pass


class Event:
    def __init__(self, *_: object, **__: object) -> None:
        self._seconds: float | None = None

    def record(self, stream: object = None) -> None:
        self._seconds = time.perf_counter()

    def elapsed_time(self, end_event: Event) -> float:
        if self._seconds is None or end_event._seconds is None:
            raise RuntimeError("both events must be recorded before their time is taken")
        return 1e3 * (end_event._seconds - self._seconds)

    def query(self) -> bool:
        return True

    synchronize = wait = _nothing


class Stream:
    cuda_stream = device_index = priority = 0

    def __init__(self, *_: object, **__: object) -> None:
        self.device = sys.modules["torch"].device("cpu")

    def __enter__(self) -> Stream:
        return self

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    def query(self) -> bool:
        return True

    def is_capturing(self) -> bool:
        return False

    __exit__ = synchronize = wait_event = wait_stream = _nothing


def _refuse_graphs(*_: object, **__: object) -> None:
    raise RuntimeError("CUDA graphs need a GPU, and tile-exec --device has none")


def _replace_cuda_functions(torch: Any) -> None:
    from ._driver import MULTIPROCESSORS

    major, minor = _settings.compute_capability()
    properties = SimpleNamespace(name=f"TileCodegen {_settings.DEVICE} ({_settings.TARGET})", major=major, minor=minor,
                                 multi_processor_count=MULTIPROCESSORS, total_memory=16 << 30, warp_size=32,
                                 L2_cache_size=1 << 20)
    stream = Stream()
    answers = {
        "current_device": 0, "current_stream": stream, "default_stream": stream, "device": contextlib.nullcontext(),
        "device_count": 1, "empty_cache": None, "get_device_capability": (major, minor),
        "get_device_name": properties.name, "get_device_properties": properties, "init": None, "is_available": True,
        "is_bf16_supported": True, "is_current_stream_capturing": False, "set_device": None, "set_stream": None,
        "stream": contextlib.nullcontext(), "synchronize": None, "current_device_index": 0, "set_device_index": None,
    }
    # torch.accelerator is the newer way to ask the same.
    for module in filter(None, [torch.cuda, getattr(torch, "accelerator", None)]):
        for name, answer in answers.items():
            if hasattr(module, name):
                setattr(module, name, lambda *_, answer=answer, **__: answer)
    torch.cuda.Stream, torch.cuda.Event, torch.cuda.CUDAGraph = Stream, Event, _refuse_graphs


# ---- Tensors ----


def _on_host(device: object) -> object:
    """The host for any way to name a GPU. Other values stay as they are."""
    is_name = isinstance(device, (str, sys.modules["torch"].device))
    return "cpu" if type(device) is int or (is_name and str(device).partition(":")[0] == "cuda") else device


def _call_on_host(torch: Any, function: Any, arguments: Any, named: dict[str, Any]) -> Any:
    if function is torch.device:
        return function(*arguments, **named)
    if function in (torch.Tensor.cuda, torch.Tensor.pin_memory):
        return arguments[0]
    if function is torch.nn.functional.scaled_dot_product_attention:  # the host lacks a GPU's back ends
        attention = importlib.import_module("torch.nn.attention")
        with attention.sdpa_kernel(attention.SDPBackend.MATH):
            return function(*arguments, **named)
    if function in (torch.Tensor.to, torch._C._nn._parse_to):
        arguments = map(_on_host, arguments)
    if "device" in named:
        named["device"] = _on_host(named["device"])
    named.pop("pin_memory", None)
    return function(*arguments, **named)


def _redirect_generators(torch: Any) -> None:
    """No mode sees this constructor."""
    generator_class = torch.Generator

    class Redirecting(type):
        def __call__(cls, device: object = "cpu") -> object:
            return generator_class(_on_host(device))

        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, generator_class)

    torch.Generator = Redirecting("Generator", (), {})
    torch.cuda.manual_seed = torch.cuda.manual_seed_all = torch.default_generator.manual_seed


def _redirect_default_device() -> None:
    """`with torch.device("cuda")` and set_default_device enter a mode that runs after ours."""
    mode_class = importlib.import_module("torch.utils._device").DeviceContext
    initialize = mode_class.__init__
    mode_class.__init__ = lambda mode, device: initialize(mode, _on_host(device))


def _redirect_tensors(torch: Any) -> None:
    class OnHost(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function: Any, types: object, arguments: Any = (), named: Any = None) -> Any:
            return _call_on_host(torch, function, arguments, dict(named or {}))

    def in_mode(function: Callable[..., object]) -> Callable[..., object]:
        def running(*arguments: object) -> object:
            with OnHost():
                return function(*arguments)

        return running

    def start(thread: Any, start_thread: Any = threading.Thread.start) -> None:
        thread.run = in_mode(thread.run)
        start_thread(thread)

    torch.Tensor.is_cuda = property(lambda tensor: True)
    OnHost().__enter__()
    # A mode holds only in the thread that entered it, and not inside the functions that it handles, such as backward.
    threading.Thread.start = start  # type: ignore[method-assign, assignment]
    backward = torch.autograd.function.BackwardCFunction
    backward.apply = in_mode(backward.apply)
