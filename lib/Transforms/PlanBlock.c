// Chooses how many warps run a tile block, how many blocks share a multiprocessor, and what each may then use.
#include "Analysis/Access.h"
#include "Layout/Hardware.h"
#include "Transforms/Pass.h"
#include "Transforms/Products.h"

enum {
  REGISTER_FILE = 65536,
  RESERVED_SHARED_BYTES = 1024, // the driver's, for each resident block
  MOST_WARPS = 16,
  MOST_PRODUCT_WARPS = 8,
  MOST_ELEMENTS_PER_THREAD = 256,
  STREAMING_ELEMENTS_PER_THREAD = 16, // enough loads in flight to fill the memory system
  SPARE_REGISTERS = 40,               // addresses and loop state, beside the tiles
  FEWEST_WGMMA_REGISTERS = 64,        // for an instruction as wide as one panel of its operand
  FEWEST_SPARE_REGISTERS = 24,
  FEWEST_GOOD_REGISTERS = 64,
  FEWEST_GOOD_STAGES = 3,
  SMALLEST_SCRATCH = 2048,
  LARGEST_SCRATCH = 32768,
};

typedef struct {
  int64_t largest_tile;
  int64_t largest_product, tallest_wgmma; // 0 if there is none
  int64_t products;
  int64_t accumulators, operand_bytes; // summed over the products
} Survey;

static void survey_product(const Pass *pass, const Op *op, Survey *survey) {
  const Type *result = tile_result(op, 0)->type;
  OpKind unit = tile_product_unit(pass->target, tile_operand(op, PRODUCT_LEFT)->type, result);
  int64_t count = tile_type_count(result) * (tile_product_needs_promotion(op, unit) ? 2 : 1);
  survey->largest_product = larger(survey->largest_product, count);
  survey->products++;
  survey->accumulators += count;
  if (unit == OP_WGMMA)
    survey->tallest_wgmma = larger(survey->tallest_wgmma, result->shape[result->rank - 2]);
  for (size_t i = PRODUCT_LEFT; i <= PRODUCT_RIGHT; i++)
    survey->operand_bytes +=
        tile_type_count(tile_operand(op, i)->type) * tile_type_bytes(tile_operand(op, i)->type->element);
}

static Survey survey_entry(const Pass *pass) {
  Survey survey = {1};
  FOR_EACH_NESTED_OP (op, pass->entry) {
    if (op->results.count && tile_result(op, 0)->type->kind == TYPE_TILE)
      survey.largest_tile = larger(survey.largest_tile, tile_type_count(tile_result(op, 0)->type));
    if (tile_is_product(op))
      survey_product(pass, op, &survey);
  }
  return survey;
}

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
  return larger(least, smaller(value, most));
}

static int64_t natural_warps(const Survey *survey) {
  int64_t warp_loads = survey->largest_tile / WARP_SIZE;
  if (survey->tallest_wgmma) {
    bool needs_two = survey->tallest_wgmma > WGMMA_ROWS || survey->accumulators > (int64_t)WGMMA_ROWS * 192;
    return needs_two ? MOST_PRODUCT_WARPS : WARPGROUP_WARPS;
  }
  if (survey->largest_product)
    return clamp(survey->largest_product / WARP_SIZE / 64, clamp(warp_loads / 8, 1, 4), MOST_PRODUCT_WARPS);
  return clamp(warp_loads / STREAMING_ELEMENTS_PER_THREAD, clamp(warp_loads / 8, 1, 4), MOST_WARPS);
}

static int64_t hinted_occupancy(const Pass *pass) {
  return tile_hint(pass->entry, pass->target->name, "occupancy", 0);
}

static int64_t choose_warps(const Pass *pass, const Survey *survey, int64_t tile_limit) {
  int64_t natural = natural_warps(survey);
  // Where many blocks are asked for, fewer and fuller threads spend less of the register file on addresses.
  if (!survey->largest_product && natural > WARPGROUP_WARPS &&
      natural * hinted_occupancy(pass) * WARP_SIZE * FEWEST_GOOD_REGISTERS > REGISTER_FILE)
    natural /= 2;
  int64_t hinted = tile_hint(pass->entry, pass->target->name, "num_worker_warps_per_cta", natural);
  int64_t fewest = smaller(survey->largest_tile, tile_limit) / WARP_SIZE / MOST_ELEMENTS_PER_THREAD;
  fewest = larger(fewest, survey->tallest_wgmma ? WARPGROUP_WARPS : 1);
  int64_t most = survey->tallest_wgmma ? MOST_PRODUCT_WARPS : MOST_WARPS;
  return (int64_t)1 << log2_floor((uint64_t)clamp(tile_pass_option(pass, "warps", hinted), fewest, most));
}

static int64_t shared_per_block(const Target *target, int64_t occupancy) {
  return smaller(target->static_shared_bytes, target->multiprocessor_shared_bytes / occupancy - RESERVED_SHARED_BYTES);
}

// A kernel of wgmma loops fills whatever shared memory it is given, so its occupancy is chosen here. Two blocks hide
// each other's prologue and epilogue.
static bool products_fit(const Pass *pass, const Survey *survey, int64_t warps, int64_t occupancy, int64_t stages) {
  int64_t threads = (warps + WARPGROUP_WARPS) * WARP_SIZE;
  // Between two products, threads hold what they compute as well.
  int64_t tiles = survey->products > 1 ? survey->accumulators * 3 / 2 : survey->accumulators;
  return occupancy * threads * FEWEST_WGMMA_REGISTERS <= REGISTER_FILE &&
         occupancy * (tiles + threads * SPARE_REGISTERS) <= REGISTER_FILE &&
         survey->operand_bytes * stages + SMALLEST_SCRATCH <= shared_per_block(pass->target, occupancy);
}

static int64_t choose_occupancy(const Pass *pass, const Survey *survey, int64_t warps) {
  int64_t hinted = hinted_occupancy(pass);
  int64_t occupancy = clamp(hinted, 0, pass->target->multiprocessor_threads / (warps * WARP_SIZE));
  // An occupancy that leaves no room for the tiles would only make them spill.
  int64_t needed = larger(survey->accumulators, smaller(survey->largest_tile, REGISTER_FILE / 2)) +
                   warps * WARP_SIZE * FEWEST_SPARE_REGISTERS;
  if (!survey->tallest_wgmma)
    return pass->settings->retreat ? 0 : smaller(occupancy, REGISTER_FILE / needed);
  if (pass->settings->retreat)
    return 1;
  if (!hinted)
    return warps == WARPGROUP_WARPS && products_fit(pass, survey, warps, 2, FEWEST_GOOD_STAGES) ? 2 : 1;
  while (occupancy > 1 && !products_fit(pass, survey, warps, occupancy, 2))
    occupancy--;
  return occupancy;
}

TileStatus tile_pass_plan_block(Pass *pass) {
  Survey survey = survey_entry(pass);
  int halvings = (int)larger(0, pass->settings->retreat - RETREAT_ONE_STAGE);
  int64_t tile_limit = (survey.largest_product ? REGISTER_FILE : REGISTER_FILE / 2) >> larger(0, halvings - 2);
  tile_limit = tile_pass_option(pass, "tile-limit", tile_limit);
  if (tile_limit < WARP_SIZE || tile_limit > 1 << MAX_TILE_BITS || !is_power_of_two((uint64_t)tile_limit))
    return tile_op_error(pass->entry, "plan-block expects a tile-limit that is a power of two from 32 to 16777216");
  int64_t warps = choose_warps(pass, &survey, tile_limit);
  int64_t occupancy = choose_occupancy(pass, &survey, warps);
  int64_t shared = shared_per_block(pass->target, larger(occupancy, 1));
  int64_t scratch = clamp(shared / 8 >> pass->settings->retreat, SMALLEST_SCRATCH, LARGEST_SCRATCH);

  tile_op_set_integer(pass->entry, ATTR_WARPS, warps);
  tile_op_set_integer(pass->entry, ATTR_OCCUPANCY, occupancy);
  tile_op_set_integer(pass->entry, ATTR_TILE_LIMIT, tile_limit);
  tile_op_set_integer(pass->entry, ATTR_SHARED_LIMIT, shared >> halvings);
  tile_op_set_integer(pass->entry, ATTR_SCRATCH_LIMIT, (int64_t)1 << log2_floor((uint64_t)scratch));
  return TILE_OK;
}
