#include "Gpu/Schedule/StagedLoads.h"

#include "Analysis/Effects.h"
#include "Gpu/Mma/Operands.h"
#include "Gpu/Schedule/Positions.h"
#include "Gpu/Schedule/Rereads.h"
#include "Layout/Conversion.h"
#include "Layout/Hardware.h"
#include "Transforms/Rewrite.h"

enum { TMA_ALIGNMENT_BITS = 4, NARROWEST_CP_ASYNC_BYTES = 4, MOST_PARTS = 32 };

static bool can_be_staged(const Op *op) {
  const Type *type = op && op->kind == OP_LOAD && !tile_has_effect(op) ? tile_result(op, 0)->type : NULL;
  return type && !tile_is_uniform(type) && type->element->kind != TYPE_POINTER && tile_type_bits(type->element) >= 8;
}

// One that stages `tile` in the tile's own block, or NULL.
static Op *store_of(const Value *tile) {
  FOR_EACH_USE (use, tile)
    if (use->user->kind == OP_STORE_SHARED && tile_defined_by(tile_operand(use->user, 1), OP_BUFFER) &&
        use->user->parent == tile->op->parent && tile_operand(use->user, 1)->op->parent == tile->op->parent)
      return use->user;
  return NULL;
}

static StagedLoad *stage_for_store(Arena *arena, Value *tile, Op *store) {
  const Value *buffer = tile_operand(store, 1);
  StagedLoad *staged = NEW(arena, StagedLoad);
  *staged = (StagedLoad){tile, .store = store, buffer->type, buffer->layout};
  return staged;
}

// ---- Loads that `cat` joins

// `to_whole` leads from the load's index to the tile's, where its first element is `first`. False if a swizzle mixes
// it with other parts.
static bool add_part(Arena *arena, StagedLoad *staged, Op *load, const LinearMap *to_whole, uint32_t first) {
  const LinearMap *whole = &staged->layout->local;
  LinearMap to_part = tile_linear_invert(to_whole, whole->count);
  LinearMap offsets = tile_linear_compose(whole, &to_part);
  for (int bit = 0; bit < whole->count; bit++)
    if (offsets.columns[bit] && whole->columns[bit] & ~tile_linear_reach(to_whole))
      return false;
  uint32_t offset = 0;
  tile_linear_solve(whole, first, &offset);
  VECTOR_PUSH(arena, &staged->parts,
              (Part){load, tile_type_with_kind(load->module, tile_result(load, 0)->type, TYPE_SHARED),
                     tile_layout_shared(load->module, &offsets), offset});
  return staged->parts.count <= MOST_PARTS;
}

static bool add_parts(Arena *arena, StagedLoad *staged, const Value *value, LinearMap to_whole, uint32_t first) {
  Op *op = value->op;
  if (!op || op->parent != staged->store->parent || (value != staged->tile && !tile_only_use(value)))
    return false;
  tile_check_chain(op);
  if (op->kind == OP_RESHAPE)
    return add_parts(arena, staged, tile_operand(op, 0), to_whole, first);
  if (op->kind != OP_PERMUTE && op->kind != OP_CAT)
    return can_be_staged(op) && add_part(arena, staged, op, &to_whole, first);
  LinearMap step = op->kind == OP_CAT ? tile_cat_map(op) : tile_permute_map(op);
  uint32_t second = (uint32_t)low_mask(to_whole.count) & ~tile_linear_reach(&step);
  LinearMap inner = tile_linear_compose(&step, &to_whole);
  return add_parts(arena, staged, tile_operand(op, 0), inner, first) &&
         (op->kind != OP_CAT ||
          add_parts(arena, staged, tile_operand(op, 1), inner, first | tile_linear_apply(&to_whole, second)));
}

// Another load may have been staged since the scheduler looked.
static bool only_stages(const Op *op) {
  return op->kind == OP_STORE_SHARED || op->kind == OP_COPY || op->kind == OP_COMMIT_COPIES ||
         op->kind == OP_WAIT_COPIES || op->kind == OP_TAKE || op->kind == OP_RELEASE;
}

static bool separates_parts(const Op *root) {
  for (const Op *op = root; op; op = tile_op_walk(op, root))
    if (tile_is_loop(op) || (tile_has_effect(op) && !only_stages(op)))
      return true;
  return tile_may_jump_out(root);
}

// The parts are copied together, so nothing that orders them may stand between.
static bool sort_parts(StagedLoad *staged) {
  size_t left = staged->parts.count;
  for (const Op *op = staged->tile->op; left; op = op->previous) {
    if (separates_parts(op))
      return false;
    for (size_t i = 0; i < left; i++) {
      Part part = staged->parts.items[i];
      if (part.load == op) {
        staged->parts.items[i] = staged->parts.items[--left];
        staged->parts.items[left] = part;
      }
    }
  }
  return true;
}

static StagedLoad *stage_joined(Arena *arena, const Op *load) {
  Value *tile = tile_result(load, 0);
  while (!store_of(tile)) {
    const Op *user = tile_only_use(tile) ? tile->uses->user : NULL;
    if (!user || (user->kind != OP_CAT && user->kind != OP_RESHAPE && user->kind != OP_PERMUTE))
      return NULL;
    tile = tile_result(user, 0);
  }
  StagedLoad *staged = stage_for_store(arena, tile, store_of(tile));
  return add_parts(arena, staged, tile, tile_linear_identity(tile_index_bits(tile->type)), 0) && sort_parts(staged)
             ? staged
             : NULL;
}

// ---- Other loads

static const Layout *layout_for_threads(const FactTable *facts, const Op *load) {
  Access access = tile_access_of(load);
  LinearMap in_order = tile_linear_identity(tile_index_bits(access.type));
  if (tile_is_vector(access.type))
    return tile_layout_shared(load->module, &in_order);
  AccessWidth width = tile_access_width(facts, &access);
  int inner =
      width.contiguous.count ? tile_dim_of_bit(access.type, width.contiguous.columns[0]) : access.type->rank - 1;
  return tile_layout_swizzled(load->module, access.type, inner);
}

StagedLoad *tile_stage_load(const Pass *pass, const FactTable *facts, Op *op, bool by_tma) {
  Arena *arena = pass->arena;
  if (!can_be_staged(op))
    return NULL;
  StagedLoad *staged = stage_joined(arena, op);
  if (staged)
    return tile_first_load(staged) == op ? staged : NULL;
  Value *tile = tile_result(op, 0);
  const Op *user = tile_only_use(tile) ? tile->uses->user : NULL;
  const Value *rounded =
      by_tma && user && tile_rounds_to_tf32(user) && user->parent == op->parent ? tile_result(user, 0) : NULL;
  if (rounded && tile_only_use(rounded) && store_of(rounded)) {
    staged = stage_for_store(arena, tile, store_of(rounded));
    VECTOR_PUSH(arena, &staged->parts, (Part){op, staged->type, staged->layout});
    if (!tile_why_not_tma(pass, facts, staged))
      return staged;
  }
  staged = NEW(arena, StagedLoad);
  *staged = (StagedLoad){tile, .type = tile_type_with_kind(op->module, tile->type, TYPE_SHARED),
                         layout_for_threads(facts, op)};
  VECTOR_PUSH(arena, &staged->parts, (Part){op, staged->type, staged->layout});
  return staged;
}

int64_t tile_staged_bytes(const StagedLoad *staged) {
  return tile_shared_bytes(staged->type);
}

static bool may_write(const Op *root) {
  for (const Op *op = root; op; op = tile_op_walk(op, root))
    if (tile_is_access(op) && tile_has_effect(op) && op->kind != OP_COPY)
      return true;
  return false;
}

// Consumers take the slot before any write that a token might order after the load.
bool tile_find_holders(Arena *arena, const StagedLoad *staged, Op **first, Op **last) {
  *first = *last = staged->tile->op;
  if (staged->store) {
    Value *buffer = tile_operand(staged->store, 1);
    tile_op_set_operand(staged->store, 1, NULL);
    tile_find_users_span(arena, buffer, first, last);
    tile_op_set_operand(staged->store, 1, buffer);
    if (!*first)
      return false;
    if (!tile_only_use(staged->tile))
      *first = staged->tile->op;
  }
  *last = tile_last_reread(arena, staged->tile->op, *last);
  bool is_taken = false;
  for (Op *op = staged->tile->op;; op = op->next) {
    if (tile_may_jump_out(op))
      return false;
    if (!is_taken && may_write(op))
      *first = op;
    is_taken |= op == *first;
    if (op == *last)
      return true;
  }
}

Op *tile_find_changeover(Arena *arena, StagedLoads first_group, StagedLoads second_group) {
  Op *freed = NULL;
  Op *needed = NULL;
  for (size_t i = 0; i < first_group.count + second_group.count; i++) {
    bool is_first = i < first_group.count;
    Op *first = NULL;
    Op *last = NULL;
    if (!tile_find_holders(arena, is_first ? first_group.items[i] : second_group.items[i - first_group.count], &first,
                           &last))
      return NULL;
    if (is_first && (!freed || tile_op_precedes(freed, last)))
      freed = last;
    if (!is_first && (!needed || tile_op_precedes(first, needed)))
      needed = first;
  }
  if (!freed || (needed && tile_op_precedes(needed, freed)))
    return NULL;
  return needed ? needed : freed->next;
}

// ---- Transports

bool tile_tensor_is_defined_before(const Access *access, const Op *place) {
  bool before = !tile_is_defined_inside(access->base, place);
  for (int i = 0; i < access->axis_count; i++) {
    const Axis *axis = &access->axes[i];
    before &=
        !(axis->size && tile_is_defined_inside(axis->size, place)) && !tile_is_defined_inside(axis->stride, place);
  }
  return before;
}

static const char *why_not_axis(const FactTable *facts, const Axis *axis, bool is_inner, int element_bits) {
  Facts start = tile_facts(facts, axis->start);
  Facts stride = tile_facts(facts, axis->stride);
  if (is_inner && !tile_is_constant(axis->stride, 1))
    return "its rows are not known to be contiguous";
  if ((is_inner ? start.zeros : stride.zeros) + element_bits < TMA_ALIGNMENT_BITS)
    return "its rows are not known to be aligned to 16 bytes";
  return NULL;
}

static bool has_one_axis_per_dim(const Access *access) {
  for (int dim = 0; dim < access->type->rank; dim++) {
    int axes = 0;
    for (int i = 0; i < access->axis_count; i++)
      axes += access->axes[i].dim == dim;
    if (access->type->shape[dim] > 1 && axes != 1)
      return false;
  }
  return access->axis_count <= MOST_TMA_AXES;
}

static const char *why_not_box(const Pass *pass, const FactTable *facts, const Part *part) {
  Access access = tile_access_of(part->load);
  int element_bits = log2_floor((uint64_t)tile_type_bytes(part->type->element));
  SharedBox box;
  if (!tile_hint(part->load, pass->target->hint_key, "allow_tma", true))
    return "a hint forbids it";
  if (access.data)
    return "its padding is not zero";
  if (!tile_is_uniform(access.base->type) || (access.mask && !tile_is_uniform(access.mask->type)) ||
      !has_one_axis_per_dim(&access))
    return "it is not a box of a tensor of at most 5 dimensions";
  if (tile_type_count(part->type) < WARP_SIZE || !tile_shared_box(part->type, part->layout, &box) ||
      1 << (box.box_bits + element_bits) < box.line_bytes * SWIZZLE_PERIOD_LINES)
    return "its tile is too narrow";
  if (tile_facts(facts, access.base).zeros < TMA_ALIGNMENT_BITS)
    return "its base is not known to be aligned to 16 bytes";
  for (int i = 0; i < access.axis_count; i++) {
    const char *reason = why_not_axis(facts, &access.axes[i], access.axes[i].dim == box.box_dims[0], element_bits);
    if (reason)
      return reason;
  }
  // Building a tensor map takes as long as a few iterations do, and waits for the copies that use the old one.
  const Op *loop = tile_enclosing_loop(part->load);
  return loop && !tile_tensor_is_defined_before(&access, loop) && !tile_contains_loop(loop)
             ? "its tensor's address, sizes or strides change in the innermost loop"
             : NULL;
}

const char *tile_why_not_tma(const Pass *pass, const FactTable *facts, const StagedLoad *staged) {
  const char *reason = tile_target_has(pass->target, FEATURE_TMA) ? NULL : "the target has none";
  for (size_t i = 0; !reason && i < staged->parts.count; i++)
    reason = why_not_box(pass, facts, &staged->parts.items[i]);
  return reason;
}

const char *tile_why_not_cp_async(const Pass *pass, const FactTable *facts, const StagedLoad *staged) {
  if (!tile_target_has(pass->target, FEATURE_CP_ASYNC))
    return "the target has no cp.async";
  for (const Part *part = staged->parts.items; part < staged->parts.items + staged->parts.count; part++) {
    Access access = tile_access_of(part->load);
    AccessWidth width = tile_access_width(facts, &access);
    if (access.data)
      return "its padding is not zero";
    if (tile_type_bytes(part->type->element) << tile_common_vector_bits(&width, &part->layout->local) <
        NARROWEST_CP_ASYNC_BYTES)
      return "its rows are not known to be contiguous and aligned to 4 bytes";
  }
  return NULL;
}

// ---- Carrying it out

Value *tile_build_buffer(Builder *builder, const StagedLoad *staged, int64_t depth) {
  Value *buffer = tile_build_value(builder, OP_BUFFER, staged->type, NO_VALUES);
  buffer->layout = staged->layout;
  if (depth > 1)
    tile_op_set_integer(buffer->op, ATTR_DEPTH, depth);
  return buffer;
}

Value *tile_build_slot(Builder *builder, Value *buffer, Value *number) {
  Value *slot = tile_build_value(builder, OP_SLOT, buffer->type, VALUES(buffer, number));
  slot->layout = buffer->layout;
  return slot;
}

Value *tile_build_part(Builder *builder, const Part *part, Value *whole) {
  if (part->type == whole->type && part->layout == whole->layout)
    return whole;
  Value *built = tile_build_value(builder, OP_PART, part->type, VALUES(whole));
  built->layout = part->layout;
  if (part->offset)
    tile_op_set_integer(built->op, ATTR_OFFSET, part->offset);
  return built;
}

// The value has no uses left, and neither has anything between it and the loads.
static void erase_sources(Value *value, Value *token) {
  Op *op = value->op;
  if (op->kind == OP_LOAD) {
    Builder builder = tile_builder_before(op);
    Value *passed = tile_token_passed_by(op);
    tile_value_replace(tile_result(op, 1),
                       token ? tile_build_value(&builder, OP_JOIN_TOKENS, token->type, VALUES(passed, token)) : passed);
    tile_op_erase(op);
    return;
  }
  Value *sources[] = {tile_operand(op, 0), op->kind == OP_CAT ? tile_operand(op, 1) : NULL};
  tile_op_erase(op);
  for (size_t i = 0; i < COUNT_OF(sources) && sources[i]; i++)
    erase_sources(sources[i], token);
}

void tile_redirect_staged(StagedLoad *staged, Value *slot, Value *token) {
  Value *tile = staged->tile;
  if (staged->store) {
    Value *stored = tile_operand(staged->store, 0);
    Value *buffer = tile_operand(staged->store, 1);
    tile_op_erase(staged->store);
    FOR_EACH_USE (use, buffer)
      if (use->user->kind == OP_VIEW && use->user->parent == slot->op->parent)
        tile_op_place(use->user, slot->op->parent, slot->op->next);
    tile_replace_op(buffer->op, VALUES(slot));
    if (stored != tile)
      tile_op_erase(stored->op);
  }
  tile_reread_from(slot->op->module->arena, tile, slot);
  if (tile->uses) {
    Builder builder = tile_builder_before(tile->op);
    Value *read = tile_build_value(&builder, OP_LOAD_SHARED, tile->type, VALUES(slot));
    tile_copy_position(read->op, tile->op);
    tile_value_replace(tile, read);
  }
  erase_sources(tile, token);
}
