#!/usr/bin/env python3
"""Looks for races that only a full machine shows. Needs a GPU, PyTorch, cuda-tile, and our tileiras on PATH.

usage: races.py [LAUNCHES]

Each kernel is launched many times at full size, with several blocks to an SM and heavy stores in its loop. None has an
atomic, so every launch must give the same bits.
"""
import sys

import cuda.tile as ct
import torch

Int = ct.Constant[int]
TILE, STEPS, SEQUENCES = 64, 64, 528


def running_state(keys, values, gates, states, narrow_states, T: Int):
    """The threads read the keys and the gates from their stages, behind stores that fill the memory pipeline."""
    row = ct.bid(0)
    state = ct.zeros((T, T), ct.float32)
    for step in range(states.shape[1]):
        ct.store(states, (row, step, 0, 0), state.reshape((1, 1, T, T)))
        ct.store(narrow_states, (row, step, 0, 0), state.astype(ct.bfloat16).reshape((1, 1, T, T)))
        key = ct.load(keys, (row, step, 0), (1, T, T)).reshape((T, T))
        gate = ct.load(gates, (row, step), (1, T)).reshape((T, 1))
        gated = (key.astype(ct.float32) * gate).astype(ct.bfloat16)
        value = ct.load(values, (row, step, 0), (1, T, T)).reshape((T, T))
        state = ct.mma(ct.transpose(gated), value, state * 0.5)


def converted_operand(keys, values, gates, states, narrow_states, T: Int):
    """The left operand comes through registers, as quantised weights do."""
    row = ct.bid(0)
    total = ct.zeros((T, T), ct.float32)
    for step in range(states.shape[1]):
        ct.store(states, (row, step, 0, 0), total.reshape((1, 1, T, T)))
        left = ct.load(keys, (row, step, 0), (1, T, T)).reshape((T, T)).astype(ct.float16)
        right = ct.load(values, (row, step, 0), (1, T, T)).reshape((T, T)).astype(ct.float16)
        total = ct.mma(left, right, total)


def biased_scores(keys, values, gates, states, narrow_states, T: Int):
    """A vector beside a chain of two products, as attention's bias is."""
    row = ct.bid(0)
    query = ct.load(values, (row, 0, 0), (1, T, T)).reshape((T, T))
    total = ct.zeros((T, T), ct.float32)
    for step in range(states.shape[1]):
        ct.store(states, (row, step, 0, 0), total.reshape((1, 1, T, T)))
        bias = ct.load(gates, (row, step), (1, T))
        key = ct.load(keys, (row, step, 0), (1, T, T)).reshape((T, T))
        scores = (ct.mma(query, ct.transpose(key), ct.zeros((T, T), ct.float32)) + bias).astype(ct.bfloat16)
        ct.store(narrow_states, (row, step, 0, 0), scores.reshape((1, 1, T, T)))
        total = ct.mma(scores, ct.load(values, (row, step, 0), (1, T, T)).reshape((T, T)), total)


def count_differing(kernel, launches):
    torch.manual_seed(0)
    keys, values = (torch.randn(SEQUENCES, STEPS * TILE, TILE, device="cuda").bfloat16() for _ in range(2))
    gates = torch.rand(SEQUENCES, STEPS * TILE, device="cuda")
    first, differing = None, 0
    for _ in range(launches):
        outputs = [torch.zeros(SEQUENCES, STEPS, TILE, TILE, dtype=dtype, device="cuda")
                   for dtype in (torch.float32, torch.bfloat16)]
        ct.launch(torch.cuda.current_stream(), (SEQUENCES,), kernel, (keys, values, gates, *outputs, TILE))
        first = first or outputs
        differing += not all(map(torch.equal, first, outputs))
    assert first[0].any() and first[0].isfinite().all()
    return differing


def main():
    launches, failed = int(sys.argv[1]) if len(sys.argv) > 1 else 100, False
    for function in running_state, converted_operand, biased_scores:
        for hints in {"occupancy": 2}, {"occupancy": 4}, {"occupancy": 2, "num_ctas": 2}:
            differing = count_differing(ct.kernel(function, **hints), launches)
            print(f"{function.__name__} {hints}: {differing} of {launches} launches differ from the first", flush=True)
            failed |= differing > 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
