// An internal error names the pass, and leaves a file that reproduces it.
#include "Asm/Asm.h"
#include "Driver/Compile.h"
#include "Support/File.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const char source[] = "entry @k(%p: tile<ptr<i32>>, %x: tile<i32>, %y: tile<i64>) {\n"
                             "  %sum = addi %x, %x : tile<i32>\n"
                             "  %t = store_ptr_tko weak %p, %sum : tile<ptr<i32>>, tile<i32> -> token\n"
                             "}\n";

typedef struct {
  TileContext *context;
  Text messages;
} Run;

static void collect(const TileDiagnostic *diagnostic, void *run) {
  tile_text_printf(&((Run *)run)->messages, "%s\n", diagnostic->message);
}

// A module that is spoiled after it was verified stands in for a faulty first pass.
static TileStatus compile_spoiled(void *data) {
  Run *run = data;
  Arena *arena = run->messages.arena = tile_arena_create(run->context);
  Modules modules = {0};
  TILE_TRY(tile_parse_text(arena, "k.mlir", (Bytes){source, strlen(source)}, (ParseOptions){0}, &modules));
  const Block *body = tile_region(modules.items[0]->body.first, 0);
  tile_op_set_operand(body->first, 1, tile_argument(body, 2));
  TileStatus status =
      tile_compile_to_ptx(modules.items[0], &(CompileOptions){tile_default_target(), 3}, arena, &(Compiled){0});
  assert_int_equal(status, TILE_ERROR_INTERNAL);
  assert_non_null(strstr(run->messages.data, "the pass '"));

  const char *command = "to reproduce it: tile-llc -mcpu=sm_90 -O3 ";
  char *path = strstr(run->messages.data, command);
  if (!path)
    return TILE_ERROR_NOT_FOUND;
  path += strlen(command);
  path[strcspn(path, "\n")] = '\0';
  Bytes saved = {0};
  TILE_TRY(tile_read_file(arena, path, &saved));
  assert_non_null(strstr(saved.data, "addi %x, %y"));
  assert_int_equal(remove(path), 0);
  path[strlen(path) - strlen("/00-input.mlir")] = '\0';
  assert_int_equal(remove(path), 0);
  return TILE_OK;
}

static void names_the_pass_and_saves_the_module(void **state) {
  (void)state;
  Run run = {0};
  assert_int_equal(tile_context_create(collect, &run, &run.context), TILE_OK);
  assert_int_equal(tile_protect(run.context, compile_spoiled, &run), TILE_OK);
  tile_context_destroy(run.context);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(names_the_pass_and_saves_the_module)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
