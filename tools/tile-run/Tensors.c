#include "tile-run/Tensors.h"

static void destroy_device(void *device) {
  tile_device_destroy(*(TileDevice **)device);
}

TileStatus tile_open_public_device(Arena *arena, const Device *chosen, TileDevice **device) {
  const DeviceOptions *options = &chosen->options;
  TileDeviceKind kind = options->kind == DEVICE_CUDA  ? TILE_DEVICE_CUDA
                        : options->kind == DEVICE_SIM ? TILE_DEVICE_SIMULATOR
                                                      : TILE_DEVICE_INTERPRETER;
  TileDevice **opened = NEW(arena, TileDevice *);
  tile_arena_defer(arena, destroy_device, (void *)opened);
  TILE_TRY(tile_device_create(tile_arena_context(arena), kind,
                              &(TileDeviceOptions){sizeof(TileDeviceOptions), options->target->name}, opened));
  *device = *opened;
  return TILE_OK;
}

TileStatus tile_copy_array(Tool *tool, TileDevice *device, const NpyArray *array, const Type *pointee,
                           DLTensor *tensor) {
  int64_t *shape = NEW_ARRAY(tool->arena, int64_t, array->rank);
  for (int dim = 0; dim < array->rank; dim++)
    shape[dim] = (int64_t)array->shape[dim];
  DLDevice place = {tile_device_kind(device) == TILE_DEVICE_CUDA ? kDLCUDA : kDLCPU, tile_device_ordinal(device)};
  *tensor = (DLTensor){NULL, place, array->rank, tile_dlpack_type(pointee->kind), shape};
  TILE_TRY(tile_device_allocate(tool->context, device, array->size, &tensor->data));
  return tile_device_write(tool->context, device, tensor->data, array->data, array->size);
}
