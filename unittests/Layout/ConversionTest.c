// Plans for moving elements, against a count of the bytes and banks that each lane touches.
#include "Layout/Conversion.h"
#include "Fixture.h"
#include "Layout/Hardware.h"

enum { TRIALS = 3000, BANKS = 32, BANK_BYTES = 4, ROW_BYTES = 16 };

typedef struct {
  const Layout *from, *to;
  int bits, bytes, limit;
  Conversion plan;
} Problem;

// Some pairs differ only in their lanes or in what they replicate, which need no memory.
static Problem random_problem(Trial *trial) {
  Problem problem = {.bits = random_between(trial, 1, MOST_INDEX_BITS)};
  int warps = random_power(trial, 1, 8);
  problem.bytes = random_power(trial, 1, 8);
  problem.limit = random_power(trial, 2048, 32768);
  problem.to = random_layout(trial, problem.bits, warps);
  problem.from = random_layout(trial, problem.bits, warps);
  if (one_in(trial, 3)) {
    LinearMap threads = problem.to->threads;
    LinearMap lanes = random_permutation(trial, one_in(trial, 2) ? LANE_BITS : 0);
    for (int bit = 0; bit < lanes.count; bit++)
      threads.columns[bit] = tile_linear_apply(&problem.to->threads, lanes.columns[bit]);
    int changed = random_between(trial, 0, threads.count - 1);
    threads.columns[changed] = one_in(trial, 2) ? 0 : problem.to->local.columns[0];
    problem.from = tile_layout_distribute(trial->module, &threads, problem.bits);
  }
  problem.plan = tile_choose_conversion(problem.from, problem.to, problem.bytes, problem.limit);
  return problem;
}

// Whether every thread finds what it needs among the `group` threads around it.
static bool stays_in_groups(const Problem *problem, uint32_t group) {
  for (uint32_t thread = 0; thread < thread_count(problem->to); thread++) {
    for (uint32_t local = 0; local < tile_layout_register_count(problem->to); local++) {
      uint32_t other = 0;
      while (other < group && !holds(problem->from, thread ^ other, element_at(problem->to, thread, local)))
        other++;
      if (other == group)
        return false;
    }
  }
  return true;
}

static void elements_go_no_further_than_planned(Trial *trial) {
  Problem problem = random_problem(trial);
  assert_int_equal(problem.plan.kind == CONVERT_IN_REGISTERS, stays_in_groups(&problem, 1));
  if (problem.plan.kind == CONVERT_BY_SHUFFLES || problem.plan.within_warps)
    assert_true(stays_in_groups(&problem, WARP_SIZE));
  // A shuffle names one register for all lanes.
  uint32_t source_registers = tile_layout_register_bits(problem.from);
  for (uint32_t lane = 0; problem.plan.kind == CONVERT_BY_SHUFFLES && lane < WARP_SIZE; lane++)
    assert_int_equal(element_at(problem.to, lane, 0) & source_registers, 0);
}

static void buffers_are_bijections_within_their_limit(Trial *trial) {
  Problem problem = random_problem(trial);
  if (problem.plan.kind != CONVERT_THROUGH_SHARED)
    return;
  offsets_in(trial, &problem.plan.buffer, (uint32_t)low_mask(problem.bits) & ~problem.plan.round_bits);
  int used = problem.bytes << problem.plan.buffer.count;
  assert_int_equal(used, smaller(problem.limit, problem.bytes << problem.bits));
  assert_int_equal(problem.plan.round_bits & ~tile_layout_register_bits(problem.to), 0);

  // The lowering plans again, from the bytes that were allocated.
  Conversion again = tile_choose_conversion(problem.from, problem.to, problem.bytes, used);
  assert_int_equal(again.round_bits, problem.plan.round_bits);
  assert_memory_equal(&again.buffer, &problem.plan.buffer, sizeof again.buffer);
}

// One instruction of one warp.
typedef struct {
  const Layout *layout;
  SharedMove move;
  const uint32_t *offsets;
  uint32_t buffer_bits, first_thread, first_index, bytes;
} Instruction;

static Instruction random_instruction(Trial *trial, const Layout *layout, const LinearMap *buffer, int bytes,
                                      bool allow_matrices) {
  uint32_t buffer_bits = tile_linear_reach(buffer);
  uint32_t available = tile_layout_register_bits(layout) & buffer_bits;
  Instruction instruction = {layout,
                             tile_choose_shared_move(layout, (Movable){available}, buffer, bytes, allow_matrices),
                             offsets_in(trial, buffer, buffer_bits), buffer_bits, .bytes = (uint32_t)bytes};
  uint32_t together = tile_linear_reach(&instruction.move.together);
  assert_int_equal(together & ~available, 0);
  assert_int_equal(count_bits(together), instruction.move.together.count);
  assert_true(bytes << instruction.move.together.count <= ROW_BYTES);
  assert_true(allow_matrices || instruction.move.kind == MOVE_VECTORS);
  instruction.first_thread = (uint32_t)random_bits(trial) % thread_count(layout) / WARP_SIZE * WARP_SIZE;
  instruction.first_index = (uint32_t)random_bits(trial) & available & ~together;
  return instruction;
}

static uint32_t address_of(const Instruction *instruction, uint32_t element) {
  return instruction->offsets[(element ^ instruction->first_index) & instruction->buffer_bits] * instruction->bytes;
}

static uint32_t supplied_address(const Instruction *instruction, uint32_t lane) {
  return address_of(instruction, tile_linear_apply(&instruction->move.threads, instruction->first_thread + lane));
}

// Where the hardware finds byte `byte` of a lane's operands. Lanes 8m to 8m + 7 supply the rows of matrix m, and each
// four lanes receive one row of it, or one column if it is transposed.
static uint32_t moved_address(const Instruction *instruction, uint32_t lane, uint32_t byte) {
  if (instruction->move.kind == MOVE_VECTORS)
    return supplied_address(instruction, lane) + byte;
  if (instruction->move.kind == MOVE_MATRICES)
    return supplied_address(instruction, byte / 4 * 8 + lane / 4) + lane % 4 * 4 + byte % 4;
  return supplied_address(instruction, byte / 4 * 8 + lane % 4 * 2 + byte % 4 / 2) + lane / 4 * 2 + byte % 2;
}

static uint32_t bytes_per_address(const Instruction *instruction) {
  return instruction->move.kind == MOVE_VECTORS ? instruction->bytes << instruction->move.together.count : ROW_BYTES;
}

static void assert_moves_its_elements(const Instruction *instruction) {
  for (uint32_t lane = 0; lane < WARP_SIZE; lane++) {
    assert_int_equal(supplied_address(instruction, lane) % bytes_per_address(instruction), 0);
    for (uint32_t i = 0; i < 1U << instruction->move.together.count; i++) {
      uint32_t element = element_at(instruction->layout, instruction->first_thread + lane, 0) ^
                         tile_linear_apply(&instruction->move.together, i);
      assert_int_equal(moved_address(instruction, lane, i * instruction->bytes), address_of(instruction, element));
    }
  }
}

// Lanes are served 128 bytes at a time. Returns the most different words that such a group wants from one bank.
static int conflict_degree(const Instruction *instruction) {
  uint32_t size = (uint32_t)larger(bytes_per_address(instruction), BANK_BYTES);
  uint32_t group = BANKS * BANK_BYTES / size;
  int degree = 0;
  for (uint32_t first = 0; first < WARP_SIZE; first += group) {
    int words[BANKS] = {0};
    for (uint32_t lane = first; lane < first + group; lane++) {
      uint32_t unit = supplied_address(instruction, lane) / size;
      uint32_t earlier = first;
      while (supplied_address(instruction, earlier) / size != unit)
        earlier++;
      words[unit % group] += earlier == lane;
      degree = (int)larger(degree, words[unit % group]);
    }
  }
  return degree;
}

static void moves_of_conversions_reach_their_elements(Trial *trial) {
  Problem problem = random_problem(trial);
  for (int side = 0; side < 2 && problem.plan.kind == CONVERT_THROUGH_SHARED; side++) {
    Instruction instruction = random_instruction(trial, side ? problem.to : problem.from, &problem.plan.buffer,
                                                 problem.bytes, one_in(trial, 2));
    assert_moves_its_elements(&instruction);
  }
}

// A swizzle moves whole vectors of the reader, so a writer of narrower ones may find only some of the banks. So may
// stmatrix, whose rows the plan does not foresee.
static void assert_few_conflicts(Trial *trial, const Problem *problem) {
  if (problem->plan.kind != CONVERT_THROUGH_SHARED)
    return;
  Instruction read = random_instruction(trial, problem->to, &problem->plan.buffer, problem->bytes, true);
  Instruction write = random_instruction(trial, problem->from, &problem->plan.buffer, problem->bytes, one_in(trial, 2));
  assert_int_equal(conflict_degree(&read), 1);
  int64_t most = write.move.kind == MOVE_VECTORS ? ROW_BYTES / larger(bytes_per_address(&write), BANK_BYTES) : 2;
  assert_in_range(conflict_degree(&write), 1, most);
}

static void any_conversion_has_few_bank_conflicts(Trial *trial) {
  Problem problem = random_problem(trial);
  assert_few_conflicts(trial, &problem);
}

// A product's result, or rows or columns that are coalesced.
static const Layout *usual_layout(Trial *trial, const Type *type, int warps, int kind) {
  if (kind == 0)
    return tile_layout_mma_result(trial->module, type, warps, one_in(trial, 2));
  LinearMap order = {0};
  for (int bit = 0; bit < tile_index_bits(type); bit++)
    tile_linear_push(&order, 1U << (bit + (kind == 1 ? 0 : tile_dim_shift(type, 0))) % tile_index_bits(type));
  return tile_layout_coalesce(trial->module, &order, log2_floor((uint64_t)(ROW_BYTES / tile_type_bytes(type->element))),
                              warps, NULL);
}

static void usual_conversions_have_few_bank_conflicts(Trial *trial) {
  static const TypeKind kinds[] = {TYPE_I8, TYPE_F16, TYPE_F32, TYPE_F64};
  TypeKind kind = kinds[random_between(trial, 0, 3)];
  int rows = random_power(trial, 32, 128);
  const Type *type = matrix_type(trial, kind, 0, rows, random_power(trial, 32, 128));
  int warps = random_power(trial, 1, 8);
  int from = random_between(trial, 0, 2);
  Problem problem = {usual_layout(trial, type, warps, from), .bytes = tile_type_bytes(type->element)};
  int to = (from + random_between(trial, 1, 2)) % 3;
  problem.to = usual_layout(trial, type, warps, to);
  problem.plan = tile_choose_conversion(problem.from, problem.to, problem.bytes, 32768);
  assert_few_conflicts(trial, &problem);
}

// ldmatrix reads an operand along K, and also across it if the elements have 16 bits.
static void operands_are_read_as_matrices_without_conflicts(Trial *trial) {
  static const TypeKind kinds[] = {TYPE_I8, TYPE_F16, TYPE_TF32};
  TypeKind kind = kinds[random_between(trial, 0, 2)];
  int rows = random_power(trial, 16, 128);
  int columns = random_power(trial, 8, 128);
  int depth = random_power(trial, 32, 128);
  bool is_left = one_in(trial, 2);
  bool along_depth = one_in(trial, 2);
  const Type *result = matrix_type(trial, TYPE_F32, 0, rows, columns);
  const Type *operand = matrix_type(trial, kind, 0, is_left ? rows : depth, is_left ? depth : columns);
  const Layout *of_result = tile_layout_mma_result(trial->module, result, random_power(trial, 1, 8), false);
  const Layout *layout = tile_layout_mma_operand(trial->module, operand, is_left, result, of_result);
  const Layout *shared = tile_layout_swizzled(trial->module, operand, is_left == along_depth);
  Instruction instruction = random_instruction(trial, layout, &shared->local, tile_type_bytes(operand->element), true);
  assert_moves_its_elements(&instruction);
  if (along_depth || kind == TYPE_F16) {
    assert_int_equal(instruction.move.kind, along_depth ? MOVE_MATRICES : MOVE_TRANSPOSED_MATRICES);
    assert_int_equal(conflict_degree(&instruction), 1);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      PROPERTY(elements_go_no_further_than_planned, TRIALS),
      PROPERTY(buffers_are_bijections_within_their_limit, TRIALS),
      PROPERTY(moves_of_conversions_reach_their_elements, TRIALS),
      PROPERTY(any_conversion_has_few_bank_conflicts, TRIALS),
      PROPERTY(usual_conversions_have_few_bank_conflicts, TRIALS),
      PROPERTY(operands_are_read_as_matrices_without_conflicts, TRIALS / 3),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
