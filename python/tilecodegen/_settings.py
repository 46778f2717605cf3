"""What tile-exec's options ask of each Python under it. They come in the environment: see tools/tile-exec/Python.c."""

import os

TILEIRAS = os.environ.get("TILE_EXEC_TILEIRAS", "")
DEVICE = os.environ.get("TILE_EXEC_DEVICE", "")  # "interp", "sim", or empty for the GPU
TARGET = os.environ.get("TILE_EXEC_TARGET", "")  # such as "sm_90"; set if DEVICE is
CHECKS = bool(os.environ.get("TILE_EXEC_CHECK"))
TRACE_FILE = os.environ.get("TILE_EXEC_TRACE", "")
COMMAND_PROCESS = int(os.environ.get("TILE_EXEC_PROCESS") or 0)  # whose trace has the name as it was given
DUMP_FOLDER = os.environ.get("TILE_EXEC_DUMP", "")
REPORTS = bool(os.environ.get("TILE_EXEC_REMARKS"))
EXPLAINS = REPORTS or bool(DUMP_FOLDER)

NO_GPU_ADVICE = "To run cuTile kernels without a GPU, use: tile-exec --device interp COMMAND"


def compute_capability() -> "tuple[int, int]":
    major, minor = divmod(int(TARGET.removeprefix("sm_")), 10)
    return major, minor
