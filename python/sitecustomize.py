"""tile-exec puts this folder first on PYTHONPATH, so that every Python runs this file as it starts."""

import importlib.machinery
import sys

from tilecodegen import _hook


def run_hidden_sitecustomize() -> None:
    """Python imports one module of this name, so this one gives its place to the next on the path."""
    # Another tile-exec, inside or around ours, has a folder like this one.
    others = [folder for folder in sys.path if not folder.endswith("/libexec/tile/python")]
    spec = importlib.machinery.PathFinder.find_spec(__name__, others)
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


_hook.install()
run_hidden_sitecustomize()
