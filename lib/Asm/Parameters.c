#include "Asm/Parameters.h"

#include "Asm/Syntax.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

const TileArgument *tile_argument_find(const TileArgument *map, const char *name) {
  for (size_t i = 0; map && map->kind == TILE_ARGUMENT_MAP && i < map->count; i++)
    if (map->as.items[i].name && strcmp(map->as.items[i].name, name) == 0)
      return &map->as.items[i];
  return NULL;
}

const char *tile_argument_kind_name(TileArgumentKind kind) {
  static const char *const names[] = {"nothing", "int", "float", "bool", "type", "list", "map", "tensor", "pointer"};
  return (unsigned)kind < COUNT_OF(names) ? names[kind] : "an unknown kind";
}

size_t tile_find_declaration(const Declarations *declarations, const char *name) {
  size_t index = 0;
  while (index < declarations->count && strcmp(declarations->items[index].name, name) != 0)
    index++;
  return index;
}

static bool has_items(const TileArgument *value) {
  return value->kind == TILE_ARGUMENT_LIST || value->kind == TILE_ARGUMENT_MAP;
}

// ---- Canonical values ----

static bool is_identifier(const char *name) {
  if (!name || !tile_is_word_start(*name))
    return false;
  while (tile_is_word_start(*name) || tile_is_digit(*name))
    name++;
  return !*name;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const TileArgument *)a)->name, ((const TileArgument *)b)->name);
}

static TileStatus sort_by_name(TileContext *context, TileArgument *items, size_t count) {
  if (count)
    qsort(items, count, sizeof *items, compare_names);
  for (size_t i = 1; i < count; i++)
    if (compare_names(&items[i - 1], &items[i]) == 0)
      return tile_fail(context, TILE_ERROR_DUPLICATE, NO_LOCATION, "'%s' is given twice", items[i].name);
  return TILE_OK;
}

static TileStatus make_canonical(Arena *arena, const char *owner, int depth, TileArgument *value);

static TileStatus make_items_canonical(Arena *arena, const char *owner, int depth, TileArgument *value) {
  TileContext *context = tile_arena_context(arena);
  if (depth >= MAX_VALUE_DEPTH)
    return tile_error(context, NO_LOCATION, "'%s' is nested deeper than the limit of %d", owner, MAX_VALUE_DEPTH);
  if (value->count && !value->as.items)
    return tile_error(context, NO_LOCATION, "expected %zu items in '%s', found NULL", value->count, owner);
  bool is_map = value->kind == TILE_ARGUMENT_MAP;
  TileArgument *items = NEW_ARRAY(arena, TileArgument, value->count);
  for (size_t i = 0; i < value->count; i++) {
    items[i] = value->as.items[i];
    if (is_map && !is_identifier(items[i].name))
      return tile_error(context, NO_LOCATION, "expected an identifier as a name in '%s', found '%s'", owner,
                        items[i].name ? items[i].name : "");
    items[i].name = is_map ? tile_format(arena, "%s", items[i].name) : NULL;
    TILE_TRY(make_canonical(arena, owner, depth + 1, &items[i]));
  }
  value->as.items = items;
  return is_map ? sort_by_name(context, items, value->count) : TILE_OK;
}

static TileStatus make_canonical(Arena *arena, const char *owner, int depth, TileArgument *value) {
  TileContext *context = tile_arena_context(arena);
  if (has_items(value))
    return make_items_canonical(arena, owner, depth, value);
  value->count = 0;
  if (value->kind == TILE_ARGUMENT_TYPE)
    return tile_canonical_type(arena, owner, value->as.type ? value->as.type : "", &value->as.type);
  if (value->kind == TILE_ARGUMENT_TENSOR || value->kind == TILE_ARGUMENT_POINTER)
    return tile_fail(context, TILE_ERROR_UNKEYABLE, NO_LOCATION,
                     "the compile-time value '%s' holds a %s, which has no canonical encoding", owner,
                     tile_argument_kind_name(value->kind));
  if (value->kind == TILE_ARGUMENT_BOOL)
    value->as.integer = value->as.integer != 0;
  else if (value->kind != TILE_ARGUMENT_INTEGER && value->kind != TILE_ARGUMENT_FLOAT)
    return tile_error(context, NO_LOCATION, "expected a TileArgumentKind in '%s', found %d", owner, (int)value->kind);
  return TILE_OK;
}

TileStatus tile_canonical_value(Arena *arena, const Declaration *declaration, const TileArgument *value,
                                TileArgument *canonical) {
  TileContext *context = tile_arena_context(arena);
  if (!is_identifier(declaration->name))
    return tile_error(context, declaration->location, "expected an identifier as a name, found '%s'",
                      declaration->name);
  *canonical = *value;
  if (declaration->kind == TILE_ARGUMENT_FLOAT && value->kind == TILE_ARGUMENT_INTEGER)
    *canonical = tile_float(NULL, (double)value->as.integer);
  canonical->name = tile_format(arena, "%s", declaration->name);
  TILE_TRY(make_canonical(arena, declaration->name, 0, canonical));
  if (declaration->kind && declaration->kind != canonical->kind)
    return tile_error(context, declaration->location, "expected %s for '%s', found %s",
                      tile_argument_kind_name(declaration->kind), declaration->name,
                      tile_argument_kind_name(canonical->kind));
  return TILE_OK;
}

TileArgument tile_copy_value(Arena *arena, const TileArgument *value) {
  TileArgument copy = *value;
  copy.name = value->name ? tile_format(arena, "%s", value->name) : NULL;
  if (value->kind == TILE_ARGUMENT_TYPE)
    copy.as.type = tile_format(arena, "%s", value->as.type);
  if (has_items(value)) {
    TileArgument *items = NEW_ARRAY(arena, TileArgument, value->count);
    for (size_t i = 0; i < value->count; i++)
      items[i] = tile_copy_value(arena, &value->as.items[i]);
    copy.as.items = items;
  }
  return copy;
}

// ---- Binding ----

static TileStatus refuse_name(Arena *arena, const Declarations *declarations, const char *name) {
  Text names = {arena};
  for (size_t i = 0; i < declarations->count; i++)
    tile_text_printf(&names, "%s%s", i ? ", " : "", declarations->items[i].name);
  return tile_fail(tile_arena_context(arena), TILE_ERROR_UNDECLARED, NO_LOCATION,
                   "there is no parameter '%s'; there are %s", name, names.size ? names.data : "none");
}

TileStatus tile_refuse_misspelling(Arena *arena, const Declarations *declarations, const Match *match,
                                   const Declaration *missing) {
  if (!match->undeclared.count)
    return TILE_OK;
  TileStatus status = refuse_name(arena, declarations, match->undeclared.items[0].name);
  tile_report(tile_arena_context(arena), TILE_SEVERITY_NOTE, missing->location, "and '%s' has no value", missing->name);
  return status;
}

TileStatus tile_match_arguments(Arena *arena, const Declarations *declarations, const TileArgument *arguments,
                                size_t count, bool is_strict, Match *match) {
  TileContext *context = tile_arena_context(arena);
  *match = (Match){NEW_ARRAY(arena, const TileArgument *, declarations->count)};
  for (size_t i = 0; i < count; i++) {
    const char *name = arguments[i].name;
    size_t index = name ? tile_find_declaration(declarations, name) : i;
    if (!name && i && arguments[i - 1].name)
      return tile_error(context, NO_LOCATION, "argument %zu needs a name, since the one before it has one", i);
    if (index < declarations->count && match->given[index])
      return tile_fail(context, TILE_ERROR_DUPLICATE, NO_LOCATION, "'%s' is given twice", name);
    if (index < declarations->count)
      match->given[index] = &arguments[i];
    else if (!name)
      return tile_fail(context, TILE_ERROR_UNDECLARED, NO_LOCATION,
                       "expected at most %zu arguments without names, found more", declarations->count);
    else if (is_strict)
      return refuse_name(arena, declarations, name);
    else
      VECTOR_PUSH(arena, &match->undeclared, arguments[i]);
  }
  return TILE_OK;
}

TileStatus tile_complete_values(Arena *arena, const Declarations *declarations, const Match *match,
                                TileArgument *values) {
  TileContext *context = tile_arena_context(arena);
  TileArgument *items = NEW_ARRAY(arena, TileArgument, declarations->count + match->undeclared.count);
  size_t count = 0;
  for (size_t i = 0; i < declarations->count; i++) {
    const Declaration *declaration = &declarations->items[i];
    const TileArgument *value = match->given[i] ? match->given[i] : declaration->fallback;
    if (declaration->is_run_time)
      continue;
    if (!value) {
      TILE_TRY(tile_refuse_misspelling(arena, declarations, match, declaration));
      return tile_fail(context, TILE_ERROR_MISSING, declaration->location, "'%s' has no value and no default",
                       declaration->name);
    }
    TILE_TRY(tile_canonical_value(arena, declaration, value, &items[count++]));
  }
  for (size_t i = 0; i < match->undeclared.count; i++) {
    const TileArgument *value = &match->undeclared.items[i];
    TILE_TRY(tile_canonical_value(arena, &(Declaration){value->name}, value, &items[count++]));
  }
  *values = tile_map(NULL, items, count);
  return sort_by_name(context, items, count);
}

// ---- Printing ----

// An infinity is spelled so that it is one in any type, which its bits would not be.
static void print_float(double value, Text *out) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  if (isinf(value))
    tile_text_put(out, value < 0 ? "-1.0e999" : "1.0e999");
  else
    tile_print_number(out->arena, &(Type){TYPE_F64}, bits, out);
}

static void print_items(const TileArgument *value, Text *out) {
  for (size_t i = 0; i < value->count; i++) {
    tile_text_put(out, i ? ", " : "");
    if (value->kind == TILE_ARGUMENT_MAP)
      tile_text_printf(out, "%s = ", value->as.items[i].name);
    tile_print_value(&value->as.items[i], out);
  }
}

void tile_print_value(const TileArgument *value, Text *out) {
  if (has_items(value)) {
    tile_text_put(out, value->kind == TILE_ARGUMENT_MAP ? "{" : "[");
    print_items(value, out);
    tile_text_put(out, value->kind == TILE_ARGUMENT_MAP ? "}" : "]");
  } else if (value->kind == TILE_ARGUMENT_FLOAT) {
    print_float(value->as.real, out);
  } else if (value->kind == TILE_ARGUMENT_INTEGER) {
    tile_text_printf(out, "%" PRId64, value->as.integer);
  } else if (value->kind == TILE_ARGUMENT_BOOL) {
    tile_text_put(out, value->as.integer ? "true" : "false");
  } else {
    tile_text_put(out, value->as.type);
  }
}

const char *tile_describe_values(Arena *arena, const TileArgument *map) {
  Text text = {arena};
  print_items(map, &text);
  return tile_text_string(&text);
}
