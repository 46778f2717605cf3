// A kernel as it is after decoding.
//
// Every value that an instruction can name is a row of 32 lanes: registers, but also constants and special registers,
// so that running an instruction never asks what kind its operands are. A lane is 64 bits wide. Whoever reads it keeps
// only the bits of the type it wants. Calls cannot recurse, so each function has fixed rows and a fixed stack frame.
#pragma once

#include "Sim/Sim.h"
#include "Support/Bits.h"
#include "Support/Map.h"
#include "Support/SmallFloat.h"

enum { WARP_SIZE = 32, GROUP_WARPS = 4, MOST_THREADS = 1024, MOST_WARPS = MOST_THREADS / WARP_SIZE };

enum {
  LARGEST_CLUSTER = 4,
  FIRST_SHARED_ADDRESS = 1024, // as on a GPU, which keeps the first KiB for itself
  MOST_SHARED_BYTES = 227 * 1024,
};

enum { LONGEST_VECTOR = 128 };

typedef uint32_t Lanes;
#define ALL_LANES UINT32_MAX

typedef struct Warp Warp;
typedef struct Instruction Instruction;

typedef enum { SPACE_GLOBAL, SPACE_SHARED, SPACE_LOCAL, SPACE_CONSTANT, SPACE_GENERIC } Space;

// The generic address of the start of a space. The windows lie below all buffers of global memory.
static inline uint64_t window_of(Space space) {
  return space == SPACE_GENERIC ? 0 : (uint64_t)space << 36;
}

static inline Space space_of(uint64_t generic_address) {
  uint64_t window = generic_address >> 36;
  return window < SPACE_GENERIC ? (Space)window : SPACE_GLOBAL;
}

typedef enum { SCALAR_BITS, SCALAR_UNSIGNED, SCALAR_SIGNED, SCALAR_FLOAT } ScalarKind;

typedef struct {
  const char *name;
  ScalarKind kind;
  int bits, count; // `count` elements of `bits` each share a register
  FloatFormat format;
} PtxType;

static inline int size_of_type(const PtxType *type) {
  return type->bits * type->count / 8;
}

// The low element of a lane, extended to 64 bits.
static inline uint64_t extend(const PtxType *type, uint64_t lane) {
  int unused = (64 - type->bits) & 63;
  return type->kind == SCALAR_SIGNED ? (uint64_t)((int64_t)(lane << unused) >> unused) : lane << unused >> unused;
}

typedef uint32_t Row;
enum { ZERO_ROW, SINK_ROW, CARRY_ROW, FIXED_ROWS };

typedef enum {
  ROW_CONSTANT,
  ROW_REGISTER,
  ROW_THREAD_INDEX, // the value of these six is an axis
  ROW_THREAD_COUNT,
  ROW_BLOCK_INDEX,
  ROW_BLOCK_COUNT,
  ROW_CLUSTER_INDEX,
  ROW_CLUSTER_COUNT,
  ROW_CLUSTER_RANK,
  ROW_LANE,
  ROW_LANE_MASK, // the value's bits select the lanes below, at and above
  ROW_WARP,
  ROW_SM_INDEX,
  ROW_SM_COUNT,
  ROW_CLOCK,
} RowKind;

typedef struct {
  RowKind kind;
  uint64_t value;
  const char *name;
  bool is_predicate;
  bool feeds_product; // some wgmma names it
} RowInfo;

typedef enum {
  OPERAND_REGISTER,
  OPERAND_CONSTANT, // the address of a variable too
  OPERAND_SPECIAL,
  OPERAND_VECTOR,  // {a, b}
  OPERAND_PAIR,    // a|b
  OPERAND_ADDRESS, // [row + value], or [row + value, {rows}] for a tensor
  OPERAND_LABEL,
} OperandKind;

typedef struct {
  OperandKind kind;
  Space space; // of the variable that it names, else SPACE_GENERIC
  bool negated;
  Row row;
  uint32_t count; // a scalar is its own only element
  const Row *rows;
  uint64_t value;
} Operand;

typedef struct {
  uint64_t address, size;
} Extent;

typedef VECTOR(Extent) Extents;

typedef enum { CALLEE_DEFINED, CALLEE_MISSING, CALLEE_PRINT, CALLEE_ASSERT } CalleeKind;

typedef struct {
  const char *name;
  CalleeKind kind;
  Extents results, parameters; // in local memory
  Row return_row;              // where each lane goes back to, or 0 outside the function
  uint32_t start;
} Callee;

typedef struct {
  const Callee *callee;
  Extents results, arguments;
} Call;

// Which lanes must have arrived before an instruction runs.
typedef enum { GATHER_NONE, GATHER_WARP, GATHER_MEMBERS } Gather;

typedef enum {
  FLAG_FLUSH = 1 << 0,
  FLAG_SATURATE = 1 << 1,
  FLAG_FINITE = 1 << 2,
  FLAG_RELU = 1 << 3,
  FLAG_NAN = 1 << 4,
  FLAG_INTEGRAL = 1 << 5,
  FLAG_CARRY_IN = 1 << 6,
  FLAG_CARRY_OUT = 1 << 7,
  FLAG_STRONG = 1 << 8,
  FLAG_ACQUIRE = 1 << 9,
  FLAG_RELEASE = 1 << 10,
  FLAG_TRANSPOSE = 1 << 11,
  FLAG_READ_ONLY = 1 << 12,
  FLAG_LEAVES = 1 << 13,          // does not go on to the next instruction
  FLAG_TOUCHES_PRODUCT = 1 << 14, // it is no wgmma, but names a register that one does
  FLAG_BEYOND_CTA = 1 << 15,      // its scope is the cluster's, or wider
} InstructionFlag;

typedef void Execute(Warp *warp, const Instruction *instruction, Lanes lanes);
typedef uint64_t Compute(const Instruction *instruction, uint64_t a, uint64_t b, uint64_t c, uint64_t d);

struct Instruction {
  Execute *execute;
  Compute *compute; // of one lane, where lanes are independent
  Row rows[5];      // of the first operands; ZERO_ROW past the last
  Row guard;        // ZERO_ROW if there is none
  bool guard_negated;
  Gather gather;
  uint32_t flags;
  const PtxType *type;        // of the sources
  const PtxType *result_type; // where it differs
  const PtxType *narrow_type; // of some operands of mixed-precision arithmetic
  const PtxType *second_type; // of an MMA's B
  const PtxType *scale_type;  // of a block-scaled mma.sync, else NULL
  const char *kind;           // likewise
  FloatRounding rounding;
  Space space;
  int variant, count;  // each family has its own meaning for these
  uint32_t target;     // of a branch
  uint32_t rank;       // of diverged lanes, those at the lowest rank run first
  const Call *call;    // NULL unless it is a call
  const Callee *owner; // NULL in the entry
  const Operand *operands;
  uint32_t operand_count;
  const char *opcode;
  Location location, source;
};

struct SimKernel {
  TileContext *context;
  Memory *memory;
  SourceFile file;
  const char *name;
  VECTOR(Instruction) instructions;
  VECTOR(RowInfo) rows;
  uint32_t start;
  uint32_t threads[3];
  uint32_t cluster_size; // of .reqnctapercluster, or 0
  bool grid_counts_clusters;
  uint32_t most_registers, fewest_blocks; // .maxnreg and .minnctapersm, or 0
  uint32_t most_wanted_registers;         // by a setmaxnreg.inc, or 0
  Extents parameters;                     // in `constants`
  Text constants;
  Map globals; // from a name to its address
  Extents shared_variables;
  uint64_t shared_size, local_size;
  uint64_t dynamic_shared; // its address, or 0 if the kernel names none
};
