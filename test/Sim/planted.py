"""Plants one fault at a time in a good pipeline, and checks that every seed catches it: planted.py FOLDER."""

import dataclasses
import re
import sys
from pathlib import Path

import blackwell_forms
import numpy as np
import tensor_forms
from harness import run

WRONG = "the result is wrong"
TMA, CP_ASYNC = tensor_forms.tma_pipeline(), tensor_forms.cp_async_pipeline()
STORE = tensor_forms.tensor_copy("tma_store", "f16", [64, 8], [64, 8], [0, 0], 128)
OUTSIDE = tensor_forms.tensor_copy("tma_load", "f16", [64, 8], [64, 8], [0, 8], 128)
TIGHT = dataclasses.replace(TMA, expected=TMA.expected[: tensor_forms.ROWS * 256])
# Its threads also read each stage, and fence before they release it.
READING = "ld.shared.b32 %r2, [%s+64];\nfence.proxy.async.shared::cta; // after reading\nbar.sync 1, 128;\n"
READS = dataclasses.replace(TMA, ptx=TMA.ptx.replace("// product 0\n", "\n" + READING))
FULL, EMPTY = (rf"\{{ again: \S+ %p1, \[%s\+{place}\].*" for place in (tensor_forms.FULL, tensor_forms.EMPTY))
TCGEN = blackwell_forms.tcgen05_pipeline()
DONE = rf"\{{ again: \S+ %p1, \[%s\+{blackwell_forms.DONE}\]"
IN_FLIGHT, NO_BEFORE, NO_AFTER = "in flight: ", "missing .*before_thread_sync: ", "missing .*after_thread_sync: "

# A name, the good form, a pattern, what replaces it, and what must then be said.
FAULTS = [
    ("barrier in the epilogue", TMA, r"bar.sync 1, 128;", "", "race: .* shared memory .* no barrier"),
    ("barrier after mbarrier.init", TMA, r"bar.sync 0;", "", "race: reads shared|no initialised mbarrier"),
    ("barrier before a product", CP_ASYNC, r"bar.sync 2;", "", "race: reads shared .* asynchronous write"),
    ("warp barrier", TMA, r"bar.warp.sync -1;", "", "race: .* shared memory|invalid tensor map"),
    ("wait for cp.async", CP_ASYNC, r"cp.async.wait_group 1;", "", "race: reads shared .* asynchronous write"),
    ("wait one group short", CP_ASYNC, r"cp.async.wait_group 1;", "cp.async.wait_group 2;", "race: reads shared"),
    ("wait for a full stage", TMA, FULL, "", "race: |deadlock: "),
    ("wait for an empty stage", TMA, EMPTY, "", "race: writes shared|too many arrivals"),
    ("wait before freeing a stage", TMA, r"wgmma.wait.*product 0", "", "race: writes shared .* asynchronous read"),
    ("wait for the last product", TMA, r"wgmma.wait.*product 3", "", "accumulator in flight: %d0 "),
    ("wait for a store", STORE, r"cp.async.bulk.wait_group 0;", "", "missing wait: the block ends"),
    ("proxy fence before a product", CP_ASYNC, r"fence.proxy.async.*", "", "missing proxy fence: reads shared"),
    ("proxy fence before a store", STORE, r"fence.proxy.async.*", "", "missing proxy fence: reads shared"),
    ("proxy fence too early", CP_ASYNC, r"(cp.async.wait_group 1;)\n(.*)", r"\2\n\1", "missing proxy fence"),
    ("proxy fence of another space", CP_ASYNC, r"async.shared::cta;", "async.global;", "missing proxy fence"),
    ("proxy fence after reading a stage", READS, r"fence.*after reading", "", "proxy fence: writes shared .* read of"),
    ("proxy fence before reading", READS, r"(ld.shared.*)\n(.*after reading)", r"\2\n\1", "proxy fence: writes shared"),
    ("relaxed wait", TMA, r"try_wait.parity", "try_wait.parity.relaxed.cta", "race: "),
    ("relaxed release", TMA, r"(@%first mbarrier.arrive)(.shared)", r"\1.relaxed.cta\2", "race: writes shared"),
    ("tensor map fence", TMA, r"fence.proxy.tensormap.*map1.*", "", "missing proxy fence: no fence.proxy.tensormap"),
    ("wgmma.fence", TMA, r"wgmma.fence.*", "", "missing wgmma.fence"),
    ("swizzle of the copies", CP_ASYNC, r"and.b32 %r7, %r5, 7;", "and.b32 %r7, %r5, 3;", WRONG),
    ("swizzle of the tensor map", TMA, r"(swizzle_mode.*), 3;", r"\1, 0;", WRONG),
    ("swizzle of the descriptor", TMA, r"%x2, 0x4", "%x2, 0x8", WRONG),
    ("mask one too long", TMA, r"setp.lt.u32 %p1", "setp.le.u32 %p1", WRONG),
    ("mask one past the buffer", TIGHT, r"setp.lt.u32 %p1", "setp.le.u32 %p1", "out-of-bounds access"),
    ("null tensor, box outside", OUTSIDE, r"(global_address.*), %x0;", r"\1, 0;", "touches the tensor's address"),
    ("mask one too short", TMA, r"%r3, 50;", "%r3, 49;", WRONG),
    ("too few bytes expected", TMA, r"(expect_tx.*), 16384", r"\1, 8192", "race: |deadlock: "),
    ("too many bytes expected", TMA, r"(expect_tx.*), 16384", r"\1, 16400", "deadlock: .* and 16 bytes"),
    ("tcgen05.wait::st", TCGEN, r"tcgen05.wait::st.*", "", IN_FLIGHT + "writes .* earlier store"),
    ("tcgen05.wait::ld", TCGEN, r"tcgen05.wait::ld.*worker 0", "", IN_FLIGHT + "writes .* earlier load"),
    ("tcgen05.wait::ld before freeing", TCGEN, r"tcgen05.wait::ld.*worker 1", "", IN_FLIGHT + "frees .* earlier load"),
    ("wait for an MMA", TCGEN, DONE + ", 1.*", "", IN_FLIGHT + "(reads .* earlier MMA|writes .* earlier load)"),
    ("commit by another thread", TCGEN, r"@%p2( .*commit)", r"setp.eq.u32 %p0, %t, 129; @%p0\1", IN_FLIGHT + "reads"),
    ("arrival for a commit", TCGEN, r"tcgen05.commit\S+", "mbarrier.arrive.shared.b64 _,", IN_FLIGHT + "reads"),
    ("fence after a store", TCGEN, r".*before.*worker 0", "", NO_BEFORE + "writes .* earlier store"),
    ("fence after a load", TCGEN, r".*before.*worker 1", "", NO_BEFORE + "writes .* earlier load"),
    ("fence before freeing", TCGEN, r".*before.*last", "", NO_BEFORE + "frees"),
    ("fence after the arrival", TCGEN, r"(.*before.*worker 0)\n(.*)", r"\2\n\1", NO_BEFORE),
    ("fence before the first MMA", TCGEN, r".*after.*issuer 0", "", NO_AFTER + "writes .* earlier store"),
    ("fence before the second MMA", TCGEN, r".*after.*issuer 1", "", NO_AFTER + "writes .* earlier load"),
    ("fence before a load", TCGEN, r".*after.*worker 0", "", NO_AFTER + "reads .* earlier MMA"),
    ("fence before the wait", TCGEN, r"(.*)\n(.*after.*worker 1)", r"\2\n\1", NO_AFTER + "reads"),
    ("proxy fence before an MMA", TCGEN, r"fence.proxy.async.*", "", "missing proxy fence: reads shared"),
    ("operand overwritten", TCGEN, rf"({DONE}, 1)", r"@%first st.shared.b32 [%s], -1; \1", "race: .* shared memory"),
    ("warp outside its lanes", TCGEN, r"%r5, %t, 96;", "%r5, %t, 32;", "wrong lanes: warp [23] "),
    ("memory left allocated", TCGEN, r"tcgen05.dealloc.*", "", "tensor memory left allocated"),
    # These are right too.
    ("relaxed arrival", TCGEN, r"(mbarrier.arrive)(.shared)", r"\1.relaxed.cta\2", "^$"),
    ("relaxed last wait", TCGEN, rf"parity(\S+ %p1, .%s.{blackwell_forms.DONE}., 1)", r"parity.relaxed.cta\1", "^$"),
    ("fence after reading a stage", READS, r"// after reading", "", "^$"),
    ("fence on the reader's side", CP_ASYNC, r"(fence.proxy.async.*)\n(.*)", r"\2\n\1", "^$"),
    ("wait for reading alone", STORE, r"wait_group 0;", "wait_group.read 0;", "^$"),
]


def main(folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    failures = 0
    for name, good, pattern, replacement, report in FAULTS:
        ptx, count = re.subn(pattern, replacement, good.ptx)
        assert count, f"{name}: nothing matches {pattern}"
        for seed in range(6):
            form = dataclasses.replace(good, ptx=ptx)
            output, said = run("tile-run", folder, form, ["--device=sim", f"--seed={seed}"])
            if output is not None and not np.array_equal(output, good.expected):
                said = WRONG
            if not re.search(report, said):
                print(f"{name}, seed {seed}: expected '{report}', found '{said}'")
                failures += 1
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
