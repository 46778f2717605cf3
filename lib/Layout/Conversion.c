#include "Layout/Conversion.h"

#include "IR/Schedule.h"

#include <string.h>

enum { WIDEST_BYTES = 16, BANK_BYTES = 4, ALL_BANKS_BYTES = 128 };

static int bits_for(int bytes, int element_bytes) {
  return log2_floor((uint64_t)larger(1, bytes / element_bytes));
}

// Whether each thread bit in [first, end) that `from` uses means the same in `to`.
static bool threads_stay(const Layout *from, const Layout *to, int first, int end) {
  for (int bit = first; bit < end; bit++)
    if (from->threads.columns[bit] && from->threads.columns[bit] != to->threads.columns[bit])
      return false;
  return true;
}

static void push_lowest(LinearMap *map, uint32_t bits, int until) {
  for (bits &= ~tile_linear_reach(map); bits && map->count < until; bits &= bits - 1)
    tile_linear_push(map, bits & -bits);
}

// Rounds fix register bits of the destination, so that every register is read once. Those that the source also has in
// registers come first, since they need no predicate.
static uint32_t choose_round_bits(const Layout *from, const Layout *to, int wanted) {
  uint32_t chosen = 0;
  uint32_t candidates = tile_layout_register_bits(to);
  uint32_t lowest_two = scatter_bits(3, candidates);
  uint32_t preferences[] = {candidates & tile_layout_register_bits(from) & ~lowest_two, candidates};
  for (size_t i = 0; i < COUNT_OF(preferences); i++)
    while (count_bits(chosen) < wanted && preferences[i] & ~chosen)
      chosen |= 1U << log2_floor(preferences[i] & ~chosen);
  return chosen;
}

// The index bits that one side touches in one pass over the banks: its vector, then its first lanes.
static LinearMap bank_pass(const Layout *side, const LinearMap *vector, uint32_t bits, int element_bytes) {
  LinearMap pass = {0};
  int width = tile_layout_leading_registers(side, vector, vector->count);
  for (int bit = 0; bit < width; bit++)
    tile_linear_push(&pass, vector->columns[bit]);
  int lanes = LANE_BITS - bits_for(element_bytes << width, BANK_BYTES);
  for (int lane = 0; lane < lanes; lane++)
    push_lowest(&pass, side->threads.columns[lane] & bits, LINEAR_MAP_BITS);
  return pass;
}

// The reader's pass fills the banks in order. Each bit of the writer's pass that lands above them is XORed into a bank
// bit that the writer leaves alone.
static LinearMap choose_buffer(const Layout *from, const Layout *to, uint32_t bits, uint32_t outermost,
                               int element_bytes) {
  int vector_bits = bits_for(WIDEST_BYTES, element_bytes);
  uint32_t read_together = tile_layout_register_bits(to) & bits;
  uint32_t common = read_together & tile_layout_register_bits(from);
  LinearMap vector = {0};
  // The reader's own contiguous run lets a writer that holds fragments use stmatrix.
  uint32_t run = (uint32_t)low_mask(vector_bits);
  push_lowest(&vector, (read_together & run) == run && common & 1 ? run : common, vector_bits);
  push_lowest(&vector, read_together, vector_bits);

  LinearMap reading = bank_pass(to, &vector, bits, element_bytes);
  LinearMap writing = bank_pass(from, &vector, bits, element_bytes);
  LinearMap buffer = reading;
  push_lowest(&buffer, bits & ~outermost, LINEAR_MAP_BITS);
  push_lowest(&buffer, bits, LINEAR_MAP_BITS);

  int bank_bits = bits_for(ALL_BANKS_BYTES, element_bytes);
  int spare = (int)larger(vector.count, bits_for(BANK_BYTES, element_bytes));
  uint32_t written = tile_linear_reach(&writing);
  for (int bit = bank_bits; bit < buffer.count; bit++) {
    while (spare < bank_bits && buffer.columns[spare] & written)
      spare++;
    if (spare < bank_bits && buffer.columns[bit] & written)
      buffer.columns[bit] ^= buffer.columns[spare++];
  }
  return buffer;
}

Conversion tile_choose_conversion(const Layout *from, const Layout *to, int element_bytes, int64_t buffer_limit) {
  if (threads_stay(from, to, 0, from->threads.count))
    return (Conversion){CONVERT_IN_REGISTERS};
  LinearMap lanes = tile_layout_lanes(to);
  LinearMap warps = tile_layout_warps(to);
  bool warps_stay = threads_stay(from, to, LANE_BITS, from->threads.count);
  if (warps_stay && !(tile_linear_reach(&lanes) & tile_layout_register_bits(from)))
    return (Conversion){CONVERT_BY_SHUFFLES};

  Conversion conversion = {CONVERT_THROUGH_SHARED};
  LinearMap source_warps = tile_layout_warps(from);
  conversion.within_warps =
      memcmp(&warps, &source_warps, sizeof warps) == 0 && count_bits(tile_linear_reach(&warps)) == warps.count;
  uint32_t all = tile_layout_register_bits(to) | tile_linear_reach(&to->threads);
  conversion.round_bits = choose_round_bits(from, to, count_bits(all) - bits_for((int)buffer_limit, element_bytes));
  conversion.buffer = choose_buffer(from, to, all & ~conversion.round_bits, tile_linear_reach(&warps), element_bytes);
  return conversion;
}

// How many low offset bits are plain index bits that no swizzle touches.
static int unswizzled_bits(const LinearMap *buffer, int limit) {
  int count = 0;
  while (count < limit && count < buffer->count && is_power_of_two(buffer->columns[count]) &&
         tile_linear_inputs_touching(buffer, buffer->columns[count]) == 1U << count)
    count++;
  return count;
}

// An 8x8 matrix has rows of 16 bytes, whose addresses come from eight neighbouring lanes; further lanes give further
// matrices, up to four.
static SharedMove matrix_move(MoveKind kind, const Layout *layout, Movable movable, LinearMap word,
                              const uint32_t rows[3]) {
  SharedMove move = {kind, word, layout->threads};
  uint32_t available = movable.bits;
  for (size_t i = 0; i < COUNT_OF(movable.words); i++)
    push_lowest(&move.together, movable.words[i] & available, word.count + 2);
  push_lowest(&move.together, available, word.count + 2);
  for (int lane = 0; lane < LANE_BITS; lane++)
    move.threads.columns[lane] = lane < 3 ? rows[lane] : move.together.columns[word.count + lane - 3];
  return move;
}

SharedMove tile_choose_shared_move(const Layout *layout, Movable movable, const LinearMap *buffer, int element_bytes,
                                   bool allow_matrices) {
  if (!layout)
    return (SharedMove){MOVE_VECTORS};
  int row_bits = bits_for(WIDEST_BYTES, element_bytes);
  int plain = unswizzled_bits(buffer, row_bits);
  SharedMove move = {MOVE_VECTORS, .threads = layout->threads};
  while (move.together.count < plain && buffer->columns[move.together.count] & movable.bits)
    tile_linear_push(&move.together, buffer->columns[move.together.count]);
  if (!allow_matrices || plain < row_bits || element_bytes > BANK_BYTES)
    return move;

  const uint32_t *lanes = layout->threads.columns;
  const uint32_t *row = buffer->columns;
  if (move.together.count == row_bits - 2 && row[row_bits - 2] == lanes[0] && row[row_bits - 1] == lanes[1])
    return matrix_move(MOVE_MATRICES, layout, movable, move.together, lanes + 2);
  uint32_t pair = lanes[0] >> 1;
  if (element_bytes == 2 && pair & movable.bits && memcmp(row, lanes + 2, 3 * sizeof *row) == 0)
    return matrix_move(MOVE_TRANSPOSED_MATRICES, layout, movable, (LinearMap){1, {pair}},
                       (uint32_t[]){pair, lanes[0], lanes[1]});
  return move;
}

Conversion tile_conversion_of(const Op *op) {
  const Value *result = tile_result(op, 0);
  return tile_choose_conversion(tile_value_layout(tile_operand(op, 0)), result->layout,
                                tile_type_bytes(result->type->element), tile_op_integer(op, ATTR_SHARED_BYTES));
}

bool tile_is_fused_with_store(const Op *conversion) {
  const Use *use = conversion->kind == OP_CONVERT_LAYOUT ? tile_result(conversion, 0)->uses : NULL;
  if (!use || use->next || use->user->kind != OP_STORE || tile_use_index(use) != ACCESS_DATA ||
      tile_op_integer(use->user, ATTR_ORDER) != ORDER_WEAK)
    return false;
  // Nothing in between may touch shared memory, or order anything.
  const Op *op = conversion->next;
  while (op != use->user && tile_op_has_trait(op, TRAIT_PURE) && !tile_op_attr(op, ATTR_SHARED_OFFSET))
    op = op->next;
  return op == use->user && tile_conversion_of(conversion).round_bits;
}

int64_t tile_shared_bytes(const Type *shared) {
  return round_up(tile_type_count(shared) * tile_type_bytes(shared->element), WIDEST_BYTES);
}

// Room for the threads in `distinct` to publish `registers` of each of the op's tile results, or as many as fit.
static int64_t exchange_bytes(const Op *op, uint32_t crossing, uint32_t distinct, uint32_t registers, int64_t limit) {
  if (crossing < WARP_SIZE)
    return 0;
  int64_t bytes = 0;
  for (size_t i = 0; i < op->results.count; i++)
    if (tile_result(op, i)->type->kind == TYPE_TILE)
      bytes += round_up(tile_type_bytes(tile_result(op, i)->type->element), EXCHANGE_WORD_BYTES) * registers;
  int64_t one_word = (int64_t)EXCHANGE_WORD_BYTES << count_bits(distinct | crossing);
  return larger(one_word, smaller(bytes / EXCHANGE_WORD_BYTES * one_word, limit));
}

// Warps meet once the axis has been folded within each: all of it for a reduction, and up to their bits for a scan.
static int64_t combining_bytes(const Op *op, const Layout *layout, int64_t limit) {
  uint32_t folded = tile_dim_mask(tile_operand(op, 0)->type, (int)tile_op_integer(op, ATTR_DIM));
  LinearMap warps = tile_layout_warps(layout);
  uint32_t in_warps = folded & tile_linear_reach(&warps);
  if (op->kind == OP_SCAN)
    folded &= (in_warps & -in_warps) - 1;
  return exchange_bytes(op, tile_linear_inputs_touching(&layout->threads, in_warps),
                        tile_linear_inputs_touching(&layout->threads, ~folded),
                        1U << count_bits(tile_layout_register_bits(layout) & ~folded), limit);
}

static int threads_of_entry(const Op *op) {
  while (tile_op_parent(op))
    op = tile_op_parent(op);
  return (int)tile_op_integer(op, ATTR_WARPS) * WARP_SIZE;
}

int64_t tile_scratch_bytes(const Op *op, int64_t limit) {
  if (tile_is_bulk_reduction(op))
    return tile_shared_bytes(tile_result(op, 0)->type);
  if (!op->results.count || tile_result(op, 0)->type->kind != TYPE_TILE)
    return 0;
  const Value *result = tile_result(op, 0);
  uint32_t registers = tile_layout_register_count(result->layout);
  if (op->kind == OP_ATOMIC || (op->kind == OP_LOAD && tile_op_integer(op, ATTR_ORDER) != ORDER_WEAK)) {
    uint32_t distinct = tile_layout_distinct_threads(result->layout);
    uint32_t replicas = (uint32_t)(threads_of_entry(op) - 1) & ~distinct;
    return result->uses ? exchange_bytes(op, replicas, distinct, registers, limit) : 0;
  }
  const Value *source = op->operands.count ? tile_operand(op, 0) : NULL;
  const Layout *layout = source ? tile_value_layout(source) : NULL;
  if (!layout)
    return 0;
  if (op->kind == OP_REDUCE || op->kind == OP_SCAN)
    return combining_bytes(op, layout, limit);
  if (op->kind == OP_EXTRACT) {
    uint32_t crossing = tile_linear_inputs_touching(&layout->threads, ~tile_kept_bits(source->type, result->type));
    return exchange_bytes(op, crossing, tile_layout_distinct_threads(layout), registers, limit);
  }
  if (op->kind != OP_CONVERT_LAYOUT)
    return 0;
  int element_bytes = tile_type_bytes(result->type->element);
  Conversion conversion = tile_choose_conversion(layout, result->layout, element_bytes, limit);
  return conversion.kind == CONVERT_THROUGH_SHARED ? (int64_t)element_bytes << conversion.buffer.count : 0;
}
