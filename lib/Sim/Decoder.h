// From an opcode's text to the function that runs it.
//
// Each family of instructions has a table of opcodes. The row's `decode` takes the modifiers that it understands and
// checks the operands. An instruction with a modifier left over is refused, so nothing is ignored by accident.
#pragma once

#include "Sim/Kernel.h"
#include "Support/Map.h"

// Defines a Compute. Few of them need every parameter.
#define LANE_FUNCTION(name)                                                                                            \
  static uint64_t name(__attribute__((unused)) const Instruction *instruction, uint64_t a,                             \
                       __attribute__((unused)) uint64_t b, __attribute__((unused)) uint64_t c,                         \
                       __attribute__((unused)) uint64_t d)

enum { MOST_MODIFIERS = 16 };

typedef struct Decoder Decoder;

typedef struct Opcode {
  const char *name; // the longest one that starts the instruction's text is chosen; NULL ends a table
  bool (*decode)(Decoder *decoder, Instruction *instruction);
  const char *operands; // see tile_sim_match_operands; NULL if `decode` checks them
  const char *types;    // that it must have one of, which becomes the instruction's `type`; may be NULL
  Compute *compute;
  int variant;
  Execute *execute; // unless `decode` picks one; NULL runs `compute` in each lane
} Opcode;

struct Decoder {
  SimKernel *kernel;
  Instruction *instruction;
  Bytes modifiers[MOST_MODIFIERS]; // empty once taken
  int modifier_count;
};

extern const Opcode tile_sim_access_opcodes[], tile_sim_barrier_opcodes[], tile_sim_cluster_opcodes[],
    tile_sim_control_opcodes[], tile_sim_copy_opcodes[], tile_sim_fence_opcodes[], tile_sim_float_opcodes[],
    tile_sim_integer_opcodes[], tile_sim_matrix_opcodes[], tile_sim_mbarrier_opcodes[], tile_sim_move_opcodes[],
    tile_sim_tensor_opcodes[], tile_sim_tmem_allocation_opcodes[], tile_sim_tmem_mma_opcodes[],
    tile_sim_tmem_move_opcodes[], tile_sim_tmem_order_opcodes[], tile_sim_warp_opcodes[], tile_sim_wgmma_opcodes[];

// `opcodes` starts empty and is kept, in `arena`, between calls.
TILE_CHECKED TileStatus tile_sim_decode(SimKernel *kernel, Arena *arena, Map *opcodes, Instruction *instruction);

// NULL if there is no such type.
const PtxType *tile_ptx_type(Bytes name);

// Takes the first modifier that is among the words of `list`, and gives its place in the list, or -1.
int tile_sim_take_one(Decoder *decoder, const char *list);
bool tile_sim_take(Decoder *decoder, const char *list);
void tile_sim_take_flag(Decoder *decoder, const char *name, InstructionFlag flag);
const PtxType *tile_sim_take_type(Decoder *decoder, const char *list);
// Sets the instruction's space from a modifier, or else from the variable in its address.
void tile_sim_take_space(Decoder *decoder, const Operand *address);
// Takes a memory order and a scope, and sets the flags that they imply. Says whether there was an order.
bool tile_sim_take_order(Decoder *decoder);
// Takes cache operators and hints, and drops the operand of .L2::cache_hint.
void tile_sim_take_cache_hints(Decoder *decoder);
bool tile_sim_take_aligned(Decoder *decoder);

// One letter an operand: r register, R registers, p register or pair, v value, V values, n predicate that may be
// negated, c constant, a address, t address with coordinates, l label. Those after `?` may be missing.
bool tile_sim_match_operands(const Decoder *decoder, const char *pattern);

// The plainest decoder: no modifiers.
bool tile_sim_decode_plain(Decoder *decoder, Instruction *instruction);

// Takes what block scaling adds to an mma.sync whose types and shape are known. Its `variant` is a line's scales.
bool tile_sim_decode_scales(Decoder *decoder, Instruction *instruction);

// Once all instructions are decoded, these set FLAG_TOUCHES_PRODUCT and `rank`.
void tile_sim_mark_product_registers(SimKernel *kernel);
void tile_sim_rank_instructions(SimKernel *kernel, Arena *scratch);
