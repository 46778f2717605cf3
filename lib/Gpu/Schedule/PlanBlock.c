// Chooses how many warps run a tile block, how many blocks share an SM, and what each may then use.
#include "Analysis/Access.h"
#include "Analysis/ControlFlow.h"
#include "Gpu/Mma/Operands.h"
#include "Layout/Hardware.h"
#include "Transforms/Pass.h"

enum {
  REGISTER_FILE = 65536,
  RESERVED_SHARED_BYTES = 1024, // the driver's, for each resident block
  MOST_WARPS = 16,
  MOST_HINTED_WARPS = 32, // the 1,024 threads of a block; only wgmma brings a producer's warps too
  MOST_MMA_WARPS = 8,
  MOST_ELEMENTS_PER_THREAD = 256,
  STREAMING_ELEMENTS_PER_THREAD = 16, // enough loads in flight to fill the memory system
  SEARCHING_ELEMENTS_PER_THREAD = 64, // enough that the rounds between threads are a small part of a long combiner
  SPARE_REGISTERS = 40,               // addresses and loop state, beside the tiles
  FEWEST_WGMMA_REGISTERS = 64,        // for an instruction as wide as one panel of its operand
  FEWEST_SPARE_REGISTERS = 24,
  FEWEST_GOOD_REGISTERS = 64,
  FEWEST_GOOD_STAGES = 3,
  MOST_LONE_COLUMNS = 192, // of accumulators, for one warpgroup
  MOST_CHAINED_COLUMNS = 384,
  SMALLEST_SCRATCH = 2048,
  LARGEST_SCRATCH = 32768,
};

// What the MMAs of one loop need at once.
typedef struct {
  int64_t accumulators;
  int64_t stage_bytes, held_bytes; // of operands that each iteration loads, and of the others in shared memory
  bool is_chained;                 // threads compute the left operand of a later MMA, which loads its right
  int64_t crosswise_words;         // of loaded operands that wgmma must take from registers
} Needs;

typedef struct {
  int64_t largest_tile;
  int64_t largest_mma, tallest_wgmma; // 0 if there is none
  bool searches;                      // a reduction carries several values, as argmax does
  Needs needs;                        // the most of any loop
  Map loops, operands;
  FactTable facts; // once an MMA needs them
} Survey;

static void survey_operand(const Pass *pass, const Op *mma, size_t side, Needs *needs, Survey *survey) {
  Value *operand = tile_rearranged_root(tile_operand(mma, side));
  const Op *loop = tile_enclosing_loop(mma);
  int64_t bytes = tile_type_count(operand->type) * tile_type_bytes(operand->type->element);
  if (tile_map_get(&survey->operands, operand) == needs)
    return;
  tile_map_put(pass->arena, &survey->operands, operand, needs);
  bool is_invariant = loop && !tile_is_defined_inside(operand, loop);
  if (!is_invariant && (tile_operand_load(operand) || !needs->accumulators))
    needs->stage_bytes += bytes;
  else if (is_invariant || side == MMA_RIGHT)
    needs->held_bytes += bytes;
  else
    needs->is_chained |= tile_operand_load(tile_operand(mma, MMA_RIGHT)) != NULL;
}

static int64_t crosswise_words(const Pass *pass, const Op *mma, Survey *survey) {
  if (!survey->facts.count)
    survey->facts = tile_find_facts(pass->arena, pass->entry);
  for (size_t side = MMA_LEFT; side <= MMA_RIGHT; side++) {
    Value *operand = tile_operand(mma, side);
    if (tile_is_loaded_crosswise(&survey->facts, OP_WGMMA, operand, side))
      return tile_type_count(operand->type) * tile_type_bytes(operand->type->element) / (int64_t)sizeof(uint32_t);
  }
  return 0;
}

static void survey_mma(const Pass *pass, const Op *op, Survey *survey) {
  const Op *loop = tile_enclosing_loop(op) ? tile_enclosing_loop(op) : pass->entry;
  if (!tile_map_get(&survey->loops, loop))
    tile_map_put(pass->arena, &survey->loops, loop, NEW(pass->arena, Needs));
  Needs *needs = tile_map_get(&survey->loops, loop);
  survey_operand(pass, op, MMA_LEFT, needs, survey);
  survey_operand(pass, op, MMA_RIGHT, needs, survey);
  const Type *result = tile_result(op, 0)->type;
  OpKind unit = tile_mma_unit(pass->target, tile_operand(op, MMA_LEFT)->type, result);
  int64_t count = tile_mma_sums(op, unit);
  needs->accumulators += count;
  survey->largest_mma = larger(survey->largest_mma, count);
  if (unit == OP_WGMMA) {
    survey->tallest_wgmma = larger(survey->tallest_wgmma, result->shape[result->rank - 2]);
    needs->crosswise_words += crosswise_words(pass, op, survey);
  }
  Needs *most = &survey->needs;
  *most = (Needs){larger(most->accumulators, needs->accumulators), larger(most->stage_bytes, needs->stage_bytes),
                  larger(most->held_bytes, needs->held_bytes), most->is_chained || needs->is_chained,
                  larger(most->crosswise_words, needs->crosswise_words)};
}

static Survey survey_entry(const Pass *pass) {
  Survey survey = {1};
  FOR_EACH_NESTED_OP (op, pass->entry) {
    if (op->results.count && tile_result(op, 0)->type->kind == TYPE_TILE)
      survey.largest_tile = larger(survey.largest_tile, tile_type_count(tile_result(op, 0)->type));
    survey.searches |= op->kind == OP_REDUCE && op->results.count > 1;
    if (tile_is_mma(op))
      survey_mma(pass, op, &survey);
  }
  return survey;
}

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
  return larger(least, smaller(value, most));
}

static int64_t shared_per_block(const Target *target, int64_t occupancy) {
  return smaller(target->static_shared_bytes, target->multiprocessor_shared_bytes / occupancy - RESERVED_SHARED_BYTES);
}

static int64_t scratch_in(const Pass *pass, int64_t shared) {
  int64_t bytes = clamp(shared / 8 >> tile_setting(pass, ATTR_FALLBACK), SMALLEST_SCRATCH, LARGEST_SCRATCH);
  return (int64_t)1 << log2_floor((uint64_t)bytes);
}

// A kernel of wgmma loops fills whatever shared memory it is given, so its occupancy is chosen here. Two blocks hide
// each other's prologue and epilogue.
static bool mmas_fit(const Pass *pass, const Survey *survey, int64_t warps, int64_t occupancy, int64_t stages) {
  int64_t threads = (warps + WARPGROUP_WARPS) * WARP_SIZE;
  const Needs *needs = &survey->needs;
  int64_t tiles = (needs->is_chained ? needs->accumulators * 5 / 4 : needs->accumulators) + needs->crosswise_words;
  // Each MMA of a chain has its own ring, which is filled while the others are in use.
  stages = needs->is_chained ? 1 : stages;
  int64_t shared = shared_per_block(pass->target, occupancy);
  return occupancy * threads * FEWEST_WGMMA_REGISTERS <= REGISTER_FILE &&
         occupancy * (tiles + threads * SPARE_REGISTERS) <= REGISTER_FILE &&
         needs->held_bytes + needs->stage_bytes * stages + scratch_in(pass, shared) < shared;
}

static int64_t hinted_occupancy(const Pass *pass) {
  return tile_hint(pass->entry, pass->target->hint_key, "occupancy", 0);
}

static int64_t hinted_warps(const Pass *pass, int64_t fallback) {
  return tile_hint(pass->entry, pass->target->hint_key, "num_worker_warps_per_cta", fallback);
}

static bool suits_one_warpgroup(const Pass *pass, const Survey *survey) {
  int64_t columns = survey->needs.accumulators / WGMMA_ROWS;
  if (!survey->needs.is_chained)
    return survey->tallest_wgmma == WGMMA_ROWS && columns <= MOST_LONE_COLUMNS;
  // Two warpgroups that share rows would pass the chained operand through shared memory.
  if (survey->tallest_wgmma == WGMMA_ROWS)
    return columns <= MOST_CHAINED_COLUMNS;
  // Two blocks fall out of step, so that one computes while the other multiplies.
  return hinted_occupancy(pass) != 1 && mmas_fit(pass, survey, WARPGROUP_WARPS, 2, FEWEST_GOOD_STAGES);
}

static int64_t natural_warps(const Pass *pass, const Survey *survey) {
  int64_t warp_loads = survey->largest_tile / WARP_SIZE;
  if (survey->tallest_wgmma)
    return suits_one_warpgroup(pass, survey) ? WARPGROUP_WARPS : MOST_MMA_WARPS;
  if (survey->largest_mma)
    return clamp(survey->largest_mma / WARP_SIZE / 64, clamp(warp_loads / 8, 1, 4), MOST_MMA_WARPS);
  int64_t per_thread = survey->searches ? SEARCHING_ELEMENTS_PER_THREAD : STREAMING_ELEMENTS_PER_THREAD;
  return clamp(warp_loads / per_thread, clamp(warp_loads / 8, 1, 4), MOST_WARPS);
}

static int64_t choose_warps(const Pass *pass, const Survey *survey, int64_t tile_limit) {
  int64_t natural = natural_warps(pass, survey);
  // Where many blocks are asked for, fewer and fuller threads spend less of the register file on addresses.
  if (!survey->largest_mma && natural > WARPGROUP_WARPS &&
      natural * hinted_occupancy(pass) * WARP_SIZE * FEWEST_GOOD_REGISTERS > REGISTER_FILE)
    natural /= 2;
  int64_t hinted = hinted_warps(pass, natural);
  int64_t fewest = smaller(survey->largest_tile, tile_limit) / WARP_SIZE / MOST_ELEMENTS_PER_THREAD;
  fewest = larger(fewest, survey->tallest_wgmma ? WARPGROUP_WARPS : 1);
  int64_t most = survey->tallest_wgmma ? MOST_MMA_WARPS : MOST_HINTED_WARPS;
  return (int64_t)1 << log2_floor((uint64_t)clamp(tile_pass_option(pass, "warps", hinted), fewest, most));
}

static int64_t choose_occupancy(const Pass *pass, const Survey *survey, int64_t warps) {
  int64_t hinted = hinted_occupancy(pass);
  int64_t occupancy = clamp(hinted, 0, pass->target->multiprocessor_threads / (warps * WARP_SIZE));
  // An occupancy that leaves no room for the tiles would only make them spill.
  int64_t needed = larger(survey->needs.accumulators, smaller(survey->largest_tile, REGISTER_FILE / 2)) +
                   warps * WARP_SIZE * FEWEST_SPARE_REGISTERS;
  if (!survey->tallest_wgmma)
    return tile_setting(pass, ATTR_FALLBACK) ? 0 : smaller(occupancy, REGISTER_FILE / needed);
  if (tile_setting(pass, ATTR_FALLBACK))
    return 1;
  if (!hinted)
    return warps == WARPGROUP_WARPS && mmas_fit(pass, survey, warps, 2, FEWEST_GOOD_STAGES) ? 2 : 1;
  while (occupancy > 1 && !mmas_fit(pass, survey, warps, occupancy, 2))
    occupancy--;
  return occupancy;
}

static void remark_on_warps(const Pass *pass, const Survey *survey, int64_t warps) {
  int64_t hinted = hinted_warps(pass, warps);
  if (hinted == warps || tile_pass_option(pass, "warps", 0))
    return;
  const char *reason = "its tiles would not fit in the registers of fewer";
  if (hinted < 1 || hinted > MOST_HINTED_WARPS || !is_power_of_two((uint64_t)hinted))
    reason = "the hint must be 1, 2, 4, 8, 16 or 32";
  else if (survey->tallest_wgmma && (hinted < WARPGROUP_WARPS || hinted > MOST_MMA_WARPS))
    reason = "wgmma runs on 4 or 8";
  tile_remark(pass->entry, TILE_SEVERITY_MISSED, "HintNotMet",
              "num_worker_warps_per_cta is %d, but this entry gets %d warps because %s", (int)hinted, (int)warps,
              reason);
}

static void remark_on_occupancy(const Pass *pass, int64_t warps, int64_t occupancy) {
  int64_t hinted = hinted_occupancy(pass);
  if (hinted > larger(occupancy, 1))
    tile_remark(pass->entry, TILE_SEVERITY_MISSED, "HintNotMet",
                "occupancy is %d, but this entry is planned for %d because an SM has too %s for more", (int)hinted,
                (int)larger(occupancy, 1),
                (occupancy + 1) * warps * WARP_SIZE > pass->target->multiprocessor_threads
                    ? "few threads"
                    : "few registers or too little shared memory");
}

TileStatus tile_pass_plan_block(Pass *pass) {
  Survey survey = survey_entry(pass);
  int halvings = (int)larger(0, tile_setting(pass, ATTR_FALLBACK) - FALLBACK_ONE_STAGE);
  int64_t tile_limit = (survey.largest_mma ? REGISTER_FILE : REGISTER_FILE / 2) >> larger(0, halvings - 2);
  tile_limit = tile_pass_option(pass, "tile-limit", tile_limit);
  if (tile_limit < WARP_SIZE || tile_limit > 1 << MAX_TILE_BITS || !is_power_of_two((uint64_t)tile_limit))
    return tile_op_error(pass->entry, "plan-block expects a tile-limit that is a power of two from 32 to 16777216");
  int64_t warps = choose_warps(pass, &survey, tile_limit);
  int64_t occupancy = choose_occupancy(pass, &survey, warps);
  remark_on_warps(pass, &survey, warps);
  remark_on_occupancy(pass, warps, occupancy);
  int64_t shared = shared_per_block(pass->target, larger(occupancy, 1));
  tile_op_set_integer(pass->entry, ATTR_WARPS, warps);
  tile_op_set_integer(pass->entry, ATTR_OCCUPANCY, occupancy);
  tile_op_set_integer(pass->entry, ATTR_TILE_LIMIT, tile_limit);
  tile_op_set_integer(pass->entry, ATTR_SHARED_LIMIT, shared >> halvings);
  tile_op_set_integer(pass->entry, ATTR_SCRATCH_LIMIT, scratch_in(pass, shared));
  return TILE_OK;
}
