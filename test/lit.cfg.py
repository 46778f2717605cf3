# ruff: noqa: F821 (lit defines `config`)
import os
import sys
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
config.substitutions += [("%python", sys.executable), ("%build", config.build_dir), ("%root", str(root.parent))]
