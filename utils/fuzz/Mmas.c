// Matrix MMAs, whose factors are so small that the sum is exact in any order.
#include "fuzz/Generator.h"

#include <math.h>

enum {
  FP8_SUM_LIMIT = 4096, // Hopper's tensor cores keep about 14 bits of an fp8 sum
  WARPGROUP_ROW_BITS = 6,
  USUAL_FACTOR = 4,
  ROUNDED_FACTOR = 4096,
  LARGEST_SCALE = 2,
  MOST_MULTIPLIES_BITS = 22,
  MULTIPLIES_PER_WORK = 64,
};

static bool is_fp8(TypeKind kind) {
  return kind == TYPE_F8E4M3FN || kind == TYPE_F8E5M2;
}

bool fuzz_can_multiply_into(const Type *type) {
  TypeKind kind = kind_of(type);
  return (type->rank == 2 || type->rank == 3) &&
         (kind == TYPE_I32 || kind == TYPE_F16 || kind == TYPE_F32 || kind == TYPE_F64);
}

const Type *fuzz_pick_mma_type(Generator *g) {
  TypeKind kind = g->factor == TYPE_I8 ? TYPE_I32 : g->factor == TYPE_F64 ? TYPE_F64 : TYPE_F32;
  if (chance(g, 12) && (g->factor == TYPE_F16 || is_fp8(g->factor)))
    kind = TYPE_F16;
  int batch_bits = oddity(g, 18) ? pick(g, smaller(g->tile_bits, 2) + 1) : -1;
  int bits = g->tile_bits - (int)larger(batch_bits, 0);
  int row_bits = (int)smaller(bits, larger(0, (bits + 1) / 2 + PICK_WEIGHTED(g, 1, 1, 6, 5, 1) - 2));
  if (g->is_tidy && bits > WARPGROUP_ROW_BITS + 2)
    row_bits = (int)smaller(bits - 3, larger(row_bits, WARPGROUP_ROW_BITS));
  int64_t shape[] = {(int64_t)1 << larger(batch_bits, 0), (int64_t)1 << larger(row_bits, 0),
                     (int64_t)1 << larger(bits - row_bits, 0)};
  return batch_bits < 0 ? fuzz_tile(g, kind, 2, shape + 1) : fuzz_tile(g, kind, 3, shape);
}

static bool suits(TypeKind factor, Known sum) {
  TypeKind kind = kind_of(sum.value->type);
  if (kind == TYPE_I32 || kind == TYPE_F64 || factor == TYPE_I8 || factor == TYPE_F64)
    return factor == (kind == TYPE_I32 ? TYPE_I8 : kind == TYPE_F64 ? TYPE_F64 : TYPE_F32);
  if (is_fp8(factor))
    return sum.need.bound <= FP8_SUM_LIMIT;
  return factor == TYPE_F16 || kind == TYPE_F32;
}

static TypeKind pick_factor(Generator *g, Known sum) {
  if (!oddity(g, 20) && suits(g->factor, sum))
    return g->factor;
  static const TypeKind kinds[] = {TYPE_F16,      TYPE_BF16,   TYPE_TF32, TYPE_F32,
                                   TYPE_F8E4M3FN, TYPE_F8E5M2, TYPE_F64,  TYPE_I8};
  int weights[COUNT_OF(kinds)];
  for (size_t i = 0; i < COUNT_OF(kinds); i++)
    weights[i] = suits(kinds[i], sum);
  return kinds[fuzz_choose(g->choices, COUNT_OF(kinds), weights)];
}

static Known transposed_load(Generator *g, const Type *type, Need need) {
  int last = type->rank - 1;
  Type source = *type;
  source.shape[last] = type->shape[last - 1];
  source.shape[last - 1] = type->shape[last];
  Value *loaded = fuzz_produce(g, fuzz_load, tile_type_intern(g->module, &source), need);
  return (Known){tile_build_permute(here(g), loaded, last == 1 ? (int64_t[]){1, 0} : (int64_t[]){0, 2, 1}), need};
}

// From a tensor that has batches and heads too.
static Known reshaped_load(Generator *g, const Type *type, Need need) {
  int extra = 1 + pick(g, LARGEST_RANK - type->rank);
  int64_t shape[LARGEST_RANK] = {1, 1, 1, 1};
  for (int dim = 0; dim < type->rank; dim++)
    shape[extra + dim] = type->shape[dim];
  Value *loaded = fuzz_produce(g, fuzz_load, fuzz_tile(g, kind_of(type), type->rank + extra, shape), need);
  return (Known){tile_build_reshape(here(g), loaded, type->rank, type->shape), need};
}

static Known converted_load(Generator *g, const Type *type, Need need) {
  TypeKind kind = kind_of(type) == TYPE_TF32 || chance(g, 50) ? TYPE_F32 : TYPE_F16;
  Value *loaded = fuzz_produce(g, fuzz_load, fuzz_with_kind(g, type, kind), need);
  return fuzz_convert(g, (Known){loaded, need}, kind_of(type));
}

// The result of another MMA, as attention's weights are.
static Known chained(Generator *g, const Type *type, Need need) {
  const Type *wide = fuzz_with_kind(g, type, kind_of(type) == TYPE_I8 ? TYPE_I32 : TYPE_F32);
  g->fuel--;
  bool was_chaining = g->is_chaining;
  g->is_chaining = true;
  Value *scores = fuzz_produce(g, fuzz_mma, wide, need);
  g->is_chaining = was_chaining;
  if (chance(g, 40))
    scores = fuzz_binary(g, kind_of(wide) == TYPE_F32 ? OP_MINF : OP_XORI, scores, fuzz_reduce_rows(g, scores, need));
  return fuzz_convert(g, (Known){scores, need}, kind_of(type));
}

static Known invariant(Generator *g, const Type *type, Need need) {
  Scope before;
  Scope *inner = fuzz_step_out_of_loop(g, &before);
  Value *value = fuzz_produce(g, fuzz_operand, type, need);
  g->scope = inner;
  return (Known){value, need};
}

static Known computed(Generator *g, const Type *type, Need need) {
  return (Known){fuzz_value(g, type, need), need};
}

static Known shared(Generator *g, const Type *type, Need need) {
  for (size_t i = g->scope->known.count; i-- > 0;)
    if (g->scope->known.items[i].value->type == type && fuzz_meets(g->scope->known.items[i], need))
      return g->scope->known.items[i];
  return (Known){0};
}

Known fuzz_operand(Generator *g, const Type *type, Need need) {
  static Production *const ways[] = {fuzz_load, transposed_load, reshaped_load, converted_load, shared,
                                     invariant, fuzz_load_cell,  computed,      chained,        fuzz_load_pages};
  int loads = g->is_kernel ? 4 : 1;
  int converted = kind_of(type) == TYPE_TF32 ? 20 : 1;
  return ways[PICK_WEIGHTED(g, 16 * loads, 6 * loads, 3 * loads, converted, 5,
                            !g->scope->loop  ? 0
                            : g->is_chaining ? 16
                                             : 4,
                            4 * g->cell_count, 4, has_fuel(g), g->has_pages ? 24 * loads : 1)](g, type, need);
}

static const Type *matrix(Generator *g, const Type *sum, TypeKind kind, int64_t rows, int64_t columns) {
  int64_t shape[] = {sum->shape[0], rows, columns};
  return fuzz_tile(g, kind, sum->rank, shape + 3 - sum->rank);
}

static int64_t pick_depth(Generator *g, const Type *sum, TypeKind factor) {
  int bits = oddity(g, 25) ? pick(g, g->depth_bits + 2) : g->depth_bits;
  bool has_tensor_cores =
      factor != TYPE_F32 && factor != TYPE_F64 && sum->shape[sum->rank - 2] >= 16 && sum->shape[sum->rank - 1] >= 8;
  int affordable =
      MOST_MULTIPLIES_BITS - (has_tensor_cores ? 0 : 5) - index_bits(sum) - log2_floor((uint64_t)g->scope->repeats);
  return (int64_t)1 << smaller(bits, larger(affordable, has_tensor_cores ? 4 : 1));
}

static Value *times_power_of_two(Generator *g, Value *scales, int64_t power) {
  Value *bytes = tile_build_value(here(g), OP_BITCAST, fuzz_with_kind(g, scales->type, TYPE_I8), VALUES(scales));
  return tile_build_value(here(g), OP_BITCAST, scales->type,
                          VALUES(tile_build_binary_constant(here(g), OP_ADDI, bytes, power)));
}

// A scale of f8E4M3FN must not be negative.
static Value *without_signs(Generator *g, Value *scales) {
  Value *bytes = tile_build_value(here(g), OP_BITCAST, fuzz_with_kind(g, scales->type, TYPE_I8), VALUES(scales));
  return tile_build_value(here(g), OP_BITCAST, scales->type,
                          VALUES(tile_build_binary_constant(here(g), OP_ANDI, bytes, INT8_MAX)));
}

static Value *add_scaled_mma(Generator *g, Value *sum, int64_t depth) {
  static const struct {
    TypeKind factor, scale;
    int block;
  } formats[] = {{TYPE_F8E4M3FN, TYPE_F8E8M0FNU, 32}, {TYPE_F8E5M2, TYPE_F8E8M0FNU, 32},
                 {TYPE_F4E2M1FN, TYPE_F8E8M0FNU, 32}, {TYPE_F4E2M1FN, TYPE_F8E8M0FNU, 16},
                 {TYPE_F4E2M1FN, TYPE_F8E4M3FN, 16},  {TYPE_F4E2M1FN, TYPE_F8E5M3FNU, 16}};
  const Type *type = sum->type;
  int format = pick(g, COUNT_OF(formats));
  int64_t rows = type->shape[type->rank - 2];
  int64_t columns = type->shape[type->rank - 1];
  int64_t blocks = depth / formats[format].block;
  Need factors = {USUAL_FACTOR};
  Need scales = {LARGEST_SCALE};
  Value *left = fuzz_produce(g, fuzz_operand, matrix(g, type, formats[format].factor, rows, depth), factors);
  Value *right = fuzz_produce(g, fuzz_operand, matrix(g, type, formats[format].factor, depth, columns), factors);
  Value *left_scale = fuzz_value(g, matrix(g, type, formats[format].scale, rows, blocks), scales);
  Value *right_scale = fuzz_value(g, matrix(g, type, formats[format].scale, blocks, columns), scales);
  if (formats[format].scale == TYPE_F8E8M0FNU && chance(g, 50)) { // the scaled factors leave the range of f32
    int64_t power = 126 - pick(g, 12);
    power = chance(g, 50) ? power : -power;
    left_scale = times_power_of_two(g, left_scale, power);
    right_scale = times_power_of_two(g, right_scale, -power);
  }
  if (formats[format].scale == TYPE_F8E4M3FN) {
    left_scale = without_signs(g, left_scale);
    right_scale = without_signs(g, right_scale);
  }
  return tile_build_value(here(g), OP_MMAF_SCALED, type, VALUES(left, right, sum, left_scale, right_scale));
}

// Loaded as f32 with more bits than tf32 has, so that whatever copies it must round it too.
static Value *rounded_to_tf32(Generator *g, const Type *type) {
  Value *loaded = fuzz_produce(g, fuzz_load, fuzz_with_kind(g, type, TYPE_F32), (Need){ROUNDED_FACTOR});
  Value *rounded = tile_build_float_cast(here(g), loaded, TYPE_TF32);
  if (oddity(g, 30))
    tile_op_set_integer(rounded->op, ATTR_ROUNDING, chance(g, 50) ? ROUND_ZERO : ROUND_NEAREST_AWAY);
  return rounded;
}

// A sum that overflows saturates, at steps that are the compiler's choice. So either all terms have one sign, or the
// sum starts too far from the limits to reach them.
static Value *add_integer_mma(Generator *g, Value *left, Value *right, Value *sum) {
  enum { UNSIGNED, MIXED, NEGATIVE, NEAR_LIMIT = (1 << 22) - 1 };
  int terms = PICK_WEIGHTED(g, 4, 5, 1);
  if (terms == NEGATIVE)
    left = tile_build_binary_constant(here(g), OP_ORI, left, INT8_MIN);
  if (terms == MIXED) {
    sum = tile_build_binary_constant(here(g), OP_SHRI, sum, 1);
    tile_op_set_integer(sum->op, ATTR_SIGNED, true);
  } else if (oddity(g, 50)) {
    sum = tile_build_binary_constant(here(g), OP_ANDI, sum, NEAR_LIMIT);
    sum = tile_build_binary_constant(here(g), OP_XORI, sum, terms == NEGATIVE ? INT32_MIN : INT32_MAX);
  }
  Value *result = tile_build_value(here(g), OP_MMAI, sum->type, VALUES(left, right, sum));
  tile_op_set_integer(result->op, ATTR_SIGNED, terms == NEGATIVE || (terms == MIXED && chance(g, 70)));
  tile_op_set_integer(result->op, ATTR_SIGNED_RHS, terms == MIXED && chance(g, 70));
  return result;
}

static Value *add_plain_mma(Generator *g, Accumulator accumulator, TypeKind factor, int64_t depth) {
  const Type *type = accumulator.known.value->type;
  int64_t room = accumulator.growth / depth;
  Need needs[2] = {{smaller(USUAL_FACTOR, (int64_t)sqrt((double)room))}};
  needs[1] = needs[0];
  bool rounds = chance(g, 50) && factor == TYPE_TF32 && room >= USUAL_FACTOR * ROUNDED_FACTOR;
  if (chance(g, 25) && room && !rounds) // all of one factor's bits
    needs[pick(g, 2)].bound = room / needs[0].bound;
  Production *first = chance(g, g->chains ? 85 : 5) && has_fuel(g) && !g->is_chaining ? chained : fuzz_operand;
  Value *left = fuzz_produce(g, first, matrix(g, type, factor, type->shape[type->rank - 2], depth), needs[0]);
  const Type *right_type = matrix(g, type, factor, depth, type->shape[type->rank - 1]);
  Value *right = rounds ? rounded_to_tf32(g, right_type) : fuzz_produce(g, fuzz_operand, right_type, needs[1]);
  if (factor == TYPE_I8)
    return add_integer_mma(g, left, right, accumulator.known.value);
  Value *result = tile_build_value(here(g), OP_MMAF, type, VALUES(left, right, accumulator.known.value));
  if (chance(g, 30))
    tile_op_set_integer(result->op, ATTR_FAST_ACC, true);
  return result;
}

Value *fuzz_add_mma(Generator *g, Accumulator accumulator) {
  enum { SCALED_DEPTH = 32, SCALED_TERM = USUAL_FACTOR * USUAL_FACTOR * LARGEST_SCALE * LARGEST_SCALE };
  Known sum = accumulator.known;
  const Type *type = sum.value->type;
  if (tile_type_is_float(type->element) && !accumulator.growth)
    return sum.value;
  TypeKind factor = pick_factor(g, sum);
  int64_t depth = pick_depth(g, type, factor);
  if (factor != TYPE_I8)
    depth = smaller(depth, (int64_t)1 << log2_floor((uint64_t)accumulator.growth));
  g->work += g->scope->repeats * tile_type_count(type) * depth / MULTIPLIES_PER_WORK;
  int64_t scaled_depth = larger(depth, SCALED_DEPTH << chance(g, 60)); // an instruction takes twice as many of f4
  bool has_instruction = g->test->target->features & (FEATURE_SCALED_MMA | FEATURE_TCGEN05);
  if ((has_instruction ? chance(g, 35) : oddity(g, 10)) && kind_of(type) == TYPE_F32 &&
      scaled_depth * SCALED_TERM <= accumulator.growth)
    sum.value = add_scaled_mma(g, sum.value, scaled_depth);
  else
    sum.value = add_plain_mma(g, accumulator, factor, depth);
  sum.need.signed_zeros = false;
  return fuzz_fit(g, sum, accumulator.known.need);
}

static Accumulator start_sum(Generator *g, const Type *type) {
  int64_t limit = tile_type_is_float(type->element) ? fuzz_exact_limit(kind_of(type)) : 0;
  return fuzz_start_accumulator(g, type, (Need){is_fp8(g->factor) ? smaller(limit, FP8_SUM_LIMIT) : limit});
}

Known fuzz_mma(Generator *g, const Type *type, Need need) {
  (void)need;
  if (!fuzz_can_multiply_into(type))
    return (Known){0};
  Accumulator sum = start_sum(g, type);
  return (Known){fuzz_add_mma(g, sum), sum.known.need};
}

Known fuzz_mma_loop(Generator *g, const Type *type, Need need) {
  (void)need;
  Accumulator sum = start_sum(g, type);
  return (Known){chance(g, 80) ? fuzz_loop(g, &sum, true) : fuzz_update(g, sum, true), sum.known.need};
}
