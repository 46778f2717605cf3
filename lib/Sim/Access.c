// Loads, stores and atomics.
//
// Memory is sequentially consistent, so orders matter only to the search for races. There all releases of a block go
// to one clock, whatever their address: that may hide a race, but never invents one.
#include "Sim/Decoder.h"
#include "Sim/Machine.h"

#include <math.h>
#include <string.h>

#define STORABLE "b32 b64 b16 b8 u32 u64 u16 u8 s32 s64 s16 s8 f32 f64"
#define MULTIMEM "b32 b64 u32 u64 s32 s64 f32 f64 f16 f16x2 bf16 bf16x2"
#define ATOMIC MULTIMEM " b16"

enum { WIDEST_ACCESS = 32, BULK_ALIGNMENT = 16 };
enum { ADD, MINIMUM, MAXIMUM, AND, OR, XOR, INCREMENT, DECREMENT, EXCHANGE, COMPARE_AND_SWAP };

static uint8_t access_flags(const Instruction *instruction) {
  return instruction->flags & FLAG_STRONG ? ACCESS_STRONG : instruction->flags & FLAG_READ_ONLY ? ACCESS_READ_ONLY : 0;
}

static void before_strong_write(Warp *warp, const Instruction *instruction, Lanes lanes) {
  tile_sim_publish(warp, instruction, lanes, WITHIN_CTA, warp->block->races.released);
}

// A `red` does not get here: it starts no acquire pattern (8.11.1).
static void after_strong_read(Warp *warp, const Instruction *instruction, Lanes lanes) {
  tile_sim_observe(warp, instruction, lanes, WITHIN_CTA, warp->block->races.released);
  tile_sim_poll(warp);
}

// `bytes` has room for a whole lane past each element.
static uint64_t element_at(const char *bytes) {
  uint64_t value;
  memcpy(&value, bytes, sizeof value);
  return value;
}

static void execute_load(Warp *warp, const Instruction *instruction, Lanes lanes) {
  const Operand *results = &instruction->operands[0];
  uint32_t element_size = size_of_type(instruction->type);
  uint32_t size = element_size * results->count;
  uint64_t addresses[WARP_SIZE];
  char bytes[WIDEST_ACCESS + sizeof(uint64_t)] = {0};
  FOR_EACH_LANE (lane, lanes) {
    Accessor accessor = tile_sim_accessor(warp, AGENT_THREAD, lane, access_flags(instruction));
    addresses[lane] = tile_sim_address(warp, &instruction->operands[1], instruction->space, lane);
    if (!tile_sim_read(&accessor, addresses[lane], bytes, size, size))
      return;
    for (uint32_t i = 0; i < results->count; i++)
      element_of(warp, results, i)[lane] = extend(instruction->type, element_at(bytes + i * element_size));
  }
  tile_sim_count_request(warp->block->machine->stats, addresses, lanes, size, false);
  if (instruction->flags & FLAG_STRONG)
    after_strong_read(warp, instruction, lanes);
}

static void execute_store(Warp *warp, const Instruction *instruction, Lanes lanes) {
  const Operand *values = &instruction->operands[1];
  uint32_t element_size = size_of_type(instruction->type);
  uint32_t size = element_size * values->count;
  uint64_t addresses[WARP_SIZE];
  char bytes[WIDEST_ACCESS + sizeof(uint64_t)];
  if (instruction->flags & FLAG_STRONG)
    before_strong_write(warp, instruction, lanes);
  FOR_EACH_LANE (lane, lanes) {
    Accessor accessor = tile_sim_accessor(warp, AGENT_THREAD, lane, access_flags(instruction));
    addresses[lane] = tile_sim_address(warp, &instruction->operands[0], instruction->space, lane);
    for (uint32_t i = 0; i < values->count; i++)
      memcpy(bytes + i * element_size, &element_of(warp, values, i)[lane], sizeof(uint64_t));
    if (!tile_sim_write(&accessor, addresses[lane], bytes, size, size))
      return;
  }
  tile_sim_count_request(warp->block->machine->stats, addresses, lanes, size, true);
}

static uint64_t update_float(const Instruction *instruction, uint64_t old_bits, uint64_t value_bits, Space space) {
  FloatFormat format = instruction->type->format;
  double old = tile_float_decode(format, old_bits);
  double value = tile_float_decode(format, value_bits);
  if (instruction->variant != ADD)
    return tile_float_encode(format, (instruction->variant == MINIMUM ? fmin : fmax)(old, value), FLOAT_NEAREST_EVEN,
                             false);
  // Only the f32 adder of global memory flushes subnormal numbers.
  if (format != FLOAT_F32 || space != SPACE_GLOBAL)
    return tile_float_compute(format, FLOAT_ADD, FLOAT_NEAREST_EVEN, old, value, 0);
  double sum = tile_float_flush(format, old) + tile_float_flush(format, value);
  return tile_float_encode(format, tile_float_flush(format, sum), FLOAT_NEAREST_EVEN, false);
}

static uint64_t update_integer(const Instruction *instruction, uint64_t old, uint64_t value, uint64_t replacement) {
  bool is_less = instruction->type->kind == SCALAR_SIGNED ? (int64_t)old < (int64_t)value : old < value;
  const uint64_t results[] = {
      [ADD] = old + value,
      [MINIMUM] = is_less ? old : value,
      [MAXIMUM] = is_less ? value : old,
      [AND] = old & value,
      [OR] = old | value,
      [XOR] = old ^ value,
      [INCREMENT] = is_less ? old + 1 : 0,
      [DECREMENT] = !old || old > value ? value : old - 1,
      [EXCHANGE] = value,
      [COMPARE_AND_SWAP] = old == value ? replacement : old,
  };
  return results[instruction->variant];
}

static uint64_t update(const Instruction *instruction, uint64_t old, uint64_t value, uint64_t replacement,
                       Space space) {
  const PtxType *type = instruction->type;
  if (type->kind != SCALAR_FLOAT)
    return update_integer(instruction, extend(type, old), extend(type, value), replacement);
  uint64_t result = 0;
  for (int shift = 0; shift < type->bits * type->count; shift += type->bits)
    result |= update_float(instruction, old >> shift, value >> shift, space) << shift;
  return result;
}

// PTX has no atomic on a byte, so one is changed by an `and` or `or` on its word, as CUDA's own atomics on bytes do.
// The other bytes keep their values whatever happens to them meanwhile, and may even lie past the end of the buffer.
static void change_bytes(Warp *warp, const Instruction *instruction, Lanes lanes) {
  before_strong_write(warp, instruction, lanes);
  FOR_EACH_LANE (lane, lanes) {
    Accessor accessor = tile_sim_accessor(warp, AGENT_THREAD, lane, ACCESS_STRONG | ACCESS_ANY_SIZE);
    uint64_t address = tile_sim_address(warp, &instruction->operands[0], instruction->space, lane);
    uint64_t operand = element_of(warp, &instruction->operands[1], 0)[lane];
    for (int i = 0; i < size_of_type(instruction->type); i++, operand >>= 8) {
      uint8_t byte = 0;
      if ((uint8_t)operand == (instruction->variant == AND ? UINT8_MAX : 0))
        continue;
      if (!tile_sim_read(&accessor, address + i, &byte, 1, 1))
        return;
      byte = (uint8_t)update_integer(instruction, byte, operand, 0);
      tile_sim_write(&accessor, address + i, &byte, 1, 1);
    }
  }
}

// `count` is the place of the address among the operands: 1 in atom, after the result, and 0 in red.
static void execute_atomic(Warp *warp, const Instruction *instruction, Lanes lanes) {
  if (!instruction->count && (instruction->variant == AND || instruction->variant == OR)) {
    change_bytes(warp, instruction, lanes);
    return;
  }
  const Operand *address_operand = &instruction->operands[instruction->count];
  const Operand *values = address_operand + 1;
  uint32_t element_size = size_of_type(instruction->type);
  uint32_t size = element_size * values->count;
  char before[WIDEST_ACCESS + sizeof(uint64_t)] = {0};
  char after[WIDEST_ACCESS + sizeof(uint64_t)];
  before_strong_write(warp, instruction, lanes);
  FOR_EACH_LANE (lane, lanes) {
    Accessor accessor = tile_sim_accessor(warp, AGENT_THREAD, lane, ACCESS_STRONG);
    uint64_t address = tile_sim_address(warp, address_operand, instruction->space, lane);
    if (!tile_sim_read(&accessor, address, before, size, size))
      return;
    for (uint32_t i = 0; i < values->count; i++) {
      uint64_t updated = update(instruction, element_at(before + i * element_size), element_of(warp, values, i)[lane],
                                row_of(warp, instruction, 3)[lane], space_of(address));
      memcpy(after + i * element_size, &updated, sizeof updated);
    }
    for (uint32_t i = 0; instruction->count && i < values->count; i++)
      element_of(warp, &instruction->operands[0], i)[lane] = element_at(before + i * element_size);
    tile_sim_write(&accessor, address, after, size, size);
  }
  if (instruction->count)
    after_strong_read(warp, instruction, lanes);
}

static bool reduce_element(const Instruction *instruction, const Accessor *shared, uint64_t from,
                           const Accessor *global, uint64_t to) {
  uint32_t size = size_of_type(instruction->type);
  uint64_t value = 0;
  uint64_t sum = 0;
  if (!tile_sim_read(shared, from, &value, size, size) || !tile_sim_read(global, to, &sum, size, size))
    return false;
  sum = update(instruction, sum, value, 0, SPACE_GLOBAL);
  return tile_sim_write(global, to, &sum, size, size);
}

static void execute_bulk_reduction(Warp *warp, const Instruction *instruction, Lanes lanes) {
  Block *block = warp->block;
  FOR_EACH_LANE (lane, lanes) {
    Accessor shared = tile_sim_accessor(warp, AGENT_BULK_READS, lane, ACCESS_ASYNC_PROXY);
    Accessor global = tile_sim_accessor(warp, AGENT_BULK_WRITES, lane, ACCESS_ASYNC_PROXY | ACCESS_STRONG);
    uint64_t to = tile_sim_address(warp, &instruction->operands[0], SPACE_GLOBAL, lane);
    uint64_t from = tile_sim_address(warp, &instruction->operands[1], SPACE_SHARED, lane);
    uint32_t size = (uint32_t)row_of(warp, instruction, 2)[lane];
    if ((to | from | size) % BULK_ALIGNMENT)
      tile_sim_fault(warp, lane, "misaligned access: expected both addresses and the size to be multiples of 16");
    for (uint32_t done = 0; done < size; done += size_of_type(instruction->type))
      if (block->status != TILE_OK || !reduce_element(instruction, &shared, from + done, &global, to + done))
        return;
    if (block->machine->stats)
      block->machine->stats->tensor_bytes[1] += size;
    warp->last_stores[lane] = (BulkCopy){warp, lane, instruction, block->now};
  }
}

static bool decode_bulk_reduction(Decoder *decoder, Instruction *instruction) {
  return tile_sim_take(decoder, "global") && tile_sim_take(decoder, "shared::cta") &&
         tile_sim_take(decoder, "bulk_group") && tile_sim_take(decoder, "add") &&
         (instruction->type->bits != 16 || tile_sim_take(decoder, "noftz"));
}

static bool take_access_modifiers(Decoder *decoder, const char *pattern, int address, int data) {
  Instruction *instruction = decoder->instruction;
  uint32_t count = 1U << (tile_sim_take_one(decoder, "v2 v4 v8") + 1);
  tile_sim_take_cache_hints(decoder);
  tile_sim_take_order(decoder);
  if (!tile_sim_match_operands(decoder, pattern))
    return false;
  tile_sim_take_space(decoder, &instruction->operands[address]);
  return instruction->operands[data].count == count && count * size_of_type(instruction->type) <= WIDEST_ACCESS;
}

static bool decode_access(Decoder *decoder, Instruction *instruction) {
  bool loads = instruction->execute == execute_load;
  tile_sim_take(decoder, "weak");
  if (loads)
    tile_sim_take_flag(decoder, "nc", FLAG_READ_ONLY);
  tile_sim_take_flag(decoder, "volatile", FLAG_STRONG);
  return take_access_modifiers(decoder, loads ? "Ra" : "aV", loads, !loads);
}

static bool decode_atomic(Decoder *decoder, Instruction *instruction) {
  bool has_result = instruction->variant;
  instruction->count = has_result;
  bool is_float = instruction->type->kind == SCALAR_FLOAT;
  instruction->variant =
      tile_sim_take_one(decoder, is_float ? "add min max" : "add min max and or xor inc dec exch cas");
  tile_sim_take(decoder, "noftz");
  const char *pattern = !has_result ? "aV" : instruction->variant == COMPARE_AND_SWAP ? "ravv" : "RaV";
  return instruction->variant >= 0 && take_access_modifiers(decoder, pattern, has_result, has_result + 1) &&
         (!has_result || instruction->operands[0].count == instruction->operands[2].count);
}

// What the tables of the PTX ISA allow: vectors only of floats up to 32 bits, and 4, 8 or 16 bytes in all.
static bool is_multimem_form(const Instruction *instruction, const Operand *data) {
  const PtxType *type = instruction->type;
  uint32_t size = size_of_type(type) * data->count;
  return size >= 4 && size <= 16 && (data->count == 1 || (type->kind == SCALAR_FLOAT && type->bits < 64)) &&
         (instruction->space == SPACE_GLOBAL || instruction->space == SPACE_GENERIC);
}

static bool takes_multimem_operation(const PtxType *type, int operation, bool loads) {
  if (type->kind == SCALAR_BITS || operation >= AND)
    return type->kind == SCALAR_BITS && operation >= AND;
  if (operation == ADD)
    return type->kind != SCALAR_SIGNED || type->bits == 32;
  return operation > ADD && (type->kind != SCALAR_FLOAT || (loads && type->bits == 16));
}

// The group has one GPU, so a multimem address is an ordinary one, and any reduction of its one copy gives that.
static bool decode_multimem(Decoder *decoder, Instruction *instruction) {
  bool loads = instruction->execute == execute_load;
  const PtxType *type = instruction->type;
  if (instruction->execute != execute_store) {
    instruction->variant = tile_sim_take_one(decoder, "add min max and or xor");
    if (!takes_multimem_operation(type, instruction->variant, loads))
      return false;
  }
  if (loads && type->bits == 16)
    tile_sim_take(decoder, "acc::f32");
  if (loads && type->count > 1) // a load would extend the first half of a pair over the second
    instruction->type = tile_ptx_type((Bytes){"f32", strlen("f32")});
  if (instruction->execute != execute_atomic)
    tile_sim_take(decoder, "weak");
  return take_access_modifiers(decoder, loads ? "Ra" : "aV", loads, !loads) &&
         is_multimem_form(instruction, &instruction->operands[!loads]);
}

static bool decode_prefetch(Decoder *decoder, Instruction *instruction) {
  tile_sim_take_space(decoder, &instruction->operands[0]);
  return tile_sim_take(decoder, "L1 L2 L2::evict_last L2::evict_normal tensormap");
}

// A policy is opaque, and only hints read it.
static bool decode_policy(Decoder *decoder, Instruction *instruction) {
  (void)instruction;
  tile_sim_take(decoder, "L2::evict_last L2::evict_normal L2::evict_first L2::evict_unchanged");
  tile_sim_take(decoder, "L2::evict_first L2::evict_unchanged");
  return true;
}

const Opcode tile_sim_access_opcodes[] = {
    {"ld", decode_access, NULL, STORABLE, .execute = execute_load},
    {"ldu", decode_access, NULL, STORABLE, .execute = execute_load},
    {"st", decode_access, NULL, STORABLE, .execute = execute_store},
    {"atom", decode_atomic, NULL, ATOMIC, .variant = true, execute_atomic},
    {"red", decode_atomic, NULL, ATOMIC, .variant = false, execute_atomic},
    {"multimem.ld_reduce", decode_multimem, NULL, MULTIMEM, .execute = execute_load},
    {"multimem.st", decode_multimem, NULL, MULTIMEM, .execute = execute_store},
    {"multimem.red", decode_multimem, NULL, MULTIMEM, .execute = execute_atomic},
    {"cp.reduce.async.bulk", decode_bulk_reduction, "aav", "f32 f16 bf16", .variant = ADD, execute_bulk_reduction},
    {"prefetch", decode_prefetch, "a", .execute = tile_sim_do_nothing},
    {"createpolicy.fractional", decode_policy, "r?v", "b64", .execute = tile_sim_do_nothing},
    {0},
};
