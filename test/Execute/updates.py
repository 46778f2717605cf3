# RUN: %execute
"""Updates in place as cutile-rs writes them: only the data orders the load and the store, and no token."""
import numpy as np
from harness import Check, array, random, tile


def view_of(state):
    rows, columns = state.shape
    tensor = f"tensor_view<{rows}x{columns}xf32, strides=[{columns},1]>"
    view = f"partition_view<tile=({rows}x{columns}), {tensor}>"
    return view, tile(state.shape, "f32"), f"""
        %aligned = assume div_by<16>, %state : $state
        %tensor = make_tensor_view %aligned, shape = [{rows}, {columns}], strides = [{columns}, 1] : {tensor}
        %tiles = make_partition_view %tensor : {view}
        %start = make_token : token"""


def update(name, state, new, updated, shape):
    """`new` makes %new from %old, which is also broadcast to `shape` after the store."""
    view, type, before = view_of(state)
    return Check(f"{name} {state.shape}", f"""{before}
        %old, %loaded = load_view_tko weak %tiles[%zero, %zero] token = %start : {view}, tile<i32> -> {type}, token
        {new.replace("$type", type)}
        %stored = store_view_tko weak %new, %tiles[%zero, %zero] token = %start : {type}, {view}, tile<i32> -> token
        %r = broadcast %old : {type} -> $r""",
                 outputs={"r": np.broadcast_to(state, shape).copy()}, memory={"state": (state, updated)})


def checks():
    # Every thread loads the first two. The last is too large for registers, and so could be loaded again later.
    for shape, wide in ((1, 1), (64, 64)), ((1, 64), (64, 64)), ((256, 256), (256, 256)):
        state = random(shape, "f32", 1, 9)
        yield update("doubled", state, "%new = addf %old, %old : $type", 2 * state, wide)
    for side in 8, 64, 256:
        state = array(np.arange(side * side).reshape(side, side), "f32")
        yield update("transposed", state, "%new = permute %old [1, 0] : $type -> $type", state.T.copy(), state.shape)
