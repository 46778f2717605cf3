"""Waits for a program under tile-exec to import cuTile Python, and then points that at TileCodegen.

sitecustomize.py installs the hook in any Python. tilecodegen.pth does so where the wheel is installed, and needs no
PYTHONPATH. Either runs as Python starts, so this file imports little.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.abc import Loader
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class CuTileLoader:
    """Stands in for the package's own loader, until that has run."""

    def __init__(self, spec: "ModuleSpec", loader: "Loader", tileiras: str) -> None:
        self.spec, self.loader, self.tileiras = spec, loader, tileiras

    def __getattr__(self, name: str) -> object:
        return getattr(self.loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        from . import _cutile

        module.__loader__ = self.spec.loader = self.loader
        self.loader.exec_module(module)
        _cutile.use_compiler(self.tileiras)


class CuTileFinder:
    """Finds `cuda.tile` as the other finders would."""

    def __init__(self, tileiras: str) -> None:
        self.tileiras = tileiras

    def find_spec(self, name: str, path: "Sequence[str] | None" = None,
                  target: "ModuleType | None" = None) -> "ModuleSpec | None":
        if name != "cuda.tile":
            return None
        # One that is ahead of us may itself be asking the others.
        for finder in sys.meta_path[sys.meta_path.index(self) + 1:]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec and spec.loader:
                spec.loader = CuTileLoader(spec, spec.loader, self.tileiras)  # type: ignore[assignment]
                return spec
        return None


def install() -> None:
    """Goes ahead of the finders that are there, such as that of an editable install, and of an earlier self."""
    tileiras = os.environ.get("TILE_EXEC_TILEIRAS")
    if tileiras:
        others = [finder for finder in sys.meta_path if not isinstance(finder, CuTileFinder)]
        sys.meta_path[:] = [CuTileFinder(tileiras), *others]
