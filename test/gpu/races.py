#!/usr/bin/env python3
"""Looks for races that only a full machine shows. Needs a GPU, PyTorch, cuda-tile, and our tileiras on PATH.

usage: races.py [LAUNCHES [KERNEL...]]

Each kernel is launched many times at full size, with heavy stores in its loop and mostly with several blocks to an SM.
None has an atomic, so every launch must give the same bits.
"""
import sys

import cuda.tile as ct
import torch

Int = ct.Constant[int]
LENGTH, SEQUENCES, GROUP_STEPS = 4096, 528, 8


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


def load_tile(array, step, T):
    return ct.load(array, (ct.bid(0), step, 0), (1, T, T), padding_mode=ct.PaddingMode.ZERO).reshape((T, T))


def store_tile(array, step, tile, T):
    ct.store(array, (ct.bid(0), step, 0, 0), tile.astype(array.dtype).reshape((1, 1, T, T)))


def load_below(gates, index, limit):
    """Gates are below 1, so they serve as a table of flags, sizes or pages too."""
    return ct.astype(ct.load(gates, (ct.bid(0), index), ()) * limit, ct.int32)


def scores_of(left, right, T):
    return ct.mma(left, ct.transpose(right), ct.zeros((T, T), ct.float32))


def backward_queries(keys, values, gates, states, narrow_states, T: Int):
    """Attention backward with three MMAs, of which two share an operand."""
    query, slope = load_tile(values, 0, T), load_tile(keys, 0, T)
    shift = ct.load(gates, (ct.bid(0), 0), (1, T)).reshape((T, 1))
    total = ct.zeros((T, T), ct.float32)
    for step in range(states.shape[1]):
        store_tile(states, step, total, T)
        key, value = load_tile(keys, step, T), load_tile(values, step, T)
        weights = ct.exp2(scores_of(query, key, T) / T - shift)
        total = ct.mma((weights * scores_of(slope, value, T)).astype(keys.dtype), key, total)


def backward_keys(keys, values, gates, states, narrow_states, T: Int):
    """Attention backward with four MMAs and two accumulators."""
    key, value = load_tile(values, 0, T), load_tile(keys, 0, T)
    key_total, value_total = ct.zeros((T, T), ct.float32), ct.zeros((T, T), ct.float32)
    for step in range(states.shape[1]):
        store_tile(states, step, key_total, T)
        store_tile(narrow_states, step, value_total, T)
        query, slope = load_tile(keys, step, T), load_tile(values, step, T)
        weights = ct.exp2(scores_of(key, query, T) / T - ct.load(gates, (ct.bid(0), step), (1, T)))
        value_total = ct.mma(weights.astype(keys.dtype), slope, value_total)
        key_total = ct.mma((weights * scores_of(value, slope, T)).astype(keys.dtype), query, key_total)


def latent_attention(keys, values, gates, states, narrow_states, T: Int):
    """Three MMAs in a chain, as in MLA."""
    query, rotary_query = load_tile(values, 0, T), load_tile(keys, 0, T)
    total, top = ct.zeros((T, T), ct.float32), ct.zeros((T, 1), ct.float32)
    for step in range(states.shape[1]):
        store_tile(states, step, total, T)
        latent = load_tile(keys, step, T)
        scores = ct.mma(rotary_query, ct.transpose(load_tile(values, step, T)), scores_of(query, latent, T)) / T
        new_top = ct.maximum(top, ct.max(scores, 1, keepdims=True))
        total = ct.mma(ct.exp2(scores - new_top).astype(keys.dtype), latent, total * ct.exp2(top - new_top))
        top = new_top


def while_loop(keys, values, gates, states, narrow_states, T: Int):
    total, step = ct.zeros((T, T), ct.float32), 0
    while step < states.shape[1]:
        store_tile(states, step, total, T)
        total = ct.mma(load_tile(keys, step, T), load_tile(values, step, T), total)
        step += 1


def loads_inside_if(keys, values, gates, states, narrow_states, T: Int):
    total = ct.zeros((T, T), ct.float32)
    for step in range(states.shape[1]):
        store_tile(states, step, total, T)
        if load_below(gates, step, 3) > 0:
            total = ct.mma(load_tile(keys, step, T), load_tile(values, step, T), total)


def loads_outside_if(keys, values, gates, states, narrow_states, T: Int):
    total = ct.zeros((T, T), ct.float32)
    for step in range(states.shape[1]):
        store_tile(states, step, total, T)
        left, right = load_tile(keys, step, T), load_tile(values, step, T)
        if load_below(gates, step, 3) > 0:
            total = ct.mma(left, right, total)


def f16_accumulator(keys, values, gates, states, narrow_states, T: Int):
    total = ct.zeros((T, T), ct.float16)
    for step in range(states.shape[1]):
        store_tile(states, step, total, T)
        total = ct.mma(load_tile(keys, step, T), load_tile(values, step, T), total)


def block_scaled(keys, values, gates, states, narrow_states, T: Int):
    total = ct.zeros((T, T), ct.float32)
    for step in range(states.shape[1]):
        store_tile(states, step, total, T)
        row_scales = ct.load(gates, (ct.bid(0), step), (1, T)).reshape((T, 1))
        scale = ct.load(gates, (ct.bid(0), step), (1, 1))
        total += scores_of(load_tile(keys, step, T), load_tile(values, step, T), T) * row_scales * scale


def groups(keys, values, gates, states, narrow_states, T: Int):
    """The tensors start and end elsewhere in each iteration of the outer loop, and some are empty."""
    for group in range(states.shape[1] // GROUP_STEPS):
        start, rows = group * GROUP_STEPS * T, max(load_below(gates, group, (GROUP_STEPS + 2) * T) - 2 * T, 0)
        left, right = keys.slice(1, start, start + rows), values.slice(1, start, start + rows)
        total = ct.zeros((T, T), ct.float32)
        for step in range(ct.cdiv(rows, T)):
            store_tile(states, group * GROUP_STEPS + step, total, T)
            total = ct.mma(load_tile(left, step, T), load_tile(right, step, T), total)
        store_tile(narrow_states, group, total, T)


def load_page(values, gates, slot, T):
    page = load_below(gates, slot, values.shape[1] // (T // 4))
    return ct.load(values, (ct.bid(0), page, 0), (1, T // 4, T)).reshape((T // 4, T))


def pages(keys, values, gates, states, narrow_states, T: Int):
    total = ct.zeros((T, T), ct.float32)
    for step in range(states.shape[1]):
        store_tile(states, step, total, T)
        upper = ct.cat((load_page(values, gates, 4 * step, T), load_page(values, gates, 4 * step + 1, T)), 0)
        lower = ct.cat((load_page(values, gates, 4 * step + 2, T), load_page(values, gates, 4 * step + 3, T)), 0)
        total = ct.mma(load_tile(keys, step, T), ct.cat((upper, lower), 0), total)


def dependent_launch(keys, values, gates, states, narrow_states, T: Int):
    ct.grid_dependency_control_wait()
    total = ct.zeros((T, T), ct.float32)
    for step in range(states.shape[1]):
        store_tile(states, step, total, T)
        total = ct.mma(load_tile(keys, step, T), load_tile(values, step, T), total)


# Each kernel, with the type of its keys and values.
KERNELS = {
    **dict.fromkeys([running_state, converted_operand, biased_scores, backward_queries, backward_keys, latent_attention,
                     while_loop, loads_inside_if, loads_outside_if, groups, pages, dependent_launch], torch.bfloat16),
    f16_accumulator: torch.float16,
    block_scaled: torch.float8_e4m3fn,
}
# A tile and its hints. The last has two warpgroups, which share each stage.
VARIANTS = [(64, {"occupancy": 2}), (64, {"occupancy": 4}), (64, {"occupancy": 2, "num_ctas": 2}), (128, {})]


def count_differing(kernel, dtype, tile, launches):
    torch.manual_seed(0)
    keys, values = (torch.randn(SEQUENCES, LENGTH, tile, device="cuda").to(dtype) for _ in range(2))
    gates = torch.rand(SEQUENCES, LENGTH, device="cuda")
    first, differing = None, 0
    for _ in range(launches):
        outputs = [torch.zeros(SEQUENCES, LENGTH // tile, tile, tile, dtype=output_type, device="cuda")
                   for output_type in (torch.float32, torch.bfloat16)]
        ct.launch(torch.cuda.current_stream(), (SEQUENCES,), kernel, (keys, values, gates, *outputs, tile))
        first = first or outputs
        differing += not all(map(torch.equal, first, outputs))
    assert first[0].any() and first[0].isfinite().all()
    return differing


def main():
    launches, failed = int(sys.argv[1]) if len(sys.argv) > 1 else 100, False
    chosen = [function for function in KERNELS if function.__name__ in sys.argv[2:]]
    if len(chosen) < len(set(sys.argv[2:])):
        sys.exit(f"the kernels are {', '.join(function.__name__ for function in KERNELS)}")
    for function in chosen or KERNELS:
        for tile, hints in VARIANTS:
            differing = count_differing(ct.kernel(function, **hints), KERNELS[function], tile, launches)
            print(f"{function.__name__} {tile} {hints}: {differing} of {launches} launches differ from the first",
                  flush=True)
            failed |= differing > 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
