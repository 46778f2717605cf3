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
  for (int64_t i = 0; i < count; i++)
    numbers[i] = tile_float_decode(format, bits[i]);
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

// Sums in double, and rounds once.
TileStatus tile_interp_float_product(Machine *machine, const Op *op) {
  ProductShape shape = product_shape(op);
  Arena *scratch = tile_arena_create(op->module->context);
  double *left = decode_operand(machine, scratch, op, 0);
  double *right = decode_operand(machine, scratch, op, 1);
  double *sums = decode_operand(machine, scratch, op, 2);
  if (op->kind == OP_MMAF_SCALED) {
    apply_scales(machine, scratch, op, 0, 1, left);
    apply_scales(machine, scratch, op, 1, shape.n, right);
  }
  for (int64_t row = 0; row < shape.batches * shape.m; row++) {
    for (int64_t k = 0; k < shape.k; k++) {
      double factor = left[row * shape.k + k];
      const double *right_row = right + (row / shape.m * shape.k + k) * shape.n;
      for (int64_t column = 0; column < shape.n; column++)
        sums[row * shape.n + column] += factor * right_row[column];
    }
  }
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
static TileStatus combine(Machine *machine, const Op *op, const Lines *lines, int64_t earlier, int64_t later) {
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

// Joins neighbouring runs of 1, 2, 4... elements, by folding the total of the first into the second: into all of it for
// a scan, and into its last element alone for a reduction. The function need not commute.
static TileStatus combine_pairwise(Machine *machine, const Op *op, const Lines *lines) {
  int64_t flip = tile_op_integer(op, ATTR_REVERSE) ? lines->length - 1 : 0;
  for (int64_t line = 0; line < lines->count; line++)
    for (int64_t run = 1; run < lines->length; run *= 2)
      for (int64_t second = run; second < lines->length; second += 2 * run)
        for (int64_t i = op->kind == OP_SCAN ? 0 : run - 1; i < run; i++)
          TILE_TRY(combine(machine, op, lines, element_index(lines, line, (second - 1) ^ flip),
                           element_index(lines, line, (second + i) ^ flip)));
  return TILE_OK;
}

TileStatus tile_interp_reduce(Machine *machine, const Op *op) {
  Arena *scratch = tile_arena_create(op->module->context);
  Lines lines = copy_lines(machine, scratch, op);
  TileStatus status = combine_pairwise(machine, op, &lines);
  for (size_t i = 0; i < op->operands.count; i++)
    for (int64_t line = 0; line < lines.count; line++)
      result_words(machine, op, i)[line] = lines.tiles[i][element_index(&lines, line, lines.length - 1)];
  tile_arena_destroy(scratch);
  return status;
}

TileStatus tile_interp_scan(Machine *machine, const Op *op) {
  Arena *scratch = tile_arena_create(op->module->context);
  Lines lines = copy_lines(machine, scratch, op);
  TileStatus status = combine_pairwise(machine, op, &lines);
  for (size_t i = 0; i < op->operands.count; i++)
    memcpy(result_words(machine, op, i), lines.tiles[i], (size_t)(lines.count * lines.length) * sizeof(uint64_t));
  tile_arena_destroy(scratch);
  return status;
}
