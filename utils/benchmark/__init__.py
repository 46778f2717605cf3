"""The benchmark behind utils/bench.

A run compiles every candidate in parallel (build.py), then checks and times them in a child process (measure.py) that
is replaced when a kernel faults or hangs (supervise.py). Only measure.py and the peers need PyTorch or a GPU.
"""
