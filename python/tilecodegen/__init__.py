"""Says where TileCodegen is, which is a C library and its tools."""

# Every Python under tile-exec imports this file as it starts, so it imports nothing more until that is needed.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path


def library_path() -> "Path":
    """The shared library, for ctypes or cffi. Its folder's parent is a prefix for CMake's find_package."""
    from importlib.metadata import files
    from pathlib import Path

    folder = Path(__file__).resolve().parents[1]
    if folder.parts[-3:] == ("libexec", "tile", "python"):  # the copy that tile-exec puts on the path
        prefix = folder.parents[2]
        return min([*prefix.glob("lib*/libTileCodegen.so.0"), *prefix.glob("lib/*/libTileCodegen.so.0")]).resolve()
    (library,) = (file for file in files("tilecodegen") or [] if file.name.startswith("libTileCodegen.so"))
    return Path(str(library.locate())).resolve()
