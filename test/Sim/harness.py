"""What the simulator's generated tests share: a form, its kernel's frame, its data, and a way to run it."""

import hashlib
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

UNTOUCHED = 0xA5


@dataclass
class Form:
    """A kernel `k(input, output)` on two arrays of bytes. The output starts as UNTOUCHED."""

    name: str
    ptx: str
    input: np.ndarray
    expected: np.ndarray
    # Clears what PTX leaves open in an output.
    normalise: Callable[[np.ndarray], np.ndarray] = np.copy
    # Says what the word at a byte offset of the output is.
    describe: Callable[[int], str] = "byte {}".format
    # What the simulator must be told besides.
    options: tuple[str, ...] = ()

    @property
    def target(self):
        return re.search(r"\.target (\w+)", self.ptx)[1]


def kernel(threads, shared_size, body, target="sm_90a"):
    """%in and %out are the arrays, %t is the thread, %s is shared memory, and %first holds in thread 0."""
    return f""".version 8.7
.target {target}
.address_size 64
.global .align 128 .b8 maps[256];
.visible .entry k(.param .u64 input, .param .u64 output)
.reqntid {threads}
{{
.shared .align 1024 .b8 memory[{shared_size}];
.reg .pred %first, %p<4>;
.reg .b16 %h<8>;
.reg .b32 %t, %s, %r<8>, %a<16>, %b<4>, %d<128>;
.reg .b64 %in, %out, %map<2>, %x<8>;
ld.param.u64 %in, [input];
ld.param.u64 %out, [output];
mov.u32 %t, %tid.x;
mov.u32 %s, memory;
setp.eq.u32 %first, %t, 0;
{body}
ret;
}}
"""


def random_bytes(seed, count):
    """The same on every version of NumPy, which its generators do not promise."""
    return np.frombuffer(hashlib.shake_128(seed.encode()).digest(count), np.uint8).copy()


def as_bytes(*arrays):
    return np.concatenate([np.ascontiguousarray(array).reshape(-1).view(np.uint8) for array in arrays])


def run(tile_run, folder, form, options, timeout=120):
    """Returns the output, or None, and what tile-run printed to its standard error."""
    stem = Path(folder) / form.name
    ptx, before, data, after = (f"{stem}.{suffix}" for suffix in ("ptx", "blank.npy", "input.npy", "output.npy"))
    Path(ptx).write_text(form.ptx)
    np.save(data, form.input)
    np.save(before, np.full(form.expected.size, UNTOUCHED, np.uint8))
    command = [tile_run, ptx, *options, f"--save=1={after}", "--", data, before]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        return None, f"no result after {timeout} s"
    finally:
        Path(before).unlink()
    return (None if done.returncode else form.normalise(np.load(after))), done.stderr
