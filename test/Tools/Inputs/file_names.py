"""Runs the tools on copies of the examples under an awkward name, and reads each output with a strict parser."""
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import yaml

NAME = 'é "\\'.encode() + b"\xff\xc2\x9b\xe2\x80\xa8\xef\xbf\xbf.mlir"


def run(*command, status=0):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


shutil.copy(f"{sys.argv[1]}/matmul.mlir".encode(), NAME)
run("tile-as", NAME, "-o", "out.cubin", "--lineinfo", "--remarks=all", "--remark-format=yaml")
remarks = yaml.load_all(Path("tileir_remarks.yaml").read_bytes(), yaml.BaseLoader)
files = {remark["DebugLoc"]["File"] for remark in remarks if "DebugLoc" in remark}
assert files == {"é " + NAME[3:].decode("latin-1")}, files
assert ".mlir" in run("tile-as", NAME, "-o", "out.cubin", "--remarks=all")
assert 'é "\\?????????.mlir:' in run("tile-llc", NAME, "--remarks", "--lineinfo", "--trace")

np.save("ones.npy", np.ones((256, 256), np.float16))
run("tile-run", NAME, "--device", "sim", "--trace", "trace.json", "--", *["ones.npy"] * 3, *["64"] * 3)
events = json.loads(Path("trace.json").read_bytes())["traceEvents"]
assert any(event["name"].startswith("loop é") for event in events)

shutil.copy(f"{sys.argv[1]}/host/norm.mlir".encode(), NAME)
assert "run_" in run("tile-llc", NAME, "--emit=host-c", "--embed=ptx", "--lineinfo")
assert "cannot read" in run("tile-as", b"no " + NAME, "-o", "out.cubin", status=1)
