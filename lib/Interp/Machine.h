// The interpreter's state, and the ops that its files implement.
//
// A Machine runs one tile block at a time, and has one array of 64-bit words for each value. A tile's holds its
// elements in row-major order, as zero-extended bits. Any view's holds its tensor: the address, then the sizes, then
// the strides. A token's is empty. The value's marks follow in the same array: see Undefined.c.
#pragma once

#include "IR/ViewAccess.h"
#include "Interp/Interp.h"

typedef struct {
  const Op *op;
  uint64_t address;
} InterpGlobal;

struct InterpProgram {
  const Module *module;
  Memory *memory;
  VECTOR(InterpGlobal) globals;
};

typedef struct Worker Worker;     // a thread: see Grid.c
typedef struct Races Races;       // see Races.c
typedef struct Interval Interval; // likewise

// A diagnostic. It waits for the end of the launch, so that the order does not depend on threads.
typedef struct {
  uint64_t block_number;
  TileSeverity severity;
  const Op *op;
  const char *text;
} Report;

typedef VECTOR(Report) Reports;

typedef struct {
  const Block *owner;
  uint64_t address;
} Alloca;

typedef struct {
  const InterpProgram *program;
  const InterpLaunch *launch;
  Worker *worker;
  Arena *arena;     // the worker's
  Reports *reports; // likewise
  uint32_t block[3];
  uint64_t block_number;  // in the order of the grid
  uint64_t **words;       // by value, made on first use
  uint64_t **spare_words; // the same again, for values that must be copied aside
  const Op *leaving;      // a terminator that is yet to be acted on, a failed assert, or a loop that waits
  const Op *resuming;     // the loop that waited, while the block finds its way back there
  bool is_stuck;          // that loop cannot end until another block changes memory
  VECTOR(Alloca) allocas; // live, oldest first
  Map warned;             // ops
  uint64_t changes;       // of elements in memory
  uint64_t polls;         // reads that are not weak
  uint64_t ops_run;
  uint64_t work; // elements made since the last tile_interp_check_in
  // For the checks.
  Races *races;
  Interval *interval;
  uint64_t acquired_at;
  Map origins;
} Machine;

static inline size_t tile_interp_word_count(const Type *type) {
  if (type->kind == TYPE_TOKEN)
    return 0;
  return type->kind == TYPE_TILE ? (size_t)tile_type_count(type) : 1 + 2 * (size_t)type->rank;
}

uint64_t *tile_interp_words(Machine *machine, const Value *value);

// NULL for an absent operand.
static inline const uint64_t *operand_words(Machine *machine, const Op *op, size_t index) {
  const Value *value = tile_operand(op, index);
  return value ? tile_interp_words(machine, value) : NULL;
}

static inline uint64_t *result_words(Machine *machine, const Op *op, size_t index) {
  return tile_interp_words(machine, tile_result(op, index));
}

// The caller destroys it.
static inline Arena *scratch_arena(const Machine *machine) {
  return tile_arena_create(tile_arena_context(machine->arena));
}

// The elements along the last dimension.
static inline int64_t row_length(const Type *tile) {
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): no rank exceeds MAX_RANK
  return tile->rank > 0 ? tile->shape[tile->rank - 1] : 1;
}

// Steps `count` elements on in row-major order, at most to the start of the next row.
static inline void advance_position(const Type *tile, int64_t *position, int64_t count) {
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): no rank exceeds MAX_RANK
  for (int dim = tile->rank - 1; dim >= 0 && (position[dim] += count) == tile->shape[dim]; dim--, count = 1)
    position[dim] = 0;
}

// ---- Interp.c ----

typedef TileStatus Execute(Machine *machine, const Op *op);

bool tile_interp_has_meaning(const Op *op);

// Runs one op, without the checks of Undefined.c.
Execute tile_interp_execute;

// Runs until a terminator, or a loop that waits, which it leaves in `leaving`.
TILE_CHECKED TileStatus tile_interp_block(Machine *machine, const Block *block);

// Computes `count` elements of an elementwise op, and warns of any that is undefined.
void tile_interp_evaluate(Machine *machine, const Op *op, const uint64_t *const *operands, uint64_t *results,
                          size_t count);

// Frees the allocas of `block`, or all of them if that is NULL.
void tile_interp_free_allocas(Machine *machine, const Block *block);

// ---- Grid.c ----

// A machine calls this after each stretch of work. A failure has no report, and means that the launch is over.
enum { WORK_BETWEEN_CHECK_INS = 1 << 16 };
TILE_CHECKED TileStatus tile_interp_check_in(Machine *machine);

// ---- Reports.c ----

Location tile_interp_place_of(const Op *op);

// Reports "OP: MESSAGE (element [...] of block [...])". `tile` is NULL if no one element is at fault.
__attribute__((format(printf, 5, 6))) void tile_interp_report(Machine *machine, const Op *op, const Type *tile,
                                                              int64_t element, const char *format, ...);
#define tile_interp_fault(...) (tile_interp_report(__VA_ARGS__), (TileStatus)TILE_ERROR_DEVICE)

// Adds to the fault before it.
PRINTF_LIKE(3) void tile_interp_note(Machine *machine, const Op *op, const char *format, ...);

// Once for each op.
void tile_interp_warn_undefined(Machine *machine, const Op *op, const char *reason);

// Gives the context the reports of the blocks up to `last_block`, in the order of the grid.
void tile_interp_deliver(Arena *arena, Reports reports, uint64_t last_block);

// ---- Access.c ----

// Elements of one row of a tile that lie evenly spaced in one buffer, or that have no place at all.
typedef struct {
  int64_t first, count;   // among the tile's elements
  uint64_t address, step; // in bytes
  unsigned char *bytes;   // NULL for elements that are masked off, or lie outside their tensor
  bool upper_half;        // for a 4-bit element, which is a run by itself; these are packed low half first
} Run;

// Finds the address of the element at `position` of the tile. False if it lies outside the tensor.
bool tile_interp_view_address(Machine *machine, const Op *op, const ViewAccess *access, const int64_t *position,
                              uint64_t *address);

Execute tile_interp_alloca, tile_interp_get_global, tile_interp_make_tensor_view, tile_interp_view_shape,
    tile_interp_load_pointers, tile_interp_store_pointers, tile_interp_load_view, tile_interp_store_view,
    tile_interp_atomic_cas, tile_interp_atomic_rmw, tile_interp_atomic_view, tile_interp_multimem;

// ---- Races.c ----

// Starts to watch every named buffer, until the arena goes.
Races *tile_interp_watch(Arena *arena, const Memory *memory);

// A block calls these as it starts, and before and after each access.
void tile_interp_begin_interval(Machine *machine);
void tile_interp_acquire(Machine *machine, const Op *op);
void tile_interp_release(Machine *machine, const Op *op);

TILE_CHECKED TileStatus tile_interp_check_races(Machine *machine, const Op *op, const Type *tile, const Run *run);

// ---- Undefined.c ----

// Before an op runs: fails if it would use an undefined element, and else marks those of its results.
Execute tile_interp_track_undefined;

// ---- The other ops ----

// Checks.c
Execute tile_interp_assume, tile_interp_assert, tile_interp_print;
// Combine.c
Execute tile_interp_float_product, tile_interp_integer_product, tile_interp_reduce, tile_interp_scan;
// Shape.c
Execute tile_interp_constant, tile_interp_iota, tile_interp_copy, tile_interp_broadcast, tile_interp_permute,
    tile_interp_cat, tile_interp_extract, tile_interp_insert, tile_interp_repack;
