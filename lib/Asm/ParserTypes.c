// Types. Each is verified as it is read, so that a fault is reported where it is written.
#include "Asm/Parser.h"

#include "IR/Verifier.h"
#include "Support/Bits.h"

#include <inttypes.h>

static void add_dimension(Parser *parser, Type *type) {
  if (type->rank == MAX_RANK)
    tile_parser_fail(parser, tile_parser_here(parser), "a type has at most %d dimensions", MAX_RANK);
  else
    type->shape[type->rank++] = tile_accept(parser, "?") ? DYNAMIC : tile_parse_dimension(parser);
}

static bool accept_times(Parser *parser) {
  bool found = tile_peek_character(parser) == 'x';
  tile_parser_advance(parser, found);
  return found;
}

static void expect_field(Parser *parser, const char *name) {
  tile_expect(parser, name);
  tile_expect(parser, "=");
}

static int64_t parse_stride(Parser *parser) {
  if (tile_accept(parser, "?"))
    return DYNAMIC;
  Location location = tile_parser_here(parser);
  int64_t stride = tile_parse_plain_integer(parser);
  if (stride <= 0)
    tile_parser_fail(parser, location, "expected a positive stride, found %" PRId64, stride);
  return stride;
}

static void parse_per_dimension(Parser *parser, const char *name, int rank, int64_t (*parse)(Parser *),
                                int64_t *values) {
  Location location = tile_parser_here(parser);
  expect_field(parser, name);
  size_t count = 0;
  for (bool more = tile_open_list(parser, "[", "]"); more; more = tile_continue_list(parser, "]"), count++) {
    int64_t value = parse(parser);
    if (count < (size_t)rank)
      values[count] = value;
  }
  if (count != (size_t)rank)
    tile_parser_fail(parser, location, "expected %s for each of %d dimensions, found %zu", name, rank, count);
}

static void parse_pointer_attribute(Parser *parser, Type *type) {
  if (!tile_accept(parser, "#cuda_tile.ptr_attr"))
    tile_accept(parser, "ptr_attr");
  tile_expect(parser, "<");
  for (PointerAttribute known = POINTER_NONE; tile_pointer_attribute_name(known) && !type->pointer_attribute; known++)
    if (tile_accept(parser, tile_pointer_attribute_name(known)))
      type->pointer_attribute = known;
  if (!type->pointer_attribute)
    tile_parser_expected(parser, "none, unicast or multicast");
  tile_expect(parser, ">");
}

static void parse_shaped(Parser *parser, Type *type) {
  while (type->kind != TYPE_POINTER && (tile_is_digit(tile_peek_character(parser)) || tile_peek(parser, "?"))) {
    add_dimension(parser, type);
    if (!accept_times(parser))
      tile_parser_expected(parser, "'x'");
  }
  type->element = tile_parse_type(parser);
  if (type->kind == TYPE_TENSOR_VIEW && type->rank) {
    if (!tile_accept(parser, ","))
      tile_parser_expected(parser, "', strides=[...]'");
    parse_per_dimension(parser, "strides", type->rank, parse_stride, type->strides);
  }
  if (tile_peek_pair(parser, ",", "strides"))
    tile_parser_fail(parser, tile_parser_here(parser), "only a tensor_view of rank 1 or more has strides");
  if ((type->kind == TYPE_POINTER || type->kind == TYPE_TENSOR_VIEW) && tile_accept(parser, ","))
    parse_pointer_attribute(parser, type);
}

static Padding parse_padding(Parser *parser) {
  expect_field(parser, "padding_value");
  for (Padding padding = PADDING_ZERO; tile_padding_name(padding); padding++) {
    if (tile_accept(parser, tile_padding_name(padding))) {
      tile_expect(parser, ",");
      return padding;
    }
  }
  tile_parser_expected(parser, "zero, neg_zero, nan, pos_inf or neg_inf");
  return PADDING_NONE;
}

static int to_int(int64_t value) {
  return (int)larger(INT32_MIN, smaller(value, INT32_MAX));
}

static void parse_tiled_view(Parser *parser, Type *view) {
  expect_field(parser, "tile");
  tile_expect(parser, "(");
  for (bool more = !tile_peek(parser, ")"); more; more = accept_times(parser))
    add_dimension(parser, view);
  tile_expect(parser, ")");
  tile_expect(parser, ",");
  if (view->kind == TYPE_STRIDED_VIEW) {
    parse_per_dimension(parser, "traversal_strides", view->rank, parse_stride, view->strides);
    tile_expect(parser, ",");
  }
  if (tile_peek(parser, "padding_value"))
    view->padding = parse_padding(parser);
  view->tensor = tile_parse_type(parser);
  view->element = view->tensor->element ? view->tensor->element : view->tensor;
  int64_t dim_map[MAX_RANK] = {0};
  for (int dim = 0; dim < view->rank; dim++)
    dim_map[dim] = dim;
  if (view->kind == TYPE_GATHER_SCATTER_VIEW) {
    tile_expect(parser, ",");
    expect_field(parser, "sparse_dim");
    view->sparse_dim = to_int(tile_parse_plain_integer(parser));
  } else if (tile_accept(parser, ",")) {
    parse_per_dimension(parser, "dim_map", view->rank, tile_parse_plain_integer, dim_map);
  }
  for (int dim = 0; dim < view->rank; dim++)
    view->dim_map[dim] = to_int(dim_map[dim]);
}

static TypeKind parse_type_kind(Parser *parser) {
  tile_accept(parser, "!");
  Bytes word = tile_peek_word(parser);
  Bytes name = tile_without_dialect(word);
  if (tile_bytes_equal(name, "fnv8E5M3FNU")) // as NVIDIA's disassembler spells it
    name = (Bytes){tile_type_kind_name(TYPE_F8E5M3FNU), strlen(tile_type_kind_name(TYPE_F8E5M3FNU))};
  TypeKind last = parser->options.allow_schedule ? TYPE_DESCRIPTOR : TYPE_GATHER_SCATTER_VIEW;
  for (TypeKind kind = 0; kind <= last; kind++) {
    if (tile_bytes_equal(name, tile_type_kind_name(kind))) {
      tile_parser_advance(parser, word.size);
      return kind;
    }
  }
  tile_refuse_preview(parser, name);
  tile_parser_expected(parser, "a type");
  return TYPE_TOKEN;
}

static const void *produce_type(Parser *parser) {
  Location location = tile_parser_here(parser);
  Type type = {parse_type_kind(parser)};
  if (type.kind >= TYPE_POINTER && type.kind <= TYPE_IN_FLIGHT && type.kind != TYPE_TOKEN) {
    tile_expect(parser, "<");
    if (tile_type_is_tiled_view(&type))
      parse_tiled_view(parser, &type);
    else
      parse_shaped(parser, &type);
    tile_expect(parser, ">");
  }
  if (!parser->failed && tile_verify_type(parser->scratch, location, &type) != TILE_OK)
    tile_parser_stop(parser);
  return parser->failed ? NULL : tile_type_intern(parser->module, &type);
}

const Type *tile_parse_type(Parser *parser) {
  const Type *type = tile_parse_aliased(parser, produce_type);
  return type ? type : tile_type_simple(parser->module, TYPE_TOKEN);
}

Types tile_parse_types(Parser *parser) {
  Types types = {0};
  do
    VECTOR_PUSH(parser->scratch, &types, tile_parse_type(parser));
  while (tile_accept(parser, ","));
  return types;
}

Types tile_parse_result_types(Parser *parser) {
  Types types = {0};
  if (!tile_peek(parser, "("))
    VECTOR_PUSH(parser->scratch, &types, tile_parse_type(parser));
  else
    for (bool more = tile_open_list(parser, "(", ")"); more; more = tile_continue_list(parser, ")"))
      VECTOR_PUSH(parser->scratch, &types, tile_parse_type(parser));
  return types;
}
