#include "Transforms/Tiling/Pieces.h"

#include "Analysis/Effects.h"

#include <string.h>

Piece tile_whole_piece(const Type *type) {
  Piece piece = {0};
  for (int dim = 0; dim < type->rank; dim++)
    piece.shape[dim] = type->shape[dim];
  return piece;
}

const Type *tile_piece_type(Module *module, const Type *whole, const Piece *piece) {
  return tile_type_tile(module, whole->element, whole->rank, piece->shape);
}

bool tile_load_can_wait(Arena *arena, const Op *load) {
  return !tile_has_effect(load) && !tile_load_precedes_effect(arena, load);
}

static Value *number_along(Cutter *cutter, const Piece *piece, int dim) {
  return piece->numbers[dim] ? piece->numbers[dim] : tile_build_integer(cutter->builder, TYPE_I32, 0);
}

static Value *first_coordinate(Cutter *cutter, const Piece *piece, int dim) {
  return tile_build_binary_constant(cutter->builder, OP_MULI, number_along(cutter, piece, dim), piece->shape[dim]);
}

// The part of a tile that broadcasts to the piece.
static Value *cut_broadcastable(Cutter *cutter, Value *value, Piece piece) {
  if (!value || tile_is_uniform(value->type))
    return value;
  for (int dim = 0; dim < value->type->rank; dim++) {
    if (value->type->shape[dim] == 1) {
      piece.shape[dim] = 1;
      piece.numbers[dim] = NULL;
    }
  }
  return tile_cut(cutter, value, &piece);
}

Access tile_cut_access(Cutter *cutter, const Op *op, const Piece *piece) {
  Access access = tile_access_of(op);
  access.type = tile_piece_type(op->module, access.type, piece);
  access.base = cut_broadcastable(cutter, access.base, *piece);
  access.mask = cut_broadcastable(cutter, access.mask, *piece);
  access.data = cut_broadcastable(cutter, access.data, *piece);
  access.other = cut_broadcastable(cutter, access.other, *piece);
  for (int i = 0; i < access.axis_count; i++) {
    Axis *axis = &access.axes[i];
    if (axis->dim < 0 || !piece->numbers[axis->dim])
      continue;
    Value *skipped = tile_build_resize(cutter->builder, first_coordinate(cutter, piece, axis->dim), TYPE_I64, false);
    axis->start = tile_build_binary(cutter->builder, OP_ADDI, axis->start, skipped);
  }
  return access;
}

static Value *cut_iota(Cutter *cutter, const Type *type, const Piece *piece) {
  Value *first = tile_build_resize(cutter->builder, first_coordinate(cutter, piece, 0), type->element->kind, false);
  Value *line = tile_build_value(cutter->builder, OP_IOTA, type, NO_VALUES);
  return tile_build_binary(cutter->builder, OP_ADDI, line, tile_build_broadcast(cutter->builder, first, type));
}

static Value *cut_operands(Cutter *cutter, const Op *op, const Type *type, const Piece *piece) {
  Value *operands[3];
  for (size_t i = 0; i < op->operands.count; i++)
    operands[i] = tile_cut(cutter, tile_operand(op, i), piece);
  Value *value = tile_build_value(cutter->builder, op->kind, type, (Values){operands, op->operands.count});
  tile_op_copy_attrs(value->op, op);
  return value;
}

static Value *cut_permute(Cutter *cutter, const Op *op, const Piece *piece) {
  const Attr *permutation = tile_op_attr(op, ATTR_PERMUTATION);
  Piece source = {0};
  for (size_t dim = 0; dim < permutation->count; dim++) {
    source.shape[permutation->integers[dim]] = piece->shape[dim];
    source.numbers[permutation->integers[dim]] = piece->numbers[dim];
  }
  return tile_build_permute(cutter->builder, tile_cut(cutter, tile_operand(op, 0), &source), permutation->integers);
}

// A reshape keeps the index of a piece's first element. Remembering that both ways gives a piece that is reshaped and
// reshaped back its old numbers, so that it is not computed again.
typedef struct {
  const Type *whole; // of no particular elements
  Value *first;      // with a piece that has no numbers; or NULL
  Piece piece;
} Place;

static Place place_of(Cutter *cutter, const Type *whole, Value *first, const Piece *piece) {
  Module *module = cutter->builder->module;
  Place place = {tile_type_with_element(module, whole, tile_type_simple(module, TYPE_I1)), first, *piece};
  if (first)
    memset((void *)place.piece.numbers, 0, sizeof place.piece.numbers);
  return place;
}

static void remember_first(Cutter *cutter, const Type *whole, const Piece *piece, Value *first) {
  Place by_piece = place_of(cutter, whole, NULL, piece);
  Place by_first = place_of(cutter, whole, first, piece);
  tile_map_put_bytes(cutter->arena, &cutter->places, &by_piece, sizeof by_piece, first);
  tile_map_put_bytes(cutter->arena, &cutter->places, &by_first, sizeof by_first,
                     tile_duplicate(cutter->arena, piece, sizeof *piece));
}

static Value *first_index(Cutter *cutter, const Type *whole, const Piece *piece) {
  Builder *builder = cutter->builder;
  Place place = place_of(cutter, whole, NULL, piece);
  Value *first = tile_map_get_bytes(&cutter->places, &place, sizeof place);
  if (first)
    return first;
  first = tile_build_integer(builder, TYPE_I32, 0);
  for (int dim = 0; dim < whole->rank; dim++) {
    Value *part =
        tile_build_binary_constant(builder, OP_SHLI, first_coordinate(cutter, piece, dim), tile_dim_shift(whole, dim));
    first = tile_build_binary(builder, OP_ADDI, first, part);
  }
  remember_first(cutter, whole, piece, first);
  return first;
}

// Gives numbers to a piece that has only its shape.
static Piece piece_at(Cutter *cutter, const Type *whole, Piece piece, Value *first) {
  Place place = place_of(cutter, whole, first, &piece);
  const Piece *known = tile_map_get_bytes(&cutter->places, &place, sizeof place);
  if (known)
    return *known;
  for (int dim = 0; dim < whole->rank; dim++) {
    if (piece.shape[dim] == whole->shape[dim])
      continue;
    int shift = tile_dim_shift(whole, dim) + log2_floor((uint64_t)piece.shape[dim]);
    Value *number = tile_build_binary_constant(cutter->builder, OP_SHRI, first, shift);
    piece.numbers[dim] =
        tile_build_binary_constant(cutter->builder, OP_ANDI, number, whole->shape[dim] / piece.shape[dim] - 1);
  }
  remember_first(cutter, whole, &piece, first);
  return piece;
}

// NULL if the piece is no box in the source's shape.
static Value *cut_reshape(Cutter *cutter, const Op *op, const Type *type, const Piece *piece) {
  const Type *from = tile_operand(op, 0)->type;
  const Type *to = tile_result(op, 0)->type;
  Piece source = {0};
  for (int dim = 0; dim < from->rank; dim++) {
    source.shape[dim] = gather_bits(tile_kept_bits(to, type), tile_dim_mask(from, dim)) + 1;
    if (!is_power_of_two((uint64_t)source.shape[dim]))
      return NULL;
  }
  source = piece_at(cutter, from, source, first_index(cutter, to, piece));
  return tile_build_reshape(cutter->builder, tile_cut(cutter, tile_operand(op, 0), &source), type->rank, type->shape);
}

static Value *cut_extract(Cutter *cutter, const Op *op, Piece piece) {
  const Type *slice = tile_result(op, 0)->type;
  for (int dim = 0; dim < slice->rank; dim++) {
    Value *number = tile_build_resize(cutter->builder, tile_operand(op, 1 + (size_t)dim), TYPE_I32, false);
    number = tile_build_binary_constant(cutter->builder, OP_MULI, number, slice->shape[dim] / piece.shape[dim]);
    piece.numbers[dim] = tile_build_binary(cutter->builder, OP_ADDI, number, number_along(cutter, &piece, dim));
  }
  return tile_cut(cutter, tile_operand(op, 0), &piece);
}

static Value *cut_cat(Cutter *cutter, const Op *op, const Type *type, Piece piece) {
  Builder *builder = cutter->builder;
  int dim = (int)tile_op_integer(op, ATTR_DIM);
  int64_t per_half = tile_operand(op, 0)->type->shape[dim] / piece.shape[dim];
  if (per_half == 0) {
    piece.shape[dim] /= 2;
    piece.numbers[dim] = NULL;
    return cut_operands(cutter, op, type, &piece);
  }
  Value *number = number_along(cutter, &piece, dim);
  Value *in_left =
      tile_build_compare(builder, COMPARE_LESS, false, number, tile_build_integer(builder, TYPE_I32, per_half));
  piece.numbers[dim] = tile_build_binary_constant(builder, OP_ANDI, number, per_half - 1);
  Value *left = tile_cut(cutter, tile_operand(op, 0), &piece);
  Value *right = tile_cut(cutter, tile_operand(op, 1), &piece);
  return tile_build_value(builder, OP_SELECT, type, VALUES(tile_build_broadcast(builder, in_left, type), left, right));
}

static Value *cut_load(Cutter *cutter, const Op *load, const Piece *piece) {
  Access access = tile_cut_access(cutter, load, piece);
  return tile_result(tile_build_access(cutter->builder, OP_LOAD, &access, load), 0);
}

static bool is_large(const Cutter *cutter, const Value *value) {
  return tile_type_count(value->type) > cutter->tile_limit;
}

// NULL where the defining op does not allow it, or where the whole is at hand and costs less.
static Value *sink(Cutter *cutter, const Value *value, const Type *type, const Piece *piece) {
  tile_check_chain(value->op);
  const Op *op = value->op;
  uint64_t bits = 0;
  if (tile_constant_bits(value, &bits))
    return tile_build_constant(cutter->builder, type, bits);
  switch (op->kind) {
  case OP_IOTA:
    return cut_iota(cutter, type, piece);
  case OP_BROADCAST:
    return tile_build_broadcast(cutter->builder, cut_broadcastable(cutter, tile_operand(op, 0), *piece), type);
  case OP_PERMUTE:
    return cut_permute(cutter, op, piece);
  case OP_RESHAPE:
    return cut_reshape(cutter, op, type, piece);
  case OP_LOAD:
    return tile_load_can_wait(cutter->arena, op) ? cut_load(cutter, op, piece) : NULL;
  case OP_ASSUME:
    return tile_cut(cutter, tile_operand(op, 0), piece);
  case OP_EXTRACT:
    return is_large(cutter, tile_operand(op, 0)) ? cut_extract(cutter, op, *piece) : NULL;
  case OP_CAT:
    return is_large(cutter, value) ? cut_cat(cutter, op, type, *piece) : NULL;
  default:
    if (tile_op_has_trait(op, TRAIT_ELEMENTWISE) && (is_large(cutter, value) || op->kind == OP_FTOF ||
                                                     (cutter->cuts_addresses && !tile_type_is_float(type->element))))
      return cut_operands(cutter, op, type, piece);
    return NULL;
  }
}

static Value *extract(Cutter *cutter, Value *value, const Type *type, const Piece *piece) {
  Value *operands[1 + MAX_RANK] = {value};
  for (int dim = 0; dim < type->rank; dim++)
    operands[1 + dim] = number_along(cutter, piece, dim);
  return tile_build_value(cutter->builder, OP_EXTRACT, type, (Values){operands, 1 + (size_t)type->rank});
}

Value *tile_cut(Cutter *cutter, Value *value, const Piece *piece) {
  const Type *type = tile_piece_type(cutter->builder->module, value->type, piece);
  if (type == value->type)
    return value;
  struct {
    Value *value;
    Piece piece;
  } key = {value, *piece};
  Value *cut = tile_map_get_bytes(&cutter->made, &key, sizeof key);
  if (!cut && value->op)
    cut = sink(cutter, value, type, piece);
  if (!cut && is_large(cutter, value))
    cut = cut_load(cutter, cutter->spill(cutter, value)->op, piece);
  if (!cut)
    cut = extract(cutter, value, type, piece);
  tile_map_put_bytes(cutter->arena, &cutter->made, &key, sizeof key, cut);
  return cut;
}
