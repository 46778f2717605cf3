// Loops of MMAs in the shapes that real kernels have, which random choices of ops would seldom reach.
//
// Only the skeleton is fixed here. Operands, tensors, the form of the loop and its early exits come from the rest of
// the generator.
#include "fuzz/Generator.h"

#include <math.h>

// With these bounds, no sum of the longest loop leaves the exact range of f32.
enum { LARGEST_OPERAND = 2, LARGEST_WEIGHT = 64, LARGEST_SCALE = 2 };

typedef struct {
  int64_t rows, columns; // of an accumulator
  int64_t step;          // the K of the MMAs that add to it
  Need operands;
  Known held[2]; // loaded before the loop, as attention's queries are
  int accumulator_count;
  bool adds_atomically;
} Kernel;

static const Type *matrix(Generator *g, TypeKind kind, int64_t rows, int64_t columns) {
  return fuzz_tile(g, kind, 2, (int64_t[]){rows, columns});
}

static Known operand(Generator *g, int64_t rows, int64_t columns, Need need) {
  return (Known){fuzz_produce(g, fuzz_operand, matrix(g, g->factor, rows, columns), need), need};
}

static Known transposed(Generator *g, Known known) {
  return (Known){tile_build_permute(here(g), known.value, (int64_t[]){1, 0}), known.need};
}

static Value *add_mma(Generator *g, Known left, Known right, Value *sum) {
  return tile_build_value(here(g), OP_MMAF, sum->type, VALUES(left.value, right.value, sum));
}

static int64_t bound_of_mma(Known left, Known right) {
  return left.need.bound * right.need.bound * left.value->type->shape[1];
}

static Known fresh_mma(Generator *g, Known left, Known right) {
  const Type *type = matrix(g, TYPE_F32, left.value->type->shape[0], right.value->type->shape[1]);
  return (Known){add_mma(g, left, right, fuzz_float(g, type, 0)), {bound_of_mma(left, right)}};
}

// A column, a row or one number, loaded and broadcast.
static Value *statistic(Generator *g, const Type *type, bool along_rows, bool along_columns, int64_t bound) {
  const Type *line = matrix(g, TYPE_F32, along_rows ? type->shape[0] : 1, along_columns ? type->shape[1] : 1);
  return tile_build_broadcast(here(g), fuzz_produce(g, fuzz_load, line, (Need){bound}), type);
}

static Known maybe_shifted(Generator *g, Known scores, bool along_rows) {
  if (!chance(g, 60))
    return scores;
  Value *shift = statistic(g, scores.value->type, along_rows, !along_rows, LARGEST_OPERAND);
  return (Known){fuzz_binary(g, OP_SUBF, scores.value, shift), {scores.need.bound + LARGEST_OPERAND}};
}

// Makes an MMA's result the operand of another.
static Known as_weights(Generator *g, Known scores) {
  Need need = {LARGEST_WEIGHT};
  return fuzz_convert(g, (Known){fuzz_fit(g, scores, need), need}, g->factor);
}

static void add_transposed_atomically(Generator *g, Known weights, Known right) {
  fuzz_add_atomically(g, fresh_mma(g, transposed(g, weights), right));
}

// Three MMAs for one gradient, four for two, and one more for a gradient that the blocks share.
static void backward_step(Generator *g, const void *data, const Accumulator *sums, Value **next) {
  const Kernel *kernel = data;
  bool has_one = kernel->accumulator_count == 1;
  Known first = operand(g, kernel->step, kernel->columns, kernel->operands);
  Known second = operand(g, kernel->step, kernel->columns, kernel->operands);
  Known scores = maybe_shifted(g, fresh_mma(g, kernel->held[0], transposed(g, first)), has_one);
  bool adds_early = !has_one && chance(g, 50);
  if (adds_early)
    next[1] = add_mma(g, as_weights(g, scores), second, sums[1].known.value);
  Known slopes = maybe_shifted(g, fresh_mma(g, kernel->held[1], transposed(g, second)), has_one);
  if (!has_one && !adds_early)
    next[1] = add_mma(g, as_weights(g, scores), second, sums[1].known.value);
  Known both = {fuzz_binary(g, OP_MULF, scores.value, slopes.value), {scores.need.bound * slopes.need.bound}};
  Known weights = as_weights(g, both);
  bool shares_early = kernel->adds_atomically && chance(g, 30);
  if (shares_early)
    add_transposed_atomically(g, weights, kernel->held[0]);
  next[0] = add_mma(g, weights, first, sums[0].known.value);
  if (kernel->adds_atomically && !shares_early)
    add_transposed_atomically(g, weights, kernel->held[0]);
}

// Two MMAs make the operand of a third: by adding up, as in MLA, or by the first feeding the second.
static void chain_step(Generator *g, const void *data, const Accumulator *sums, Value **next) {
  const Kernel *kernel = data;
  Known latent = operand(g, kernel->step, kernel->columns, kernel->operands);
  Known scores = fresh_mma(g, kernel->held[0], transposed(g, latent));
  if (chance(g, 30)) {
    Known right = operand(g, kernel->step, kernel->step, kernel->operands);
    scores = fresh_mma(g, as_weights(g, scores), right);
  } else {
    Known right = operand(g, kernel->held[1].value->type->shape[1], kernel->step, kernel->operands);
    scores.value = add_mma(g, kernel->held[1], right, scores.value);
    scores.need.bound += bound_of_mma(kernel->held[1], right);
  }
  if (chance(g, 60))
    scores.value = fuzz_binary(g, OP_MINF, scores.value, fuzz_reduce_rows(g, scores.value, scores.need));
  Value *sum = chance(g, 60) ? fuzz_rescale(g, sums[0].known) : sums[0].known.value;
  Known values = chance(g, 35) ? operand(g, kernel->step, kernel->columns, kernel->operands) : latent;
  next[0] = add_mma(g, as_weights(g, scores), values, sum);
}

// Each iteration's MMA starts from zero, and is scaled before it is added, as in a block-scaled GEMM.
static void scaled_step(Generator *g, const void *data, const Accumulator *sums, Value **next) {
  const Kernel *kernel = data;
  Known left = operand(g, kernel->rows, kernel->step, kernel->operands);
  Known right = operand(g, kernel->step, kernel->columns, kernel->operands);
  Value *part = fresh_mma(g, left, right).value;
  Value *scale = statistic(g, part->type, !chance(g, 15), false, LARGEST_SCALE);
  Value *other = chance(g, 75) ? statistic(g, part->type, false, chance(g, 30), LARGEST_SCALE) : NULL;
  if (other && chance(g, 50))
    scale = fuzz_binary(g, OP_MULF, scale, other);
  else if (other)
    part = fuzz_binary(g, OP_MULF, part, other);
  next[0] = fuzz_binary(g, OP_ADDF, sums[0].known.value, fuzz_binary(g, OP_MULF, part, scale));
}

typedef struct {
  const Kernel *kernel;
  Value *sum;
  Need need;
  Known left, right; // without a value until they are loaded
} Gemm;

static Gemm start_gemm(const Kernel *kernel, Accumulator sum) {
  int64_t room = sum.growth / kernel->step;
  return (Gemm){kernel, sum.known.value, {smaller(LARGEST_OPERAND, (int64_t)sqrt((double)room))}};
}

static Value *gemm_arm(Generator *g, const void *data, bool is_else) {
  const Gemm *gemm = data;
  const Kernel *kernel = gemm->kernel;
  if (is_else)
    return gemm->sum;
  Known left = gemm->left.value ? gemm->left : operand(g, kernel->rows, kernel->step, gemm->need);
  Known right = gemm->right.value ? gemm->right : operand(g, kernel->step, kernel->columns, gemm->need);
  return add_mma(g, left, right, gemm->sum);
}

static void gemm_step(Generator *g, const void *data, const Accumulator *sums, Value **next) {
  Gemm gemm = start_gemm(data, sums[0]);
  next[0] = gemm_arm(g, &gemm, false);
}

// Neither operand, one or both are loaded before the branch.
static void conditional_step(Generator *g, const void *data, const Accumulator *sums, Value **next) {
  const Kernel *kernel = data;
  Gemm gemm = start_gemm(kernel, sums[0]);
  int outside = PICK_WEIGHTED(g, 3, 1, 3);
  if (outside > 0)
    gemm.left = operand(g, kernel->rows, kernel->step, gemm.need);
  if (outside > 1)
    gemm.right = operand(g, kernel->step, kernel->columns, gemm.need);
  next[0] = fuzz_if(g, gemm_arm, &gemm);
}

static void hold_operands(Generator *g, Kernel *kernel, bool are_alike) {
  kernel->held[0] = operand(g, kernel->rows, kernel->columns, kernel->operands);
  kernel->held[1] = operand(g, kernel->rows, are_alike ? kernel->columns : 16 << pick(g, 3), kernel->operands);
}

static void store_sums(Generator *g, const Kernel *kernel, TypeKind kind, Step *step) {
  Accumulator sums[2];
  Need need = {fuzz_exact_limit(kind)};
  for (int i = 0; i < kernel->accumulator_count; i++)
    sums[i] = fuzz_start_accumulator(g, matrix(g, kind, kernel->rows, kernel->columns), need);
  Value **results = fuzz_loop_of(g, step, kernel, sums, (size_t)kernel->accumulator_count);
  for (int i = 0; i < kernel->accumulator_count; i++) {
    Known sum = {results[i], need};
    fuzz_store(g, chance(g, 30) ? fuzz_convert(g, sum, TYPE_F16) : sum, 0);
  }
}

static void store_kernel(Generator *g) {
  enum { GEMM, CONDITIONAL, SCALED, CHAIN, BACKWARD };
  static Step *const steps[] = {gemm_step, conditional_step, scaled_step, chain_step, backward_step};
  Kernel kernel = {.rows = 64 << PICK_WEIGHTED(g, 10, 9, 1), .accumulator_count = 1};
  kernel.columns = larger(16, smaller(128, ((int64_t)1 << g->tile_bits) / kernel.rows));
  kernel.step = 16 << PICK_WEIGHTED(g, 1, 4, 5, 1);
  kernel.operands.bound = 1 + pick(g, LARGEST_OPERAND);
  int shape = PICK_WEIGHTED(g, 3, 4, 3, 3, 7);
  g->factor = chance(g, 25) ? TYPE_BF16 : TYPE_F16;
  if (shape == SCALED && chance(g, 70)) {
    g->factor = chance(g, 25) ? TYPE_F8E5M2 : TYPE_F8E4M3FN;
    kernel.step = smaller(2 * kernel.step, 128);
  }
  if (shape == BACKWARD) {
    kernel.accumulator_count += chance(g, 65);
    kernel.adds_atomically = chance(g, 50);
  }
  if (shape >= CHAIN)
    hold_operands(g, &kernel, shape == BACKWARD);
  bool is_half = shape <= CONDITIONAL && g->factor == TYPE_F16 && chance(g, 55);
  store_sums(g, &kernel, is_half ? TYPE_F16 : TYPE_F32, steps[shape]);
}

static void group_step(Generator *g, const void *data, const Accumulator *sums, Value **next) {
  (void)data;
  (void)sums;
  (void)next;
  store_kernel(g);
}

void fuzz_store_kernel(Generator *g) {
  if (chance(g, g->has_groups ? 75 : 5))
    fuzz_loop_of(g, group_step, NULL, NULL, 0);
  else
    store_kernel(g);
}
