// Tensor maps, and the bulk copies of boxes that they describe.
#include "Sim/Decoder.h"
#include "Sim/Machine.h"

#include <inttypes.h>
#include <string.h>

enum { MAP_SIZE = 128, MOST_RANK = 5, CHUNK_SIZE = 16, BOX_ALIGNMENT = 128, LONGEST_BOX_SIDE = 256 };
enum { ELEMENT_F16 = 6, ELEMENT_TF32 = 11, ELEMENT_TF32_FLUSHED = 12 };

// A map is opaque in PTX, so this layout is our own.
typedef struct {
  uint64_t address;
  uint64_t strides[MOST_RANK]; // in bytes, of dimensions 1 and up
  uint32_t sizes[MOST_RANK], box[MOST_RANK], steps[MOST_RANK];
  uint8_t last_dimension, element_type, interleave, swizzle, fills_with_nan;
  uint8_t reserved[15]; // stands for the fields that PTX cannot set, which must have been zeroed
} TensorMap;

_Static_assert(sizeof(TensorMap) == MAP_SIZE, "a tensor map is 1024 bits");

typedef struct {
  uint8_t offset, size;
  bool is_array;
} Field;

#define FIELD_NAMES                                                                                                    \
  "global_address global_stride global_dim box_dim element_stride rank elemtype interleave_layout swizzle_mode "       \
  "fill_mode"

static const Field fields[] = {
    {offsetof(TensorMap, address), 8},      {offsetof(TensorMap, strides), 8, true},
    {offsetof(TensorMap, sizes), 4, true},  {offsetof(TensorMap, box), 4, true},
    {offsetof(TensorMap, steps), 4, true},  {offsetof(TensorMap, last_dimension), 1},
    {offsetof(TensorMap, element_type), 1}, {offsetof(TensorMap, interleave), 1},
    {offsetof(TensorMap, swizzle), 1},      {offsetof(TensorMap, fills_with_nan), 1},
};

static const uint8_t element_sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};

typedef struct {
  TensorMap map;
  uint32_t rank, element_size;
  int64_t corner[MOST_RANK];
  uint32_t shared_address;
  Accessor shared, global;
} Copy;

static void set_unfenced(Block *block, uint64_t address, const Instruction *writer) {
  tile_map_put_bytes(block->arena, &block->unfenced_maps, &address, sizeof address, writer);
}

static void execute_replace(Warp *warp, const Instruction *instruction, Lanes lanes) {
  Field field = fields[instruction->variant];
  uint64_t offset = field.offset + (field.is_array ? instruction->operands[1].value * field.size : 0);
  FOR_EACH_LANE (lane, lanes) {
    Accessor accessor = tile_sim_accessor(warp, AGENT_THREAD, lane, 0);
    uint64_t address = tile_sim_address(warp, &instruction->operands[0], instruction->space, lane);
    char map[MAP_SIZE];
    if (!tile_sim_read(&accessor, address, map, MAP_SIZE, MAP_SIZE))
      return;
    memcpy(map + offset, &row_of(warp, instruction, 1 + field.is_array)[lane], field.size);
    tile_sim_write(&accessor, address, map, MAP_SIZE, MAP_SIZE);
    if (space_of(address) == SPACE_GLOBAL)
      set_unfenced(warp->block, address, instruction);
  }
}

// The warp copies the map as one, so what any lane did before is ordered before it, and it before what any does after.
static void execute_publish(Warp *warp, const Instruction *instruction, Lanes lanes) {
  if (!tile_sim_require_whole_warp(warp, lanes))
    return;
  uint64_t destination = tile_sim_address(warp, &instruction->operands[0], SPACE_GLOBAL, 0);
  uint64_t source = tile_sim_address(warp, &instruction->operands[1], SPACE_SHARED, 0);
  char map[MAP_SIZE];
  tile_sim_synchronize_lanes(warp, lanes);
  Accessor accessor = tile_sim_accessor(warp, AGENT_THREAD, 0, 0);
  if (tile_sim_read(&accessor, source, map, MAP_SIZE, MAP_SIZE))
    tile_sim_write(&accessor, destination, map, MAP_SIZE, MAP_SIZE);
  tile_sim_synchronize_lanes(warp, lanes);
  set_unfenced(warp->block, destination, instruction);
}

static void execute_acquire_map(Warp *warp, const Instruction *instruction, Lanes lanes) {
  FOR_EACH_LANE (lane, lanes) {
    Accessor accessor = tile_sim_accessor(warp, AGENT_THREAD, lane, 0);
    uint64_t address = tile_sim_address(warp, &instruction->operands[0], SPACE_GENERIC, lane);
    char map[MAP_SIZE];
    if (tile_sim_read(&accessor, address, map, MAP_SIZE, MAP_SIZE))
      set_unfenced(warp->block, address, NULL);
  }
}

static const char *check_dimension(Arena *arena, const TensorMap *map, uint32_t dimension) {
  if (!map->sizes[dimension])
    return tile_format(arena, "dimension %u has size 0", dimension);
  if (!map->box[dimension] || map->box[dimension] > LONGEST_BOX_SIDE)
    return tile_format(arena, "expected a box of 1 to %d in dimension %u, found %u", LONGEST_BOX_SIDE, dimension,
                       map->box[dimension]);
  if (map->steps[dimension] != 1)
    return tile_format(arena, "the simulator does not support an element stride of %u", map->steps[dimension]);
  if (dimension && (map->strides[dimension - 1] % CHUNK_SIZE || map->strides[dimension - 1] >> 40))
    return tile_format(arena, "expected a stride that is a multiple of 16 below 2^40 in dimension %u, found %" PRId64,
                       dimension, (int64_t)map->strides[dimension - 1]);
  return NULL;
}

// Says what is wrong with the map, if anything.
static const char *check_map(Arena *arena, const TensorMap *map, uint32_t rank) {
  static const uint8_t zeros[sizeof map->reserved];
  if (memcmp(map->reserved, zeros, sizeof zeros) != 0)
    return "it was not zeroed before its fields were set";
  if (map->last_dimension + 1U != rank)
    return tile_format(arena, "expected rank %u, found %d", rank, map->last_dimension + 1);
  if (map->element_type >= COUNT_OF(element_sizes) || map->interleave || map->swizzle > 3)
    return tile_format(arena, "the simulator does not support element type %d with interleave %d and swizzle %d",
                       map->element_type, map->interleave, map->swizzle);
  if (map->fills_with_nan && map->element_type < ELEMENT_F16)
    return "integers cannot be filled with NaN";
  if (map->address % CHUNK_SIZE)
    return "its address is no multiple of 16";
  for (uint32_t dimension = 0; dimension < rank; dimension++) {
    const char *problem = check_dimension(arena, map, dimension);
    if (problem)
      return problem;
  }
  uint32_t row_size = map->box[0] * element_sizes[map->element_type];
  if (row_size % CHUNK_SIZE)
    return tile_format(arena, "expected box rows of a multiple of 16 bytes, found %u", row_size);
  if (map->swizzle && row_size != (uint32_t)CHUNK_SIZE << map->swizzle)
    return tile_format(arena, "expected box rows of %d bytes, as wide as the swizzle, found %u",
                       CHUNK_SIZE << map->swizzle, row_size);
  return NULL;
}

// Reads and checks the map and the coordinates of a copy whose accessors are set.
static bool prepare(Copy *copy, const Operand *tensor, const Operand *box) {
  Warp *warp = copy->shared.warp;
  uint32_t lane = copy->shared.lane;
  uint64_t address = tile_sim_address(warp, tensor, SPACE_GENERIC, lane);
  const Instruction *writer = tile_map_get_bytes(&warp->block->unfenced_maps, &address, sizeof address);
  if (writer && tile_sim_fault(warp, lane, "missing proxy fence: no fence.proxy.tensormap has acquired the tensor map"))
    tile_sim_note(warp->block, writer, "the map was written here");
  Accessor reader = copy->shared;
  reader.flags = 0;
  if (!tile_sim_read(&reader, address, &copy->map, MAP_SIZE, MAP_SIZE / 2))
    return false;
  copy->rank = tensor->count;
  const char *problem = space_of(address) == SPACE_SHARED ? "it is in shared memory"
                                                          : check_map(warp->block->arena, &copy->map, copy->rank);
  if (problem) {
    tile_sim_fault(warp, lane, "invalid tensor map: %s", problem);
    return false;
  }
  copy->element_size = element_sizes[copy->map.element_type];
  for (uint32_t dimension = 0; dimension < copy->rank; dimension++)
    copy->corner[dimension] = (int32_t)element_of(warp, tensor, dimension)[lane];
  if (copy->corner[0] * copy->element_size % CHUNK_SIZE)
    tile_sim_fault(warp, lane,
                   "misaligned access: the box starts %" PRId64 " bytes into a row, which is no multiple of 16",
                   copy->corner[0] * copy->element_size);
  address = tile_sim_address(warp, box, SPACE_SHARED, lane);
  copy->shared_address = (uint32_t)address;
  return tile_sim_locate(warp, lane, address, CHUNK_SIZE, BOX_ALIGNMENT) && warp->block->status == TILE_OK;
}

static void round_to_tf32(char *bytes, uint32_t size, bool flushes) {
  for (char *element = bytes; element < bytes + size; element += sizeof(uint32_t)) {
    uint32_t bits;
    memcpy(&bits, element, sizeof bits);
    double value = tile_float_decode(FLOAT_F32, bits);
    bits = (uint32_t)tile_float_encode(FLOAT_TF32, flushes ? tile_float_flush(FLOAT_F32, value) : value,
                                       FLOAT_NEAREST_EVEN, false);
    memcpy(element, &bits, sizeof bits);
  }
}

// Moves the 16 bytes at `shared`, of which the first `inside` lie in the tensor, at `global`.
typedef bool MoveChunk(const Copy *copy, uint64_t shared, uint64_t global, uint32_t inside);

static bool load_chunk(const Copy *copy, uint64_t shared, uint64_t global, uint32_t inside) {
  uint16_t chunk[CHUNK_SIZE / 2];
  for (size_t i = 0; i < COUNT_OF(chunk); i++)
    chunk[i] = copy->map.fills_with_nan ? 0x7ff7 : 0;
  if (inside && !tile_sim_read(&copy->global, global, chunk, inside, 1))
    return false;
  if (copy->map.element_type >= ELEMENT_TF32)
    round_to_tf32((char *)chunk, inside, copy->map.element_type == ELEMENT_TF32_FLUSHED);
  return tile_sim_write(&copy->shared, shared, chunk, CHUNK_SIZE, 1);
}

// As measured on an H100, a row that ends inside a chunk is overrun to the chunk's end.
static bool store_chunk(const Copy *copy, uint64_t shared, uint64_t global, uint32_t inside) {
  char chunk[CHUNK_SIZE];
  return !inside || (tile_sim_read(&copy->shared, shared, chunk, CHUNK_SIZE, 1) &&
                     tile_sim_write(&copy->global, global, chunk, CHUNK_SIZE, 1));
}

// Returns the size of the box, or 0 after a fault.
static uint32_t move_box(const Copy *copy, MoveChunk *move) {
  const TensorMap *map = &copy->map;
  uint32_t row_size = map->box[0] * copy->element_size;
  uint64_t row_count = 1;
  for (uint32_t dimension = 1; dimension < copy->rank; dimension++)
    row_count *= map->box[dimension];
  uint32_t size = (uint32_t)smaller((int64_t)row_count * row_size, INT32_MAX);
  if (!tile_sim_locate(copy->shared.warp, copy->shared.lane, window_of(SPACE_SHARED) + copy->shared_address, size, 1))
    return 0;
  for (uint32_t row = 0; row < row_count; row++) {
    uint64_t start = map->address;
    int64_t length = (int64_t)map->sizes[0] * copy->element_size;
    for (uint32_t dimension = 1, rest = row; dimension < copy->rank; rest /= map->box[dimension++]) {
      int64_t coordinate = copy->corner[dimension] + rest % map->box[dimension];
      start += (uint64_t)coordinate * map->strides[dimension - 1];
      length = coordinate >= 0 && coordinate < map->sizes[dimension] ? length : 0;
    }
    for (uint32_t offset = 0; offset < row_size; offset += CHUNK_SIZE) {
      int64_t column = copy->corner[0] * copy->element_size + offset;
      uint32_t inside = column < 0 ? 0 : (uint32_t)larger(smaller(length - column, CHUNK_SIZE), 0);
      uint32_t shared = swizzle(copy->shared_address + row * row_size + offset, CHUNK_SIZE << map->swizzle);
      if (!move(copy, window_of(SPACE_SHARED) + shared, start + (uint64_t)column, inside))
        return 0;
    }
  }
  return size;
}

enum { BOX_MBARRIER = 2, RUN_MBARRIER = 3 };

// As measured on an H100, a load with nothing to fetch touches the tensor's first byte.
static bool can_touch_base(const Copy *copy, const Instruction *instruction) {
  bool is_outside = false;
  for (uint32_t i = 0; i < copy->rank; i++)
    is_outside |= copy->corner[i] >= copy->map.sizes[i] || copy->corner[i] + copy->map.box[i] <= 0;
  Warp *warp = copy->global.warp;
  if (!is_outside || tile_sim_locate(warp, copy->global.lane, copy->map.address, 1, 1))
    return true;
  tile_sim_note(warp->block, instruction, "a box that lies wholly outside its tensor touches the tensor's address");
  return false;
}

static uint32_t load_box(Copy *copy, const Instruction *instruction, uint32_t rank) {
  if (!prepare(copy, &instruction->operands[1], &instruction->operands[0]) || !can_touch_base(copy, instruction))
    return 0;
  copy->shared_address = (uint32_t)tile_sim_shared_of(copy->shared.warp->block, rank, copy->shared_address);
  return move_box(copy, load_chunk);
}

// Without a tensor map, the copy is of a run of bytes.
static uint32_t load_run(const Copy *copy, const Instruction *instruction, uint32_t rank) {
  Warp *warp = copy->shared.warp;
  uint32_t lane = copy->shared.lane;
  uint64_t to =
      tile_sim_shared_of(warp->block, rank, tile_sim_address(warp, &instruction->operands[0], SPACE_SHARED, lane));
  uint64_t from = tile_sim_address(warp, &instruction->operands[1], SPACE_GLOBAL, lane);
  uint32_t size = (uint32_t)row_of(warp, instruction, 2)[lane];
  if ((to | from | size) % CHUNK_SIZE)
    tile_sim_fault(warp, lane, "misaligned access: expected both addresses and the size to be multiples of 16");
  for (uint32_t done = 0; done < size; done += CHUNK_SIZE)
    if (warp->block->status != TILE_OK || !load_chunk(copy, to + done, from + done, CHUNK_SIZE))
      return 0;
  return size;
}

// Loads into one CTA, and returns the size, or 0 after a fault. `count` is the mbarrier's place among the operands.
static uint32_t load_into(Warp *warp, const Instruction *instruction, uint32_t lane, uint32_t rank) {
  Block *block = warp->block;
  uint64_t barrier = tile_sim_address(warp, &instruction->operands[instruction->count], SPACE_SHARED, lane);
  Mbarrier *mbarrier = tile_sim_find_mbarrier(warp, lane, tile_sim_shared_of(block, rank, barrier));
  if (!mbarrier)
    return 0;
  Accessor accessor = {warp, lane, warp->knowledge.clock_of[lane], mbarrier->copies, 1, ACCESS_ASYNC_PROXY};
  Copy copy = {.shared = accessor, .global = accessor};
  uint32_t size =
      instruction->count == BOX_MBARRIER ? load_box(&copy, instruction, rank) : load_run(&copy, instruction, rank);
  mbarrier->last_load = (BulkCopy){warp, lane, instruction, block->now};
  tile_sim_send_signal(block, (Signal){mbarrier, warp, lane, instruction, block->now, mbarrier->copies, size});
  return size;
}

// The CTAs that receive a load, as bits; none after a fault.
static uint32_t receivers_of(Warp *warp, const Instruction *instruction, uint32_t lane) {
  const Cta *owner = tile_sim_owner(warp, tile_sim_address(warp, &instruction->operands[0], SPACE_SHARED, lane));
  uint32_t ranks = instruction->variant ? (uint16_t)row_of(warp, instruction, instruction->count + 1)[lane]
                   : owner              ? 1U << owner->rank
                                        : 0;
  if (ranks && !(ranks >> warp->block->machine->cta_count))
    return ranks;
  tile_sim_fault(warp, lane, "expected a copy to some of the cluster's %u CTAs, found the mask 0x%x",
                 warp->block->machine->cta_count, ranks);
  return 0;
}

static void execute_load(Warp *warp, const Instruction *instruction, Lanes lanes) {
  Stats *stats = warp->block->machine->stats;
  FOR_EACH_LANE (lane, lanes) {
    uint32_t size = 0;
    FOR_EACH_LANE (rank, receivers_of(warp, instruction, lane))
      size = load_into(warp, instruction, lane, rank);
    if (stats)
      stats->tensor_bytes[0] += size;
  }
}

static void execute_store(Warp *warp, const Instruction *instruction, Lanes lanes) {
  Block *block = warp->block;
  FOR_EACH_LANE (lane, lanes) {
    Copy copy = {.shared = tile_sim_accessor(warp, AGENT_BULK_READS, lane, ACCESS_ASYNC_PROXY)};
    copy.global = tile_sim_accessor(warp, AGENT_BULK_WRITES, lane, ACCESS_ASYNC_PROXY);
    if (!prepare(&copy, &instruction->operands[0], &instruction->operands[1]))
      return;
    for (uint32_t dimension = 0; dimension < copy.rank; dimension++)
      if (copy.corner[dimension] < 0)
        tile_sim_fault(warp, lane, "out-of-bounds access: a tensor store starts at %" PRId64 " in dimension %u",
                       copy.corner[dimension], dimension);
    uint32_t size = move_box(&copy, store_chunk);
    if (block->machine->stats)
      block->machine->stats->tensor_bytes[1] += size;
    warp->last_stores[lane] = (BulkCopy){warp, lane, instruction, block->now};
  }
}

static bool decode_copy(Decoder *decoder, Instruction *instruction) {
  uint32_t rank = (uint32_t)(tile_sim_take_one(decoder, "1d 2d 3d 4d 5d") + 1);
  bool loads = tile_sim_take(decoder, "mbarrier::complete_tx::bytes");
  instruction->execute = loads ? execute_load : execute_store;
  instruction->count = BOX_MBARRIER;
  instruction->variant = loads && tile_sim_take(decoder, "multicast::cluster");
  const char *operands = instruction->variant ? "atav" : loads ? "ata" : "ta";
  tile_sim_take(decoder, "tile");
  tile_sim_take_cache_hints(decoder);
  return (loads || tile_sim_take(decoder, "bulk_group")) && tile_sim_take(decoder, "global") &&
         tile_sim_take(decoder, "shared::cta shared::cluster") && tile_sim_match_operands(decoder, operands) &&
         instruction->operands[loads].count == rank;
}

static bool decode_run(Decoder *decoder, Instruction *instruction) {
  instruction->count = RUN_MBARRIER;
  instruction->variant = tile_sim_take(decoder, "multicast::cluster");
  tile_sim_take_cache_hints(decoder);
  return tile_sim_take(decoder, "mbarrier::complete_tx::bytes") && tile_sim_take(decoder, "global") &&
         tile_sim_take(decoder, "shared::cta shared::cluster") &&
         tile_sim_match_operands(decoder, instruction->variant ? "aavav" : "aava");
}

static bool decode_prefetch(Decoder *decoder, Instruction *instruction) {
  (void)instruction;
  tile_sim_take(decoder, "tile");
  tile_sim_take_cache_hints(decoder);
  return tile_sim_take(decoder, "1d 2d 3d 4d 5d") && tile_sim_take(decoder, "L2") && tile_sim_take(decoder, "global") &&
         tile_sim_match_operands(decoder, "t");
}

static bool decode_replace(Decoder *decoder, Instruction *instruction) {
  instruction->variant = tile_sim_take_one(decoder, FIELD_NAMES);
  tile_sim_take_space(decoder, &instruction->operands[0]);
  if (instruction->variant < 0 || !tile_sim_take(decoder, "b1024"))
    return false;
  if (!fields[instruction->variant].is_array)
    return tile_sim_match_operands(decoder, "av");
  return tile_sim_match_operands(decoder, "acv") && instruction->operands[1].value < MOST_RANK;
}

static bool decode_publish(Decoder *decoder, Instruction *instruction) {
  return tile_sim_take(decoder, "global") && tile_sim_take(decoder, "shared::cta") &&
         tile_sim_take(decoder, "tensormap::generic") && tile_sim_take_order(decoder) &&
         tile_sim_take_aligned(decoder) && instruction->operands[2].value == MAP_SIZE;
}

static bool decode_map_fence(Decoder *decoder, Instruction *instruction) {
  tile_sim_take_order(decoder);
  bool acquires = instruction->flags & FLAG_ACQUIRE;
  instruction->execute = acquires ? execute_acquire_map : tile_sim_do_nothing;
  return tile_sim_match_operands(decoder, acquires ? "ac" : "");
}

const Opcode tile_sim_tensor_opcodes[] = {
    {"cp.async.bulk", decode_run, .execute = execute_load},
    {"cp.async.bulk.tensor", decode_copy},
    {"cp.async.bulk.prefetch.tensor", decode_prefetch, .execute = tile_sim_do_nothing},
    {"tensormap.replace.tile", decode_replace, "av?v", "b32 b64", .execute = execute_replace},
    {"tensormap.cp_fenceproxy", decode_publish, "aac", .execute = execute_publish},
    {"fence.proxy.tensormap::generic", decode_map_fence},
    {0},
};
