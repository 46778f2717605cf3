#include "Transforms/Tiling/Halving.h"

#include "Analysis/Access.h"
#include "IR/Mma.h"
#include "Transforms/Tiling/Pieces.h"

enum { WHOLE = -1, MIXED = -2 }; // in place of a dimension

int tile_halved_dim(const Halving *halving, const void *value_or_access) {
  return (int)(intptr_t)tile_map_get(&halving->dims, value_or_access) - 1;
}

// False if it has another already.
static bool set_dim(Halving *halving, const void *value_or_access, int dim) {
  int known = tile_halved_dim(halving, value_or_access);
  tile_map_put(halving->arena, &halving->dims, value_or_access, (void *)(intptr_t)(dim + 1));
  return known == WHOLE || known == dim;
}

// ---- How an op relates dimensions. Its own dimensions are those of its first result, or of the tile that it accesses.

static int reshaped_dim(const Type *from, int dim, const Type *to) {
  int top = tile_dim_shift(from, dim) + log2_floor((uint64_t)from->shape[dim]);
  int found = tile_dim_of_bit(to, 1U << (top - 1));
  return tile_dim_shift(to, found) + log2_floor((uint64_t)to->shape[found]) == top ? found : MIXED;
}

static int mma_operand_dim(size_t operand, int rank, int dim) {
  bool is_summed = (operand == MMA_LEFT && dim == rank - 1) || (operand == MMA_RIGHT && dim == rank - 2);
  return is_summed ? WHOLE : dim;
}

// The dimension of a tile operand that follows the op's.
static int operand_dim(const Op *op, size_t operand, int dim) {
  const Type *type = tile_operand(op, operand)->type;
  if (tile_is_mma(op))
    return mma_operand_dim(operand, type->rank, dim);
  if (tile_op_has_trait(op, TRAIT_ELEMENTWISE) || op->kind == OP_ASSUME)
    return dim;
  switch (op->kind) {
  case OP_LOAD:
  case OP_STORE:
  case OP_ATOMIC:
  case OP_BROADCAST:
    return tile_is_uniform(type) || type->shape[dim] == 1 ? WHOLE : dim;
  case OP_RESHAPE:
    return reshaped_dim(tile_result(op, 0)->type, dim, type);
  case OP_PERMUTE:
    return (int)tile_op_attr(op, ATTR_PERMUTATION)->integers[dim];
  case OP_REDUCE:
    return dim + (dim >= tile_op_integer(op, ATTR_DIM));
  case OP_SCAN:
    return dim == tile_op_integer(op, ATTR_DIM) ? MIXED : dim;
  default:
    return MIXED;
  }
}

static const Type *shape_of(const Op *op) {
  return tile_is_access(op) ? tile_access_of(op).type : op->results.count ? tile_result(op, 0)->type : NULL;
}

// The reverse.
static int own_dim(const Use *use, int dim) {
  const Type *type = shape_of(use->user);
  for (int own = 0; type && own < type->rank; own++)
    if (type->shape[own] > 1 && operand_dim(use->user, tile_use_index(use), own) == dim)
      return own;
  return MIXED;
}

static bool is_tile(const Value *value) {
  return value && value->type->kind == TYPE_TILE;
}

// ---- Marking

static bool is_cheap(Halving *halving, const Value *value) {
  const Op *op = value->op;
  if (tile_is_uniform(value->type) || !op)
    return tile_is_uniform(value->type);
  const bool *known = tile_map_get(&halving->cheap, value);
  if (known)
    return *known;
  tile_check_chain(op);
  bool is = op->kind == OP_CONSTANT || op->kind == OP_IOTA || op->kind == OP_BROADCAST || op->kind == OP_RESHAPE ||
            op->kind == OP_PERMUTE || op->kind == OP_ASSUME || tile_op_has_trait(op, TRAIT_ELEMENTWISE);
  for (size_t i = 0; is && i < op->operands.count; i++)
    is = is_cheap(halving, tile_operand(op, i));
  tile_map_put(halving->arena, &halving->cheap, value, tile_duplicate(halving->arena, &is, sizeof is));
  return is;
}

static bool can_cut(Arena *arena, const Value *cheap, int dim, Map *checked) {
  const intptr_t key[] = {(intptr_t)cheap, dim};
  if (dim < 0 || tile_map_get_bytes(checked, key, sizeof key))
    return dim != MIXED;
  tile_map_put_bytes(arena, checked, key, sizeof key, cheap);
  tile_check_chain(cheap->op);
  for (size_t i = 0; i < cheap->op->operands.count; i++)
    if (!can_cut(arena, tile_operand(cheap->op, i), operand_dim(cheap->op, i, dim), checked))
      return false;
  return true;
}

static bool mark(Halving *halving, Value *value, int dim) {
  if (dim < 0)
    return dim == WHOLE;
  if (is_cheap(halving, value))
    return can_cut(halving->arena, value, dim, &(Map){0});
  if (tile_halved_dim(halving, value) == WHOLE)
    VECTOR_PUSH(halving->arena, &halving->marked, value);
  return set_dim(halving, value, dim);
}

static bool visit_op(Halving *halving, Op *op, int dim) {
  if (dim == MIXED || tile_halved_dim(halving, op) != WHOLE)
    return dim != MIXED && set_dim(halving, op, dim);
  VECTOR_PUSH(halving->arena, &halving->touched, op);
  bool agrees = set_dim(halving, op, dim);
  for (size_t i = 0; agrees && i < op->results.count; i++)
    agrees = !is_tile(tile_result(op, i)) || mark(halving, tile_result(op, i), dim);
  for (size_t i = 0; agrees && i < op->operands.count; i++)
    agrees = !is_tile(tile_operand(op, i)) || mark(halving, tile_operand(op, i), operand_dim(op, i, dim));
  return agrees;
}

static bool visit_forwarding(Halving *halving, Use *use, int dim) {
  Value *targets[2];
  int count = tile_forwarded_to(use, targets);
  VECTOR_PUSH(halving->arena, &halving->touched, use->user);
  return mark(halving, use->value, dim) && mark(halving, targets[0], dim) && mark(halving, targets[count - 1], dim);
}

static bool visit_value(Halving *halving, Value *value) {
  int dim = tile_halved_dim(halving, value);
  Uses sources = tile_forwarded_from(halving->arena, value);
  bool agrees = sources.count || (value->op && visit_op(halving, value->op, dim));
  for (size_t i = 0; agrees && i < sources.count; i++)
    agrees = visit_forwarding(halving, sources.items[i], dim);
  FOR_EACH_USE (use, value) {
    Value *targets[2];
    if (use->user->kind == OP_ANY) // each half takes its own vote
      continue;
    agrees = agrees && (tile_forwarded_to(use, targets) ? visit_forwarding(halving, use, dim)
                                                        : visit_op(halving, use->user, own_dim(use, dim)));
  }
  return agrees;
}

bool tile_follow_dimension(Halving *halving, Value *value, int dim) {
  size_t next = halving->marked.count;
  bool agrees = mark(halving, value, dim);
  while (agrees && next < halving->marked.count)
    agrees = visit_value(halving, halving->marked.items[next++]);
  return agrees;
}

// ---- Rewriting

static Piece half_of(const Type *whole, int dim, Value *half) {
  Piece piece = tile_whole_piece(whole);
  for (int each = 0; each < whole->rank; each++) {
    piece.shape[each] /= each == dim ? 2 : 1;
    piece.numbers[each] = each == dim ? half : NULL;
  }
  return piece;
}

static int dim_of_use(const Halving *halving, const Use *use) {
  Value *targets[2];
  if (tile_forwarded_to(use, targets))
    return tile_halved_dim(halving, targets[0]);
  int dim = tile_halved_dim(halving, use->user);
  return dim < 0 ? WHOLE : operand_dim(use->user, tile_use_index(use), dim);
}

static void cut_cheap_operands(const Halving *halving, Op *op, Value *half) {
  Builder builder = tile_builder_before(op);
  Cutter cutter = {halving->arena, &builder};
  for (size_t i = 0; i < op->operands.count; i++) {
    Value *operand = tile_operand(op, i);
    bool is_unmarked = is_tile(operand) && tile_halved_dim(halving, operand) == WHOLE;
    int dim = is_unmarked ? dim_of_use(halving, op->operands.items[i]) : WHOLE;
    if (dim >= 0) {
      Piece piece = half_of(operand->type, dim, half);
      tile_op_set_operand(op, i, tile_cut(&cutter, operand, &piece));
    }
  }
}

static void move_starts(Op *op, const Access *whole, int dim, Value *half) {
  Builder builder = tile_builder_before(op);
  Value *skipped = tile_build_resize(&builder, half, TYPE_I64, false);
  skipped = tile_build_binary_constant(&builder, OP_MULI, skipped, whole->type->shape[dim] / 2);
  for (int i = 0; i < whole->axis_count; i++)
    if (whole->axes[i].dim == dim)
      tile_op_set_operand(op, ACCESS_FIRST_AXIS + OPERANDS_PER_AXIS * (size_t)i + AXIS_START,
                          tile_build_binary(&builder, OP_ADDI, whole->axes[i].start, skipped));
}

void tile_halve(const Halving *halving, Value *half) {
  Map done = {0};
  for (size_t i = 0; i < halving->touched.count; i++) {
    Op *op = halving->touched.items[i];
    if (tile_map_get(&done, op))
      continue;
    tile_map_put(halving->arena, &done, op, op);
    if (tile_is_access(op)) {
      Access whole = tile_access_of(op);
      move_starts(op, &whole, tile_halved_dim(halving, op), half);
    }
    cut_cheap_operands(halving, op, half);
  }
  for (size_t i = 0; i < halving->marked.count; i++) {
    Value *value = halving->marked.items[i];
    Piece piece = half_of(value->type, tile_halved_dim(halving, value), half);
    value->type = tile_piece_type(half->block->parent->module, value->type, &piece);
    // What it says of groups of elements need not hold for a half.
    if (tile_defined_by(value, OP_ASSUME))
      tile_value_replace(value, tile_operand(value->op, 0));
  }
}
