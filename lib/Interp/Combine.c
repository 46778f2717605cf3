// Matrix products, reductions and scans. Tile IR leaves their order open, so we take an accurate one.
#include "Interp/Elementwise.h"
#include "Interp/Machine.h"
#include "Support/Bits.h"

#include <string.h>

enum { SATURATED_TERMS = 32 };

typedef struct {
  int64_t batches, m, n, k;
} ProductShape;

static ProductShape product_shape(const Op *op) {
  const Type *left = tile_operand(op, 0)->type;
  const Type *right = tile_operand(op, 1)->type;
  int rank = left->rank;
  return (ProductShape){rank == 3 ? left->shape[0] : 1, left->shape[rank - 2], right->shape[rank - 1],
                        left->shape[rank - 1]};
}

static double *decode_operand(Machine *machine, Arena *scratch, const Op *op, size_t index) {
  const Type *type = tile_operand(op, index)->type;
  const uint64_t *bits = operand_words(machine, op, index);
  FloatFormat format = tile_float_format(type->element);
  int64_t count = tile_type_count(type);
  double *numbers = NEW_ARRAY(scratch, double, count);
  tile_float_decode_all(format, bits, numbers, count);
  return numbers;
}

// Each scale covers a run of elements along K. `inner` counts the elements after that dimension.
static void apply_scales(Machine *machine, Arena *scratch, const Op *op, size_t index, int64_t inner, double *numbers) {
  const double *scales = decode_operand(machine, scratch, op, index + 3);
  int64_t count = tile_type_count(tile_operand(op, index)->type);
  int64_t run = count / tile_type_count(tile_operand(op, index + 3)->type);
  for (int64_t i = 0; i < count; i++)
    numbers[i] *= scales[i / inner / run * inner + i % inner];
}

// Adds `k` rows of `n`, each times its factor, in their order. Four to a pass save loads and stores of the sums.
static void add_rows(double *restrict sums, const double *factors, const double *rows, int64_t k, int64_t n) {
  for (; k >= 4; k -= 4, factors += 4, rows += 4 * n)
    for (int64_t i = 0; i < n; i++)
      sums[i] = sums[i] + factors[0] * rows[i] + factors[1] * rows[n + i] + factors[2] * rows[2 * n + i] +
                factors[3] * rows[3 * n + i];
  for (; k > 0; k--, factors++, rows += n)
    for (int64_t i = 0; i < n; i++)
      sums[i] += factors[0] * rows[i];
}

// Sums in double, and rounds once.
TileStatus tile_interp_float_product(Machine *machine, const Op *op) {
  ProductShape shape = product_shape(op);
  Arena *scratch = scratch_arena(machine);
  double *left = decode_operand(machine, scratch, op, 0);
  double *right = decode_operand(machine, scratch, op, 1);
  double *sums = decode_operand(machine, scratch, op, 2);
  if (op->kind == OP_MMAF_SCALED) {
    apply_scales(machine, scratch, op, 0, 1, left);
    apply_scales(machine, scratch, op, 1, shape.n, right);
  }
  for (int64_t row = 0; row < shape.batches * shape.m; row++)
    add_rows(sums + row * shape.n, left + row * shape.k, right + row / shape.m * shape.k * shape.n, shape.k, shape.n);
  uint64_t *result = result_words(machine, op, 0);
  FloatFormat format = tile_float_format(tile_result(op, 0)->type->element);
  for (int64_t i = 0; i < shape.batches * shape.m * shape.n; i++)
    result[i] = tile_float_encode(format, sums[i], FLOAT_NEAREST_EVEN, false);
  tile_arena_destroy(scratch);
  return TILE_OK;
}

static int64_t extend(uint64_t byte, bool is_signed) {
  return is_signed ? sign_extend(byte, 8) : (int64_t)byte;
}

// The sum saturates after each run of terms that one instruction of the tensor cores adds.
TileStatus tile_interp_integer_product(Machine *machine, const Op *op) {
  ProductShape shape = product_shape(op);
  bool left_signed = tile_op_integer(op, ATTR_SIGNED);
  bool right_signed = tile_op_integer(op, ATTR_SIGNED_RHS);
  const uint64_t *left = operand_words(machine, op, 0);
  const uint64_t *right = operand_words(machine, op, 1);
  const uint64_t *accumulator = operand_words(machine, op, 2);
  uint64_t *result = result_words(machine, op, 0);
  for (int64_t row = 0; row < shape.batches * shape.m; row++) {
    for (int64_t column = 0; column < shape.n; column++) {
      int64_t sum = sign_extend(accumulator[row * shape.n + column], 32);
      for (int64_t first = 0; first < shape.k; first += SATURATED_TERMS) {
        for (int64_t k = first; k < smaller(first + SATURATED_TERMS, shape.k); k++)
          sum += extend(left[row * shape.k + k], left_signed) *
                 extend(right[(row / shape.m * shape.k + k) * shape.n + column], right_signed);
        sum = larger(INT32_MIN, smaller(sum, INT32_MAX));
      }
      result[row * shape.n + column] = (uint32_t)sum;
    }
  }
  return TILE_OK;
}

// Copies of the operands of a reduce or scan, as `count` lines of `length` elements that are `inner` apart. No line is
// empty, so the identities are never needed.
typedef struct {
  uint64_t **tiles;
  int64_t count, length, inner;
} Lines;

static Lines copy_lines(Machine *machine, Arena *scratch, const Op *op) {
  const Type *type = tile_operand(op, 0)->type;
  int64_t dim = tile_op_integer(op, ATTR_DIM);
  Lines lines = {NEW_ARRAY(scratch, uint64_t *, op->operands.count), tile_type_count(type) / type->shape[dim],
                 type->shape[dim], 1};
  for (int64_t later = dim + 1; later < type->rank; later++)
    lines.inner *= type->shape[later];
  for (size_t i = 0; i < op->operands.count; i++)
    lines.tiles[i] =
        tile_duplicate(scratch, operand_words(machine, op, i), tile_interp_word_count(type) * sizeof(uint64_t));
  return lines;
}

static int64_t element_index(const Lines *lines, int64_t line, int64_t place) {
  return (line / lines->inner * lines->length + place) * lines->inner + line % lines->inner;
}

// Folds the accumulator at index `earlier` into the element at `later`.
static TileStatus run_body(Machine *machine, const Op *op, const Lines *lines, int64_t earlier, int64_t later) {
  const Block *body = tile_region(op, 0);
  for (size_t i = 0; i < op->operands.count; i++) {
    *tile_interp_words(machine, tile_argument(body, 2 * i)) = lines->tiles[i][earlier];
    *tile_interp_words(machine, tile_argument(body, 2 * i + 1)) = lines->tiles[i][later];
  }
  TILE_TRY(tile_interp_block(machine, body));
  if (machine->leaving != body->last || body->last->kind != OP_YIELD)
    return tile_interp_fault(machine, op, NULL, 0, "the body ended without a yield");
  machine->leaving = NULL;
  for (size_t i = 0; i < op->operands.count; i++)
    lines->tiles[i][later] = *operand_words(machine, body->last, i);
  return TILE_OK;
}

// The elementwise op that is all of the body, as in a sum or a maximum, or NULL.
static const Op *sole_op(const Op *op) {
  const Block *body = tile_region(op, 0);
  const Op *first = body->first;
  bool is_sole = op->operands.count == 1 && first->next == body->last && body->last->kind == OP_YIELD &&
                 tile_op_has_trait(first, TRAIT_ELEMENTWISE) && first->operands.count == 2 &&
                 tile_operand(first, 0) == tile_argument(body, 0) && tile_operand(first, 1) == tile_argument(body, 1) &&
                 tile_operand(body->last, 0) == tile_result(first, 0);
  return is_sole ? first : NULL;
}

// Folds that do not depend on each other, and are yet to be made.
enum { MOST_FOLDS = 256 };
typedef struct {
  int64_t earlier[MOST_FOLDS], later[MOST_FOLDS];
  size_t count;
} Folds;

static TileStatus make_folds(Machine *machine, const Op *op, const Lines *lines, Folds *folds) {
  const Op *sole = sole_op(op);
  size_t count = folds->count;
  folds->count = 0;
  if (!sole) {
    for (size_t i = 0; i < count; i++)
      TILE_TRY(run_body(machine, op, lines, folds->earlier[i], folds->later[i]));
    return TILE_OK;
  }
  uint64_t earlier[MOST_FOLDS];
  uint64_t later[MOST_FOLDS];
  for (size_t i = 0; i < count; i++) {
    earlier[i] = lines->tiles[0][folds->earlier[i]];
    later[i] = lines->tiles[0][folds->later[i]];
  }
  tile_interp_evaluate(machine, sole, (const uint64_t *[]){earlier, later}, later, count);
  for (size_t i = 0; i < count; i++)
    lines->tiles[0][folds->later[i]] = later[i];
  return TILE_OK;
}

// Joins neighbouring runs of one length, by folding the total of the first into the second: into all of it for a scan,
// and into its last element alone for a reduction. The function need not commute.
static TileStatus join_runs(Machine *machine, const Op *op, const Lines *lines, int64_t run, Folds *folds) {
  int64_t flip = tile_op_integer(op, ATTR_REVERSE) ? lines->length - 1 : 0;
  for (int64_t line = 0; line < lines->count; line++) {
    int64_t start = element_index(lines, line, 0);
    for (int64_t second = run; second < lines->length; second += 2 * run) {
      for (int64_t i = op->kind == OP_SCAN ? 0 : run - 1; i < run; i++) {
        folds->earlier[folds->count] = start + ((second - 1) ^ flip) * lines->inner;
        folds->later[folds->count++] = start + ((second + i) ^ flip) * lines->inner;
        if (folds->count == MOST_FOLDS)
          TILE_TRY(make_folds(machine, op, lines, folds));
      }
    }
  }
  return make_folds(machine, op, lines, folds);
}

static TileStatus combine_pairwise(Machine *machine, Arena *scratch, const Op *op, const Lines *lines) {
  Folds *folds = NEW(scratch, Folds);
  for (int64_t run = 1; run < lines->length; run *= 2)
    TILE_TRY(join_runs(machine, op, lines, run, folds));
  return TILE_OK;
}

TileStatus tile_interp_reduce(Machine *machine, const Op *op) {
  Arena *scratch = scratch_arena(machine);
  Lines lines = copy_lines(machine, scratch, op);
  TileStatus status = combine_pairwise(machine, scratch, op, &lines);
  for (size_t i = 0; i < op->operands.count; i++)
    for (int64_t line = 0; line < lines.count; line++)
      result_words(machine, op, i)[line] = lines.tiles[i][element_index(&lines, line, lines.length - 1)];
  tile_arena_destroy(scratch);
  return status;
}

TileStatus tile_interp_scan(Machine *machine, const Op *op) {
  Arena *scratch = scratch_arena(machine);
  Lines lines = copy_lines(machine, scratch, op);
  TileStatus status = combine_pairwise(machine, scratch, op, &lines);
  for (size_t i = 0; i < op->operands.count; i++)
    memcpy(result_words(machine, op, i), lines.tiles[i], (size_t)(lines.count * lines.length) * sizeof(uint64_t));
  tile_arena_destroy(scratch);
  return status;
}
