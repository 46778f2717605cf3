// Chooses how many warps run a tile block, how many blocks share an SM, and what each role may then use.
#include "Analysis/Mmas.h"
#include "Gpu/Mma/Operands.h"
#include "Gpu/Schedule/Scheduler.h"
#include "Layout/Layout.h"
#include "Transforms/Rewrite.h"

enum {
  MOST_WARPS = 16,
  MOST_HINTED_WARPS = 32, // the 1,024 threads of a block
  MOST_MMA_WARPS = 8,
  MOST_ELEMENTS_PER_THREAD = 256,
  SUMS_PER_THREAD = 64,
  STREAMING_ELEMENTS_PER_THREAD = 16, // enough loads in flight to fill the memory system
  REDUCING_ELEMENTS_PER_THREAD = 32,  // a block loads nothing while its warps meet, so an SM needs more blocks
  REREADING_ELEMENTS_PER_THREAD = 4,  // so few blocks then fit an SM that the L1 cache holds their rows
  LONG_PASS_ELEMENTS = 8192,
  SEARCHING_ELEMENTS_PER_THREAD = 64, // enough that the rounds between threads are a small part of a long combiner
  FEWEST_SPARE_REGISTERS = 24,
  REORDERED_REGISTERS = 16,
  FEWEST_GOOD_REGISTERS = 64, // also enough for an asynchronous MMA as wide as one panel of its operand
  MOST_SHARED_REGISTERS = 240,
  MOST_LONE_SUMS = 96, // for each thread, before a second warpgroup takes half of the columns
  MOST_CHAINED_SUMS = 192,
  MOST_NARROW_SUMS = 48,
  MOST_TENSOR_MEMORY_SUMS = 128,
  BOOKKEEPING_BYTES = 1024, // the barriers of rings, drafts of descriptors and small exchanges
};

typedef struct {
  Scheduler *scheduler;
  int64_t largest_tile, largest_sum; // in elements and in words; the second is 0 without MMAs
  int64_t words;                     // the peak in the loops of MMAs, or else in the entry
  int64_t sums;                      // the most words that the MMAs of one loop write
  const MmaInstruction *async;       // or NULL
  int64_t tallest;                   // of its results
  int reductions;
  int long_passes; // loops that stream a long row of a known length
  bool searches;   // a reduction carries several values, as argmax does
  bool is_chained; // threads compute an MMA's left operand from an earlier one's result
} Survey;

static bool follows_mma(Arena *arena, const Value *value, const Op *loop, Map *seen) {
  const Op *op = value ? value->op : NULL;
  if (!op || value->type->kind != TYPE_TILE || tile_map_get(seen, op) || tile_enclosing_loop(op) != loop)
    return false;
  tile_check_chain(op);
  tile_map_put(arena, seen, op, op);
  bool follows = op->kind == OP_MMA || op->kind == OP_IF;
  for (size_t i = 0; !follows && op->kind != OP_LOAD && i < op->operands.count; i++)
    follows = follows_mma(arena, tile_operand(op, i), loop, seen);
  return follows;
}

static void survey_mma(Survey *survey, const Op *mma, Map *sums) {
  const Scheduler *scheduler = survey->scheduler;
  Arena *arena = scheduler->pass->arena;
  const Op *loop = tile_enclosing_loop(mma);
  const Type *result = tile_result(mma, 0)->type;
  int64_t words = tile_type_count(result) * larger(4, tile_type_bytes(result->element)) / 4;
  const Op *scope = loop ? loop : scheduler->pass->entry;
  if (!loop || !tile_map_get(sums, scope))
    survey->words = larger(survey->words, tile_peak_words(&scheduler->resources, loop ? loop : mma));
  if (!tile_map_get(sums, scope))
    tile_map_put(arena, sums, scope, NEW(arena, int64_t));
  int64_t *sum = tile_map_get(sums, scope);
  const Op *adds_to = tile_operand(mma, MMA_ACCUMULATOR)->op;
  *sum += adds_to && adds_to->kind == OP_MMA ? 0 : words;
  survey->sums = larger(survey->sums, *sum);
  survey->largest_sum = larger(survey->largest_sum, words);
  survey->is_chained = survey->is_chained || follows_mma(arena, tile_operand(mma, MMA_LEFT), loop, &(Map){0});
  if (tile_is_async_mma(mma)) {
    survey->async = tile_instruction_of(mma);
    survey->tallest = larger(survey->tallest, result->shape[result->rank - 2]);
  }
}

static bool is_long_pass(const Op *loop, int64_t largest_tile) {
  return loop->kind == OP_FOR && tile_count_iterations(loop) > LONG_PASS_ELEMENTS / largest_tile &&
         !tile_contains_loop(loop) && !tile_contains_kind(loop, OP_REDUCE) && tile_contains_kind(loop, OP_LOAD);
}

static Survey survey_entry(Scheduler *scheduler) {
  Survey survey = {scheduler, 1};
  FOR_EACH_NESTED_OP (op, scheduler->pass->entry) {
    if (op->results.count && tile_result(op, 0)->type->kind == TYPE_TILE)
      survey.largest_tile = larger(survey.largest_tile, tile_type_count(tile_result(op, 0)->type));
    survey.reductions += op->kind == OP_REDUCE;
    survey.searches |= op->kind == OP_REDUCE && op->results.count > 1;
  }
  FOR_EACH_NESTED_OP (op, scheduler->pass->entry)
    survey.long_passes += is_long_pass(op, survey.largest_tile);
  Map sums = {0};
  for (size_t i = 0; i < scheduler->mmas.count; i++)
    survey_mma(&survey, scheduler->mmas.items[i], &sums);
  survey.words = larger(survey.words, survey.largest_sum);
  if (!scheduler->mmas.count)
    survey.words = tile_peak_words(&scheduler->resources, scheduler->pass->entry);
  return survey;
}

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
  return larger(least, smaller(value, most));
}

static int64_t hint(const Survey *survey, const char *name, int64_t fallback) {
  const Pass *pass = survey->scheduler->pass;
  return tile_hint(pass->entry, pass->target->hint_key, name, fallback);
}

// ---- What a choice leaves

typedef struct {
  int64_t warps, occupancy, producer_warps;
  int registers;          // of a consumer
  int producer_registers; // 0 unless the producer gives up some
} Shape;

// Tiles as low as one instruction get one warpgroup. Alone, it leaves the SM idle whenever it waits, which is worse
// than a few spills.
static bool needs_second_block(const Survey *survey, int64_t warps, int64_t occupancy) {
  return survey->async && survey->tallest == survey->async->rows && warps == survey->async->warps && occupancy == 2;
}

// Whether the consumers need the producer's last few registers more than it does.
static bool is_short_of_registers(const Survey *survey, int64_t warps, int64_t occupancy, int64_t registers) {
  bool is_paired = needs_second_block(survey, warps, occupancy);
  return (is_paired || (survey->async && occupancy <= 1)) && registers < MOST_SHARED_REGISTERS &&
         survey->words > warps * WARP_SIZE * (registers - (is_paired ? FEWEST_SPARE_REGISTERS : SPARE_REGISTERS));
}

// Only a whole warpgroup can give up registers, and what the roles take must add up to what the block started with.
static Shape shape_of(const Survey *survey, int64_t warps, int64_t occupancy) {
  const Scheduler *scheduler = survey->scheduler;
  const Producer *producer = scheduler->producer;
  Shape shape = {warps, occupancy, producer ? tile_producer_warps(producer, occupancy <= 1) : 0};
  shape.registers = tile_registers_at_entry(warps + shape.producer_warps, occupancy);
  // Two warpgroups and a producer leave no room for a second block, so ptxas may as well have every register.
  bool has_enough = !survey->async && warps < MOST_MMA_WARPS &&
                    survey->words <= warps * WARP_SIZE * (shape.registers - 2 * SPARE_REGISTERS);
  if (!producer || has_enough || warps % WARPGROUP_WARPS ||
      !tile_target_has(scheduler->pass->target, FEATURE_SETMAXNREG))
    return shape;
  int64_t giving = round_up(shape.producer_warps, WARPGROUP_WARPS);
  int64_t all = tile_registers_at_entry(warps + giving, occupancy) / REGISTER_STEP * (warps + giving) * REGISTER_STEP;
  int kept = tile_producer_registers(producer, shape.producer_warps, false);
  if (is_short_of_registers(survey, warps, occupancy, (all - kept * giving) / warps))
    kept = tile_producer_registers(producer, shape.producer_warps, true);
  int taken = (int)smaller((all - kept * giving) / warps / REGISTER_STEP * REGISTER_STEP, MOST_SHARED_REGISTERS);
  return taken > shape.registers ? (Shape){warps, larger(1, occupancy), shape.producer_warps, taken, kept} : shape;
}

// Without roles, chains or reductions, scratch space is needed mostly after the loop, when the slots are free again.
static int64_t room_at(const Survey *survey, int64_t occupancy) {
  const Scheduler *scheduler = survey->scheduler;
  int64_t limit = tile_shared_limit(scheduler->pass, occupancy);
  bool keeps_scratch = scheduler->producer || survey->async || survey->is_chained || !scheduler->mmas.count ||
                       tile_contains_kind(scheduler->pass->entry, OP_REDUCE);
  return limit - (keeps_scratch ? tile_scratch_limit(scheduler->pass, limit) + BOOKKEEPING_BYTES : 0);
}

static int spare_registers(const Survey *survey, int64_t warps, int64_t occupancy) {
  if (needs_second_block(survey, warps, occupancy))
    return REGISTER_STEP;
  return hint(survey, "occupancy", 0) ? FEWEST_SPARE_REGISTERS : SPARE_REGISTERS;
}

// Each MMA of a chain has its own ring, which is filled while the others are in use.
static bool fits(const Survey *survey, int64_t warps, int64_t occupancy, int64_t depth) {
  const Scheduler *scheduler = survey->scheduler;
  depth = survey->is_chained ? 1 : depth;
  int64_t bytes = scheduler->producer ? tile_producer_bytes(scheduler->producer, depth)
                                      : tile_peak_bytes(&scheduler->resources, scheduler->pass->entry) * depth;
  Shape shape = shape_of(survey, warps, occupancy);
  // Three warpgroups that all hold tiles would spill if they had only half of the registers.
  return !(shape.producer_warps > 1 && warps > WARPGROUP_WARPS) && bytes <= room_at(survey, occupancy) &&
         tile_registers_at_entry(warps + WARPGROUP_WARPS, occupancy) >= FEWEST_GOOD_REGISTERS &&
         survey->words <= warps * WARP_SIZE * (shape.registers - spare_registers(survey, warps, occupancy));
}

// ---- Warps

static bool suits_one_warpgroup(const Survey *survey) {
  int64_t threads = (int64_t)survey->async->warps * WARP_SIZE;
  // Two warpgroups would spend more on meeting at each reduction than they save.
  if (survey->scheduler->is_narrow && survey->scheduler->mmas.count > 1 && survey->sums <= threads * MOST_NARROW_SUMS)
    return true;
  // While the sums are in tensor memory the threads are idle, so a second block does more than a second warpgroup.
  if (survey->async->in_tensor_memory && !survey->is_chained)
    return survey->sums <= threads * MOST_TENSOR_MEMORY_SUMS;
  // Two warpgroups that share rows would pass a chained operand through shared memory.
  if (survey->tallest == survey->async->rows)
    return survey->sums <= threads * (survey->is_chained ? MOST_CHAINED_SUMS : MOST_LONE_SUMS);
  // Two blocks fall out of step, so that one computes while the other multiplies.
  return survey->is_chained && hint(survey, "occupancy", 0) != 1 &&
         fits(survey, survey->async->warps, 2, FEWEST_GOOD_SLOTS);
}

// With mma.sync, each warp reads its own fragments, so fewer warps with more sums read shared memory less. Two such
// blocks must then fit an SM, or it would have a single warp to each scheduler.
static bool suits_two_small_blocks(const Survey *survey) {
  const Scheduler *scheduler = survey->scheduler;
  int64_t threads = (int64_t)SM_SCHEDULERS * WARP_SIZE;
  int64_t bytes = tile_peak_bytes(&scheduler->resources, scheduler->pass->entry);
  if (!survey->is_chained)
    bytes = smaller(bytes * FEWEST_GOOD_SLOTS, tile_shared_limit(scheduler->pass, 1));
  return !survey->async && !scheduler->producer && scheduler->mma_loops.count && !scheduler->is_narrow &&
         survey->words >= threads * SUMS_PER_THREAD &&
         survey->words <= threads * (MOST_THREAD_REGISTERS - SPARE_REGISTERS) && bytes <= room_at(survey, 2);
}

static int64_t elements_per_thread(const Survey *survey) {
  if (survey->searches)
    return SEARCHING_ELEMENTS_PER_THREAD;
  if (survey->long_passes > 1)
    return REREADING_ELEMENTS_PER_THREAD;
  return survey->reductions > 1 && !tile_contains_loop(survey->scheduler->pass->entry) ? REDUCING_ELEMENTS_PER_THREAD
                                                                                       : STREAMING_ELEMENTS_PER_THREAD;
}

static int64_t natural_warps(const Survey *survey) {
  int64_t warp_loads = survey->largest_tile / WARP_SIZE;
  int64_t fewest = clamp(warp_loads / 8, 1, WARPGROUP_WARPS);
  if (survey->async)
    return suits_one_warpgroup(survey) ? survey->async->warps : MOST_MMA_WARPS;
  if (survey->largest_sum)
    return clamp(survey->largest_sum / WARP_SIZE / SUMS_PER_THREAD, fewest,
                 hint(survey, "occupancy", 0) <= 2 && suits_two_small_blocks(survey) ? SM_SCHEDULERS : MOST_MMA_WARPS);
  int64_t warps = clamp(warp_loads / elements_per_thread(survey), fewest, MOST_WARPS);
  // Where many blocks are asked for, fewer and fuller threads spend less of the register file on addresses.
  bool is_crowded = warps * hint(survey, "occupancy", 0) * WARP_SIZE * FEWEST_GOOD_REGISTERS > SM_REGISTERS;
  return warps > WARPGROUP_WARPS && is_crowded ? warps / 2 : warps;
}

static int64_t choose_warps(const Survey *survey) {
  const Pass *pass = survey->scheduler->pass;
  int64_t hinted = hint(survey, "num_worker_warps_per_cta", 0);
  int64_t fewest =
      larger(survey->largest_tile / WARP_SIZE / MOST_ELEMENTS_PER_THREAD, survey->async ? survey->async->warps : 1);
  int64_t most = survey->async ? MOST_MMA_WARPS : MOST_HINTED_WARPS;
  int64_t wanted = tile_pass_option(pass, "warps", hinted ? hinted : natural_warps(survey));
  int64_t warps = (int64_t)1 << log2_floor((uint64_t)clamp(wanted, smaller(fewest, most), most));
  if (!hinted || hinted == warps || tile_pass_option(pass, "warps", 0))
    return warps;
  const char *reason = "its tiles would not fit in the registers of fewer";
  if (hinted < 1 || hinted > MOST_HINTED_WARPS || !is_power_of_two((uint64_t)hinted))
    reason = "the hint must be 1, 2, 4, 8, 16 or 32";
  else if (survey->async && (hinted < survey->async->warps || hinted > most))
    reason = tile_format(pass->arena, "%s runs on %d or %d", survey->async->name, survey->async->warps, (int)most);
  tile_remark(pass->entry, TILE_SEVERITY_MISSED, "HintNotMet",
              "num_worker_warps_per_cta is %d, but this entry gets %d warps because %s", (int)hinted, (int)warps,
              reason);
  return warps;
}

// ---- Occupancy

// Without MMAs, ptxas can reorder enough to save some registers, but none of the largest tile.
static bool holds_tiles(const Survey *survey, int64_t warps, int64_t occupancy) {
  int64_t threads = warps * WARP_SIZE;
  int64_t words = survey->words;
  if (!survey->largest_sum)
    words = larger(words - threads * REORDERED_REGISTERS, smaller(survey->largest_tile, SM_REGISTERS / 2));
  return words <= threads * (shape_of(survey, warps, occupancy).registers - FEWEST_SPARE_REGISTERS);
}

// A kernel of asynchronous MMAs fills whatever shared memory it is given, so it always gets an occupancy. Two blocks
// hide each other's prologue and epilogue. Other kernels get one only from a hint, and not if their tiles would spill.
static int64_t choose_occupancy(const Survey *survey, int64_t warps) {
  const Scheduler *scheduler = survey->scheduler;
  int64_t hinted = hint(survey, "occupancy", 0);
  int64_t threads = (warps + (scheduler->producer != NULL)) * WARP_SIZE;
  int64_t occupancy = clamp(hinted, 0, scheduler->pass->target->sm_threads / threads);
  if (tile_setting(scheduler->pass, ATTR_FALLBACK))
    return survey->async != NULL;
  if (!survey->async) {
    int64_t bytes = scheduler->producer ? tile_producer_bytes(scheduler->producer, 2) : 0;
    while (occupancy > 1 && (!holds_tiles(survey, warps, occupancy) || bytes > larger(0, room_at(survey, occupancy))))
      occupancy--;
    return warps <= SM_SCHEDULERS && hinted < 2 && suits_two_small_blocks(survey) ? 2 : occupancy;
  }
  // One warpgroup can have all the registers of a thread, even beside another block.
  if (!scheduler->producer && warps == survey->async->warps && hinted != 1 && hinted <= 2) {
    int64_t depth = scheduler->mmas.count > 1 ? 1 : FEWEST_GOOD_SLOTS;
    return tile_peak_bytes(&scheduler->resources, scheduler->pass->entry) * depth <= room_at(survey, 2) ? 2 : 1;
  }
  if (!hinted)
    return warps == survey->async->warps && fits(survey, warps, 2, FEWEST_GOOD_SLOTS) ? 2 : 1;
  while (occupancy > 1 && !fits(survey, warps, occupancy, 2))
    occupancy--;
  return larger(1, occupancy);
}

// A producer whose threads move the bytes takes as many registers as a second block would, which hides more.
static bool is_better_without_producer(const Survey *survey, int64_t warps) {
  Scheduler alone = *survey->scheduler;
  Survey plain = *survey;
  plain.scheduler = &alone;
  alone.producer = NULL;
  if (!survey->async || alone.mmas.count == 1 || warps > WARPGROUP_WARPS ||
      tile_producer_warps(survey->scheduler->producer, true) == 1 || choose_occupancy(survey, warps) > 1 ||
      hint(survey, "occupancy", 0) == 1 || tile_setting(alone.pass, ATTR_FALLBACK) ||
      tile_peak_bytes(&alone.resources, alone.pass->entry) > room_at(&plain, 2))
    return false;
  tile_remark(alone.pass->entry, TILE_SEVERITY_MISSED, "NoProducer",
              "this entry has no producer warp because TMA cannot make its loads, and two blocks fit without one");
  return true;
}

static void remark_on_occupancy(const Survey *survey, Shape shape) {
  const Pass *pass = survey->scheduler->pass;
  int64_t hinted = hint(survey, "occupancy", 0);
  int64_t occupancy = larger(shape.occupancy, 1);
  if (hinted > occupancy)
    tile_remark(pass->entry, TILE_SEVERITY_MISSED, "HintNotMet",
                "occupancy is %d, but this entry is compiled for %d because an SM has too %s for more", (int)hinted,
                (int)occupancy,
                (occupancy + 1) * (shape.warps + shape.producer_warps) * WARP_SIZE > pass->target->sm_threads
                    ? "few threads"
                    : "few registers or too little shared memory");
}

static void write_shape(const Pass *pass, Shape shape) {
  int64_t limit = tile_shared_limit(pass, shape.occupancy);
  tile_op_set_integer(pass->entry, ATTR_WARPS, shape.warps);
  if (shape.producer_warps)
    tile_op_set_integer(pass->entry, ATTR_PRODUCER_WARPS, shape.producer_warps);
  if (shape.producer_registers) {
    tile_op_set_integer(pass->entry, ATTR_REGISTERS, shape.registers);
    tile_op_set_integer(pass->entry, ATTR_PRODUCER_REGISTERS, shape.producer_registers);
  }
  tile_op_set_integer(pass->entry, ATTR_OCCUPANCY, shape.occupancy);
  tile_op_set_integer(pass->entry, ATTR_SHARED_LIMIT, limit);
  tile_op_set_integer(pass->entry, ATTR_SCRATCH_LIMIT, tile_scratch_limit(pass, limit));
}

// Exchanges can go in more rounds, but a loop of mma.sync with few slots waits for memory on every iteration.
static void set_room(const Survey *survey, int64_t occupancy) {
  Scheduler *scheduler = survey->scheduler;
  scheduler->room = room_at(survey, occupancy);
  int64_t tight = tile_shared_limit(scheduler->pass, occupancy) - SMALLEST_SCRATCH - BOOKKEEPING_BYTES;
  scheduler->tight_room = larger(scheduler->room, scheduler->mmas.count && !survey->async ? tight : 0);
}

void tile_size_block(Scheduler *scheduler) {
  Survey survey = survey_entry(scheduler);
  int64_t warps = choose_warps(&survey);
  if (scheduler->producer && warps == MOST_HINTED_WARPS) {
    tile_remark(scheduler->pass->entry, TILE_SEVERITY_MISSED, "NoProducer",
                "this entry has no producer warp because its %d warps fill a block", (int)warps);
    scheduler->producer = NULL;
  }
  if (scheduler->producer && is_better_without_producer(&survey, warps))
    scheduler->producer = NULL;
  int64_t occupancy = choose_occupancy(&survey, warps);
  set_room(&survey, occupancy);
  if (scheduler->producer && !tile_deepen_rings(scheduler)) {
    scheduler->producer = NULL;
    set_room(&survey, occupancy);
  }
  Shape shape = shape_of(&survey, warps, occupancy);
  scheduler->registers = shape.registers;
  remark_on_occupancy(&survey, shape);
  write_shape(scheduler->pass, shape);
}
