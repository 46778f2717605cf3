"""Says where pip put TileCodegen, which is a C library and its tools."""

from importlib.metadata import files
from pathlib import Path


def library_path() -> Path:
    """The shared library, for ctypes or cffi. Its folder's parent is a prefix for CMake's find_package."""
    (library,) = (file for file in files("tilecodegen") or [] if file.name.startswith("libTileCodegen.so"))
    return Path(str(library.locate())).resolve()
