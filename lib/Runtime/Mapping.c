// Tensors of the host that the interpreter or the simulator keeps as buffers, from one launch to the next.
#include "Runtime/SharedDevice.h"
#include "Runtime/Tensor.h"

// What a buffer's label points to.
typedef struct {
  int64_t strides[MAX_RANK]; // first, so that the label leads back here
  Arena *arena;
} Description;

typedef struct {
  TileDevice *device;
  const char *name;
  Tensor tensor;
  size_t extent;
  bool is_read_only;
  uint64_t address;
} Mapping;

static TileStatus map(void *data) {
  Mapping *mapping = data;
  const Tensor *tensor = &mapping->tensor;
  TileContext *context = mapping->device->context;
  Arena *arena = tile_arena_create(context);
  Description *description = NEW(arena, Description);
  description->arena = arena;
  for (int dim = 0; dim < tensor->rank; dim++)
    description->strides[dim] = tensor->shape[dim] > 1 ? tensor->strides[dim] : 0;
  MemoryLabel label = {tile_format(arena, "%s", mapping->name), (tensor->item_bits + 7) / 8, tensor->rank,
                       description->strides, mapping->is_read_only};
  // An empty tensor may have no data, but a buffer without bytes would count as freed.
  void *bytes = tensor->address ? (void *)tensor->address : description;
  if (tile_memory_borrow(mapping->device->device->memory, bytes, mapping->extent, label, &mapping->address))
    return TILE_OK;
  tile_arena_destroy(arena);
  return tile_error(context, NO_LOCATION, "the tensor '%s' is too large for %s", mapping->name,
                    tile_device_name(mapping->device));
}

static const char *find_fault(const DLTensor *given, Mapping *mapping) {
  const char *fault = tile_describe_tensor(given, &mapping->tensor);
  if (fault)
    return fault;
  if (given->device.device_type != kDLCPU && given->device.device_type != kDLCUDAHost)
    return "must be in the host's memory";
  if (!tile_tensor_extent(&mapping->tensor, &mapping->extent))
    return "is too large";
  return !given->data && mapping->extent ? "has elements, but its data is NULL" : NULL;
}

TileStatus tile_device_map(TileContext *context, TileDevice *device, const char *name, const void *dl_tensor,
                           int is_read_only, const void **address) {
  *address = NULL;
  if (device->cuda)
    return tile_fail(context, TILE_ERROR_UNSUPPORTED, NO_LOCATION,
                     "only the interpreter and the simulator map tensors; on a GPU, pass a tensor's own address");
  Mapping mapping = {device, name ? name : "<tensor>", .is_read_only = is_read_only};
  const char *fault = find_fault(dl_tensor, &mapping);
  if (fault)
    return tile_error(context, NO_LOCATION, "the tensor '%s' %s", mapping.name, fault);
  TILE_TRY(tile_with_device(context, device, map, &mapping));
  *address = (const void *)(uintptr_t)mapping.address;
  return TILE_OK;
}

void tile_device_unmap(TileDevice *device, const void *address) {
  CudaScope outer = tile_device_lock(device, NULL);
  Memory *memory = device->device->memory;
  const MemoryBuffer *buffer = memory ? tile_memory_buffer(memory, (uintptr_t)address) : NULL;
  if (buffer && buffer->bytes && buffer->is_borrowed && buffer->address == (uintptr_t)address) {
    tile_arena_destroy(((const Description *)buffer->label.strides)->arena);
    tile_memory_return(memory, (size_t)(buffer - memory->buffers.items), 1);
  }
  tile_device_unlock(device, outer);
}
