#include "Sim/Sim.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

// Each warp takes a ticket, and stores it at its own place.
static const char tickets[] = ".version 9.0\n"
                              ".global .u32 counter = 100;\n"
                              ".entry k(.param .u64 output) .reqntid 256 {\n"
                              "  .reg .b32 %r<2>; .reg .b64 %x; .reg .pred %p;\n"
                              "  elect.sync _|%p, -1; /* one lane */\n"
                              "  @!%p bra done;\n"
                              "  atom.global.add.u32 %r0, [counter], 1;\n"
                              "  ld.param.u64 %x, [output];\n"
                              "  mov.u32 %r1, %warpid;\n"
                              "  mad.wide.u32 %x, %r1, 4, %x;\n"
                              "  st.global.u32 [%x], %r0;\n"
                              "done:\n"
                              "}";

enum { WARPS = 8 };

typedef struct {
  void (*test)(void *fixture);
  TileContext *context;
  Arena *arena;
  Memory *memory;
  uint64_t output;
  char message[256];
} Fixture;

typedef struct {
  uint32_t of_warp[WARPS];
} Tickets;

static void keep_message(const TileDiagnostic *diagnostic, void *data) {
  Fixture *fixture = data;
  snprintf(fixture->message, sizeof fixture->message, "%s", diagnostic->message);
}

static TileStatus protected_test(void *data) {
  Fixture *fixture = data;
  fixture->arena = tile_arena_create(fixture->context);
  fixture->memory = tile_memory_create(fixture->arena);
  TILE_TRY(tile_memory_allocate(fixture->memory, sizeof(Tickets), &fixture->output));
  fixture->test(fixture);
  return TILE_OK;
}

static void in_context(void **state) {
  Fixture *fixture = *state;
  assert_int_equal(tile_context_create(keep_message, fixture, &fixture->context), TILE_OK);
  assert_int_equal(tile_protect(fixture->context, protected_test, fixture), TILE_OK);
  tile_context_destroy(fixture->context);
}

static TileStatus load(Fixture *fixture, Bytes ptx, const char *entry, SimKernel **kernel) {
  return tile_sim_load(fixture->arena, fixture->memory, &(SourceFile){"test.ptx", ptx}, entry, NULL, kernel);
}

static SimKernel *load_tickets(Fixture *fixture) {
  SimKernel *kernel = NULL;
  assert_int_equal(load(fixture, (Bytes){tickets, strlen(tickets)}, "k", &kernel), TILE_OK);
  return kernel;
}

static Tickets take_tickets(Fixture *fixture, const SimKernel *kernel, uint64_t seed) {
  Bytes argument = {(const char *)&fixture->output, sizeof fixture->output};
  Tickets taken;
  assert_int_equal(tile_sim_launch(kernel, &(SimLaunch){{1, 1, 1}, &argument, 1, seed}), TILE_OK);
  assert_int_equal(tile_memory_read(fixture->memory, fixture->output, &taken, sizeof taken), TILE_OK);
  return taken;
}

static void the_seed_decides_the_schedule(void *fixture) {
  Tickets first = take_tickets(fixture, load_tickets(fixture), 1);
  Tickets again = take_tickets(fixture, load_tickets(fixture), 1);
  Tickets other = take_tickets(fixture, load_tickets(fixture), 2);
  assert_memory_equal(&first, &again, sizeof first);
  assert_memory_not_equal(&first, &other, sizeof first);
}

static void variables_last_from_launch_to_launch(void *fixture) {
  const SimKernel *kernel = load_tickets(fixture);
  assert_in_range(take_tickets(fixture, kernel, 0).of_warp[0], 100, 100 + WARPS - 1);
  assert_in_range(take_tickets(fixture, kernel, 0).of_warp[0], 100 + WARPS, 100 + 2 * WARPS - 1);
}

static void arguments_must_fit(void *data) {
  Fixture *fixture = data;
  const SimKernel *kernel = load_tickets(fixture);
  assert_int_equal(tile_sim_launch(kernel, &(SimLaunch){{1, 1, 1}}), TILE_ERROR_INPUT);
  assert_string_equal(fixture->message, "expected 1 arguments for 'k', found 0");
  assert_int_equal(tile_sim_launch(kernel, &(SimLaunch){{1, 1, 1}, &(Bytes){"four", 4}, 1}), TILE_ERROR_INPUT);
  assert_string_equal(fixture->message, "expected 8 bytes for parameter 0 of 'k', found 4");
}

static void the_entry_must_exist(void *data) {
  Fixture *fixture = data;
  SimKernel *kernel = NULL;
  assert_int_equal(load(fixture, (Bytes){tickets, strlen(tickets)}, "other", &kernel), TILE_ERROR_INPUT);
  assert_string_equal(fixture->message, "the PTX has no entry named 'other'");
}

static void every_truncation_is_an_error(void *data) {
  Fixture *fixture = data;
  for (size_t size = 0; size < strlen(tickets); size++) {
    SimKernel *kernel = NULL;
    fixture->message[0] = 0;
    assert_int_not_equal(load(fixture, (Bytes){tickets, size}, "k", &kernel), TILE_OK);
    assert_string_not_equal(fixture->message, "");
  }
}

#define TEST(function)                                                                                                 \
  {                                                                                                                    \
    #function, in_context, .initial_state = &(Fixture) {                                                               \
      function                                                                                                         \
    }                                                                                                                  \
  }

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(the_seed_decides_the_schedule), TEST(variables_last_from_launch_to_launch), TEST(arguments_must_fit),
      TEST(the_entry_must_exist),          TEST(every_truncation_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
