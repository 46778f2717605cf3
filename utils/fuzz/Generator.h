// Makes valid programs that have one right answer.
//
// A program is a few stores. Each asks for a value of some type, which picks an op to make it and asks in turn for the
// operands, until the fuel is spent and only loads, constants and earlier values remain.
//
// Integers may be anything, and are masked where an op would be undefined. A request for floats comes with a Need. Sums
// and MMAs, whose order is open, ask for whole numbers so small that every order is exact. Library functions are
// stored at once, and compared within a bound.
//
// There are no races, because inputs are only read, and each store has its own buffer with a part for each block and
// iteration. The exceptions are atomics that commute, and accesses that tokens order.
//
// C leaves the order of arguments open, so a list of them has at most one call that chooses or builds.
#pragma once

#include "IR/Builder.h"
#include "Support/Bits.h"
#include "fuzz/Case.h"
#include "fuzz/Choices.h"

enum { LARGEST_RANK = 4, MOST_CELLS = 2, MOST_COUNTERS = 8, GROUP_COUNT = 4 };

typedef struct {
  int64_t bound;     // whole numbers of at most this magnitude, or anything if this is 0
  bool signed_zeros; // the sign of each zero is defined; that of a NaN, and its payload, never are
} Need;

#define ANY_NUMBERS ((Need){0})
#define ANY_SIGNED_NUMBERS ((Need){0, true})

// A value, and the need that it meets. There is no value if the op that was picked cannot make the type.
typedef struct {
  Value *value;
  Need need;
} Known;

// A block's index or a loop's iteration, as an i32 below `count`.
typedef struct {
  Value *value;
  int64_t count;
} Counter;

// A buffer that is read and written many times, in different shapes. Each block has its own part.
typedef struct {
  const Type *element;
  Need need;
  Value *base;
  size_t buffer, pitch; // among the case's arguments, which grow to fit each access
} Cell;

typedef struct {
  Value *written, *used; // NULL where the cell is out of reach
} CellTokens;

typedef struct Loop Loop;

typedef struct Scope {
  struct Scope *parent;
  Builder builder;
  int64_t repeats; // how often it runs in the whole launch, at most
  Loop *loop;      // the innermost
  Counter counter; // if this is the body of a loop
  Value *group;    // an i32 below GROUP_COUNT, on which tensors may depend; or NULL
  CellTokens tokens[MOST_CELLS];
  VECTOR(Known) known;
} Scope;

typedef struct {
  Arena *arena;
  Choices *choices;
  Module *module;
  Case *test;
  Op *entry;
  Builder prologue;
  Value *token; // orders nothing
  Scope *scope;
  Counter blocks[3];
  Cell cells[MOST_CELLS];
  int cell_count;
  // The program's character.
  int tile_bits;        // its tiles have at most this many index bits
  int unaligned_chance; // of a tensor, in percent
  TypeKind factor;      // of most MMAs
  int depth_bits;       // of their K
  bool is_tidy;         // most of it is as a tuned kernel is, so that the compiler takes its fastest paths
  bool is_split;        // its largest tiles exceed the registers
  bool chains;          // most MMAs multiply the result of another
  bool is_kernel;       // its MMAs are in a loop of Kernels.c
  bool has_groups;      // tensors change from one iteration or block to the next
  bool has_pages;       // many operands are joined from pages
  bool wants_indices;   // for now, values are made of iotas, constants and counters
  bool is_chaining;     // for now, the MMA is the first of two
  bool has_printed;
  // What keeps it small.
  int fuel;                // ops that may still be picked
  int64_t work, most_work; // elements computed in the whole launch
} Generator;

// Appends the case that the choices describe.
void fuzz_generate(Choices *choices, uint64_t seed, Machine machine, Text *out);

static inline int pick(Generator *g, int64_t count) {
  return (int)fuzz_choose(g->choices, (uint32_t)count, NULL);
}

#define PICK_WEIGHTED(g, ...) ((int)fuzz_choose((g)->choices, COUNT_OF(((int[]){__VA_ARGS__})), (int[]){__VA_ARGS__}))

static inline bool chance(Generator *g, int percent) {
  return PICK_WEIGHTED(g, 100 - percent, percent);
}

// For what keeps the compiler from its fastest paths.
static inline bool oddity(Generator *g, int percent) {
  return chance(g, g->is_tidy ? (percent + 4) / 5 : percent);
}

static inline Builder *here(Generator *g) {
  return &g->scope->builder;
}

static inline TypeKind kind_of(const Type *shaped) {
  return shaped->element->kind;
}

static inline int index_bits(const Type *shaped) {
  return log2_floor((uint64_t)tile_type_count(shaped));
}

static inline bool has_fuel(const Generator *g) {
  return g->fuel > 0 && g->work < g->most_work;
}

static inline bool has_arithmetic(TypeKind kind) {
  return kind <= TYPE_I64 ? kind != TYPE_I4 : kind >= TYPE_F16 && kind != TYPE_TF32;
}

// Makes a value of that type. It should meet the need, and is made to if it does not.
typedef Known Production(Generator *g, const Type *type, Need need);

// Program.c
void fuzz_statements(Generator *g, int most);
Value *fuzz_parameter(Generator *g, const Type *element, CaseArgument argument);
// A parameter that is not negative. If `is_promised`, `assume`s say so, and say what divides it.
Value *fuzz_number(Generator *g, TypeKind kind, int64_t value, bool is_promised);
// Assumes that the number is not negative, and has the small powers of two that divide `multiple` as factors.
Value *fuzz_promise(Builder *builder, Value *number, int64_t multiple);
Value *fuzz_assume(Builder *builder, Value *value, Attr predicate);
void fuzz_add_hints(Generator *g, Op *op);
// Innermost first, without those that are always 0. Returns how many there are.
int fuzz_counters(const Generator *g, Counter counters[MOST_COUNTERS]);

// Types.c
TypeKind fuzz_pick_kind(Generator *g);
const Type *fuzz_pick_shape(Generator *g, TypeKind kind, int bits);
const Type *fuzz_pick_type(Generator *g);
const Type *fuzz_tile(Generator *g, TypeKind kind, int rank, const int64_t *shape);
const Type *fuzz_with_kind(Generator *g, const Type *shaped, TypeKind kind);
void fuzz_pick_permutation(Generator *g, int rank, int64_t *permutation);
bool fuzz_is_legal(const Type *tile);
// The type holds every whole number up to this, and sums of them are exact on tensor cores too.
int64_t fuzz_exact_limit(TypeKind kind);
Need fuzz_pick_need(Generator *g, TypeKind kind);

// Values.c
Value *fuzz_value(Generator *g, const Type *type, Need need);
Value *fuzz_produce(Generator *g, Production *production, const Type *type, Need need);
void fuzz_remember(Generator *g, Known known);
// Integers from 0 to below `limit`.
Value *fuzz_index(Generator *g, const Type *type, int64_t limit);
Value *fuzz_mask(Generator *g, const Type *shaped);
Production fuzz_constant;

// Conversions.c
bool fuzz_meets(Known known, Need need);
Value *fuzz_fit(Generator *g, Known known, Need need);
Known fuzz_convert(Generator *g, Known known, TypeKind kind);
Value *fuzz_below(Generator *g, Value *integers, int64_t limit);
Value *fuzz_float(Generator *g, const Type *type, double value);
Value *fuzz_select(Generator *g, Value *mask, Value *chosen, Value *otherwise);
Value *fuzz_binary(Generator *g, OpKind kind, Value *lhs, Value *rhs);
// A value all of whose bits are defined.
Value *fuzz_exact_bits(Generator *g, const Type *type);

// Elementwise.c
Production fuzz_elementwise;
// A float op whose result is within `ulps` of the interpreter's, and so may only be stored. May be NULL.
Value *fuzz_inexact(Generator *g, const Type *type, int64_t *ulps);

// Shapes.c
Production fuzz_broadcast, fuzz_reshape, fuzz_permute, fuzz_cat, fuzz_extract, fuzz_insert, fuzz_repack;
// Cuts, repeats or reshapes `value` to the shape of `shaped`.
Value *fuzz_reform(Generator *g, Value *value, const Type *shaped);
// Moves elements to other places in a tile of the same type.
Value *fuzz_shuffle(Generator *g, Value *value);
// Stores the end of many steps, each of which combines a large tile with a rearrangement of itself.
void fuzz_store_chain(Generator *g);

// Reductions.c
Production fuzz_reduce, fuzz_scan;
// Something of each row of `value`, which meets the need, broadcast back over the row.
Value *fuzz_reduce_rows(Generator *g, Value *value, Need need);

// A value that is updated again and again. It starts within `start`, and the updates may add `growth` in all to its
// magnitude, after which it still meets its need.
typedef struct {
  Known known;
  int64_t start, growth;
} Accumulator;

// Fills a branch, and returns what it yields, if anything.
typedef Value *Arm(Generator *g, const void *data, bool is_else);
// Fills an iteration, and sets the `next` value of each accumulator.
typedef void Step(Generator *g, const void *data, const Accumulator *accumulators, Value **next);

// Control.c
Production fuzz_branch, fuzz_accumulation;
Accumulator fuzz_start_accumulator(Generator *g, const Type *type, Need need);
Value *fuzz_if(Generator *g, Arm *arm, const void *data);
// By 1, 0 or -1 for each row, as attention corrects its sum.
Value *fuzz_rescale(Generator *g, Known known);
Value *fuzz_update(Generator *g, Accumulator accumulator, bool wants_mma);
// Runs statements alone if `accumulator` is NULL.
Value *fuzz_loop(Generator *g, const Accumulator *accumulator, bool wants_mma);
// Returns the last value of each accumulator.
Value **fuzz_loop_of(Generator *g, Step *step, const void *data, const Accumulator *accumulators, size_t count);
// Gives the current scope a group, which follows `counter` or is loaded.
void fuzz_pick_group(Generator *g, Value *counter);
void fuzz_conditional_statements(Generator *g);
void fuzz_return_early(Generator *g);
// Makes `scope` current, at a place just before the innermost loop. Returns the scope to go back to.
Scope *fuzz_step_out_of_loop(Generator *g, Scope *scope);
int64_t fuzz_loop_iterations(const Loop *loop);
// Makes the innermost loop carry pointers, which start as `first` and move on by `step` on each iteration.
Value *fuzz_carry_pointers(Generator *g, Value *first, int64_t step);

// Mmas.c
Production fuzz_mma, fuzz_mma_loop, fuzz_operand;
bool fuzz_can_multiply_into(const Type *type);
Value *fuzz_add_mma(Generator *g, Accumulator accumulator);
const Type *fuzz_pick_mma_type(Generator *g);

// Kernels.c
void fuzz_store_kernel(Generator *g);

// Pages.c
Production fuzz_load_pages;

// Memory.c
Production fuzz_load, fuzz_load_cell, fuzz_round_trip, fuzz_view_size;
void fuzz_store(Generator *g, Known known, int64_t ulps);
void fuzz_add_cell(Generator *g);
void fuzz_store_cell(Generator *g);
void fuzz_update_in_place(Generator *g);

// Atomics.c
Production fuzz_atomic_fetch;
void fuzz_atomic_reduction(Generator *g);
void fuzz_add_atomically(Generator *g, Known known);

// Multimem.c
void fuzz_multimem(Generator *g);
bool fuzz_uses_multimem(const Op *entry);
