// Buffers as a GPU leaves them, which the stand-ins never do: chunks interleave, and each multiprocessor has its clock.
#include "Trace/Decode.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <string.h>

enum { BEGIN = 1, END };

static TraceRecord header(uint32_t size, uint32_t x, uint16_t multiprocessor) {
  TraceRecord record;
  memcpy(&record, &(TraceHeader){size, x, 0, 0, multiprocessor, 8, TILE_TRACE_ROLE_PRODUCER | 1 << TRACE_ROLE_BITS},
         sizeof record);
  return record;
}

// The timer's low half wraps 100 ns in.
static TraceRecord anchor(uint64_t nanoseconds, uint64_t clock) {
  uint64_t time = ((uint64_t)7 << 32) - 100 + nanoseconds;
  return (TraceRecord){TRACE_ANCHOR | (uint32_t)(time >> 32), (uint32_t)time, clock};
}

static TileStatus decode(Arena *arena, const TraceRecord *records, size_t count, TileTraceLaunch *launch) {
  TraceDescriptor events[] = {{"range", TILE_TRACE_BEGIN}, {"range", TILE_TRACE_END, .begin = BEGIN}};
  *launch = (TileTraceLaunch){0};
  return tile_trace_decode(arena, arena, &(TraceTable){"m", {events, 2}}, records, count, launch, &(uint64_t){0});
}

static void clocks_of_different_rates_meet_on_one_time_line(void **state) {
  (void)state;
  TraceRecord records[] = {
      header(3, 0, 5),     anchor(0, 1000),     {BEGIN, 0, 1200},                       // 2 cycles a nanosecond
      header(6, 1, 9),     anchor(300, 500000), {BEGIN, 0, 500100}, {END, 0, 500300},   // 1
      anchor(700, 500400), {12345, 0, 0},                                               // never written
      header(4, 0, 5),     anchor(900, 2800),   {END, 0, 2790},     anchor(1000, 3000), // stamped before its claim
  };
  TileContext *context = NULL;
  assert_int_equal(tile_context_create(NULL, NULL, &context), TILE_OK);
  Arena *arena = tile_arena_create(context);
  TileTraceLaunch launch;
  assert_int_equal(decode(arena, records, COUNT_OF(records), &launch), TILE_OK);
  assert_int_equal(launch.event_count, 4);
  assert_int_equal(launch.duration, 1000);
  assert_int_equal(launch.events[0].time, 100);
  assert_int_equal(launch.events[0].duration, 795);
  assert_int_equal(launch.events[2].time, 400);
  assert_int_equal(launch.events[2].duration, 200);
  const TileTraceEvent *last = &launch.events[3];
  assert_true(last->block[0] == 1 && last->multiprocessor == 9 && last->warp == 8 && last->cluster_rank == 1 &&
              last->role == TILE_TRACE_ROLE_PRODUCER && last->track == 1);

  const struct {
    size_t index;
    TraceRecord record;
  } damages[] = {{0, header(0, 0, 5)}, {9, header(5, 0, 5)}, {1, {BEGIN}}, {2, {3}}, {2, {0}}, {2, {END}}};
  for (size_t i = 0; i < COUNT_OF(damages); i++) {
    TraceRecord *damaged = tile_duplicate(arena, records, sizeof records);
    damaged[damages[i].index] = damages[i].record;
    assert_int_equal(decode(arena, damaged, COUNT_OF(records), &launch), TILE_ERROR_DEVICE);
  }
  tile_context_destroy(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(clocks_of_different_rates_meet_on_one_time_line)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
