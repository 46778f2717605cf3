// Rules of what passes add. tile-opt reads all of it back, so a person may have written it.
#include "IR/VerifierOps.h"

#include "IR/IndexBits.h"
#include "IR/Mma.h"
#include "IR/Schedule.h"

#include <inttypes.h>

enum { MOST_WARP_BITS = 5, MOST_SLOTS = 16, LARGEST_SIZE = 1 << 24 };

// ---- Any op ----

static const struct {
  int64_t least, most;
  bool is_power_of_two;
} integer_ranges[ATTR_KEY_COUNT] = {
    [ATTR_WARPS] = {1, 1 << MOST_WARP_BITS, true},
    [ATTR_PRODUCER_WARPS] = {1, 1 << MOST_WARP_BITS, true},
    [ATTR_OCCUPANCY] = {0, 64},
    [ATTR_CLUSTER] = {2, 2},
    [ATTR_REGISTERS] = {24, 256},
    [ATTR_PRODUCER_REGISTERS] = {24, 256},
    [ATTR_SHARED_LIMIT] = {1, LARGEST_SIZE},
    [ATTR_SCRATCH_LIMIT] = {128, LARGEST_SIZE, true},
    [ATTR_SHARED_BYTES] = {0, INT64_MAX / 4},
    [ATTR_SHARED_OFFSET] = {0, INT64_MAX / 4},
    [ATTR_OFFSET] = {0, LARGEST_SIZE},
    [ATTR_TENSOR_COLUMNS] = {32, INT64_MAX / 4, true},
    [ATTR_COLUMN] = {0, INT64_MAX / 4},
    [ATTR_DEPTH] = {1, MOST_SLOTS},
    [ATTR_STAGE] = {1 - MOST_SLOTS, 1},
    [ATTR_ARRIVALS] = {1, LARGEST_SIZE},
    [ATTR_PENDING] = {0, LARGEST_SIZE},
};

static TileStatus verify_range(Verifier *verifier, const Op *op, const KeyedAttr *attr) {
  int64_t value = attr->value.integer;
  int64_t least = integer_ranges[attr->key].least;
  int64_t most = integer_ranges[attr->key].most;
  bool is_power = integer_ranges[attr->key].is_power_of_two;
  REQUIRE(verifier, op, !most || (value >= least && value <= most && (!is_power || is_power_of_two((uint64_t)value))),
          "expects %s to be %sfrom %" PRId64 " to %" PRId64 ", found %" PRId64, tile_attr_name(attr->key),
          is_power ? "a power of two " : "", least, most, value);
  REQUIRE(verifier, op, !tile_enumerator_name(attr->key, 0) || tile_enumerator_name(attr->key, value),
          "has an unknown %s", tile_attr_name(attr->key));
  return TILE_OK;
}

// Each index bit is in one column of the threads or of the registers.
static bool is_distribution(const Layout *layout, int bits) {
  uint32_t taken = 0;
  const LinearMap *maps[] = {&layout->threads, &layout->local};
  for (size_t side = 0; side < COUNT_OF(maps); side++) {
    for (int i = 0; i < maps[side]->count; i++) {
      uint32_t column = maps[side]->columns[i];
      if (column & taken || !(is_power_of_two(column) || (!column && maps[side] == &layout->threads)))
        return false;
      taken |= column;
    }
  }
  return taken == low_mask(bits) && layout->threads.count >= LANE_BITS &&
         layout->threads.count <= LANE_BITS + MOST_WARP_BITS;
}

static bool is_bijection(const Layout *layout, int bits, bool may_skip_offsets) {
  int used =
      may_skip_offsets ? count_bits(tile_linear_inputs_touching(&layout->local, UINT32_MAX)) : layout->local.count;
  bool is_onto = !layout->threads.count && used == bits;
  for (int bit = 0; bit < bits && is_onto; bit++)
    is_onto = tile_linear_solve(&layout->local, 1U << bit, &(uint32_t){0});
  return is_onto && tile_linear_reach(&layout->local) == low_mask(bits);
}

static TileStatus verify_layout(Verifier *verifier, const Op *op, const Value *result) {
  // No operand of a copy has the layout in which it works, so its token does.
  const Type *type = op->kind == OP_COPY ? operand_type(op, ACCESS_DATA) : result->type;
  if (result->type->kind == TYPE_SHARED) {
    REQUIRE(verifier, op, result->layout && is_bijection(result->layout, tile_index_bits(type), op->kind == OP_PART),
            "expects a layout with one offset for each element of %s", spelled(verifier, type));
  } else if (result->layout) {
    bool is_held = type->kind == TYPE_TILE || type->kind == TYPE_IN_FLIGHT || op->kind == OP_COPY;
    REQUIRE(verifier, op, is_held && tile_index_bits(type) && is_distribution(result->layout, tile_index_bits(type)),
            "has a layout that does not deal out the elements of %s", spelled(verifier, type));
  }
  return TILE_OK;
}

// Passes follow shared memory, rings and descriptors back to the ops that make them.
static TileStatus verify_traceable(Verifier *verifier, const Op *op, Values values) {
  for (size_t i = 0; i < values.count; i++) {
    TypeKind kind = values.items[i]->type->kind;
    bool may_be_carried = kind == TYPE_IN_FLIGHT && tile_op_has_trait(op, TRAIT_CONTROL);
    REQUIRE(verifier, op, kind < TYPE_SHARED || may_be_carried, "cannot pass on %s",
            spelled(verifier, values.items[i]->type));
  }
  return TILE_OK;
}

TileStatus tile_verify_schedule(Verifier *verifier, const Op *op) {
  for (size_t i = 0; i < op->attrs.count; i++)
    TILE_TRY(verify_range(verifier, op, &op->attrs.items[i]));
  if (!tile_op_kind_is_schedule(op->kind))
    TILE_TRY(verify_traceable(verifier, op, op->results));
  for (size_t i = 0; i < op->regions.count; i++)
    TILE_TRY(verify_traceable(verifier, op, tile_region(op, i)->arguments));
  for (size_t i = 0; i < op->results.count; i++)
    TILE_TRY(verify_layout(verifier, op, tile_result(op, i)));
  return TILE_OK;
}

// ---- Accesses ----

static bool broadcasts_to(const Type *part, const Type *whole) {
  bool fits = part->rank == whole->rank;
  for (int dim = 0; dim < part->rank && fits; dim++)
    fits = part->shape[dim] == 1 || part->shape[dim] == whole->shape[dim];
  return fits || tile_is_uniform(part);
}

static TileStatus verify_axis(Verifier *verifier, const Op *op, size_t axis, const Type *type) {
  int64_t dim = tile_op_attr(op, ATTR_AXES)->integers[axis];
  REQUIRE(verifier, op, dim >= -1 && dim < type->rank, "expects axis %zu to be a dimension of %s or -1, found %" PRId64,
          axis, spelled(verifier, type), dim);
  for (size_t part = 0; part < OPERANDS_PER_AXIS; part++) {
    const Value *value = tile_operand(op, ACCESS_FIRST_AXIS + OPERANDS_PER_AXIS * axis + part);
    bool is_optional = part == AXIS_SIZE || (part == AXIS_START && op->kind == OP_DESCRIPTOR);
    REQUIRE(verifier, op,
            value ? value->type->kind == TYPE_TILE && !value->type->rank && value->type->element->kind == TYPE_I64
                  : is_optional,
            "expects the start, size and stride of axis %zu to be tile<i64>", axis);
  }
  return TILE_OK;
}

TileStatus tile_rule_access(Verifier *verifier, const Op *op) {
  const Attr *dims = tile_op_attr(op, ATTR_AXES);
  size_t axes = dims ? dims->count : 0;
  size_t token = ACCESS_FIRST_AXIS + OPERANDS_PER_AXIS * axes;
  REQUIRE(verifier, op, axes <= MAX_AXES, "expects at most %d axes, found %zu", MAX_AXES, axes);
  REQUIRE(verifier, op, op->operands.count == token + 1, "expects %zu operands for %zu axes, found %zu", token + 1,
          axes, op->operands.count);
  REQUIRE(verifier, op, !tile_operand(op, token) || operand_type(op, token)->kind == TYPE_TOKEN,
          "expects its last operand to be a token, found %s", spelled(verifier, operand_type(op, token)));
  const Type *type = op->kind == OP_LOAD ? result_type(op, 0) : operand_type(op, ACCESS_DATA);
  for (size_t i = 0; i < ACCESS_FIRST_AXIS; i++) {
    const Type *part = tile_operand(op, i) ? operand_type(op, i) : NULL;
    REQUIRE(verifier, op, !part || part->kind != TYPE_TILE || broadcasts_to(part, type),
            "expects operand %zu to broadcast to %s, found %s", i, spelled(verifier, type), spelled(verifier, part));
  }
  for (size_t axis = 0; axis < axes; axis++)
    TILE_TRY(verify_axis(verifier, op, axis, type));
  return TILE_OK;
}

// ---- Shared memory and layouts ----

static TileStatus require_same_elements(Verifier *verifier, const Op *op, const Type *a, const Type *b) {
  REQUIRE(verifier, op, a->element == b->element && tile_type_count(a) == tile_type_count(b),
          "expects %s and %s to hold the same elements", spelled(verifier, a), spelled(verifier, b));
  return TILE_OK;
}

TileStatus tile_rule_view(Verifier *verifier, const Op *op) {
  return require_same_elements(verifier, op, operand_type(op, 0), result_type(op, 0));
}

TileStatus tile_rule_part(Verifier *verifier, const Op *op) {
  const Value *whole = tile_operand(op, 0);
  const Value *part = tile_result(op, 0);
  uint32_t reach = part->layout ? tile_linear_inputs_touching(&part->layout->local, UINT32_MAX) : 0;
  REQUIRE(verifier, op,
          part->type->element == whole->type->element &&
              reach + tile_op_integer(op, ATTR_OFFSET) < tile_type_count(whole->type),
          "expects %s to lie within %s", spelled(verifier, part->type), spelled(verifier, whole->type));
  FOR_EACH_USE (use, part)
    REQUIRE(verifier, op,
            use->user->kind == OP_COPY || use->user->kind == OP_TENSOR_COPY || use->user->kind == OP_DESCRIPTOR ||
                use->user->kind == OP_PREFETCH || use->user->kind == OP_STORE_SHARED,
            "can only be written, but '%s' uses it", tile_op_name(use->user));
  return TILE_OK;
}

TileStatus tile_rule_store_shared(Verifier *verifier, const Op *op) {
  const Type *tile = operand_type(op, 0);
  const Type *shared = operand_type(op, 1);
  TILE_TRY(tile_require_shape(verifier, op, "its tile", tile, shared));
  REQUIRE(verifier, op, tile_type_bits(tile->element) == tile_type_bits(shared->element),
          "expects elements as wide as those of %s, found %s", spelled(verifier, shared), spelled(verifier, tile));
  return TILE_OK;
}

TileStatus tile_rule_load_shared(Verifier *verifier, const Op *op) {
  return tile_require_shape(verifier, op, "its result", result_type(op, 0), operand_type(op, 0));
}

TileStatus tile_rule_convert_layout(Verifier *verifier, const Op *op) {
  const Layout *from = tile_value_layout(tile_operand(op, 0));
  const Layout *to = tile_result(op, 0)->layout;
  REQUIRE(verifier, op, from && to && from->threads.count && from->threads.count == to->threads.count,
          "expects its operand and its result to be laid out over the same threads");
  return TILE_OK;
}

TileStatus tile_rule_reinterpret(Verifier *verifier, const Op *op) {
  const Type *from = operand_type(op, 0);
  const Type *to = result_type(op, 0);
  REQUIRE(verifier, op, tile_type_bits(from->element) == tile_type_bits(to->element),
          "expects elements as wide as those of %s, found %s", spelled(verifier, from), spelled(verifier, to));
  return TILE_OK;
}

// ---- MMAs and roles ----

static bool multiplies(const Type *left, const Type *right, const Type *result) {
  int rows = result->rank - 2;
  int columns = result->rank - 1;
  if (rows < 0 || rows > 1 || left->rank != result->rank || right->rank != result->rank)
    return false;
  bool has_one_batch = !rows || (left->shape[0] == result->shape[0] && right->shape[0] == result->shape[0]);
  return has_one_batch && left->shape[rows] == result->shape[rows] && left->shape[columns] == right->shape[rows] &&
         right->shape[columns] == result->shape[columns];
}

static TileStatus verify_scales(Verifier *verifier, const Op *op) {
  REQUIRE(verifier, op, op->operands.count == MMA_FIRST_SCALES + 2, "expects scales for both operands or for neither");
  const Type *left = tile_scales(op, MMA_LEFT)->type;
  const Type *right = tile_scales(op, MMA_RIGHT)->type;
  REQUIRE(verifier, op,
          multiplies(left, right, result_type(op, 0)) && left->element == right->element &&
              tile_type_bits(left->element) == 8,
          "expects scales of one 8-bit type and the shapes MxS and SxN, found %s and %s", spelled(verifier, left),
          spelled(verifier, right));
  return TILE_OK;
}

TileStatus tile_rule_mma(Verifier *verifier, const Op *op) {
  const Type *left = operand_type(op, 0);
  const Type *right = operand_type(op, 1);
  const Type *accumulator = operand_type(op, 2);
  const Type *result = result_type(op, 0);
  REQUIRE(verifier, op, tile_op_attr(op, ATTR_INSTRUCTION), "lacks its attribute instruction");
  REQUIRE(verifier, op, left->kind == TYPE_TILE || left->kind == TYPE_SHARED,
          "expects its left operand to be a tile or in shared memory, found %s", spelled(verifier, left));
  REQUIRE(verifier, op, multiplies(left, right, result), "expects %s times %s to have the shape of %s",
          spelled(verifier, left), spelled(verifier, right), spelled(verifier, result));
  REQUIRE(verifier, op, tile_type_bits(left->element) == tile_type_bits(right->element),
          "expects operands of one width, found %s and %s", spelled(verifier, left), spelled(verifier, right));
  if (tile_has_scales(op))
    TILE_TRY(verify_scales(verifier, op));
  if (accumulator == result)
    return TILE_OK;
  return tile_require_tile(verifier, op, "its accumulator", accumulator, result->element, result);
}

TileStatus tile_rule_in_flight(Verifier *verifier, const Op *op) {
  const Type *in_flight = result_type(op, 0);
  return tile_require_tile(verifier, op, "its operand", operand_type(op, 0), in_flight->element, in_flight);
}

TileStatus tile_rule_wait(Verifier *verifier, const Op *op) {
  REQUIRE(verifier, op, op->operands.count <= 1 && op->results.count == op->operands.count,
          "expects one operand and one result, or neither");
  if (!op->operands.count)
    return TILE_OK;
  const Type *in_flight = operand_type(op, 0);
  return tile_require_tile(verifier, op, "its result", result_type(op, 0), in_flight->element, in_flight);
}

TileStatus tile_rule_warp_roles(Verifier *verifier, const Op *op) {
  REQUIRE(verifier, op, tile_op_parent(op) && tile_op_parent(op)->kind == OP_ENTRY, "must be directly in an entry");
  REQUIRE(verifier, op, tile_op_attr(tile_op_parent(op), ATTR_PRODUCER_WARPS),
          "expects its entry to have producer_warps");
  for (size_t i = 0; i < op->regions.count; i++) {
    const Block *role = tile_region(op, i);
    REQUIRE(verifier, op, !role->arguments.count && (!role->last || !role->last->operands.count),
            "expects roles that take and yield nothing");
  }
  return TILE_OK;
}
