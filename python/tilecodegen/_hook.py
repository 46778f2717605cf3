"""Waits for a program under tile-exec to import cuTile Python or PyTorch, and then adapts those.

sitecustomize.py installs the hook in any Python. tilecodegen.pth does so where the wheel is installed, and needs no
PYTHONPATH. Either runs as Python starts, so this file imports little.
"""

import sys

from . import _settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.abc import Loader
    from importlib.machinery import ModuleSpec
    from types import ModuleType

# For each module that is awaited, a module of ours and its function, which takes that module and a way to run it.
ADAPTERS = {
    "cuda.tile": ("_cutile", "load_package"),
    "cuda.tile._cext": ("_cutile", "load_extension"),
    "cuda.tile._load_libcuda": ("_cutile", "load_driver"),
    "cuda.tile.tune._tune": ("_cutile", "load_tuner"),
    "cuda.tile.tune._tune_utils": ("_cutile", "load_timer"),
    "torch": ("_torch", "load_package"),
}


class AdaptingLoader:
    """Stands in for the module's own loader, until that has run."""

    def __init__(self, spec: "ModuleSpec", loader: "Loader") -> None:
        self.spec, self.loader = spec, loader

    def __getattr__(self, name: str) -> object:
        return getattr(self.loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        from importlib import import_module

        module.__loader__ = self.spec.loader = self.loader
        ours, function = ADAPTERS[self.spec.name]
        getattr(import_module(f".{ours}", __package__), function)(module, lambda: self.loader.exec_module(module))


class AdaptingFinder:
    """Finds the awaited modules as the other finders would."""

    def find_spec(self, name: str, path: "Sequence[str] | None" = None,
                  target: "ModuleType | None" = None) -> "ModuleSpec | None":
        if name not in ADAPTERS:
            return None
        # One that is ahead of us may itself be asking the others.
        for finder in sys.meta_path[sys.meta_path.index(self) + 1:]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec and spec.loader:
                spec.loader = AdaptingLoader(spec, spec.loader)  # type: ignore[assignment]
                return spec
        return None


def install() -> None:
    """Goes ahead of the finders that are there, such as that of an editable install, and of an earlier self."""
    if _settings.TILEIRAS:
        others = [finder for finder in sys.meta_path if not isinstance(finder, AdaptingFinder)]
        sys.meta_path[:] = [AdaptingFinder(), *others]
