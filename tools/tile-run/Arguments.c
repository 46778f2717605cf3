#include "tile-run/Arguments.h"

#include "Interp/Elementwise.h"
#include "Support/Bits.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool tile_take_count(const char **text, uint32_t largest, uint32_t *count) {
  if (!isdigit((unsigned char)**text))
    return false;
  char *end = NULL;
  unsigned long long value = strtoull(*text, &end, 10);
  *text = end;
  *count = (uint32_t)value;
  return value <= largest;
}

static const char *type_name(Tool *tool, const Parameter *parameter) {
  const Type *type = parameter->type;
  if (parameter->is_untyped)
    return tile_format(tool->arena, "b%d", tile_type_bits(type));
  if (type->kind == TYPE_POINTER)
    return tile_format(tool->arena, "ptr<%s>", tile_type_kind_name(type->element->kind));
  return tile_type_kind_name(type->kind);
}

const char *tile_describe_parameter(Tool *tool, const Signature *signature, size_t index) {
  const Parameter *parameter = &signature->parameters.items[index];
  if (!parameter->name)
    return tile_format(tool->arena, "parameter %zu (%s)", index, type_name(tool, parameter));
  return tile_format(tool->arena, "parameter %zu (%s%s: %s)", index, signature->module ? "%" : "", parameter->name,
                     type_name(tool, parameter));
}

typedef enum { NUMBER_OK, NUMBER_MALFORMED, NUMBER_OUT_OF_RANGE } NumberStatus;

// Integers have no sign in Tile IR, so both readings are in range.
static NumberStatus parse_integer(const char *word, int bits, uint64_t *result) {
  if (bits == 1 && (strcasecmp(word, "true") == 0 || strcasecmp(word, "false") == 0))
    word = strcasecmp(word, "true") == 0 ? "1" : "0";
  bool negative = *word == '-';
  word += *word == '-' || *word == '+';
  char *end = NULL;
  errno = 0;
  uint64_t magnitude = strtoull(word, &end, strncasecmp(word, "0x", 2) == 0 ? 16 : 10);
  if (!isdigit((unsigned char)*word) || *end)
    return NUMBER_MALFORMED;
  *result = (negative ? -magnitude : magnitude) & low_mask(bits);
  return errno || magnitude > (negative ? low_mask(bits - 1) + 1 : low_mask(bits)) ? NUMBER_OUT_OF_RANGE : NUMBER_OK;
}

static NumberStatus parse_float(const char *word, FloatFormat format, uint64_t *result) {
  char *end = NULL;
  errno = 0;
  double value = strtod(word, &end);
  if (end == word || *end || isspace((unsigned char)*word))
    return NUMBER_MALFORMED;
  *result = tile_float_encode(format, value, FLOAT_NEAREST_EVEN, false);
  double stored = tile_float_decode(format, *result);
  bool overflows = (errno && isinf(value)) || (format == FLOAT_E2M1 && fabs(value) > fabs(stored) + 1);
  bool is_kept =
      isnan(value) ? isnan(stored) : !isnan(stored) && !isinf(value) == !isinf(stored) && !(value * stored < 0);
  return is_kept && !overflows ? NUMBER_OK : NUMBER_OUT_OF_RANGE;
}

static NumberStatus parse_number(const Parameter *parameter, const char *word, uint64_t *result) {
  int bits = tile_type_bits(parameter->type);
  if (tile_type_is_float(parameter->type))
    return parse_float(word, tile_float_format(parameter->type), result);
  NumberStatus status = parse_integer(word, bits, result);
  if (status != NUMBER_MALFORMED || !parameter->is_untyped || bits < 16)
    return status;
  return parse_float(word, bits == 16 ? FLOAT_F16 : bits == 32 ? FLOAT_F32 : FLOAT_F64, result);
}

// NumPy saves the types of ml_dtypes as void, except for float8_e5m2. Unsigned integers may stand in as their bits.
static const char *accepted_kinds(const Type *pointee, const char **description) {
  int bits = tile_type_bits(pointee);
  if (bits <= 4) {
    *description = bits == 1 ? "bool" : "uint8, with two elements in each byte";
    return bits == 1 ? "biu" : "iu";
  }
  if (tile_type_is_integer(pointee)) {
    *description = "integers of that size";
    return "biu";
  }
  if (bits == 8 || pointee->kind == TYPE_BF16) {
    *description = "that type from ml_dtypes, or its bits as unsigned integers";
    return pointee->kind == TYPE_F8E5M2 ? "fu" : "Vu";
  }
  *description = bits == 16 ? "float16" : bits == 32 ? "float32" : "float64";
  return "f";
}

static TileStatus read_array(Tool *tool, const Parameter *parameter, const char *who, const char *path,
                             NpyArray *array) {
  Arena *scratch = tile_arena_create(tool->context);
  Bytes contents;
  TileStatus status = tile_read_large_file(scratch, path, &contents);
  if (status == TILE_OK)
    status = tile_npy_parse(tool->arena, path, contents, array);
  tile_arena_destroy(scratch);
  if (status != TILE_OK || parameter->is_untyped)
    return status;
  const Type *pointee = parameter->type->element;
  const char *description = NULL;
  if (strchr(accepted_kinds(pointee, &description), array->kind) && array->item_size == tile_type_bytes(pointee))
    return TILE_OK;
  return tile_error(tool->context, NO_LOCATION, "%s takes an array of %s, but '%s' holds %s", who, description, path,
                    tile_npy_type_name(tool->arena, array));
}

TileStatus tile_parse_argument(Tool *tool, const Parameter *parameter, const char *who, const char *word,
                               Argument *argument) {
  const Type *type = parameter->type;
  if (type->kind == TYPE_POINTER && parse_float(word, FLOAT_F64, &argument->bits) != NUMBER_MALFORMED)
    return tile_usage_error(tool, "%s takes a .npy file, but got the number %s", who, word);
  NumberStatus status = type->kind == TYPE_POINTER ? NUMBER_MALFORMED : parse_number(parameter, word, &argument->bits);
  if (status == NUMBER_OUT_OF_RANGE)
    return tile_usage_error(tool, "%s cannot hold %s", who, word);
  if (status == NUMBER_OK)
    return TILE_OK;
  if (type->kind != TYPE_POINTER && !(parameter->is_untyped && type->kind == TYPE_I64))
    return tile_usage_error(tool, "%s takes %s, but got '%s'", who,
                            tile_type_is_float(type) || parameter->is_untyped ? "a number" : "an integer", word);
  argument->array = NEW(tool->arena, NpyArray);
  return read_array(tool, parameter, who, word, argument->array);
}

TileStatus tile_parse_arguments(Tool *tool, const Signature *signature, Strings words, Argument **arguments) {
  size_t count = signature->parameters.count;
  for (size_t i = 0; i < count; i++)
    if (!signature->parameters.items[i].type)
      return tile_error(tool->context, NO_LOCATION, "'%s' cannot be launched: parameter %zu is no scalar or pointer",
                        signature->name, i);
  if (words.count != count) {
    Text types = {tool->arena};
    for (size_t i = 0; i < count; i++)
      tile_text_printf(&types, "%s%s", i ? ", " : "", type_name(tool, &signature->parameters.items[i]));
    return tile_usage_error(tool, "'%s' takes %zu argument%s (%s), but got %zu after '--'", signature->name, count,
                            count == 1 ? "" : "s", tile_text_string(&types), words.count);
  }
  *arguments = NEW_ARRAY(tool->arena, Argument, count);
  for (size_t i = 0; i < count; i++)
    TILE_TRY(tile_parse_argument(tool, &signature->parameters.items[i], tile_describe_parameter(tool, signature, i),
                                 words.items[i], &(*arguments)[i]));
  return TILE_OK;
}
