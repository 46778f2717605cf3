// Arrays as tensors on a public device, which is what the tuner and host programs take.
#pragma once

#include "Common/Tool.h"
#include "Runtime/Npy.h"
#include "Runtime/SharedDevice.h"
#include "Runtime/Tensor.h"

// Opens a device of the kind and the target of `chosen`, until the arena goes.
TILE_CHECKED TileStatus tile_open_public_device(Arena *arena, const Device *chosen, TileDevice **device);

TILE_CHECKED TileStatus tile_copy_array(Tool *tool, TileDevice *device, const NpyArray *array, const Type *pointee,
                                        DLTensor *tensor);
