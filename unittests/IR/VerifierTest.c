// Faults that only a pass can make, since neither text nor bytecode can express them.
#include "IR/Verifier.h"
#include "Asm/Asm.h"

#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static const char text[] = "entry @first(%c: tile<i1>, %i: tile<i32>) {\n"
                           "  if %c { %inner = negi %i : tile<i32> }\n"
                           "  %outer = absi %i : tile<i32>\n"
                           "}\n"
                           "entry @second(%j: tile<i32>) {}\n";

typedef struct {
  Op *entry, *inner, *outer;
} Ops;

typedef struct {
  void (*spoil)(Ops ops);
  const char *expected;
  TileContext *context;
  char message[256];
} Fault;

static void use_before_definition(Ops ops) {
  tile_op_set_operand(ops.inner, 0, tile_result(ops.outer, 0));
}

static void use_outside_region(Ops ops) {
  tile_op_set_operand(ops.outer, 0, tile_result(ops.inner, 0));
}

static void use_of_own_result(Ops ops) {
  tile_op_set_operand(ops.outer, 0, tile_result(ops.outer, 0));
}

static void use_across_entries(Ops ops) {
  Block *second = tile_region(ops.entry->next, 0);
  tile_op_place(ops.outer, second, second->first);
}

static void missing_operand(Ops ops) {
  tile_op_set_operand(ops.outer, 0, NULL);
}

static void missing_terminator(Ops ops) {
  tile_op_erase(ops.inner->next);
}

static void keep_message(const TileDiagnostic *diagnostic, void *data) {
  Fault *fault = data;
  snprintf(fault->message, sizeof fault->message, "%u: %s", diagnostic->line, diagnostic->message);
}

static TileStatus spoil_and_verify(void *data) {
  Fault *fault = data;
  Modules modules = {0};
  Arena *arena = tile_arena_create(fault->context);
  TILE_TRY(tile_parse_text(arena, "text", (Bytes){text, strlen(text)}, (ParseOptions){0}, &modules));
  Op *entry = modules.items[0]->body.first;
  Op *branch = tile_region(entry, 0)->first;
  fault->spoil((Ops){entry, tile_region(branch, 0)->first, branch->next});
  return tile_verify_module(modules.items[0]);
}

static void test_fault(void **state) {
  Fault *fault = *state;
  assert_int_equal(tile_context_create(keep_message, fault, &fault->context), TILE_OK);
  assert_int_equal(tile_protect(fault->context, spoil_and_verify, fault), TILE_ERROR_INPUT);
  assert_string_equal(fault->message, fault->expected);
  tile_context_destroy(fault->context);
}

#define FAULT(spoil, expected)                                                                                         \
  {                                                                                                                    \
    #spoil, test_fault, .initial_state = &(Fault) {                                                                    \
      spoil, expected                                                                                                  \
    }                                                                                                                  \
  }

int main(void) {
  const struct CMUnitTest tests[] = {
      FAULT(use_before_definition, "2: 'negi' uses operand 0 where its definition does not reach"),
      FAULT(use_outside_region, "3: 'absi' uses operand 0 where its definition does not reach"),
      FAULT(use_of_own_result, "3: 'absi' uses operand 0 where its definition does not reach"),
      FAULT(use_across_entries, "3: 'absi' uses operand 0 where its definition does not reach"),
      FAULT(missing_operand, "3: 'absi' lacks operand 0"),
      FAULT(missing_terminator, "2: 'if' has a region that does not end in a terminator"),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
