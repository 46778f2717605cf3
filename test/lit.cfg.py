# ruff: noqa: F821 (lit defines `config`)
import contextlib
import importlib.util
import os
import shutil
import sys
import sysconfig
from pathlib import Path

import lit.formats

root = Path(__file__).parent
config.name = "TileCodegen"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".ptx", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(root)
config.test_exec_root = f"{config.build_dir}/test"
config.environment["PATH"] = os.pathsep.join([f"{config.build_dir}/bin", config.llvm_tools_dir, os.environ["PATH"]])
# Only tests of the cache use one, and never the user's.
config.environment["TILE_CACHE"] = "off"
config.substitutions += [("%python", sys.executable), ("%build", config.build_dir), ("%root", str(root.parent))]

# utils/check installs NVIDIA's ptxas beside lit where the machine has none that is new enough.
packaged_tools = f"{sysconfig.get_path('purelib')}/nvidia/cu13/bin"
config.substitutions.append(("%ptxas", shutil.which("ptxas", path=packaged_tools) or "ptxas"))

# utils/check keeps these packages apart, so that other tests do not find them. Each folder suits PYTHONPATH.
apart = Path(sys.prefix) / "apart"
for name in "nvidia", "old-cutile", "torch", "triton":
    if (apart / name / f"{name}.txt").exists():
        config.available_features.add(name)
    config.substitutions.append((f"%{name}-packages", str(apart / name)))
# NVIDIA's newest toolkit, for tests that require `nvidia`: its bin/ has nvcc, ptxas, tileiras and tileirdisasm.
config.substitutions.append(("%nvidia-toolkit", str(apart / "nvidia/nvidia/cu13")))

if shutil.which("clang-22"):
    config.available_features.add("clang")
if config.sanitizers:
    config.available_features.add("sanitizers")
for feature, package in ("xdist", "xdist"), ("cuda-tile", "cutile_cache"):
    if importlib.util.find_spec(package):
        config.available_features.add(feature)
# A chroot without /dev/pts has no terminals.
with contextlib.suppress(OSError):
    for end in os.openpty():
        os.close(end)
    config.available_features.add("pty")

inputs = root / "Tools/Inputs"
config.substitutions += [("%exits", str(inputs / "exits")), ("%npy", f"{sys.executable} {inputs}/npy.py")]
config.substitutions += [("%mock-cuda", f"{config.build_dir}/test/libMockCuda.so"), ("%inputs", str(inputs))]

cxx = next(filter(None, map(shutil.which, ["c++", "clang++-22", "clang++"])), None)
if cxx:
    config.available_features.add("cxx")
    config.substitutions += [("%cxx", cxx), ("%cc", config.c_compiler)]
