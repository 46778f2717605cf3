// Gives each MMA to wgmma, mma.sync or FMA, and puts its operands where that instruction reads them.
//
// An operand in shared memory is a buffer that holds the tile as it was made, and a view that applies any reshapes and
// permutations: those cost nothing, and one buffer serves every MMA that uses the tile.
#include "Analysis/Slice.h"
#include "Gpu/Memory/LayoutRules.h"
#include "Gpu/Mma/Operands.h"
#include "Layout/Hardware.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"
#include "Transforms/Tiling/Pieces.h"

enum { MOST_DECODED_PER_THREAD = 64 };

typedef struct {
  Pass *pass;
  FactTable facts;
  Map buffers; // by tile and layout
  Map invariant_slices;
  Builder builder;
  const Op *op;
  OpKind unit;
} Selector;

static bool is_invariant(const Selector *selector, Value *operand) {
  const Op *loop = tile_enclosing_loop(selector->op);
  const Value *root = tile_rearranged_root(operand);
  return loop && (!tile_is_defined_inside(root, loop) || tile_map_get(&selector->invariant_slices, root));
}

static bool goes_to_shared(Selector *selector, Value *operand, size_t side) {
  if (side == MMA_RIGHT || selector->unit == OP_FMA_PRODUCT)
    return true;
  // ptxas 13.0 may overwrite the registers of a wgmma's operand, though the next iteration reads them again.
  if (is_invariant(selector, operand))
    return selector->unit == OP_WGMMA || tile_setting(selector->pass, ATTR_FALLBACK) < FALLBACK_ONE_STAGE;
  return tile_operand_load(operand) && !tile_is_loaded_crosswise(&selector->facts, selector->unit, operand, side);
}

// One buffer serves every MMA that it dominates. When memory is short it is filled late, and so lives briefly.
static Value *buffer_of(Selector *selector, Value *tile, const Layout *layout) {
  const void *key[] = {tile, layout};
  Value *buffer = tile_map_get_bytes(&selector->buffers, key, sizeof key);
  if (buffer)
    return buffer;
  bool is_early = tile->op && tile_setting(selector->pass, ATTR_FALLBACK) < FALLBACK_ONE_STAGE;
  Builder builder = is_early ? tile_builder_after(tile->op) : selector->builder;
  buffer =
      tile_build_value(&builder, OP_BUFFER, tile_type_with_kind(builder.module, tile->type, TYPE_SHARED), NO_VALUES);
  buffer->layout = layout;
  tile_build(&builder, OP_STORE_SHARED, NO_TYPES, VALUES(tile, buffer));
  if (is_early)
    tile_map_put_bytes(selector->pass->arena, &selector->buffers, key, sizeof key, buffer);
  return buffer;
}

// ldmatrix neither moves f64 nor transposes tf32.
static bool is_read_by_elements(OpKind unit, const Type *operand, size_t side, int inner) {
  int bytes = tile_type_bytes(operand->element);
  return unit == OP_MMA && (bytes == 8 || (bytes == 4 && inner != tile_depth_dim(operand, side)));
}

static Value *place_operand(Selector *selector, Value *operand, size_t side) {
  if (!goes_to_shared(selector, operand, side))
    return operand;
  Module *module = selector->pass->module;
  int inner = tile_contiguous_dim(&selector->facts, operand);
  inner = inner >= 0 ? inner : operand->type->rank - 1;
  if (!tile_can_read_along(selector->unit, operand->type, side, inner))
    inner = tile_depth_dim(operand->type, side);
  const Layout *layout = is_read_by_elements(selector->unit, operand->type, side, inner)
                             ? tile_layout_swizzled_by_pairs(module, operand->type, inner)
                             : tile_layout_swizzled(module, operand->type, inner);

  Value *root = tile_rearranged_root(operand);
  // Threads that fetch the elements themselves can also round them to tf32.
  if (selector->unit == OP_MMA && tile_operand_load(root))
    root = tile_result(tile_operand_load(root), 0);
  LinearMap forward = tile_rearrangement(operand);
  LinearMap backward = tile_linear_invert(&forward, forward.count);
  Value *buffer = buffer_of(selector, root, tile_layout_reindex(module, layout, &backward));
  const Type *type =
      tile_type_with_kind(module, tile_type_with_element(module, operand->type, root->type->element), TYPE_SHARED);
  if (buffer->type == type && buffer->layout == layout)
    return buffer;
  Value *view = tile_build_value(&selector->builder, OP_VIEW, type, VALUES(buffer));
  view->layout = layout;
  return view;
}

static Value *issue(Selector *selector, Value *left, Value *right, Value *accumulator, bool swapped) {
  Builder *builder = &selector->builder;
  left = place_operand(selector, left, MMA_LEFT);
  right = place_operand(selector, right, MMA_RIGHT);
  const Type *type = accumulator->type;
  if (selector->unit == OP_WGMMA)
    type = tile_type_with_kind(builder->module, type, TYPE_IN_FLIGHT);
  Value *result = tile_build_value(builder, selector->unit, type, VALUES(left, right, accumulator));
  if (tile_mma_needs_promotion(selector->op, selector->unit) && !tile_is_constant(accumulator, 0))
    tile_op_set_integer(result->op, ATTR_PROMOTE, true);
  if (selector->op->kind == OP_MMAI) {
    tile_op_set_integer(result->op, ATTR_SIGNED,
                        tile_op_integer(selector->op, swapped ? ATTR_SIGNED_RHS : ATTR_SIGNED));
    tile_op_set_integer(result->op, ATTR_SIGNED_RHS,
                        tile_op_integer(selector->op, swapped ? ATTR_SIGNED : ATTR_SIGNED_RHS));
  }
  return selector->unit == OP_WGMMA ? tile_build_value(builder, OP_WAIT, accumulator->type, VALUES(result)) : result;
}

static Value *transpose(Builder *builder, Value *matrix) {
  return tile_build_permute(builder, matrix, matrix->type->rank == 2 ? (int64_t[]){1, 0} : (int64_t[]){0, 2, 1});
}

static bool is_computed_from_loads(Arena *arena, Value *operand) {
  Slice slice = {arena, .skip_tokens = true, .skip_control = true};
  tile_slice_add_value(&slice, operand);
  bool has_load = false;
  for (size_t i = 0; i < slice.ops.count; i++) {
    if (tile_is_mma(slice.ops.items[i]) || tile_is_selected_mma(slice.ops.items[i]))
      return false;
    has_load |= slice.ops.items[i]->kind == OP_LOAD;
  }
  return has_load && !tile_operand_load(operand);
}

// Weights that are dequantised on each iteration, for an MMA that only adds to a sum.
static bool is_decoded_for_sum(Selector *selector, Value *right) {
  const Use *use = tile_only_use(tile_result(selector->op, 0));
  int64_t most = tile_setting(selector->pass, ATTR_WARPS) * WARP_SIZE * MOST_DECODED_PER_THREAD;
  return use && use->user->kind == OP_CONTINUE && !is_invariant(selector, right) &&
         tile_type_count(right->type) <= most && is_computed_from_loads(selector->pass->arena, right);
}

// Only the left operand can come from registers, where any order will do. So a right operand that is in the wrong
// order, or in registers anyway, takes its place, and the transpose of the result is computed.
static bool is_better_swapped(Selector *selector, Value *left, Value *right) {
  if (selector->unit == OP_FMA_PRODUCT ||
      right->type->shape[right->type->rank - 1] < (selector->unit == OP_WGMMA ? WGMMA_ROWS : MMA_ROWS) ||
      tile_is_loaded_crosswise(&selector->facts, selector->unit, left, MMA_LEFT))
    return false;
  return tile_is_loaded_crosswise(&selector->facts, selector->unit, right, MMA_RIGHT) ||
         (tile_operand_load(left) && is_decoded_for_sum(selector, right));
}

static Value *multiply_oriented(Selector *selector, Value *left, Value *right, Value *accumulator) {
  Builder *builder = &selector->builder;
  if (!is_better_swapped(selector, left, right))
    return issue(selector, left, right, accumulator, false);
  Value *new_left = transpose(builder, right);
  Value *new_right = transpose(builder, left);
  return transpose(builder, issue(selector, new_left, new_right, transpose(builder, accumulator), true));
}

static Value *slice_of_depth(Selector *selector, Value *operand, size_t side, int64_t parts, int64_t part) {
  Cutter cutter = {selector->pass->arena, &selector->builder, INT64_MAX};
  Piece piece = tile_whole_piece(operand->type);
  piece.shape[tile_depth_dim(operand->type, side)] /= parts;
  piece.numbers[tile_depth_dim(operand->type, side)] = tile_build_integer(&selector->builder, TYPE_I32, part);
  Value *slice = tile_cut(&cutter, operand, &piece);
  if (selector->unit == OP_WGMMA && is_invariant(selector, operand))
    tile_map_put(selector->pass->arena, &selector->invariant_slices, tile_rearranged_root(slice), slice);
  return slice;
}

// Operands that do not fit shared memory together are multiplied in slices along K.
static Value *multiply(Selector *selector, Value *left, Value *right, Value *accumulator) {
  int element_bytes = tile_type_bytes(left->type->element);
  int64_t depth = left->type->shape[left->type->rank - 1];
  int64_t bytes = tile_type_count(right->type) * element_bytes;
  if (goes_to_shared(selector, left, MMA_LEFT))
    bytes += tile_type_count(left->type) * element_bytes;
  int64_t shortest = selector->unit == OP_FMA_PRODUCT ? 1 : MMA_DEPTH_BYTES / element_bytes;
  int64_t parts = 1;
  while (bytes / parts > tile_setting(selector->pass, ATTR_SHARED_LIMIT) && depth / parts > shortest)
    parts *= 2;
  for (int64_t part = 0; part < parts; part++) {
    const Op *last_old = selector->op->previous;
    Value *left_slice = slice_of_depth(selector, left, MMA_LEFT, parts, part);
    Value *right_slice = slice_of_depth(selector, right, MMA_RIGHT, parts, part);
    if (parts > 1) // the slices' loads have new addresses
      tile_add_facts(selector->pass->arena, &selector->facts, last_old ? last_old->next : selector->op->parent->first,
                     selector->op);
    accumulator = multiply_oriented(selector, left_slice, right_slice, accumulator);
  }
  return accumulator;
}

static void select_mma(Selector *selector, Op *op) {
  Builder *builder = &selector->builder;
  *builder = tile_builder_before(op);
  Value *left = tile_operand(op, MMA_LEFT);
  Value *right = tile_operand(op, MMA_RIGHT);
  Value *accumulator = tile_operand(op, MMA_ACCUMULATOR);
  selector->op = op;
  selector->unit = tile_mma_unit(selector->pass->target, left->type, accumulator->type);
  if (selector->unit == OP_FMA_PRODUCT)
    tile_remark(op, TILE_SEVERITY_MISSED, "NoTensorCores",
                "this MMA uses FMA: tensor cores need 16 rows, 8 columns and 32 bytes of K, and no f32");
  if (selector->unit == OP_MMA && op->kind == OP_MMAF && tile_type_bits(left->type->element) == 8 &&
      !selector->pass->target->has_fp8) {
    left = tile_build_float_cast(builder, left, TYPE_F16);
    right = tile_build_float_cast(builder, right, TYPE_F16);
  }
  TypeKind kind = accumulator->type->element->kind;
  bool is_narrow = kind == TYPE_F16 || kind == TYPE_BF16;
  Value *result =
      multiply(selector, left, right, is_narrow ? tile_build_float_cast(builder, accumulator, TYPE_F32) : accumulator);
  tile_replace_op(op, VALUES(is_narrow ? tile_build_float_cast(builder, result, kind) : result));
}

TileStatus tile_pass_select_mmas(Pass *pass) {
  Ops mmas = {0};
  FOR_EACH_NESTED_OP (op, pass->entry)
    if (tile_is_mma(op))
      VECTOR_PUSH(pass->arena, &mmas, op);
  if (!mmas.count)
    return TILE_OK;
  if (!tile_setting(pass, ATTR_SHARED_LIMIT))
    return tile_op_error(pass->entry, "select-mmas needs the plan that plan-block makes");
  Selector selector = {pass, tile_find_facts(pass->arena, pass->entry)};
  for (size_t i = 0; i < mmas.count; i++)
    select_mma(&selector, mmas.items[i]);
  return TILE_OK;
}
