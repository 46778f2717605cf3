// From addresses to the host's memory, with the checks of bounds and alignment.
#include "Sim/Machine.h"

#include <inttypes.h>
#include <string.h>

uint64_t tile_sim_address(const Warp *warp, const Operand *operand, Space space, uint32_t lane) {
  uint64_t address = warp->rows[operand->row][lane] + operand->value;
  if (space == SPACE_GENERIC)
    return address;
  // An instruction for global memory must not reach the other spaces through their windows.
  if (space == SPACE_GLOBAL)
    return space_of(address) == SPACE_GLOBAL ? address : (uint32_t)address;
  return window_of(space) + (uint32_t)address;
}

static char *find_shared(const Warp *warp, uint64_t address, uint32_t size) {
  const Extents *variables = &warp->block->kernel->shared_variables;
  const Cta *owner = tile_sim_owner(warp, address);
  uint64_t offset = address & low_mask(CTA_SHIFT);
  if (!variables->count || !owner || !owner->live_warps)
    return NULL;
  for (const Extent *variable = variables->items; variable != variables->items + variables->count; variable++)
    if (offset >= variable->address && offset + size <= variable->address + variable->size)
      return owner->shared + offset;
  uint64_t dynamic = warp->block->kernel->dynamic_shared;
  return dynamic && offset >= dynamic && offset + size <= warp->block->machine->shared_size ? owner->shared + offset
                                                                                            : NULL;
}

static char *find(const Warp *warp, uint32_t lane, uint64_t address, uint32_t size) {
  const Machine *machine = warp->block->machine;
  const SimKernel *kernel = machine->kernel;
  Space space = space_of(address);
  uint64_t offset = address - window_of(space);
  switch (space) {
  case SPACE_SHARED:
    return find_shared(warp, address, size);
  case SPACE_LOCAL:
    return offset && offset + size <= kernel->local_size ? warp->local + lane * kernel->local_size + offset : NULL;
  case SPACE_CONSTANT:
    return offset && offset + size <= kernel->constants.size ? machine->constants + offset : NULL;
  default:
    return tile_memory_find(kernel->memory, address, size);
  }
}

static const char *describe(const Block *block, uint64_t address, uint32_t size) {
  static const char *const names[] = {
      [SPACE_SHARED] = "shared", [SPACE_LOCAL] = "local", [SPACE_CONSTANT] = "constant"};
  Space space = space_of(address);
  if (space == SPACE_GLOBAL)
    return tile_memory_describe(block->kernel->memory, block->arena, address, size);
  return tile_format(block->arena, "%u %s at %s address %" PRIu64, size, size == 1 ? "byte" : "bytes", names[space],
                     address - window_of(space));
}

char *tile_sim_locate(Warp *warp, uint32_t lane, uint64_t address, uint32_t size, uint32_t alignment) {
  char *bytes = find(warp, lane, address, size);
  if (bytes && !(address & (alignment - 1)))
    return bytes;
  const char *place = describe(warp->block, address, size);
  const Cta *owner = space_of(address) == SPACE_SHARED ? tile_sim_owner(warp, address) : NULL;
  if (bytes)
    tile_sim_fault(warp, lane, "misaligned access: %s, which is no multiple of %u", place, alignment);
  else if (owner && !owner->live_warps)
    tile_sim_fault(warp, lane, "access to the shared memory of CTA %u, which has exited", owner->rank);
  else
    tile_sim_fault(warp, lane, "out-of-bounds access: %s", place);
  return NULL;
}

bool tile_sim_read(const Accessor *accessor, uint64_t address, void *bytes, uint32_t size, uint32_t alignment) {
  const char *place = tile_sim_locate(accessor->warp, accessor->lane, address, size, alignment);
  if (!place)
    return false;
  if (space_of(address) <= SPACE_SHARED)
    tile_sim_record_read(accessor, tile_sim_absolute(accessor->warp, address), size);
  memcpy(bytes, place, size);
  return true;
}

bool tile_sim_write(const Accessor *accessor, uint64_t address, const void *bytes, uint32_t size, uint32_t alignment) {
  char *place = tile_sim_locate(accessor->warp, accessor->lane, address, size, alignment);
  if (!place)
    return false;
  if (space_of(address) == SPACE_CONSTANT) {
    tile_sim_fault(accessor->warp, accessor->lane, "store to read-only memory: %s",
                   describe(accessor->warp->block, address, size));
    return false;
  }
  if (space_of(address) <= SPACE_SHARED)
    tile_sim_record_write(accessor, tile_sim_absolute(accessor->warp, address), size, place, bytes);
  memcpy(place, bytes, size);
  return true;
}
