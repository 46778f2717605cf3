"""Runs a tool on an input that asks for too much, and checks that it is refused within 1 GiB and 5 s of CPU time.

usage: excess.py KIND COMMAND...

The input goes to the command's standard input, and its errors to standard output.
"""
import contextlib
import itertools
import os
import resource
import subprocess
import sys

MOST_BYTES, MOST_SECONDS = 1 << 30, 5
HEAD = "entry @k(%p: tile<ptr<f32>>, %c: tile<i1>, %v0: tile<i32>, %v1: tile<i32>) {\n"


def chain(count, shape, step):
    """Loads a tile, takes it through many steps, and stores it."""
    yield f"!t = tile<{shape}xf32>\n!p = tile<{shape}xptr<f32>>\n!i = tile<{shape}xi32>\n{HEAD}"
    yield "%r = reshape %p : tile<ptr<f32>> -> tile<1xptr<f32>>\n%b = broadcast %r : tile<1xptr<f32>> -> !p\n"
    yield "%i = iota : !i\n%q = offset %b, %i : !p, !i -> !p\n%x0, %t = load_ptr_tko weak %q : !p -> !t, token\n"
    yield from (step.format(i, i + 1) + "\n" for i in range(count))
    yield f"store_ptr_tko weak %q, %x{count} : !p, !t -> token\n}}\n"


def table(count):
    return '#table = dense<"0x' + bytes(range(256)).hex() * (count // 256) + f'"> : tile<{count}xi8>\n'


INPUTS = {
    "endless": lambda: itertools.repeat(" " * 65536),
    "ops": lambda: [HEAD, "make_token : token\n" * (1 << 20), "}"],
    "values": lambda: [HEAD, "get_tile_block_id : tile<i32>\n" * (1 << 20), "}"],
    "regions": lambda: [HEAD, "if %c {" * 100000],
    "types": lambda: ["entry @k(%p: ", "tile<" * 100000],
    "locations": lambda: ["entry @k() {} loc(", "fused[" * 100000],
    "alias-cycle": lambda: ["!a = tile<!b>\n!b = ptr<!a>\nentry @k(%p: !a) {}"],
    "shape": lambda: ["entry @k() { iota : tile<4611686018427387904x4xi32> }"],
    "constants": lambda: [table(1 << 16), HEAD, "constant #table\n" * 2000, "}"],
    "globals": lambda: [f"global @g{i} <i64: 1> : tile<16777216xi64>\n" for i in range(100)],
    "alloca": lambda: ["entry @k() { alloca num_elem = 9223372036854775807, alignment = 8 : tile<ptr<i64>> }"],
    "alignment": lambda: ["global @g alignment = 4611686018427387904 <i8: 0> : tile<1xi8>"],
    "parameters": lambda: ["module @m {\nparam $L = [" + "1, " * 9999 + "1]\n", "$L " * 10000, "}"],
    "origins": lambda: [f'#l = loc("{"a" * 100000}":1:1)\n', HEAD, "make_token : token loc(#l)\n" * 10000, "}"],
    "unrolled": lambda: chain(20000, 32768, "%x{1} = mulf %x{0}, %x{0} : !t"),
    "chain": lambda: chain(200000, 1 << 20, "%x{1} = negf %x{0} : !t"),
    "tiles": lambda: ["entry @k() {", "iota : tile<16777216xi32>\n" * 1000, "}"],
}


def main(kind, *command):
    resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, resource.getrlimit(resource.RLIMIT_STACK)[1]))
    tool = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=sys.stdout)
    with contextlib.suppress(BrokenPipeError), tool.stdin:
        for text in INPUTS[kind]():
            tool.stdin.write(text.encode())
    _, status, usage = os.wait4(tool.pid, 0)
    size, seconds = usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime
    print(f"{kind}: {size >> 20} MiB, {seconds:.2f} s", file=sys.stderr)
    assert os.waitstatus_to_exitcode(status) == 1, f"expected exit code 1, found {os.waitstatus_to_exitcode(status)}"
    assert size <= MOST_BYTES and seconds <= MOST_SECONDS


if __name__ == "__main__":
    main(*sys.argv[1:])
