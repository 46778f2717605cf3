"""Answers tile-exec's questions about the Python that runs this. A failure is an exit code of 1, with its reason."""

import importlib
import sys

from ._cutile import rival_folder


def check_without_hook() -> None:
    """For a Python whose options keep it from reading PYTHONPATH. The wheel's .pth file may still load the hook."""
    if "tilecodegen._hook" not in sys.modules and rival_folder():
        sys.exit("cuTile Python would use NVIDIA's package, since -E, -I and -S keep Python from loading our hook. "
                 "Drop that option, or run: pip uninstall nvidia-cuda-tileiras")


def describe() -> None:
    try:
        cutile = importlib.import_module("cuda.tile")
    except ImportError as error:
        print(f"has no cuTile Python: {error}")
        return
    except RuntimeError as error:
        sys.exit(str(error))
    rival = ", not NVIDIA's package" if rival_folder() else ""
    print(f"cuTile Python {cutile.__version__} will use TileCodegen{rival}")
