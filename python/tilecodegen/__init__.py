"""TileCodegen's JIT: runs Tile IR on a GPU, the interpreter or the simulator, with any DLPack tensors.

    matmul = tilecodegen.Function(Path("matmul.mlir"))
    matmul(a, b, c, 256, 256, 256, grid=(2, 2))

It is a thin layer over the C library. See docs/jit.md.
"""

# Every Python under tile-exec imports this file as it starts, so it imports nothing more until that is needed.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from ._arguments import Pointer
    from ._device import Cache, Device
    from ._jit import Candidate, Function, Kernel, Program
    from ._library import Diagnostic, Error, TileWarning
    from ._trace import Trace

__all__ = ["Cache", "Candidate", "Device", "Diagnostic", "Error", "Function", "Kernel", "Pointer", "Program",
           "TileWarning", "Trace", "library_path"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import _arguments, _device, _jit, _library, _trace

    found = next(vars(part)[name] for part in (_library, _arguments, _device, _jit, _trace) if name in vars(part))
    globals()[name] = found
    return found


def __dir__() -> "list[str]":
    return __all__


def library_path() -> "Path":
    """The shared library, for ctypes or cffi. Its folder's parent is a prefix for CMake's find_package."""
    from importlib.metadata import files
    from pathlib import Path

    folder = Path(__file__).resolve().parents[1]
    if folder.parts[-3:] == ("libexec", "tile", "python"):  # the copy that tile-exec puts on the path
        prefix = folder.parents[2]
        return min([*prefix.glob("lib*/libTileCodegen.so.0"), *prefix.glob("lib/*/libTileCodegen.so.0")]).resolve()
    (library,) = (file for file in files("tilecodegen") or [] if file.name == "libTileCodegen.so.0")
    return Path(str(library.locate())).resolve()
