"""Blocks that hold scratch memory while they wait for each other: they end, or the kernel fails and says why."""
import numpy as np
from harness import ROOT, WORK, attempt, finish, run

BARRIER = (ROOT / "test/Lowering/Inputs/grid-barrier.mlir").read_text()


def meet(blocks, words):
    (WORK / "barrier.mlir").write_text(BARRIER.replace("262144", str(words)))
    np.save(WORK / "count.npy", np.zeros(1, np.int32))
    run("tile-run", WORK / "barrier.mlir", "--device=cuda", "--grid", blocks, "--save", f"0={WORK}/count.npy", "--",
        WORK / "count.npy")
    assert np.load(WORK / "count.npy") == [blocks]


def a_block_on_every_multiprocessor_has_a_frame():
    meet(132, 2**18)


def blocks_past_the_cap_fail_with_a_message():
    try:
        meet(132, 2**23)
    except AssertionError as failure:
        assert "scratch memory" in str(failure), failure
        return str(failure).splitlines()[1]
    raise AssertionError("132 frames of 32 MiB are more than the cap")


finish([attempt(a_block_on_every_multiprocessor_has_a_frame), attempt(blocks_past_the_cap_fail_with_a_message)])
