// Where a tile's elements fill whole bytes, it is moved as a tile of bytes. Otherwise each element is moved alone: a
// load picks its half of a byte, and a store changes that half by atomics, since the other may belong to another block.
// If facts cannot tell which case holds, the kernel tests it.
#include "Transforms/Access/Nibbles.h"

#include "Transforms/Rewrite.h"

typedef struct {
  Value *tile, *token; // a store has no tile
} Moved;

static const Type *element_type(Builder *builder, TypeKind kind) {
  return tile_type_simple(builder->module, kind);
}

static Value *scaled_indices(Builder *builder, const NibbleAccess *nibbles) {
  return tile_build_binary(builder, OP_MULI, nibbles->indices,
                           tile_build_broadcast(builder, nibbles->stride, nibbles->indices->type));
}

static Moved moved_by(Op *access) {
  return (Moved){access->kind == OP_LOAD ? tile_result(access, 0) : NULL,
                 tile_result(access, access->results.count - 1)};
}

// ---- In pairs.

// The axis along which neighbours share a byte, or -1.
static int paired_axis(const Access *access) {
  for (int i = 0; i < access->axis_count; i++)
    if (access->axes[i].dim >= 0 && tile_is_constant(access->axes[i].stride, 1))
      return i;
  return -1;
}

// The bitwise or of the counts that must be even for pairs to fill bytes, or NULL if all are known to be.
static Value *find_odd_counts(Builder *builder, const FactTable *facts, const NibbleAccess *nibbles, int paired) {
  const Access *access = &nibbles->access;
  Value *counts[MAX_AXES + 2] = {nibbles->stride, access->axes[paired].size};
  for (int i = 0; i < access->axis_count; i++)
    counts[2 + i] = i == paired ? access->axes[i].start : access->axes[i].stride;
  Value *odd = NULL;
  for (size_t i = 0; i < COUNT_OF(counts); i++)
    if (counts[i] && !tile_facts(facts, counts[i]).zeros)
      odd = odd ? tile_build_binary(builder, OP_ORI, odd, counts[i]) : counts[i];
  return odd;
}

static Moved move_pairs(Builder *builder, const Op *op, OpKind kind, const NibbleAccess *nibbles, int paired) {
  Access access = nibbles->access;
  if (nibbles->indices)
    access.base =
        tile_build_binary(builder, OP_OFFSET, tile_build_broadcast(builder, access.base, nibbles->indices->type),
                          scaled_indices(builder, nibbles));
  tile_pair_elements(builder, &access, kind, paired);
  int dim = access.axes[paired].dim;
  Moved moved = moved_by(tile_build_access(builder, kind, &access, op));
  moved.tile = moved.tile ? tile_build_repack(builder, moved.tile, dim, nibbles->access.type->element) : NULL;
  return moved;
}

// ---- One by one.

typedef struct {
  Value *offsets; // in elements from the base
  Value *valid;
} Positions;

static Value *combine(Builder *builder, OpKind kind, Value *whole, Value *part) {
  return tile_build_binary(builder, kind, whole, tile_build_broadcast(builder, part, whole->type));
}

static Value *filled(Builder *builder, const Type *shaped, TypeKind kind, uint64_t bits) {
  return tile_build_constant(builder, tile_type_with_element(builder->module, shaped, element_type(builder, kind)),
                             bits);
}

static Positions positions_of(Builder *builder, const NibbleAccess *nibbles) {
  const Access *access = &nibbles->access;
  Positions all = {filled(builder, access->type, TYPE_I64, 0)};
  all.valid = access->mask ? tile_build_broadcast(builder, access->mask, access->type)
                           : filled(builder, access->type, TYPE_I1, 1);
  if (nibbles->indices)
    all.offsets = combine(builder, OP_ADDI, all.offsets, scaled_indices(builder, nibbles));
  for (const Axis *axis = access->axes; axis < access->axes + access->axis_count; axis++) {
    Value *line = axis->start;
    if (axis->dim >= 0)
      line = combine(builder, OP_ADDI, tile_build_iota_along(builder, TYPE_I64, access->type, axis->dim), line);
    all.offsets = combine(builder, OP_ADDI, all.offsets, combine(builder, OP_MULI, line, axis->stride));
    if (axis->size)
      all.valid = combine(builder, OP_ANDI, all.valid,
                          tile_build_compare(builder, COMPARE_LESS, false, line,
                                             tile_build_broadcast(builder, axis->size, line->type)));
  }
  return all;
}

static Value *convert(Builder *builder, OpKind kind, Value *value, const Type *element) {
  return tile_build_value(builder, kind, tile_type_with_element(builder->module, value->type, element), VALUES(value));
}

// Points `units` at the integer of that kind that holds each element, and returns the element's first bit in it.
static Value *locate(Builder *builder, const NibbleAccess *nibbles, TypeKind kind, Access *units) {
  Positions all = positions_of(builder, nibbles);
  const Type *unit = element_type(builder, kind);
  int64_t within = tile_type_bytes(unit) - 1;
  Value *bytes = tile_build_binary_constant(builder, OP_SHRI, all.offsets, 1);
  tile_op_set_integer(bytes->op, ATTR_SIGNED, true);
  bytes = combine(builder, OP_ADDI, bytes,
                  convert(builder, OP_PTR_TO_INT, nibbles->access.base, element_type(builder, TYPE_I64)));
  Value *base = convert(builder, OP_INT_TO_PTR, tile_build_binary_constant(builder, OP_ANDI, bytes, ~within),
                        tile_type_pointer(builder->module, unit));
  *units = (Access){tile_type_with_element(builder->module, base->type, unit), base, all.valid,
                    .token = nibbles->access.token};
  Value *byte =
      tile_build_binary_constant(builder, OP_SHLI, tile_build_binary_constant(builder, OP_ANDI, bytes, within), 1);
  Value *half = tile_build_binary(builder, OP_ORI, byte, tile_build_binary_constant(builder, OP_ANDI, all.offsets, 1));
  return tile_build_binary_constant(builder, OP_SHLI, tile_build_resize(builder, half, kind, false), 2);
}

// Another thread may be changing the other half of the byte.
static Op *make_strong(Op *access) {
  if (tile_op_integer(access, ATTR_ORDER) == ORDER_WEAK) {
    tile_op_set_integer(access, ATTR_ORDER, ORDER_RELAXED);
    tile_op_set_integer(access, ATTR_SCOPE, SCOPE_DEVICE);
  }
  return access;
}

static Moved load_singly(Builder *builder, const Op *op, const NibbleAccess *nibbles) {
  const Access *access = &nibbles->access;
  Access bytes;
  Value *shift = locate(builder, nibbles, TYPE_I8, &bytes);
  Moved moved = moved_by(make_strong(tile_build_access(builder, OP_LOAD, &bytes, op)));
  Value *bits = tile_build_resize(builder, tile_build_binary(builder, OP_SHRI, moved.tile, shift), TYPE_I4, false);
  moved.tile = tile_build_reinterpret(builder, bits, access->type->element->kind);
  if (access->data)
    moved.tile =
        tile_build_value(builder, OP_SELECT, access->type,
                         VALUES(bytes.mask, moved.tile, tile_build_broadcast(builder, access->data, access->type)));
  return moved;
}

static Value *update_words(Builder *builder, const Op *op, Access words, AtomicMode mode, Value *operand) {
  words.data = operand;
  Op *atomic = make_strong(tile_build_access(builder, OP_ATOMIC, &words, op));
  tile_op_set_integer(atomic, ATTR_MODE, mode);
  return tile_result(atomic, 1);
}

// PTX has no atomic on a byte, so these are on the word around it.
static Moved store_singly(Builder *builder, const Op *op, const NibbleAccess *nibbles) {
  Access words;
  Value *shift = locate(builder, nibbles, TYPE_I32, &words);
  Value *own = tile_build_binary(builder, OP_SHLI, filled(builder, words.type, TYPE_I32, 0xf), shift);
  words.token = update_words(builder, op, words, ATOMIC_AND, tile_build_binary_constant(builder, OP_XORI, own, -1));
  Value *bits = tile_build_reinterpret(builder, nibbles->access.data, TYPE_I4);
  bits = tile_build_binary(builder, OP_SHLI, tile_build_resize(builder, bits, TYPE_I32, false), shift);
  return (Moved){NULL, update_words(builder, op, words, ATOMIC_OR, bits)};
}

static Moved move_singly(Builder *builder, const Op *op, OpKind kind, const NibbleAccess *nibbles) {
  return kind == OP_LOAD ? load_singly(builder, op, nibbles) : store_singly(builder, op, nibbles);
}

// ---- Choosing.

static Moved move_either_way(Builder *builder, const Op *op, OpKind kind, const NibbleAccess *nibbles, Value *odd) {
  Op *branch = tile_build_if(builder, tile_build_resize(builder, odd, TYPE_I1, false), NO_TYPES);
  for (size_t i = 0; i < op->results.count; i++)
    tile_op_add_result(branch, tile_result(op, i)->type);
  for (size_t i = 0; i < branch->regions.count; i++) {
    Builder inside = tile_builder_at_end(tile_region(branch, i));
    Moved moved = i ? move_pairs(&inside, op, kind, nibbles, paired_axis(&nibbles->access))
                    : move_singly(&inside, op, kind, nibbles);
    tile_build(&inside, OP_YIELD, NO_TYPES, moved.tile ? VALUES(moved.tile, moved.token) : VALUES(moved.token));
  }
  return (Moved){kind == OP_LOAD ? tile_result(branch, 0) : NULL, tile_result(branch, branch->results.count - 1)};
}

TileStatus tile_replace_nibble_access(Builder *builder, const FactTable *facts, Op *op, OpKind kind,
                                      const NibbleAccess *nibbles) {
  int paired = paired_axis(&nibbles->access);
  Value *odd = paired < 0 ? NULL : find_odd_counts(builder, facts, nibbles, paired);
  if ((paired < 0 || odd) && kind == OP_STORE && tile_op_integer(op, ATTR_ORDER) != ORDER_WEAK)
    return tile_fail(op->module->context, TILE_ERROR_UNSUPPORTED, op->location,
                     "'%s' cannot write half of a byte in one step; make it weak, or assume that its start, its size "
                     "and its strides are even",
                     tile_op_name(op));
  Moved moved = odd          ? move_either_way(builder, op, kind, nibbles, odd)
                : paired < 0 ? move_singly(builder, op, kind, nibbles)
                             : move_pairs(builder, op, kind, nibbles, paired);
  tile_replace_op(op, moved.tile ? VALUES(moved.tile, moved.token) : VALUES(moved.token));
  return TILE_OK;
}
