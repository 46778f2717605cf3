"""A stand-in for the outside suite, with one test for each way in which a test can end."""
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest


def compile_axpy():
    bytecode = Path(os.environ["CASES"]) / "axpy.tileirbc"
    subprocess.run(["tileiras", bytecode, "-o", os.devnull, "--gpu-name", "sm_90"], check=True)


def test_compiles():
    compile_axpy()


def test_wrong_answer():
    compile_axpy()
    if "MENDED" not in os.environ:
        raise AssertionError("the sum is wrong")


def test_loses_the_context():
    def synchronize():
        raise RuntimeError("CUDA error: an illegal memory access")

    if "MENDED" not in os.environ:
        cuda = SimpleNamespace(is_initialized=lambda: True, synchronize=synchronize)
        sys.modules["torch"] = SimpleNamespace(cuda=cuda)


def test_runs_in_a_new_process():
    assert "torch" not in sys.modules


def test_hangs():
    compile_axpy()
    time.sleep(0 if "MENDED" in os.environ else 600)


def test_skipped():
    pytest.skip("needs another GPU")
