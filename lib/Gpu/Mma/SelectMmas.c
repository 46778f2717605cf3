// Gives each MMA the fastest instruction that fits it, and puts its operands where that instruction reads them.
//
// An operand in shared memory is a buffer that holds the tile as it was made, and a view that applies any reshapes and
// permutations: those cost nothing, and one buffer serves every MMA that uses the tile.
#include "Analysis/Slice.h"
#include "Gpu/Mma/Operands.h"
#include "Gpu/Schedule/Resources.h"
#include "Layout/Hardware.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"
#include "Transforms/Tiling/Pieces.h"

#include <string.h>

enum { MOST_DECODED = SM_REGISTERS / 4 }; // elements

typedef struct {
  Pass *pass;
  FactTable facts;
  Map buffers; // by tile and layout
  Map invariant_slices;
  Builder builder;
  const Op *op;
  const MmaInstruction *instruction;
  Value *scales[2]; // of the slice that is being issued, or NULL
} Selector;

static bool is_invariant(const Selector *selector, Value *operand) {
  const Op *loop = tile_enclosing_loop(selector->op);
  const Value *root = tile_rearranged_root(operand);
  return loop && (!tile_is_defined_inside(root, loop) || tile_map_get(&selector->invariant_slices, root));
}

// Its registers would have to be exchanged through shared memory anyway.
static bool is_transposed_result(Value *operand) {
  OperandSource source = tile_operand_source(operand);
  return source.tile->op && tile_is_selected_mma(source.tile->op) && source.to_operand.columns[0] != 1;
}

static bool goes_to_shared(Selector *selector, Value *operand, size_t side) {
  if (side == MMA_RIGHT || !selector->instruction->takes_registers)
    return true;
  // Workaround OPERAND_OVERWRITTEN
  if (is_invariant(selector, operand))
    return true;
  if (is_transposed_result(operand))
    return true;
  return tile_operand_load(operand) &&
         !tile_is_loaded_crosswise(&selector->facts, selector->instruction, operand, side);
}

// One buffer serves every MMA that it dominates. When memory is short it is filled late, and so lives briefly.
static Value *buffer_of(Selector *selector, Value *tile, const Layout *layout) {
  const void *key[] = {tile, layout};
  Value *buffer = tile_map_get_bytes(&selector->buffers, key, sizeof key);
  if (buffer)
    return buffer;
  bool is_early = tile->op && tile_setting(selector->pass, ATTR_FALLBACK) < FALLBACK_ONE_SLOT;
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
static bool is_read_by_elements(const MmaInstruction *instruction, const Type *operand, size_t side, int inner) {
  int bytes = tile_type_bytes(operand->element);
  return tile_is_fetched_in_fragments(instruction) &&
         (bytes == 8 || (bytes == 4 && inner != tile_depth_dim(operand, side)));
}

static Value *place_operand(Selector *selector, Value *operand, size_t side) {
  if (!goes_to_shared(selector, operand, side))
    return operand;
  Module *module = selector->pass->module;
  int inner = tile_contiguous_dim(&selector->facts, operand);
  inner = inner >= 0 ? inner : operand->type->rank - 1;
  if (!tile_can_read_along(selector->instruction, operand->type, side, inner))
    inner = tile_depth_dim(operand->type, side);
  const Layout *layout = is_read_by_elements(selector->instruction, operand->type, side, inner)
                             ? tile_layout_swizzled_by_pairs(module, operand->type, inner)
                             : tile_layout_swizzled(module, operand->type, inner);

  Value *root = tile_rearranged_root(operand);
  // Threads that fetch the elements themselves can also round them to tf32.
  if (tile_is_fetched_in_fragments(selector->instruction) && tile_rounds_to_tf32(root->op) && tile_operand_load(root))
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
  Value *result = tile_build_value(builder, OP_MMA, accumulator->type, VALUES(left, right, accumulator));
  for (size_t side = MMA_LEFT; side <= MMA_RIGHT && tile_has_scales(selector->op); side++)
    tile_op_add_operand(result->op, selector->scales[side]);
  tile_op_set_string(result->op, ATTR_INSTRUCTION, selector->instruction->name, strlen(selector->instruction->name));
  if (selector->op->kind == OP_MMAI) {
    tile_op_set_integer(result->op, ATTR_SIGNED,
                        tile_op_integer(selector->op, swapped ? ATTR_SIGNED_RHS : ATTR_SIGNED));
    tile_op_set_integer(result->op, ATTR_SIGNED_RHS,
                        tile_op_integer(selector->op, swapped ? ATTR_SIGNED : ATTR_SIGNED_RHS));
  }
  return result;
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
  return use && use->user->kind == OP_CONTINUE && !is_invariant(selector, right) &&
         tile_type_count(right->type) <= MOST_DECODED && is_computed_from_loads(selector->pass->arena, right);
}

// Only the left operand can come from registers, where any order will do. So a right operand that is in the wrong
// order, or in registers anyway, takes its place, and the transpose of the result is computed.
static bool is_better_swapped(Selector *selector, Value *left, Value *right) {
  if (!selector->instruction->takes_registers || selector->instruction->is_scaled ||
      right->type->shape[right->type->rank - 1] < selector->instruction->rows ||
      tile_is_loaded_crosswise(&selector->facts, selector->instruction, left, MMA_LEFT))
    return false;
  return tile_is_loaded_crosswise(&selector->facts, selector->instruction, right, MMA_RIGHT) ||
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

static Value *add_to(Selector *selector, Value *accumulator, Value *left, Value *right) {
  if (!tile_needs_promotion(selector->op, selector->instruction))
    return multiply_oriented(selector, left, right, accumulator);
  Value *fresh =
      multiply_oriented(selector, left, right, tile_build_constant(&selector->builder, accumulator->type, 0));
  Value *sum = tile_build_binary(&selector->builder, OP_ADDF, accumulator, fresh);
  tile_op_set_integer(sum->op, ATTR_ROUNDING, ROUND_NEAREST_EVEN);
  return sum;
}

static Value *slice_of_depth(Selector *selector, Value *operand, size_t side, int64_t parts, int64_t part) {
  Cutter cutter = {selector->pass->arena, &selector->builder, INT64_MAX,
                   .cuts_addresses = tile_operand_load(operand) != NULL};
  Piece piece = tile_whole_piece(operand->type);
  piece.shape[tile_depth_dim(operand->type, side)] /= parts;
  piece.numbers[tile_depth_dim(operand->type, side)] = tile_build_integer(&selector->builder, TYPE_I32, part);
  Value *slice = tile_cut(&cutter, operand, &piece);
  if (selector->instruction->is_async && is_invariant(selector, operand))
    tile_map_put(selector->pass->arena, &selector->invariant_slices, tile_rearranged_root(slice), slice);
  return slice;
}

static bool is_loaded_for_it(const Op *mma, Value *operand) {
  const Op *load = tile_operand_load(operand);
  return load && load->parent == mma->parent && tile_only_use(tile_result(load, 0)) && tile_only_use(operand);
}

// In a loop that has no room for two slots, one half of the operands can be loaded while the other is multiplied.
static bool is_better_halved(const Selector *selector, Value *left, Value *right, int64_t bytes) {
  const Pass *pass = selector->pass;
  return tile_is_fetched_in_fragments(selector->instruction) && tile_target_has(pass->target, FEATURE_CP_ASYNC) &&
         pass->settings->opt_level >= 2 && tile_op_parent(selector->op)->kind == OP_FOR &&
         2 * bytes > tile_shared_limit(pass, 1) && is_loaded_for_it(selector->op, left) &&
         is_loaded_for_it(selector->op, right);
}

// Operands that do not fit shared memory together are multiplied in slices along K.
static Value *multiply(Selector *selector, Value *left, Value *right, Value *accumulator) {
  int element_bytes = tile_type_bytes(left->type->element);
  int64_t depth = left->type->shape[left->type->rank - 1];
  int64_t bytes = tile_type_count(right->type) * element_bytes;
  if (goes_to_shared(selector, left, MMA_LEFT))
    bytes += tile_type_count(left->type) * element_bytes;
  int64_t shortest = larger(1, selector->instruction->depth_bytes / element_bytes);
  int64_t parts = depth > shortest && is_better_halved(selector, left, right, bytes) ? 2 : 1;
  while (bytes / parts > tile_shared_limit(selector->pass, 1) && depth / parts > shortest)
    parts *= 2;
  for (int64_t part = 0; part < parts; part++) {
    const Op *last_old = selector->op->previous;
    Value *left_slice = slice_of_depth(selector, left, MMA_LEFT, parts, part);
    Value *right_slice = slice_of_depth(selector, right, MMA_RIGHT, parts, part);
    for (size_t side = MMA_LEFT; side <= MMA_RIGHT && tile_has_scales(selector->op); side++)
      selector->scales[side] = slice_of_depth(selector, tile_scales(selector->op, side), side, parts, part);
    if (parts > 1) // the slices' loads have new addresses
      tile_add_facts(selector->pass->arena, &selector->facts, last_old ? last_old->next : selector->op->parent->first,
                     selector->op);
    accumulator = add_to(selector, accumulator, left_slice, right_slice);
  }
  return accumulator;
}

static void remark_if_slow(const Selector *selector, const Type *left, const Type *result) {
  const MmaInstruction *chosen = selector->instruction;
  const MmaInstruction *faster = NULL;
  for (const MmaInstruction *each = tile_mma_instructions(&(size_t){0}); each != chosen; each++)
    faster =
        tile_target_has(selector->pass->target, each->needs) && each->is_scaled == chosen->is_scaled ? each : faster;
  if (!faster)
    return;
  bool could_round = left->element->kind == TYPE_F32 && faster->inputs & INPUT_TF32;
  tile_remark(selector->op, TILE_SEVERITY_MISSED, chosen->unit == UNIT_TENSOR_CORES ? "SlowMMA" : "NoTensorCores",
              "this MMA uses %s because %s%s", chosen->name,
              tile_why_unfit(selector->pass->arena, faster, left, result),
              could_round ? "; convert its operands to tf32 if that is exact enough" : "");
}

// Summing in f32 and then rounding is more exact, but an accumulator that a loop carries could not stay in flight.
static bool sums_in_f16(const Selector *selector, const Value *left, const Value *accumulator) {
  if (!(selector->instruction->f16_sums & tile_mma_input(left->type)))
    return false;
  while (accumulator->op && tile_is_selected_mma(accumulator->op))
    accumulator = tile_operand(accumulator->op, MMA_ACCUMULATOR);
  return accumulator->block && tile_is_loop(accumulator->block->parent);
}

static void select_mma(Selector *selector, Op *op) {
  Builder *builder = &selector->builder;
  *builder = tile_builder_before(op);
  Value *left = tile_operand(op, MMA_LEFT);
  Value *right = tile_operand(op, MMA_RIGHT);
  Value *accumulator = tile_operand(op, MMA_ACCUMULATOR);
  selector->op = op;
  selector->instruction = tile_instruction_for(selector->pass->target, op);
  if (left->type->element->kind == TYPE_F4E2M1FN) {
    left = tile_build_nibble_pairs(builder, left, tile_depth_dim(left->type, MMA_LEFT));
    right = tile_build_nibble_pairs(builder, right, tile_depth_dim(right->type, MMA_RIGHT));
  }
  remark_if_slow(selector, left->type, accumulator->type);
  if (selector->instruction->unit == UNIT_TENSOR_CORES && !tile_has_scales(op) &&
      tile_mma_input(left->type) == INPUT_FP8 && !tile_target_has(selector->pass->target, FEATURE_FP8)) {
    left = tile_build_float_cast(builder, left, TYPE_F16);
    right = tile_build_float_cast(builder, right, TYPE_F16);
  }
  TypeKind kind = accumulator->type->element->kind;
  bool is_widened = kind == TYPE_BF16 || (kind == TYPE_F16 && !sums_in_f16(selector, left, accumulator));
  Value *result =
      multiply(selector, left, right, is_widened ? tile_build_float_cast(builder, accumulator, TYPE_F32) : accumulator);
  tile_replace_op(op, VALUES(is_widened ? tile_build_float_cast(builder, result, kind) : result));
}

TileStatus tile_pass_select_mmas(Pass *pass) {
  Ops mmas = {0};
  FOR_EACH_NESTED_OP (op, pass->entry)
    if (tile_is_mma(op) || op->kind == OP_MMAF_SCALED)
      VECTOR_PUSH(pass->arena, &mmas, op);
  if (!mmas.count)
    return TILE_OK;
  Selector selector = {pass, tile_find_facts(pass->arena, pass->entry)};
  for (size_t i = 0; i < mmas.count; i++)
    select_mma(&selector, mmas.items[i]);
  return TILE_OK;
}
