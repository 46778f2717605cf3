// Modules, blocks, ops and values, with use lists.
//
// A module's body holds entries and globals. A region is one block, which ends in a terminator; an `if` always has
// both. An entry's parameters are the arguments of its block. Those of a `for` are the induction variable and then the
// carried values, and those of a `reduce` or `scan` are (earlier, later) for each operand in turn. The specification's
// prose has those the other way round, but its formula, NVIDIA's compiler and the front ends' users agree on this
// order.
#pragma once

#include "IR/Attribute.h"
#include "IR/OpInfo.h"
#include "Support/Limits.h"
#include "Support/LinearMap.h"

typedef struct TileOp Op;
typedef struct TileBlock Block;
typedef struct TileValue Value;
typedef struct HostFunction HostFunction; // see Host.h
typedef VECTOR(const HostFunction *) HostFunctions;

enum { LANE_BITS = 5 };

// Where a tile's elements are: see Layout/Layout.h. Layouts are interned in their module.
typedef struct {
  LinearMap local;   // from a register's number, or from an offset in shared memory
  LinearMap threads; // from the lane's bits and then the warp's; empty for shared memory
} Layout;

typedef struct Use {
  Value *value; // NULL for an absent optional operand
  Op *user;
  size_t index; // among the user's operands
  struct Use *next, **link;
} Use;

struct TileValue {
  const Type *type;
  const Layout *layout; // of a result, once assigned; read it through tile_value_layout
  Op *op;               // the op of a result
  Block *block;         // the block of an argument
  int index;            // among those results or arguments
  uint32_t id;          // below the module's value_count, for side tables
  Use *uses;
  const char *name; // as written in the text form, or NULL
};

typedef struct {
  Value **items;
  size_t count, capacity;
} Values;

typedef struct {
  const Type **items;
  size_t count, capacity;
} Types;

#define VALUES(...) ((Values){(Value *[]){__VA_ARGS__}, sizeof((Value *[]){__VA_ARGS__}) / sizeof(Value *)})
#define TYPES(...) ((Types){(const Type *[]){__VA_ARGS__}, sizeof((const Type *[]){__VA_ARGS__}) / sizeof(Type *)})
#define NO_VALUES ((Values){0})
#define NO_TYPES ((Types){0})

typedef struct {
  AttrKey key;
  Attr value;
} KeyedAttr;

// Where a function was called that the front end has inlined.
typedef struct CallSite {
  Location location;
  const struct CallSite *outer; // the call that led there, or NULL
} CallSite;

struct TileOp {
  OpKind kind;
  Module *module;
  Block *parent;
  Op *previous, *next;
  Location location;     // where diagnostics point
  Location origin;       // the user's source line, from debug information; unknown if there is none
  const CallSite *calls; // that led to that line; only ops that were read from bytecode have them
  VECTOR(Use *) operands;
  Values results;
  VECTOR(KeyedAttr) attrs;
  VECTOR(Block *) regions;
};

struct TileBlock {
  Op *parent; // NULL for a module's body
  Op *first, *last;
  Values arguments;
};

struct TileModule {
  TileContext *context;
  Arena *arena;
  const char *name;
  const char *producer; // or NULL
  Location location;
  Block body;
  HostFunctions host_functions;
  uint32_t value_count;
  Map types, layouts;
  struct Template *parameterized; // until compile-time parameters are substituted: see Asm/Template.h
};

// These allow the current op to be erased or moved.
#define FOR_EACH_OP(op, block)                                                                                         \
  for (Op *op = (block)->first, *op##_next = NULL; op && (op##_next = op->next, true); op = op##_next)
#define FOR_EACH_OP_REVERSED(op, block)                                                                                \
  for (Op *op = (block)->last, *op##_next = NULL; op && (op##_next = op->previous, true); op = op##_next)
#define FOR_EACH_USE(use, value)                                                                                       \
  for (Use *use = (value)->uses, *use##_next = NULL; use && (use##_next = use->next, true); use = use##_next)
// Every op inside `root`, each before the ops of its regions. The current op must stay in place.
#define FOR_EACH_NESTED_OP(op, root) for (Op *op = tile_op_walk(root, root); op; op = tile_op_walk(op, root))

Module *tile_module_new(TileContext *context, const char *name);
// The copy borrows types, attributes and host functions from `module`, and so must go first.
Module *tile_module_clone(const Module *module);
Op *tile_module_find_symbol(const Module *module, const char *name);
const Layout *tile_layout_intern(Module *module, const Layout *layout);

Op *tile_op_create(Module *module, OpKind kind, Location location); // in no block yet
void tile_op_add_operand(Op *op, Value *value);
void tile_op_set_operand(Op *op, size_t index, Value *value);
void tile_op_remove_operand(Op *op, size_t index);
Value *tile_op_add_result(Op *op, const Type *type);
Block *tile_op_add_region(Op *op);
Value *tile_block_add_argument(Module *module, Block *block, const Type *type);
void tile_values_remove(Values *results_or_arguments, size_t index);

// Inserts or moves `op` before `before`, or to the end of the block if that is NULL.
void tile_op_place(Op *op, Block *block, Op *before);
// Takes the op out of its block and drops the uses that it and its regions make.
void tile_op_erase(Op *op);
// Copies `op` into no block. `mapping` sends old values to new ones, and gains the copy's; others stay as they are.
Op *tile_op_clone(Module *module, const Op *op, Arena *scratch, Map *mapping);
Value *tile_mapped(const Map *mapping, Value *value);
void tile_use_set(Use *use, Value *value);
void tile_value_replace(Value *old, Value *replacement);

Op *tile_op_walk(const Op *op, const Op *root);
bool tile_op_contains(const Op *ancestor, const Op *op);  // true for the op itself
bool tile_op_precedes(const Op *first, const Op *second); // in one block; true for the op itself
Op *tile_op_ancestor_in(const Block *block, Op *op);      // `op` or the op around it that is in `block`, or NULL
Block *tile_value_block(const Value *value);
// A carried argument has the layout of its initial value.
const Layout *tile_value_layout(const Value *value);

const Attr *tile_op_attr(const Op *op, AttrKey key); // NULL when absent
int64_t tile_op_integer(const Op *op, AttrKey key);  // 0 when absent
const char *tile_op_string(const Op *op, AttrKey key);
void tile_op_set_attr(Op *op, AttrKey key, Attr value);
void tile_op_set_integer(Op *op, AttrKey key, int64_t value);
void tile_op_set_integers(Op *op, AttrKey key, const int64_t *values, size_t count);
void tile_op_set_string(Op *op, AttrKey key, const char *text, size_t size);
void tile_op_remove_attr(Op *op, AttrKey key);
void tile_op_copy_attrs(Op *op, const Op *from);

static inline Value *tile_operand(const Op *op, size_t index) {
  return op->operands.items[index]->value;
}

static inline size_t tile_use_index(const Use *use) {
  return use->index;
}

static inline Value *tile_result(const Op *op, size_t index) {
  return op->results.items[index];
}

static inline Block *tile_region(const Op *op, size_t index) {
  return op->regions.items[index];
}

static inline Value *tile_argument(const Block *block, size_t index) {
  return block->arguments.items[index];
}

static inline Op *tile_op_parent(const Op *op) {
  return op->parent ? op->parent->parent : NULL;
}

static inline bool tile_op_has_trait(const Op *op, unsigned traits) {
  return (tile_op_info(op->kind)->traits & traits) != 0;
}

// Whether each element of the result comes from one element of each operand, wherever it then stands.
static inline bool tile_op_keeps_elements(const Op *op) {
  return tile_op_has_trait(op, TRAIT_ELEMENTWISE) || op->kind == OP_RESHAPE || op->kind == OP_PERMUTE ||
         op->kind == OP_BROADCAST;
}

static inline const char *tile_op_name(const Op *op) {
  return tile_op_info(op->kind)->mnemonic;
}

// The user's source line if it is known, and otherwise the place in the module.
static inline Location tile_op_source(const Op *op) {
  return op->origin.file ? op->origin : op->location;
}

// The op that defines `value`, if it is of that kind.
static inline Op *tile_defined_by(const Value *value, OpKind kind) {
  return value && value->op && value->op->kind == kind ? value->op : NULL;
}

// For a function that recurses along operands or uses.
static inline void tile_check_chain(const Op *op) {
  tile_check_stack(op->module->context, op->location);
}

#define tile_op_error(op, ...) tile_error((op)->module->context, (op)->location, __VA_ARGS__)
