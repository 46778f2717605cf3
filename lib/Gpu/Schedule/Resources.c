#include "Gpu/Schedule/Resources.h"

#include "Gpu/Mma/Operands.h"
#include "Layout/Conversion.h"
#include "Transforms/Rewrite.h"

enum { WORD_BITS = 32, LARGEST_SCRATCH = 32768 };

// ---- Time

static void number_op(Arena *arena, Timeline *timeline, const Op *op) {
  Interval *interval = NEW(arena, Interval);
  interval->start = timeline->length++;
  for (size_t i = 0; i < op->regions.count; i++)
    FOR_EACH_OP (inner, tile_region(op, i))
      number_op(arena, timeline, inner);
  interval->end = timeline->length++;
  tile_map_put(arena, &timeline->intervals, op, interval);
}

Timeline tile_number_ops(Arena *arena, const Op *entry) {
  Timeline timeline = {0};
  number_op(arena, &timeline, entry);
  return timeline;
}

Interval tile_interval_of(const Timeline *timeline, const Op *op) {
  const Interval *interval = tile_map_get(&timeline->intervals, op);
  return interval ? *interval : (Interval){0};
}

Interval tile_lifetime_of(Arena *arena, const Timeline *timeline, const Op *allocation) {
  Op *first = NULL;
  Op *last = NULL;
  tile_find_users_span(arena, tile_result(allocation, 0), &first, &last);
  return (Interval){tile_interval_of(timeline, allocation).start,
                    tile_interval_of(timeline, last ? last : allocation).end};
}

// Usage is gathered as the changes from each number to the next, and then summed.
static void add_change(int64_t *changes, Interval interval, int64_t amount) {
  if (interval.start > interval.end)
    return;
  changes[interval.start] += amount;
  changes[interval.end + 1] -= amount;
}

static void sum_changes(int64_t *changes, size_t length) {
  for (size_t i = 1; i < length; i++)
    changes[i] += changes[i - 1];
}

static int64_t peak_over(const int64_t *usage, Interval interval) {
  int64_t peak = 0;
  for (size_t i = interval.start; i <= interval.end; i++)
    peak = larger(peak, usage[i]);
  return peak;
}

// ---- Sizes

static bool renames_registers(const Op *op) {
  return op && (op->kind == OP_RESHAPE || op->kind == OP_PERMUTE || op->kind == OP_ASSUME);
}

static bool goes_straight_to_shared(const Value *tile) {
  FOR_EACH_USE (use, tile) {
    const Op *user = use->user;
    tile_check_chain(user);
    bool is_on_the_way = renames_registers(user) || user->kind == OP_CAT || tile_rounds_to_tf32(user);
    if (is_on_the_way ? !tile_only_use(tile) || !goes_straight_to_shared(tile_result(user, 0))
                      : user->kind != OP_STORE_SHARED && !(tile_is_mma(user) && tile_use_index(use) != MMA_ACCUMULATOR))
      return false;
  }
  return true;
}

// In an MMA's layout, eight lanes of each warp hold the same part of a row that is spread over the result.
static int64_t size_as_row(const Value *vector) {
  enum { ROWS_OF_TWO_WARPGROUPS = 128 };
  int64_t size = 0;
  FOR_EACH_USE (use, vector) {
    const Type *type = use->user->results.count ? tile_result(use->user, 0)->type : NULL;
    tile_check_chain(use->user);
    if (use->user->kind == OP_RESHAPE)
      size = larger(size, size_as_row(tile_result(use->user, 0)));
    else if (use->user->kind == OP_BROADCAST && vector->type->shape[vector->type->rank - 1] > 1)
      size = larger(size, smaller(tile_type_count(type), ROWS_OF_TWO_WARPGROUPS * tile_type_count(vector->type)) / 2);
  }
  return size;
}

// A tile that only feeds one op is computed element by element as that needs it, so it takes no more than the operands
// that it uses up.
static int64_t size_of(const Resources *resources, const Value *value) {
  const Op *op = value->op;
  if (value->type->kind != TYPE_TILE || tile_is_uniform(value->type))
    return 0;
  int64_t whole = larger(1, tile_type_count(value->type) * tile_type_bits(value->type->element) / WORD_BITS);
  if (!op)
    return whole;
  if (op->kind == OP_CONSTANT || op->kind == OP_IOTA || op->kind == OP_BROADCAST)
    return 0;
  if (op->kind == OP_LOAD)
    return goes_straight_to_shared(value) ? 0 : whole;
  if (!tile_op_has_trait(op, TRAIT_ELEMENTWISE) && !renames_registers(op) && op->kind != OP_CAT)
    return whole;
  int64_t operands = 0;
  int64_t consumed = 0;
  for (size_t i = 0; i < op->operands.count; i++) {
    operands += tile_words_of(resources, tile_operand(op, i));
    consumed += tile_only_use(tile_operand(op, i)) ? tile_words_of(resources, tile_operand(op, i)) : 0;
  }
  if (!operands || renames_registers(op))
    return operands;
  const Use *use = tile_only_use(value);
  bool is_fused = use && tile_op_has_trait(use->user, TRAIT_PURE) && !renames_registers(use->user) &&
                  use->user->parent == op->parent;
  return is_fused ? larger(1, smaller(whole, consumed)) : whole;
}

int64_t tile_words_of(const Resources *resources, const Value *value) {
  return resources->sizes[value->id];
}

// ---- Lifetimes in registers

// When the ops of a block, or of a whole entry, run.
typedef struct {
  const Timeline *timeline;
  const Block *block; // NULL for an entry
} Clock;

static size_t time_of_use(Clock clock, const Use *use) {
  Op *op = clock.block ? tile_op_ancestor_in(clock.block, use->user) : use->user;
  Interval interval = op ? tile_interval_of(clock.timeline, op) : (Interval){0};
  bool is_read_throughout = op == use->user && tile_is_selected_mma(op) && tile_use_index(use) == MMA_LEFT;
  size_t time = is_read_throughout ? interval.end : interval.start;
  // A loop needs an outer value on every iteration. A second branch needs it only until that is chosen.
  for (; !clock.block && op->parent != tile_value_block(use->value); op = tile_op_parent(op)) {
    const Op *parent = tile_op_parent(op);
    if (tile_is_loop(parent))
      time = tile_interval_of(clock.timeline, parent).end - 1;
    else if (parent->kind == OP_IF && op->parent == tile_region(parent, 1))
      time = tile_interval_of(clock.timeline, parent).start;
  }
  return time;
}

static size_t last_read(Clock clock, const Value *value) {
  size_t last = 0;
  FOR_EACH_USE (use, value) {
    tile_check_chain(use->user);
    // A trial order gives broadcasts no place, since they are made where they are used.
    bool is_read_later = renames_registers(use->user) || (clock.block && use->user->kind == OP_BROADCAST);
    size_t later = is_read_later ? last_read(clock, tile_result(use->user, 0)) : 0;
    last = (size_t)larger((int64_t)last, larger((int64_t)time_of_use(clock, use), (int64_t)later));
  }
  return last;
}

// An MMA writes its result from the moment that it is issued.
static size_t time_of_definition(Clock clock, const Value *value) {
  Interval interval = tile_interval_of(clock.timeline, value->op ? value->op : value->block->parent);
  return value->op && !tile_is_selected_mma(value->op) ? interval.end : interval.start + 1;
}

static void count_values(Resources *resources, Values values) {
  Clock clock = {&resources->timeline};
  for (size_t i = 0; i < values.count; i++) {
    const Value *value = values.items[i];
    resources->sizes[value->id] = size_of(resources, value);
    if (resources->has_mmas && resources->sizes[value->id] && tile_is_vector(value->type))
      resources->sizes[value->id] = larger(resources->sizes[value->id], size_as_row(value));
    if (resources->sizes[value->id] && !renames_registers(value->op))
      add_change(resources->registers, (Interval){time_of_definition(clock, value), last_read(clock, value)},
                 resources->sizes[value->id]);
  }
}

static void count_op(Resources *resources, const Op *op) {
  count_values(resources, op->results);
  for (size_t i = 0; i < op->regions.count; i++)
    count_values(resources, tile_region(op, i)->arguments);
  const Type *type = op->results.count ? tile_result(op, 0)->type : NULL;
  if (op->kind == OP_BUFFER)
    add_change(resources->bytes, tile_lifetime_of(resources->pass->arena, &resources->timeline, op),
               tile_shared_bytes(type) * larger(1, tile_op_integer(op, ATTR_DEPTH)));
  // select-mmas will give it a second accumulator.
  if (tile_is_mma(op) &&
      tile_needs_promotion(op, tile_best_instruction(resources->pass->target, tile_operand(op, MMA_LEFT)->type, type)))
    add_change(resources->registers, tile_interval_of(&resources->timeline, op), tile_type_count(type));
}

Resources tile_estimate_resources(const Pass *pass) {
  Resources resources = {pass, tile_number_ops(pass->arena, pass->entry)};
  size_t length = resources.timeline.length + 1;
  resources.sizes = NEW_ARRAY(pass->arena, int64_t, pass->module->value_count);
  resources.registers = NEW_ARRAY(pass->arena, int64_t, length);
  resources.bytes = NEW_ARRAY(pass->arena, int64_t, length);
  FOR_EACH_NESTED_OP (op, pass->entry)
    resources.has_mmas |= tile_is_mma(op) || op->kind == OP_MMA;
  FOR_EACH_NESTED_OP (op, pass->entry)
    count_op(&resources, op);
  sum_changes(resources.registers, length);
  sum_changes(resources.bytes, length);
  return resources;
}

int64_t tile_peak_words(const Resources *resources, const Op *op) {
  return peak_over(resources->registers, tile_interval_of(&resources->timeline, op));
}

// ---- Another order

typedef struct {
  const Resources *resources;
  Clock clock;
  Map lifetimes; // of the values that begin or end in the block
  int64_t *changes;
  int64_t passing; // the words that are live throughout
} Trial;

static const Value *named_by(const Value *value) {
  while (renames_registers(value->op))
    value = tile_operand(value->op, 0);
  return value;
}

static void meet_value(Trial *trial, const Value *value, Values *met) {
  const Resources *resources = trial->resources;
  value = value ? named_by(value) : NULL;
  if (!value || !tile_words_of(resources, value) || tile_map_get(&trial->lifetimes, value))
    return;
  const Block *block = trial->clock.block;
  size_t end = tile_interval_of(&resources->timeline, block->last).start;
  size_t last = last_read((Clock){&resources->timeline}, value);
  if (last > end)
    return;
  trial->passing -= last == end ? tile_words_of(resources, value) : 0;
  Interval *lifetime = NEW(resources->pass->arena, Interval);
  *lifetime = (Interval){value->op && value->op->parent == block ? time_of_definition(trial->clock, value) : 0,
                         last_read(trial->clock, value)};
  if (last == end)
    lifetime->end = (size_t)larger((int64_t)lifetime->end, (int64_t)trial->clock.timeline->length - 1);
  tile_map_put(resources->pass->arena, &trial->lifetimes, value, lifetime);
  VECTOR_PUSH(resources->pass->arena, met, (Value *)value);
}

// A carried value that is made late is the next iteration's argument from that moment on.
static void start_late_arguments(Trial *trial) {
  const Block *block = trial->clock.block;
  size_t length = trial->clock.timeline->length;
  for (size_t i = 0; block->parent->kind == OP_FOR && i < block->last->operands.count; i++) {
    const Interval *made = tile_map_get(&trial->lifetimes, named_by(tile_operand(block->last, i)));
    Interval *argument = tile_map_get(&trial->lifetimes, tile_argument(block, i + 1));
    if (made && argument && made->start >= length)
      argument->start = made->start - length;
  }
}

int64_t tile_peak_words_if(const Resources *resources, const Block *block, const Timeline *timeline) {
  size_t length = timeline->length;
  Trial trial = {resources,
                 {timeline, block},
                 .changes = NEW_ARRAY(resources->pass->arena, int64_t, 2 * length + 1),
                 resources->registers[tile_interval_of(&resources->timeline, block->last).start]};
  Values met = {0};
  FOR_EACH_OP (op, block) {
    for (size_t i = 0; i < op->operands.count; i++)
      meet_value(&trial, tile_operand(op, i), &met);
    for (size_t i = 0; i < op->results.count; i++)
      meet_value(&trial, tile_result(op, i), &met);
  }
  start_late_arguments(&trial);
  for (size_t i = 0; i < met.count; i++)
    add_change(trial.changes, *(Interval *)tile_map_get(&trial.lifetimes, met.items[i]),
               tile_words_of(resources, met.items[i]));
  sum_changes(trial.changes, 2 * length);
  for (size_t i = 0; i < length; i++)
    trial.changes[i] += trial.changes[length + i];
  return trial.passing + peak_over(trial.changes, (Interval){0, length - 1});
}

// ---- Capacities

int tile_registers_at_entry(int64_t warps, int64_t occupancy) {
  int64_t resident = round_up(warps * larger(1, occupancy), SM_SCHEDULERS) * WARP_SIZE;
  return (int)smaller(SM_REGISTERS / resident / REGISTER_STEP * REGISTER_STEP, MOST_THREAD_REGISTERS);
}

int64_t tile_shared_limit(const Pass *pass, int64_t occupancy) {
  int64_t share = pass->target->sm_shared_bytes / larger(1, occupancy) - RESERVED_SHARED_BYTES;
  return larger(1, smaller(pass->target->static_shared_bytes, share) >> tile_halvings(pass, FALLBACK_SMALLER_PIECES));
}

int64_t tile_scratch_limit(const Pass *pass, int64_t shared_limit) {
  int64_t bytes = shared_limit / 8 >> smaller(tile_setting(pass, ATTR_FALLBACK), FALLBACK_ONE_SLOT);
  return (int64_t)1 << log2_floor((uint64_t)larger(SMALLEST_SCRATCH, smaller(bytes, LARGEST_SCRATCH)));
}

int64_t tile_peak_bytes(const Resources *resources, const Op *op) {
  return peak_over(resources->bytes, tile_interval_of(&resources->timeline, op));
}

void tile_reserve_bytes(Resources *resources, Interval lifetime, int64_t bytes) {
  for (size_t i = lifetime.start; i <= lifetime.end; i++)
    resources->bytes[i] += bytes;
}
