// A tile block is spread over threads, so what its program orders, barriers must order.
//
// The pass runs through each role keeping, for every token, update in place and allocation of shared memory, whether it
// stands after a read or a write that no barrier has yet followed. An op that would conflict with one gets a barrier
// first.
//
// What gets no barrier, by the sections of the PTX ISA's memory model:
// - a read after a read, which is no conflict (8.7.1);
// - an update in place whose elements each stay with one thread, which program order covers (8.9.1);
// - a conversion that stays within warps after itself, since it starts with a barrier of the warp (8.9.4);
// - the buffer of bulk reductions, which have barriers of their own;
// - the slots of rings, whose mbarriers are release and acquire patterns (8.8);
// - what one thread's release or acquire passes on for the others, through the barrier beside it (8.9.5).
//
// Between the threads and a later asynchronous MMA or TMA there must also be a proxy fence, after reads too (8.9.5).
// The other way round needs none, since an asynchronous operation ends in one ("Async Proxy").
#include "Analysis/Access.h"
#include "Analysis/Effects.h"
#include "IR/Mma.h"
#include "Layout/Conversion.h"
#include "Transforms/Pass.h"

#include <string.h>

enum { READ = 1, WRITTEN = 2, READ_IN_FLIGHT = 4, WRITTEN_IN_FLIGHT = 8 };

typedef uint8_t *State; // flags, by the number of a token, an update or an allocation

// Where control meets again: the start of a loop's body, or the end of a loop or an `if`.
typedef struct {
  State start, end;
} Joins;

typedef struct {
  Pass *pass;
  Map numbers, joins;
  Map updates;     // from a mark to the first access that has it
  Ops allocations; // they have the first numbers
  size_t count;
  State renamed; // flow_into's
  bool has_async_mma, changed;
} Inserter;

static void number(Inserter *inserter, const void *token_or_allocation) {
  Arena *arena = inserter->pass->arena;
  tile_map_put(arena, &inserter->numbers, token_or_allocation, tile_duplicate(arena, &inserter->count, sizeof(size_t)));
  inserter->count++;
}

static uint8_t *flags_of(const Inserter *inserter, State state, const void *token_or_allocation) {
  const size_t *index = tile_map_get(&inserter->numbers, token_or_allocation);
  return index ? &state[*index] : NULL;
}

static State new_state(const Inserter *inserter) {
  return tile_allocate(inserter->pass->arena, inserter->count, 1);
}

static Joins *joins_of(Inserter *inserter, const Op *op) {
  Joins *joins = tile_map_get(&inserter->joins, op);
  if (!joins) {
    joins = NEW(inserter->pass->arena, Joins);
    *joins = (Joins){new_state(inserter), new_state(inserter)};
    tile_map_put(inserter->pass->arena, &inserter->joins, op, joins);
  }
  return joins;
}

// ---- Hazards.

static const Op *allocation_of(const Value *shared) {
  while (shared->op->kind != OP_BUFFER)
    shared = tile_operand(shared->op, 0);
  return shared->op;
}

static bool overlap(const Op *a, const Op *b) {
  int64_t distance = tile_op_integer(b, ATTR_SHARED_OFFSET) - tile_op_integer(a, ATTR_SHARED_OFFSET);
  return distance < tile_op_integer(a, ATTR_SHARED_BYTES) && -distance < tile_op_integer(b, ATTR_SHARED_BYTES);
}

static bool stays_within_warps(const Op *op) {
  return op->kind == OP_CONVERT_LAYOUT && tile_conversion_of(op).within_warps;
}

static bool conflicts(const Inserter *inserter, State state, const Op *allocation, int effect) {
  if (!flags_of(inserter, state, allocation))
    return false;
  for (size_t i = 0; i < inserter->allocations.count; i++) {
    const Op *other = inserter->allocations.items[i];
    if (state[i] & (effect == WRITTEN ? READ | WRITTEN : WRITTEN) && overlap(allocation, other) &&
        !(other == allocation && other->kind != OP_BUFFER && stays_within_warps(other)))
      return true;
  }
  return false;
}

static int shared_effect(const Op *op) {
  if (op->kind == OP_STORE_SHARED || op->kind == OP_COPY)
    return WRITTEN;
  return op->kind == OP_LOAD_SHARED || tile_is_selected_mma(op) ? READ : 0;
}

// An acquire or a release orders like a write, since other threads' accesses must not cross it.
static int global_effect(const Op *op) {
  if (op->kind == OP_COPY || op->kind == OP_WAIT_COPIES || (op->kind == OP_LOAD && !tile_has_effect(op)))
    return READ;
  bool writes = op->kind == OP_LOAD || op->kind == OP_STORE || op->kind == OP_ATOMIC ||
                op->kind == OP_GDC_LAUNCH_DEPENDENTS || op->kind == OP_MEMORY_FENCE_ALIAS;
  return writes ? WRITTEN : 0;
}

static uint8_t flags_of_tokens(const Inserter *inserter, State state, const Op *op) {
  uint8_t flags = 0;
  for (size_t i = 0; i < op->operands.count; i++)
    if (tile_operand(op, i) && tile_operand(op, i)->type->kind == TYPE_TOKEN)
      flags |= *flags_of(inserter, state, tile_operand(op, i));
  return flags;
}

// NULL unless the op is part of an update in place that needs barriers. The mark of its first access stands for it.
static uint8_t *flags_of_update(const Inserter *inserter, State state, const Op *op) {
  int64_t mark = tile_op_integer(op, ATTR_UPDATE);
  const Op *first = mark ? tile_map_get_bytes(&inserter->updates, &mark, sizeof mark) : NULL;
  return first ? flags_of(inserter, state, tile_op_attr(first, ATTR_UPDATE)) : NULL;
}

static bool needs_barrier(const Inserter *inserter, State state, const Op *op) {
  // It is fresh memory on each iteration, so no token orders it after its last use, yet it has the same bytes.
  if (op->kind == OP_ALLOCA)
    return tile_enclosing_loop(op) && !(op->previous && op->previous->kind == OP_BARRIER);
  int effect = global_effect(op);
  if (effect && flags_of_tokens(inserter, state, op) & (effect == WRITTEN ? READ | WRITTEN : WRITTEN))
    return true;
  const uint8_t *update = flags_of_update(inserter, state, op);
  if (update && *update && op->kind != OP_LOAD)
    return true;
  for (size_t i = 0; shared_effect(op) && i < op->operands.count; i++) {
    const Value *operand = tile_operand(op, i);
    if (operand && operand->type->kind == TYPE_SHARED &&
        conflicts(inserter, state, allocation_of(operand), shared_effect(op)))
      return true;
  }
  return op->kind != OP_BUFFER && conflicts(inserter, state, op, WRITTEN);
}

// ---- What ops leave behind.

// `barrier` is NULL for the one inside an exchange, which has no proxy fence.
static void synchronise(const Inserter *inserter, State state, Op *barrier) {
  uint8_t kept = READ_IN_FLIGHT | (barrier && tile_op_integer(barrier, ATTR_ASYNC) ? 0 : WRITTEN_IN_FLIGHT);
  size_t fenced = inserter->has_async_mma ? inserter->allocations.count : 0;
  for (size_t i = 0; i < fenced; i++) {
    bool needs_fence = state[i] & WRITTEN && inserter->allocations.items[i]->kind == OP_BUFFER;
    if (needs_fence && barrier)
      tile_op_set_integer(barrier, ATTR_PROXY_FENCE, true);
    state[i] &= kept | (needs_fence && !barrier ? WRITTEN : 0);
  }
  for (size_t i = fenced, count = inserter->count; i < count; i++)
    state[i] &= kept;
}

static void note_shared_operands(const Inserter *inserter, State state, const Op *op) {
  // A copy has not written until it has been waited for.
  int effect = op->kind == OP_COPY ? 0 : shared_effect(op);
  if (op->kind == OP_WAIT_COPIES || op->kind == OP_MMA_ASYNC)
    effect = op->kind == OP_MMA_ASYNC ? READ | READ_IN_FLIGHT : WRITTEN;
  for (size_t i = 0; effect && i < op->operands.count; i++) {
    uint8_t *flags = tile_operand(op, i)->type->kind == TYPE_SHARED
                         ? flags_of(inserter, state, allocation_of(tile_operand(op, i)))
                         : NULL;
    if (flags)
      *flags |= effect;
  }
  for (size_t i = 0; op->kind == OP_WAIT && i < inserter->allocations.count; i++)
    if (state[i] & READ_IN_FLIGHT)
      state[i] = (state[i] | READ) & (tile_op_integer(op, ATTR_PENDING) ? UINT8_MAX : READ | WRITTEN);
}

static void run_op(Inserter *inserter, State state, Op *op) {
  bool follows_tma = global_effect(op) && flags_of_tokens(inserter, state, op) & WRITTEN_IN_FLIGHT;
  if (follows_tma || needs_barrier(inserter, state, op)) {
    Builder builder = tile_builder_before(op);
    bool has_one = follows_tma && op->previous && op->previous->kind == OP_BARRIER;
    Op *barrier = has_one ? op->previous : tile_build(&builder, OP_BARRIER, NO_TYPES, NO_VALUES);
    if (follows_tma)
      tile_op_set_integer(barrier, ATTR_ASYNC, true);
    synchronise(inserter, state, barrier);
  }
  if (op->kind == OP_BARRIER)
    synchronise(inserter, state, op);
  if (tile_is_bulk_reduction(op))
    synchronise(inserter, state, NULL);
  uint8_t *scratch = op->kind == OP_BUFFER ? NULL : flags_of(inserter, state, op);
  if (scratch) {
    if (!stays_within_warps(op))
      synchronise(inserter, state, NULL);
    *scratch = stays_within_warps(op) ? READ | WRITTEN : READ;
  }
  note_shared_operands(inserter, state, op);
  uint8_t *update = flags_of_update(inserter, state, op);
  if (update && op->kind == OP_LOAD)
    *update = READ;
  uint8_t flags =
      flags_of_tokens(inserter, state, op) | global_effect(op) | (tile_is_bulk_reduction(op) ? WRITTEN_IN_FLIGHT : 0);
  for (size_t i = 0; i < op->results.count; i++)
    if (tile_result(op, i)->type->kind == TYPE_TOKEN)
      *flags_of(inserter, state, tile_result(op, i)) = flags;
}

// ---- Control flow.

// Merges the state into `join`, with the op's forwarded tokens under their new names.
static bool flow_into(Inserter *inserter, State join, State state, const Op *op) {
  State renamed = memcpy(inserter->renamed, state, inserter->count);
  for (size_t i = 0; i < op->operands.count; i++) {
    Value *targets[2] = {0};
    tile_forwarded_to(op->operands.items[i], targets);
    for (size_t j = 0; j < COUNT_OF(targets) && targets[j] && targets[j]->type->kind == TYPE_TOKEN; j++)
      *flags_of(inserter, renamed, targets[j]) = *flags_of(inserter, state, tile_operand(op, i));
  }
  uint8_t gained = 0;
  for (size_t i = 0, count = inserter->count; i < count; i++) {
    gained |= renamed[i] & ~join[i];
    join[i] |= renamed[i];
  }
  return gained;
}

static void run_block(Inserter *inserter, State state, Block *block);

static void run_control(Inserter *inserter, State state, Op *op) {
  Joins *joins = joins_of(inserter, op);
  flow_into(inserter, joins->start, state, op);
  for (size_t i = 0; i < op->regions.count; i++)
    run_block(inserter, memcpy(state, joins->start, inserter->count), tile_region(op, i));
  memcpy(state, op->kind == OP_FOR ? joins->start : joins->end, inserter->count);
}

static void run_block(Inserter *inserter, State state, Block *block) {
  FOR_EACH_OP (op, block) {
    if (tile_op_has_trait(op, TRAIT_CONTROL)) {
      run_control(inserter, state, op);
    } else if (op->kind == OP_CONTINUE) {
      inserter->changed |= flow_into(inserter, joins_of(inserter, tile_exit_target(op))->start, state, op);
    } else if (op->kind == OP_BREAK || op->kind == OP_YIELD) {
      flow_into(inserter, joins_of(inserter, tile_exit_target(op))->end, state, op);
    } else {
      run_op(inserter, state, op);
    }
  }
}

static void number_tokens(Inserter *inserter, Values values) {
  for (size_t i = 0; i < values.count; i++)
    if (values.items[i]->type->kind == TYPE_TOKEN)
      number(inserter, values.items[i]);
}

static const Layout *layout_of_access(const Op *op) {
  return tile_value_layout(op->kind == OP_LOAD ? tile_result(op, 0) : tile_operand(op, ACCESS_DATA));
}

// Whether each element that the two accesses touch is touched by one thread alone, and just once.
static bool stay_with_one_thread(const Pass *pass, const Op *a, const Op *b) {
  Access first = tile_access_of(a);
  Access second = tile_access_of(b);
  return tile_access_same_elements(&first, &second) && layout_of_access(a) == layout_of_access(b) &&
         !tile_enclosing_loop(a) && !tile_enclosing_loop(b) &&
         tile_layout_distinct_threads(layout_of_access(a)) + 1 == tile_setting(pass, ATTR_WARPS) * WARP_SIZE;
}

// An update gets a number, and so barriers, unless all of its accesses stay with the threads of its first.
static void number_update(Inserter *inserter, const Op *op) {
  const Attr *mark = tile_op_attr(op, ATTR_UPDATE);
  if (!mark)
    return;
  const Op *first = tile_map_get_bytes(&inserter->updates, &mark->integer, sizeof mark->integer);
  if (!first)
    tile_map_put_bytes(inserter->pass->arena, &inserter->updates, &mark->integer, sizeof mark->integer, op);
  else if (!tile_map_get(&inserter->numbers, tile_op_attr(first, ATTR_UPDATE)) &&
           !stay_with_one_thread(inserter->pass, first, op))
    number(inserter, tile_op_attr(first, ATTR_UPDATE));
}

// Without the fence, TMA may overwrite a released slot while ld.shared or ldmatrix is still reading it.
static void fence_releases(Pass *pass) {
  Map read_by_threads = {0}; // buffers, and then the rings by which TMA fills them
  FOR_EACH_NESTED_OP (op, pass->entry)
    for (size_t i = 0; shared_effect(op) == READ && op->kind != OP_MMA_ASYNC && i < op->operands.count; i++)
      if (tile_operand(op, i)->type->kind == TYPE_SHARED)
        tile_map_put(pass->arena, &read_by_threads, allocation_of(tile_operand(op, i)), op);
  FOR_EACH_NESTED_OP (op, pass->entry)
    if (op->kind == OP_TENSOR_COPY && tile_map_get(&read_by_threads, allocation_of(tile_operand(op, ACCESS_DATA))))
      tile_map_put(pass->arena, &read_by_threads, tile_operand(op, ACCESS_OTHER), op);
  FOR_EACH_NESTED_OP (op, pass->entry)
    if (op->kind == OP_RELEASE && tile_map_get(&read_by_threads, tile_operand(op, 0)))
      tile_op_set_integer(op, ATTR_PROXY_FENCE, true);
}

TileStatus tile_pass_insert_barriers(Pass *pass) {
  Inserter inserter = {pass, .has_async_mma = tile_contains_kind(pass->entry, OP_MMA_ASYNC), .changed = true};
  bool has_roles = tile_contains_kind(pass->entry, OP_WARP_ROLES);
  FOR_EACH_NESTED_OP (op, pass->entry) {
    bool belongs_to_ring = has_roles && tile_op_parent(op) == pass->entry;
    if (tile_op_attr(op, ATTR_SHARED_OFFSET) && !belongs_to_ring && op->kind != OP_DESCRIPTOR &&
        !tile_is_bulk_reduction(op)) {
      VECTOR_PUSH(pass->arena, &inserter.allocations, op);
      number(&inserter, op);
    }
  }
  number_tokens(&inserter, tile_region(pass->entry, 0)->arguments);
  FOR_EACH_NESTED_OP (op, pass->entry) {
    number_update(&inserter, op);
    number_tokens(&inserter, op->results);
    for (size_t i = 0; i < op->regions.count; i++)
      number_tokens(&inserter, tile_region(op, i)->arguments);
  }
  inserter.renamed = new_state(&inserter);
  // What an iteration leaves behind reaches the next only on the next round.
  while (inserter.changed) {
    inserter.changed = false;
    run_block(&inserter, new_state(&inserter), tile_region(pass->entry, 0));
  }
  fence_releases(pass);
  return TILE_OK;
}
