"""What the checks on a GPU share: their command line, `BUILD_DIR [--mock LIBRARY]`, and the way to the library."""
import argparse
import ctypes as c
import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INTEGER, FLOAT, TENSOR = 1, 2, 7
SIMULATOR, CUDA = 2, 3
parser = argparse.ArgumentParser()
parser.add_argument("build", type=lambda path: Path(path).resolve())
parser.add_argument("--mock")
options = parser.parse_args()
work = tempfile.TemporaryDirectory()
WORK = Path(work.name)


def run(program, *arguments, **variables):
    environment = os.environ | {"TILE_CACHE": "on"} | variables
    environment["LD_LIBRARY_PATH"] = f"{options.build}/lib:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")
    if options.mock:
        environment = {"TILE_LIBCUDA": options.mock, "MOCK_QUIET": "1"} | environment
    done = subprocess.run([options.build / "bin" / program, *map(str, arguments)], env=environment, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=120, check=False)
    assert done.returncode == 0, f"{program} exited with {done.returncode}:\n{done.stdout}"
    return done.stdout


class Argument(c.Structure):
    _fields_ = [("name", c.c_char_p), ("kind", c.c_int), ("count", c.c_size_t), ("value", c.c_int64)]


class Diagnostic(c.Structure):
    _fields_ = [("severity", c.c_int), ("message", c.c_char_p)]


class Session:
    """The library, with a context and a device."""

    def __init__(self, kind):
        self.library = c.CDLL(str(next((options.build / "lib").glob("libTileCodegen.so*"))))
        self.errors = []
        self.handler = c.CFUNCTYPE(None, c.POINTER(Diagnostic), c.c_void_p)(
            lambda diagnostic, _: self.errors.append(diagnostic[0].message) if diagnostic[0].severity == 0 else None)
        self.context, self.device = c.c_void_p(), c.c_void_p()
        self.check(self.library.tile_context_create(self.handler, None, c.byref(self.context)))
        self.check(self.library.tile_device_create(self.context, kind, None, c.byref(self.device)))

    def check(self, status):
        assert status == 0, f"status {status}: {self.errors}"

    def close(self):
        self.library.tile_device_destroy(self.device)
        self.library.tile_context_destroy(self.context)


def attempt(check):
    try:
        passed, detail = True, check()
    except Exception:  # noqa: BLE001 (any failure is this check's alone)
        passed, detail = False, traceback.format_exc()
    print(f"{'ok' if passed else 'FAILED'}: {check.__name__.replace('_', ' ')}{f': {detail}' if detail else ''}\n",
          end="", flush=True)
    return passed


def finish(results):
    print(f"{sum(results)} passed, {len(results) - sum(results)} failed")
    sys.exit(not all(results))
