// Shortens the lives of the operands' buffers, where they do not fit shared memory together.
#include "Analysis/Effects.h"
#include "Analysis/Mmas.h"
#include "Gpu/Schedule/Scheduler.h"
#include "Transforms/Rewrite.h"

static bool can_sink_past(const Op *root) {
  for (const Op *op = root; op; op = tile_op_walk(op, root))
    if (tile_has_effect(op) && op->kind != OP_STORE_SHARED)
      return false;
  return true;
}

// Moves the op, and what only it needs of the tile's making, to just before `place`.
static void sink(Op *op, Op *place) {
  for (size_t i = 0; i < op->operands.count && op->kind != OP_LOAD; i++)
    sink(tile_operand(op, i)->op, place);
  tile_op_place(op, place->parent, place);
}

// A buffer is filled where its tile is loaded, which may be long before an MMA needs it.
static void fill_at_first_use(const StagedLoad *staged) {
  Value *buffer = tile_operand(staged->store, 1);
  bool can_sink = tile_only_use(staged->tile) != NULL;
  for (size_t i = 0; i < staged->parts.count; i++)
    can_sink &= !tile_result(staged->parts.items[i].load, 1)->uses;
  Op *place = tile_last_load(staged);
  for (bool is_used = false; can_sink && !is_used && place->next->next; can_sink = is_used || can_sink_past(place)) {
    place = place->next;
    FOR_EACH_USE (use, buffer)
      is_used |= use->user != staged->store && tile_op_contains(place, use->user);
  }
  if (can_sink && place != staged->store)
    sink(staged->store, place);
}

static void shorten_lifetimes(Scheduler *scheduler) {
  Pass *pass = scheduler->pass;
  Ops loads = tile_collect(pass->arena, pass->entry, OP_LOAD);
  for (size_t i = 0; i < loads.count; i++) {
    const StagedLoad *staged = tile_stage_load(pass, &scheduler->facts, loads.items[i], true);
    if (staged && staged->store)
      fill_at_first_use(staged);
  }
  scheduler->resources = tile_estimate_resources(pass);
}

// The same bytes of `shared`, named at the builder.
static Value *view_at(Arena *arena, Builder *builder, Value *shared) {
  if (shared->op->kind == OP_BUFFER)
    return shared;
  Map copies = {0};
  tile_map_put(arena, &copies, tile_operand(shared->op, 0), view_at(arena, builder, tile_operand(shared->op, 0)));
  return tile_result(tile_build_clone(builder, shared->op, arena, &copies), 0);
}

// A left operand that a loop never changes can be read once into registers, which frees its buffer for the loop.
static void hold_in_registers(Arena *arena, Op *mma) {
  Value *left = tile_operand(mma, MMA_LEFT);
  const Op *loop = tile_enclosing_loop(mma);
  const MmaInstruction *instruction = tile_instruction_of(mma);
  if (!loop || instruction->is_async || !instruction->takes_registers || left->type->kind != TYPE_SHARED ||
      tile_is_defined_inside(tile_viewed(left), loop))
    return;
  FOR_EACH_USE (use, tile_viewed(left)) {
    if (use->user->kind != OP_STORE_SHARED)
      continue;
    Builder builder = tile_builder_after(use->user);
    Value *view = view_at(arena, &builder, left);
    const Type *type = tile_type_with_kind(mma->module, left->type, TYPE_TILE);
    tile_op_set_operand(mma, MMA_LEFT, tile_build_value(&builder, OP_LOAD_SHARED, type, VALUES(view)));
    return;
  }
}

static bool overflows(const Scheduler *scheduler, int64_t scratch_bytes) {
  const Pass *pass = scheduler->pass;
  return tile_peak_bytes(&scheduler->resources, pass->entry) + scratch_bytes > tile_shared_limit(pass, 1);
}

void tile_fit_buffers(Scheduler *scheduler) {
  Pass *pass = scheduler->pass;
  if (overflows(scheduler, 0))
    shorten_lifetimes(scheduler);
  if (!overflows(scheduler, tile_contains_kind(pass->entry, OP_REDUCE) ? SMALLEST_SCRATCH : 1))
    return;
  for (size_t i = 0; i < scheduler->mmas.count; i++)
    hold_in_registers(pass->arena, scheduler->mmas.items[i]);
  Ops views = tile_collect(pass->arena, pass->entry, OP_VIEW);
  for (size_t i = views.count; i-- > 0;)
    if (!tile_result(views.items[i], 0)->uses)
      tile_op_erase(views.items[i]);
  scheduler->resources = tile_estimate_resources(pass);
}
