"""All that depends on cuTile Python's private names. It is tested with releases 1.6 and 1.9."""

import ctypes
import functools
import importlib
import importlib.metadata
import inspect
import io
import os
import sys
import types
from collections.abc import Iterator
from typing import Any, Callable, Optional

from . import _settings

RELEASES = "1.6 and 1.9"


def rival_folder() -> Optional[str]:
    """The bin/ of NVIDIA's pip package, if cuTile prefers that to PATH: it does if these are of one release."""
    names = "nvidia-cuda-tileiras", "nvidia-cuda-nvcc", "nvidia-nvvm"
    try:
        packages = [importlib.metadata.distribution(name) for name in names]
    except importlib.metadata.PackageNotFoundError:
        return None
    if len({tuple(package.version.split(".")[:2]) for package in packages}) != 1:
        return None
    return str(packages[0].locate_file("nvidia/cu13/bin"))


def _replace_search(find_ours: Callable[[Any], Any]) -> bool:
    """Returns False, and changes nothing, if this release is not laid out as those that we know."""
    try:
        module: Any = importlib.import_module("cuda.tile._compile")
        find_ours(module._CompilerBinary)
    except (ImportError, AttributeError, TypeError):
        return False
    if not hasattr(module, "_find_compiler_bin"):
        return False
    module._find_compiler_bin = functools.cache(lambda: find_ours(module._CompilerBinary))
    return True


def use_compiler(tileiras: str) -> None:
    """Makes cuTile run that program, whatever else is installed or on PATH."""

    def find_ours(describe: Any) -> Any:
        # NVIDIA's package comes with ptxas and libdevice, which may be the only ones on this machine.
        path = os.pathsep.join(filter(None, [os.environ.get("PATH"), rival_folder()]))
        return describe(path=tileiras, bin_path=path, ld_path=os.environ.get("LD_LIBRARY_PATH", ""),
                        pass_cuda_home_var=True)

    if not _replace_search(find_ours) and rival_folder():
        raise RuntimeError(
            "tile-exec cannot make this release of cuTile Python use TileCodegen instead of NVIDIA's package; it is "
            f"tested with {RELEASES}. Install one of those, or run: pip uninstall nvidia-cuda-tileiras")


# ---- As its modules load ----

# What stands between ct.launch or ct.tune and the driver.
LAUNCHING_NAMES = "launch", "get_parameter_constraints_from_pyargs", "_benchmark", "_export_ipc_benchmark_payload"


def _launches_here() -> bool:
    return bool(_settings.DEVICE or _settings.TRACE_FILE)


def _explain_as_it_compiles(kernel_class: Any) -> None:
    """cuTile calls this method once for each signature, also when its cache on disk has the cubin."""
    compile_kernel = kernel_class._compile

    def explaining(kernel: Any, signature: Any, *others: object) -> object:
        from . import _records

        _records.explain(kernel, signature, bytecode_of(kernel, signature))
        return compile_kernel(kernel, signature, *others)

    kernel_class._compile = explaining


def _drop_false_assumption() -> None:
    """Release 1.6 promises that the stride of a dimension of size 1 is a multiple of 16 bytes, whatever it is. That
    does no harm on a GPU, but the interpreter checks every promise."""
    ops: Any = importlib.import_module("cuda.tile._ir.ops")
    lower_extents = ops._lower_tensor_view_extents

    def lower_truthfully(*arguments: object) -> object:
        outer, ops.CUDA_TILE_TESTING_DISABLE_DIV = ops.CUDA_TILE_TESTING_DISABLE_DIV, True
        try:
            return lower_extents(*arguments)
        finally:
            ops.CUDA_TILE_TESTING_DISABLE_DIV = outer

    ops._lower_tensor_view_extents = lower_truthfully


def load_package(package: Any, run: Callable[[], None]) -> None:
    run()
    use_compiler(_settings.TILEIRAS)
    has_our_launch = getattr(getattr(package, "launch", None), "__module__", "") == f"{__package__}._launch"
    has_compile = hasattr(getattr(package, "kernel", None), "_compile")
    if (_launches_here() and not has_our_launch) or (_settings.EXPLAINS and not has_compile):
        raise RuntimeError("tile-exec's options do not know this release of cuTile Python; they "
                           f"are tested with {RELEASES}")
    if _settings.EXPLAINS:
        _explain_as_it_compiles(package.kernel)
    if _settings.DEVICE and package.__version__.startswith("1.6."):
        _drop_false_assumption()


def load_extension(extension: Any, run: Callable[[], None]) -> None:
    """The package's other modules import these names, so they are replaced first."""
    run()
    if not _launches_here() or not all(hasattr(extension, name) for name in LAUNCHING_NAMES):
        return
    from . import _launch, _parameters

    extension.launch = _launch.launch
    derive = extension.get_parameter_constraints_from_pyargs
    extension.get_parameter_constraints_from_pyargs = lambda kernel, arguments, convention: derive(
        kernel, _parameters.with_arrays(arguments), convention)
    if _settings.DEVICE:
        extension._benchmark = _launch.benchmark
        extension._export_ipc_benchmark_payload = lambda *launch: launch


def load_timer(timer: Any, run: Callable[[], None]) -> None:
    """To stop a launch that takes too long, ct.tune would send it to another process. Ours can be stopped in this."""
    run()
    if not _settings.DEVICE:
        return
    from . import _launch

    def run_timed(launch: "tuple[Any, ...]", seconds: float) -> "tuple[float, float]":
        with _launch.time_limit(seconds, timer.TileLaunchTimeoutError):
            microseconds = _launch.benchmark(*launch)
        return microseconds, microseconds / 1e6

    timer._get_timed_benchmark_runner = lambda: types.SimpleNamespace(run=run_timed)


def load_tuner(tuner: Any, run: Callable[[], None]) -> None:
    run()
    if _settings.DEVICE:
        from . import _launch

        tuner.exhaustive_search = _launch.searching()(tuner.exhaustive_search)


def load_driver(loader: Any, run: Callable[[], None]) -> None:
    """cuTile imports this module at its first need of the driver, and takes the address of a pointer from it."""
    if _settings.DEVICE:
        from . import _driver

        loader.cuGetProcAddress_v2_ptrptr = ctypes.addressof(_driver.get_proc_address)
        return
    try:
        run()
    except OSError as error:
        raise OSError(f"{error}. {_settings.NO_GPU_ADVICE}") from None
    no_device = 100
    if ctypes.CDLL("libcuda.so.1").cuInit(0) == no_device:
        raise RuntimeError(f"NVIDIA's driver finds no GPU. {_settings.NO_GPU_ADVICE}")


# ---- Kernels ----


def is_kernel(value: object) -> bool:
    return isinstance(value, sys.modules["cuda.tile"].kernel)


def python_function(kernel: Any) -> Any:
    return kernel._pyfunc


def signature_of(kernel: Any, arguments: "tuple[object, ...]") -> Any:
    """What a launch would compile for. It raises cuTile's own errors for arguments that do not suit the kernel."""
    compilation = importlib.import_module("cuda.tile.compilation")
    conventions = compilation.CallingConvention
    newest = getattr(conventions, "cutile_python_v3", conventions.cutile_python_v2)
    return compilation.KernelSignature.from_kernel_args(kernel, arguments, newest())


def _flatten_names(name: str, constraint: Any) -> Iterator[str]:
    kind = type(constraint).__name__
    if kind in ("TupleConstraint", "DataclassConstraint"):
        for index, part in enumerate(constraint.items if kind == "TupleConstraint" else constraint.fields):
            yield from _flatten_names(f"{name}[{index}]", part)
    elif kind == "ArrayConstraint":
        yield from [name] * (1 + 2 * constraint.ndim)
    else:
        yield from [name] * {"ListConstraint": 2, "ConstantConstraint": 0}.get(kind, 1)


def parameter_names(kernel: Any, signature: Any) -> "list[str]":
    """For each parameter of the kernel's entry, the Python parameter that it is part of."""
    pairs = zip(inspect.signature(python_function(kernel)).parameters, signature.parameters)
    return [each for name, constraint in pairs for each in _flatten_names(name, constraint)]


def target() -> str:
    return str(importlib.import_module("cuda.tile._compile").get_sm_arch())


def bytecode_of(kernel: Any, signature: Any) -> bytes:
    """Its entry has the name of the Python function, where PTX allows that."""
    name = python_function(kernel).__name__
    signature = signature.with_symbol(name) if name.isascii() and name.isidentifier() and name != "_" else signature
    output = io.BytesIO()
    importlib.import_module("cuda.tile.compilation").export_kernel(kernel, [signature], output, gpu_code=target(),
                                                                  output_format="tileir_bytecode")
    return output.getvalue()
