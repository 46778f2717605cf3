"""All that depends on cuTile Python's private names. It is tested with releases 1.6 and 1.9."""

import functools
import importlib
import importlib.metadata
import os
from typing import Any, Callable, Optional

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
