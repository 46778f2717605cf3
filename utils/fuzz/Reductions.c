// Reductions and scans of one to three operands, with combiners that commute.
#include "fuzz/Generator.h"

#include <math.h>

enum { MOST_OPERANDS = 3 };

typedef struct {
  OpKind combiner;
  bool is_signed, propagates_nan;
  Value *source;
  Need result;
} Lane;

static Lane pick_integer_lane(Generator *g, const Type *type) {
  static const OpKind combiners[] = {OP_ADDI, OP_XORI, OP_MAXI, OP_MINI, OP_MULI, OP_ANDI, OP_ORI};
  Lane lane = {combiners[PICK_WEIGHTED(g, 8, 3, 2, 2, 1, 1, 1)]};
  lane.is_signed = chance(g, 50);
  lane.source = fuzz_value(g, type, ANY_NUMBERS);
  return lane;
}

static Lane pick_float_lane(Generator *g, const Type *type, int64_t length, Need need) {
  static const OpKind combiners[] = {OP_MAXF, OP_ADDF, OP_MINF, OP_MULF};
  int64_t limit = fuzz_exact_limit(kind_of(type));
  Lane lane = {combiners[PICK_WEIGHTED(g, 2, length <= limit ? 8 : 0, 2, 1)]};
  lane.propagates_nan = chance(g, 50);
  // Without propagation, a line of NaNs may give NaN or the identity.
  int64_t bound = need.bound || lane.propagates_nan ? need.bound : limit;
  if (lane.combiner == OP_ADDF)
    bound = larger(1, (need.bound ? need.bound : limit) / length);
  if (lane.combiner == OP_MULF)
    bound = 1;
  lane.source = fuzz_value(g, type, (Need){bound});
  lane.result.bound = lane.combiner == OP_ADDF ? bound * length : bound;
  return lane;
}

static Attr identity_of(const Lane *lane) {
  const Type *element = lane->source->type->element;
  uint64_t ones = low_mask(tile_type_bits(element));
  uint64_t bits = lane->combiner == OP_MULI;
  if (lane->combiner == OP_ANDI || lane->combiner == OP_MINI)
    bits = ones >> (lane->combiner == OP_MINI && lane->is_signed);
  if (lane->combiner == OP_MAXI && lane->is_signed)
    bits = ones ^ ones >> 1;
  if (tile_type_is_float(element)) {
    double value = lane->combiner == OP_MAXF   ? -INFINITY
                   : lane->combiner == OP_MINF ? INFINITY
                                               : lane->combiner == OP_MULF;
    bits = tile_float_encode(tile_float_format(element), value, FLOAT_NEAREST_EVEN, false);
  }
  return (Attr){ATTR_KIND_NUMBER, (int64_t)bits, element};
}

static Value *combine(Generator *g, const Lane *lane, Value *a, Value *b) {
  Value *result = fuzz_binary(g, lane->combiner, a, b);
  if (lane->combiner == OP_MAXI || lane->combiner == OP_MINI)
    tile_op_set_integer(result->op, ATTR_SIGNED, lane->is_signed);
  if ((lane->combiner == OP_MAXF || lane->combiner == OP_MINF) && lane->propagates_nan)
    tile_op_set_integer(result->op, ATTR_PROPAGATE_NAN, true);
  return result;
}

static Value *choose(Generator *g, Value *condition, Value *chosen, Value *otherwise) {
  if (!chance(g, 30))
    return fuzz_select(g, condition, chosen, otherwise);
  Op *branch = tile_build_if(here(g), condition, TYPES(chosen->type));
  for (size_t i = 0; i < 2; i++) {
    Builder builder = tile_builder_at_end(tile_region(branch, i));
    tile_build(&builder, OP_YIELD, NO_TYPES, VALUES(i ? otherwise : chosen));
  }
  return tile_result(branch, 0);
}

// As argmax does: the first of two lanes follows the largest key in the second, and breaks ties itself.
static Value *combine_by_key(Generator *g, const Lane *lanes, Value **arguments) {
  Value *is_tie = tile_build_compare(here(g), COMPARE_EQUAL, false, arguments[2], arguments[3]);
  Value *is_larger = tile_build_compare(here(g), COMPARE_GREATER, lanes[1].is_signed, arguments[2], arguments[3]);
  Value *winner = choose(g, is_larger, arguments[0], arguments[1]);
  return fuzz_select(g, is_tie, combine(g, &lanes[0], arguments[0], arguments[1]), winner);
}

static void build_body(Generator *g, Op *op, const Lane *lanes, size_t count) {
  Block *body = tile_op_add_region(op);
  for (size_t i = 0; i < 2 * count; i++)
    tile_block_add_argument(g->module, body, tile_type_scalar(g->module, kind_of(lanes[i / 2].source->type)));
  Scope *outer = g->scope;
  Scope inner = {.builder = tile_builder_at_end(body)};
  g->scope = &inner;
  Value **results = NEW_ARRAY(g->arena, Value *, count);
  for (size_t i = 0; i < count; i++) {
    if (i == 0 && count > 1 && lanes[1].combiner == OP_MAXI)
      results[i] = combine_by_key(g, lanes, body->arguments.items);
    else
      results[i] = combine(g, &lanes[i], tile_argument(body, 2 * i), tile_argument(body, 2 * i + 1));
  }
  tile_build(here(g), OP_YIELD, NO_TYPES, (Values){results, count});
  g->scope = outer;
}

static Lane pick_lane(Generator *g, const Type *type, int dim, Need need) {
  return tile_type_is_float(type->element) ? pick_float_lane(g, type, type->shape[dim], need)
                                           : pick_integer_lane(g, type);
}

static Known build(Generator *g, OpKind kind, Lane first, int dim) {
  const Type *source = first.source->type;
  Lane *lanes = NEW_ARRAY(g->arena, Lane, MOST_OPERANDS);
  lanes[0] = first;
  size_t count = 1;
  while (count < MOST_OPERANDS && oddity(g, 25)) {
    Lane *lane = &lanes[count++];
    TypeKind other = fuzz_pick_kind(g);
    const Type *type = fuzz_with_kind(g, source, has_arithmetic(other) ? other : TYPE_I32);
    *lane = pick_lane(g, type, dim, ANY_NUMBERS);
    if (chance(g, 50) && tile_type_is_integer(type->element))
      lane->combiner = OP_MAXI;
  }
  Op *op = tile_build(here(g), kind, NO_TYPES, NO_VALUES);
  Attr *identities = NEW_ARRAY(g->module->arena, Attr, count);
  for (size_t i = 0; i < count; i++) {
    const Type *type = lanes[i].source->type;
    tile_op_add_operand(op, lanes[i].source);
    tile_op_add_result(op, kind == OP_SCAN ? type : tile_type_without_dim(g->module, type, dim));
    identities[i] = identity_of(&lanes[i]);
  }
  tile_op_set_integer(op, ATTR_DIM, dim);
  if (kind == OP_SCAN)
    tile_op_set_integer(op, ATTR_REVERSE, chance(g, 35));
  tile_op_set_attr(op, ATTR_IDENTITIES, (Attr){ATTR_KIND_ARRAY, .count = count, .items = identities});
  build_body(g, op, lanes, count);
  g->work += 4 * g->scope->repeats * tile_type_count(source);
  for (size_t i = 1; i < count; i++)
    if (chance(g, 60))
      fuzz_store(g, (Known){tile_result(op, i), lanes[i].result}, 0);
  return (Known){tile_result(op, 0), lanes[0].result};
}

static Known reduce_to(Generator *g, const Type *type, Need need) {
  int dim = pick(g, type->rank + 1);
  int room = (int)larger(1, g->tile_bits - index_bits(type));
  Type source = *type;
  for (int later = source.rank++; later > dim; later--)
    source.shape[later] = type->shape[later - 1];
  source.shape[dim] = (int64_t)1 << (chance(g, 60) ? room : pick(g, room + 1));
  return build(g, OP_REDUCE, pick_lane(g, tile_type_intern(g->module, &source), dim, need), dim);
}

static Known reduce_and_spread(Generator *g, Lane lane, int dim) {
  Known known = build(g, OP_REDUCE, lane, dim);
  Type kept = *lane.source->type;
  kept.shape[dim] = 1;
  known.value = tile_build_reshape(here(g), known.value, kept.rank, kept.shape);
  known.value = tile_build_broadcast(here(g), known.value, lane.source->type);
  return known;
}

// A large result is a reduction of a tile of its own shape, broadcast back as softmax does.
Known fuzz_reduce(Generator *g, const Type *type, Need need) {
  if (!has_arithmetic(kind_of(type)))
    return (Known){0};
  if (!type->rank || (type->rank < LARGEST_RANK && index_bits(type) < g->tile_bits && !chance(g, 20)))
    return reduce_to(g, type, need);
  int dim = pick(g, type->rank);
  return reduce_and_spread(g, pick_lane(g, type, dim, need), dim);
}

Value *fuzz_reduce_rows(Generator *g, Value *value, Need need) {
  Lane lane = {tile_type_is_float(value->type->element) ? OP_ADDF : OP_ADDI, .source = value};
  int last = value->type->rank - 1;
  lane.result.bound = need.bound * value->type->shape[last];
  if (lane.result.bound > fuzz_exact_limit(TYPE_F32))
    lane = (Lane){OP_MAXF, .source = value, .result = {need.bound}};
  return fuzz_fit(g, reduce_and_spread(g, lane, last), need);
}

Known fuzz_scan(Generator *g, const Type *type, Need need) {
  if (!has_arithmetic(kind_of(type)) || !type->rank)
    return (Known){0};
  int dim = pick(g, type->rank);
  return build(g, OP_SCAN, pick_lane(g, type, dim, need), dim);
}
