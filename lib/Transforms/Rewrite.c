#include "Transforms/Rewrite.h"

#include "Analysis/Effects.h"

void tile_replace_op(Op *op, Values replacements) {
  for (size_t i = 0; i < replacements.count; i++)
    tile_value_replace(tile_result(op, i), replacements.items[i]);
  tile_op_erase(op);
}

void tile_move_ops(Builder *builder, Op *first) {
  while (first->next) {
    Op *next = first->next;
    tile_op_place(first, builder->block, builder->before);
    first = next;
  }
}

Value *tile_add_carried(Op *loop, Value *initial) {
  tile_op_add_operand(loop, initial);
  tile_op_add_result(loop, initial->type);
  return tile_block_add_argument(loop->module, tile_region(loop, 0), initial->type);
}

static void drop_dead_operands(const Slice *live, Op *op) {
  for (size_t i = op->operands.count; i-- > 0;) {
    Value *targets[2];
    if (tile_forwarded_to(op->operands.items[i], targets) && !tile_slice_has(live, targets[0]))
      tile_op_remove_operand(op, i);
  }
}

static void drop_dead_values(const Slice *live, Values *values, size_t first) {
  for (size_t i = values->count; i-- > first;)
    if (!tile_slice_has(live, values->items[i]))
      tile_values_remove(values, i);
}

void tile_sweep(const Slice *live, Block *block) {
  FOR_EACH_OP_REVERSED (op, block) {
    if (!tile_slice_has(live, op)) {
      tile_op_erase(op);
      continue;
    }
    for (size_t i = 0; i < op->regions.count; i++)
      tile_sweep(live, tile_region(op, i));
    drop_dead_operands(live, op);
    if (tile_is_loop(op))
      drop_dead_values(live, &tile_region(op, 0)->arguments, op->kind == OP_FOR);
    if (tile_op_has_trait(op, TRAIT_CONTROL))
      drop_dead_values(live, &op->results, 0);
  }
}

void tile_remove_dead_code(Arena *arena, Op *entry) {
  Slice live = {arena};
  FOR_EACH_NESTED_OP (op, entry)
    if (tile_has_effect(op) || op->kind == OP_RETURN)
      tile_slice_add(&live, op);
  tile_sweep(&live, tile_region(entry, 0));
}

static void mark_users(Arena *arena, const Block *block, const Value *value, Map *seen, Map *users) {
  if (tile_map_get(seen, value))
    return;
  tile_map_put(arena, seen, value, value);
  FOR_EACH_USE (use, value) {
    const Op *user = use->user;
    tile_check_chain(user);
    if (tile_is_shared_alias(user) || user->kind == OP_MMA_ASYNC)
      mark_users(arena, block, tile_result(user, 0), seen, users);
    // An MMA goes on reading until a wait takes its result, however far that is passed on.
    Value *targets[2];
    for (int i = value->type->kind == TYPE_IN_FLIGHT ? tile_forwarded_to(use, targets) : 0; i-- > 0;)
      mark_users(arena, block, targets[i], seen, users);
    if (!tile_is_shared_alias(user) && tile_op_ancestor_in(block, use->user))
      tile_map_put(arena, users, tile_op_ancestor_in(block, use->user), user);
  }
}

void tile_find_users_span(Arena *arena, const Value *value, Op **first, Op **last) {
  Map users = {0};
  mark_users(arena, tile_value_block(value), value, &(Map){0}, &users);
  *first = *last = NULL;
  size_t left = users.count;
  for (Op *op = value->op ? value->op->next : value->block->first; op && left; op = op->next) {
    if (tile_map_get(&users, op)) {
      *first = *first ? *first : op;
      *last = op;
      left--;
    }
  }
}

Value *tile_build_loop_runs(Builder *builder, const Op *loop) {
  return tile_build_compare(builder, COMPARE_LESS, !tile_op_integer(loop, ATTR_UNSIGNED), tile_operand(loop, FOR_LOWER),
                            tile_operand(loop, FOR_UPPER));
}

Value *tile_build_token(Builder *builder) {
  return tile_build_value(builder, OP_MAKE_TOKEN, tile_type_simple(builder->module, TYPE_TOKEN), NO_VALUES);
}

Value *tile_token_passed_by(Op *op) {
  Builder builder = tile_builder_before(op);
  Value *token = tile_operand(op, op->operands.count - 1);
  return token ? token : tile_build_token(&builder);
}

Value *tile_build_reinterpret(Builder *builder, Value *value, TypeKind kind) {
  const Type *type = tile_type_with_element(builder->module, value->type, tile_type_simple(builder->module, kind));
  return tile_build_value(builder, OP_REINTERPRET, type, VALUES(value));
}

static Value *bitcast(Builder *builder, Value *value, const Type *element) {
  return value->type->element == element ? value : tile_build_reinterpret(builder, value, element->kind);
}

static TypeKind integer_of_width(Module *module, int bits) {
  TypeKind kind = TYPE_I1;
  while (tile_type_bits(tile_type_simple(module, kind)) < bits)
    kind++;
  return kind;
}

static Value *shift_by_place(Builder *builder, OpKind shift, Value *parts, int part_bits) {
  Value *place = tile_build_iota_along(builder, parts->type->element->kind, parts->type, 1);
  Value *amount = tile_build_binary_constant(builder, OP_MULI, place, part_bits);
  return tile_build_binary(builder, shift, parts, tile_build_broadcast(builder, amount, parts->type));
}

Value *tile_build_reduce(Builder *builder, OpKind combiner, uint64_t identity, Value *value, int dim) {
  Module *module = builder->module;
  const Type *element = value->type->element;
  Value *reduced = tile_build_value(builder, OP_REDUCE, tile_type_without_dim(module, value->type, dim), VALUES(value));
  const Attr *identities =
      tile_duplicate(module->arena, &(Attr){ATTR_KIND_NUMBER, (int64_t)identity, element}, sizeof(Attr));
  tile_op_set_integer(reduced->op, ATTR_DIM, dim);
  tile_op_set_attr(reduced->op, ATTR_IDENTITIES, (Attr){ATTR_KIND_ARRAY, .count = 1, .items = identities});
  Block *body = tile_op_add_region(reduced->op);
  Value *left = tile_block_add_argument(module, body, tile_type_scalar(module, element->kind));
  Value *right = tile_block_add_argument(module, body, left->type);
  Builder inside = tile_builder_at_end(body);
  tile_build(&inside, OP_YIELD, NO_TYPES, VALUES(tile_build_binary(&inside, combiner, left, right)));
  return reduced;
}

Value *tile_build_repack(Builder *builder, Value *value, int dim, const Type *element) {
  Module *module = builder->module;
  int from_bits = tile_type_bits(value->type->element);
  int to_bits = tile_type_bits(element);
  Type result = *value->type;
  result.shape[dim] = result.shape[dim] * from_bits / to_bits;
  int64_t inner = 1;
  for (int later = dim + 1; later < result.rank; later++)
    inner *= result.shape[later];
  int64_t outer = tile_type_count(from_bits < to_bits ? &result : value->type) / inner;
  Type parts = {TYPE_TILE, 3, .shape = {outer, from_bits < to_bits ? to_bits / from_bits : from_bits / to_bits, inner}};

  value = bitcast(builder, value, tile_type_simple(module, integer_of_width(module, from_bits)));
  if (from_bits < to_bits) {
    value = tile_build_reshape(builder, value, 3, parts.shape);
    value = tile_build_resize(builder, value, integer_of_width(module, to_bits), false);
    value = tile_build_reduce(builder, OP_ORI, 0, shift_by_place(builder, OP_SHLI, value, from_bits), 1);
  } else {
    value = tile_build_reshape(builder, value, 3, (int64_t[]){outer, 1, inner});
    value = shift_by_place(builder, OP_SHRI, tile_build_broadcast(builder, value, &parts), to_bits);
    value = tile_build_resize(builder, value, integer_of_width(module, to_bits), false);
  }
  return bitcast(builder, tile_build_reshape(builder, value, result.rank, result.shape), element);
}

// The bytes from which tile_build_repack made the value, if `bit` of its index chose their halves. Else NULL.
static Value *bytes_behind(Builder *builder, Value *value, uint32_t bit) {
  const Op *op = value->op;
  if (!op || !op->operands.count)
    return NULL;
  tile_check_chain(op);
  Value *source = tile_operand(op, 0);
  Type halved = *value->type;
  halved.shape[tile_dim_of_bit(&halved, bit)] /= 2;
  if (op->kind == OP_TRUNCI) {
    const Op *shift = tile_defined_by(source, OP_SHRI);
    const Op *spread = shift ? tile_defined_by(tile_operand(shift, 0), OP_BROADCAST) : NULL;
    bool is_bytes = spread && source->type->element->kind == TYPE_I8 &&
                    tile_type_same_shape(tile_operand(spread, 0)->type, &halved);
    return is_bytes ? tile_operand(spread, 0) : NULL;
  }
  if (op->kind == OP_PERMUTE) {
    LinearMap forward = tile_permute_map(op);
    LinearMap backward = tile_linear_invert(&forward, forward.count);
    Value *bytes = bytes_behind(builder, source, tile_linear_apply(&backward, bit));
    return bytes ? tile_build_permute(builder, bytes, tile_op_attr(op, ATTR_PERMUTATION)->integers) : NULL;
  }
  Value *bytes = op->kind == OP_RESHAPE || op->kind == OP_REINTERPRET ? bytes_behind(builder, source, bit) : NULL;
  return bytes ? tile_build_reshape(builder, bytes, halved.rank, halved.shape) : NULL;
}

Value *tile_build_nibble_pairs(Builder *builder, Value *nibbles, int dim) {
  Value *bytes = bytes_behind(builder, nibbles, 1U << tile_dim_shift(nibbles->type, dim));
  return bytes ? bytes : tile_build_repack(builder, nibbles, dim, tile_type_simple(builder->module, TYPE_I8));
}

static Value *halved(Builder *builder, Value *count) {
  return count ? tile_build_binary_constant(builder, OP_SHRI, count, 1) : NULL;
}

void tile_pair_elements(Builder *builder, Access *access, OpKind kind, int paired) {
  for (int i = 0; i < access->axis_count; i++) {
    Axis *axis = &access->axes[i];
    if (i == paired) {
      axis->start = halved(builder, axis->start);
      axis->size = halved(builder, axis->size);
    } else {
      axis->stride = halved(builder, axis->stride);
    }
  }
  int dim = access->axes[paired].dim;
  int bits = tile_type_bits(access->type->element);
  Type pairs = *access->type;
  pairs.element = tile_type_simple(builder->module, integer_of_width(builder->module, 2 * bits));
  pairs.shape[dim] /= 2;
  access->type = tile_type_intern(builder->module, &pairs);
  uint64_t padding = 0;
  if (kind != OP_LOAD)
    access->data = tile_build_repack(builder, access->data, dim, pairs.element);
  else if (access->data && tile_constant_bits(access->data, &padding))
    access->data = tile_build_integer(builder, pairs.element->kind, (int64_t)(padding << bits | padding));
}

Value *tile_build_repeat(Builder *builder, Value *value, const Type *type, bool as_whole) {
  Type narrow = {TYPE_TILE};
  Type wide = {TYPE_TILE};
  for (int dim = 0; dim < type->rank; dim++) {
    for (int half = 0; half < 2; half++) {
      bool is_repeat = (half == 0) == as_whole;
      int64_t size = is_repeat ? type->shape[dim] / value->type->shape[dim] : value->type->shape[dim];
      if (size > 1) {
        narrow.shape[narrow.rank++] = is_repeat ? 1 : size;
        wide.shape[wide.rank++] = size;
      }
    }
  }
  value = tile_build_broadcast(builder, tile_build_reshape(builder, value, narrow.rank, narrow.shape), &wide);
  return tile_build_reshape(builder, value, type->rank, type->shape);
}

Values tile_initial_values(Arena *arena, const Op *loop) {
  Values initial = {0};
  for (size_t i = FOR_FIRST_CARRIED; i < loop->operands.count; i++)
    VECTOR_PUSH(arena, &initial, tile_operand(loop, i));
  return initial;
}

Values tile_copy_iteration(Arena *arena, Builder *builder, const Op *loop, Value *variable, Values carried) {
  const Block *body = tile_region(loop, 0);
  Map copies = {0};
  for (size_t i = 0; i < body->arguments.count; i++)
    tile_map_put(arena, &copies, tile_argument(body, i), i ? carried.items[i - 1] : variable);
  for (const Op *op = body->first; op != body->last; op = op->next)
    tile_build_clone(builder, op, arena, &copies);
  Values next = {0};
  for (size_t i = 0; i < carried.count; i++)
    VECTOR_PUSH(arena, &next, tile_mapped(&copies, tile_operand(body->last, i)));
  return next;
}

int64_t tile_count_iterations(const Op *loop) {
  uint64_t bounds[FOR_FIRST_CARRIED];
  for (size_t i = 0; i < COUNT_OF(bounds); i++)
    if (!tile_constant_bits(tile_operand(loop, i), &bounds[i]) ||
        bounds[i] >> (tile_type_bits(tile_operand(loop, i)->type->element) - 1))
      return 0;
  if (bounds[FOR_UPPER] <= bounds[FOR_LOWER] || !bounds[FOR_STEP])
    return 0;
  return (int64_t)((bounds[FOR_UPPER] - bounds[FOR_LOWER] - 1) / bounds[FOR_STEP] + 1);
}
