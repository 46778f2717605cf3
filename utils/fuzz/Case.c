#include "fuzz/Case.h"

#include "Asm/Asm.h"
#include "Support/Bits.h"
#include "fuzz/Choices.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LARGEST_BUFFER = 1 << 28, LARGEST_GRID = 65535 };

void fuzz_print_case(const Case *test, const Module *module, Text *out) {
  tile_text_printf(out, "// launch: seed=%" PRIu64 " target=%s level=%d grid=%u,%u,%u fallbacks=%d shared=%d%s%s\n",
                   test->seed, test->target->name, test->level, test->grid[0], test->grid[1], test->grid[2],
                   test->fallbacks, test->shared_kib, test->features ? " mattr=" : "",
                   test->features ? test->features : "");
  for (size_t i = 0; i < test->arguments.count; i++) {
    const CaseArgument *argument = &test->arguments.items[i];
    if (argument->is_buffer)
      tile_text_printf(
          out, "// buffer: count=%" PRId64 " skip=%" PRId64 " bound=%" PRId64 " ulps=%" PRId64 " signed-zeros=%d\n",
          argument->count, argument->skip, argument->bound, argument->ulps, argument->signed_zeros);
    else
      tile_text_printf(out, "// number: %" PRId64 "\n", argument->bits);
  }
  tile_print_module(module, out);
}

static bool is_within(int64_t value, int64_t least, int64_t most) {
  return value >= least && value <= most;
}

// NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): the ranges are checked
static bool parse_launch(const char *line, Case *test, char target[16]) {
  uint32_t *grid = test->grid;
  return sscanf(line, "// launch: seed=%" SCNu64 " target=%15s level=%1d grid=%6u,%6u,%6u fallbacks=%2d shared=%4d",
                &test->seed, target, &test->level, &grid[0], &grid[1], &grid[2], &test->fallbacks,
                &test->shared_kib) >= 6 &&
         test->fallbacks >= 0 && is_within(test->level, 0, 3) && is_within(grid[0], 1, LARGEST_GRID) &&
         is_within(grid[1], 1, LARGEST_GRID) && is_within(grid[2], 1, LARGEST_GRID);
}

static bool parse_argument(const char *line, CaseArgument *argument) {
  if (sscanf(line, "// number: %" SCNd64, &argument->bits) == 1)
    return true;
  int signed_zeros = 0;
  int found =
      sscanf(line, "// buffer: count=%" SCNd64 " skip=%" SCNd64 " bound=%" SCNd64 " ulps=%" SCNd64 " signed-zeros=%1d",
             &argument->count, &argument->skip, &argument->bound, &argument->ulps, &signed_zeros);
  argument->is_buffer = true;
  argument->signed_zeros = signed_zeros;
  return found == 5 && is_within(argument->count, 1, LARGEST_BUFFER) && is_within(argument->skip, 0, LARGEST_BUFFER) &&
         is_within(argument->bound, 0, INT64_MAX / 2) && argument->ulps >= 0;
}
// NOLINTEND(bugprone-unchecked-string-to-number-conversion)

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static TileStatus parse_comments(Arena *arena, const SourceFile *file, Case *test) {
  TileContext *context = tile_arena_context(arena);
  *test = (Case){0};
  Location location = {file, 1, 1};
  for (const char *line = file->text.data; line; location.line++) {
    if (starts_with(line, "// launch:")) {
      char target[16];
      if (!parse_launch(line, test, target))
        return tile_error(
            context, location,
            "expected 'launch: seed=N target=NAME level=0..3 grid=X,Y,Z [fallbacks=N [shared=KIB]] [mattr=LIST]'");
      const char *features = strstr(tile_duplicate_string(arena, line, strcspn(line, "\r\n")), " mattr=");
      test->features = features ? features + strlen(" mattr=") : NULL;
      TILE_TRY(tile_target_find(context, target, &test->target));
    } else if (starts_with(line, "// buffer:") || starts_with(line, "// number:")) {
      CaseArgument argument = {0};
      if (!parse_argument(line, &argument))
        return tile_error(context, location,
                          "expected 'number: N' or 'buffer: count=N skip=N bound=N ulps=N signed-zeros=0|1'");
      VECTOR_PUSH(arena, &test->arguments, argument);
    }
    line = strchr(line, '\n');
    line = line ? line + 1 : NULL;
  }
  return test->target ? TILE_OK : tile_error(context, (Location){file}, "expected a comment '// launch: ...'");
}

static TileStatus check_parameters(const Case *test, const Op *entry) {
  Values parameters = tile_region(entry, 0)->arguments;
  if (parameters.count != test->arguments.count)
    return tile_op_error(entry, "the entry has %zu parameters, but the comments describe %zu", parameters.count,
                         test->arguments.count);
  for (size_t i = 0; i < parameters.count; i++) {
    const Type *type = parameters.items[i]->type;
    if (type->kind != TYPE_TILE || (type->element->kind == TYPE_POINTER) != test->arguments.items[i].is_buffer)
      return tile_op_error(entry, "parameter %zu is not of the kind that its comment describes", i);
  }
  return TILE_OK;
}

static void destroy_module(void *module) {
  tile_module_destroy(module);
}

TileStatus fuzz_read_case(Arena *arena, const SourceFile *file, Case *test, Module **module) {
  TILE_TRY(parse_comments(arena, file, test));
  Modules modules = {0};
  TILE_TRY(tile_parse_text(arena, file->name, file->text, (ParseOptions){0}, &modules));
  for (size_t i = 0; i < modules.count; i++)
    tile_arena_defer(arena, destroy_module, modules.items[i]);
  if (modules.count != 1 || !modules.items[0]->body.last || modules.items[0]->body.last->kind != OP_ENTRY)
    return tile_error(tile_arena_context(arena), NO_LOCATION, "expected one module that ends in an entry");
  *module = modules.items[0];
  return check_parameters(test, (*module)->body.last);
}

static void forget_names_of(Values values) {
  for (size_t i = 0; i < values.count; i++)
    values.items[i]->name = NULL;
}

static void forget_names_within(Block *block) {
  forget_names_of(block->arguments);
  FOR_EACH_OP (op, block) {
    forget_names_of(op->results);
    for (size_t i = 0; i < op->regions.count; i++)
      forget_names_within(tile_region(op, i));
  }
}

void fuzz_forget_names(Module *module) {
  forget_names_within(&module->body);
}

static uint64_t random_integer(uint64_t kind, uint64_t bits, int width) {
  uint64_t power = (uint64_t)1 << bits % (uint64_t)width;
  switch (kind % 8) {
  case 0:
  case 1:
  case 2:
    return bits % 9;
  case 3:
    return -(bits % 5);
  case 4:
    return power - (bits >> 63);
  case 5:
    return (low_mask(width) >> 1) + bits % 3;
  default:
    return bits;
  }
}

static double random_float(uint64_t kind, uint64_t bits, const Type *element) {
  static const double special[] = {0, -0.0, INFINITY, -INFINITY, NAN, 1, -1, 0.5};
  int width = tile_type_bits(element);
  double any = tile_float_decode(tile_float_format(element), bits & low_mask(width));
  switch (kind % 16) {
  case 0:
    return special[bits % COUNT_OF(special)];
  case 1:
    return isnan(any) ? NAN : any;
  case 2: // the smallest numbers, many of them subnormal
    return tile_float_decode(tile_float_format(element), bits & low_mask(width * 3 / 4));
  case 3:
  case 4:
  case 5:
    return (double)sign_extend(bits, 6) / 2;
  default:
    return ldexp((double)(int64_t)bits, -60);
  }
}

uint64_t fuzz_random_element(uint64_t *state, const Type *element, int64_t bound) {
  uint64_t bits = fuzz_random(state);
  int64_t whole = bound ? (int64_t)(bits % (2 * (uint64_t)bound + 1)) - bound : 0;
  int width = tile_type_bits(element);
  if (tile_type_is_integer(element))
    return (bound ? (uint64_t)whole : random_integer(fuzz_random(state), bits, width)) & low_mask(width);
  FloatFormat format = tile_float_format(element);
  double value = bound ? (double)whole : random_float(fuzz_random(state), bits, element);
  if (bound && !whole && format == FLOAT_E8M0)
    value = 1;
  return tile_float_encode(format, value, FLOAT_TOWARD_ZERO, false);
}
