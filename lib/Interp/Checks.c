// assume, assert and print.
#include "IR/PrintFormat.h"
#include "Interp/Elementwise.h"
#include "Interp/Machine.h"
#include "Support/Bits.h"

#include <inttypes.h>

typedef struct {
  Machine *machine;
  const Op *op;
  const Attr *predicate;
  const Type *type;
  const uint64_t *elements;
} Assumption;

static int64_t element_at(const Assumption *assumption, int64_t index) {
  return sign_extend(assumption->elements[index], tile_type_bits(assumption->type->element));
}

// How far the element is into its group of `size` along `dim`, and the index of the group's first.
static int64_t place_in_group(const Type *type, int64_t index, int64_t dim, int64_t size, int64_t *first) {
  int64_t inner = 1;
  for (int64_t later = dim + 1; later < type->rank; later++)
    inner *= type->shape[later];
  int64_t place = size > 1 ? index / inner % type->shape[dim] % size : 0;
  *first = index - place * inner;
  return place;
}

static TileStatus refute(const Assumption *assumption, int64_t index, const char *relation, int64_t bound) {
  return tile_interp_fault(assumption->machine, assumption->op, assumption->type, index,
                           "the assumption is false: expected %s%" PRId64 ", but found %" PRId64, relation, bound,
                           element_at(assumption, index));
}

static TileStatus check_address(const Assumption *assumption, const Type *tile, int64_t index) {
  uint64_t divisor = (uint64_t)assumption->predicate->integer;
  uint64_t address = assumption->elements[index];
  if (address % divisor == 0)
    return TILE_OK;
  return tile_interp_fault(assumption->machine, assumption->op, tile, index,
                           "the assumption is false: expected an address that is a multiple of %" PRIu64
                           ", but found one %" PRIu64 " past that",
                           divisor, address % divisor);
}

static TileStatus check_divisible(const Assumption *assumption, int64_t index) {
  const Attr *predicate = assumption->predicate;
  const Type *element = assumption->type->element;
  int64_t every = predicate->first.present ? predicate->first.value : 1;
  int64_t first = 0;
  int64_t place = place_in_group(assumption->type, index, every > 1 ? predicate->second.value : 0, every, &first);
  if (place) {
    int64_t step = element->kind == TYPE_POINTER ? tile_type_bytes(element->element) : 1;
    int64_t expected = (int64_t)((uint64_t)element_at(assumption, first) + (uint64_t)(place * step));
    return element_at(assumption, index) == expected ? TILE_OK : refute(assumption, index, "", expected);
  }
  if (element->kind == TYPE_POINTER)
    return check_address(assumption, assumption->type, index);
  bool holds = (uint64_t)element_at(assumption, index) % (uint64_t)predicate->integer == 0;
  return holds ? TILE_OK : refute(assumption, index, "a multiple of ", predicate->integer);
}

static TileStatus check_bounded(const Assumption *assumption, int64_t index) {
  OptionalInteger lower = assumption->predicate->first;
  OptionalInteger upper = assumption->predicate->second;
  if (lower.present && element_at(assumption, index) < lower.value)
    return refute(assumption, index, "at least ", lower.value);
  if (upper.present && element_at(assumption, index) > upper.value)
    return refute(assumption, index, "at most ", upper.value);
  return TILE_OK;
}

static TileStatus check_same(const Assumption *assumption, int64_t index) {
  for (int dim = 0; dim < assumption->type->rank; dim++) {
    int64_t first = 0;
    place_in_group(assumption->type, index, dim, assumption->predicate->integers[dim], &first);
    if (assumption->elements[index] != assumption->elements[first])
      return refute(assumption, index, "another ", element_at(assumption, first));
  }
  return TILE_OK;
}

TileStatus tile_interp_assume(Machine *machine, const Op *op) {
  Assumption assumption = {machine, op, tile_op_attr(op, ATTR_PREDICATE), tile_operand(op, 0)->type,
                           operand_words(machine, op, 0)};
  TILE_TRY(tile_interp_copy(machine, op));
  if (assumption.type->kind != TYPE_TILE)
    return check_address(&assumption, NULL, 0);
  AttrKind kind = assumption.predicate->kind;
  TileStatus (*check)(const Assumption *, int64_t) = kind == ATTR_KIND_DIV_BY    ? check_divisible
                                                     : kind == ATTR_KIND_BOUNDED ? check_bounded
                                                                                 : check_same;
  for (int64_t i = 0, count = tile_type_count(assumption.type); i < count; i++)
    TILE_TRY(check(&assumption, i));
  return TILE_OK;
}

static void emit(const Machine *machine, const Text *text) {
  if (machine->launch->print && text->size)
    machine->launch->print((Bytes){text->data, text->size}, machine->launch->print_data);
}

TileStatus tile_interp_assert(Machine *machine, const Op *op) {
  const Type *type = tile_operand(op, 0)->type;
  const uint64_t *conditions = operand_words(machine, op, 0);
  int64_t numbers[3 + MAX_RANK] = {machine->block[0], machine->block[1], machine->block[2]};
  for (int64_t i = 0, count = tile_type_count(type); i < count; i++, advance_position(type, numbers + 3, 1)) {
    if (conditions[i])
      continue;
    Text line = {scratch_arena(machine)};
    PrintFormat format = tile_assert_format(line.arena, op);
    for (size_t piece = 0; piece < format.count; piece++) {
      tile_text_put(&line, format.items[piece].text);
      if (format.items[piece].conversion)
        tile_text_printf(&line, format.items[piece].conversion, (unsigned long long)numbers[piece]);
    }
    emit(machine, &line);
    tile_arena_destroy(line.arena);
    machine->leaving = op;
  }
  return TILE_OK;
}

// A precision lets the string go without a terminator.
static TileStatus print_string(Machine *machine, const Op *op, const PrintPiece *piece, uint64_t address, Text *out) {
  const Memory *memory = machine->program->memory;
  Text string = {out->arena};
  for (; address && string.size != (size_t)piece->precision; address++) {
    const char *byte = tile_memory_find(memory, address, 1);
    if (!byte)
      return tile_interp_fault(machine, op, NULL, 0, "out-of-bounds access of %s",
                               tile_memory_describe(memory, machine->arena, address, 1));
    if (!*byte)
      break;
    tile_text_append(&string, byte, 1);
  }
  tile_text_printf(out, piece->conversion, address ? tile_text_string(&string) : "(null)");
  return TILE_OK;
}

static void print_number(Text *out, const PrintPiece *piece, const Type *element, uint64_t bits) {
  if (piece->argument == PRINT_AS_DOUBLE) {
    FloatFormat format = element->kind == TYPE_TF32 ? FLOAT_F32 : tile_float_format(element);
    tile_text_printf(out, piece->conversion, tile_float_decode(format, bits));
    return;
  }
  long long number = piece->argument == PRINT_AS_SIGNED ? sign_extend(bits, tile_type_bits(element)) : (int64_t)bits;
  if (piece->is_int)
    tile_text_printf(out, piece->conversion, (int)number);
  else
    tile_text_printf(out, piece->conversion, number);
}

static TileStatus print_pieces(Machine *machine, const Op *op, Text *out) {
  PrintFormat format = tile_print_format(out->arena, op);
  for (size_t index = 0; index < format.count; index++) {
    const PrintPiece *piece = &format.items[index];
    tile_text_put(out, piece->text);
    if (!piece->conversion)
      break;
    const Type *type = tile_operand(op, index)->type;
    const uint64_t *elements = operand_words(machine, op, index);
    int64_t count = tile_type_count(type);
    for (int64_t i = 0; i < count; i++) {
      tile_print_punctuation(out, type, i);
      if (piece->argument == PRINT_AS_STRING)
        TILE_TRY(print_string(machine, op, piece, elements[i], out));
      else
        print_number(out, piece, type->element, elements[i]);
    }
    tile_print_punctuation(out, type, count);
  }
  emit(machine, out);
  return TILE_OK;
}

TileStatus tile_interp_print(Machine *machine, const Op *op) {
  Text out = {scratch_arena(machine)};
  TileStatus status = print_pieces(machine, op, &out);
  tile_arena_destroy(out.arena);
  return status;
}
