#include "Support/Limits.h"

#include <pthread.h>

enum {
  UNCHECKED_STACK = 32768, // asking for the stack's bounds is slow, so shallow calls never do
  STACK_RESERVE = 65536,   // for the calls between two checks, and the diagnostic handler
  ASSUMED_STACK = MEBIBYTE,
  LARGEST_STACK = 256 * MEBIBYTE,
};

size_t tile_begin_budget(TileContext *context) {
  size_t outer = context->most_bytes;
  if (context->held_bytes + MEMORY_BUDGET < outer)
    context->most_bytes = context->held_bytes + MEMORY_BUDGET;
  return outer;
}

void tile_end_budget(TileContext *context, size_t outer) {
  context->most_bytes = outer;
}

// A coroutine has a stack of its own, of which the thread knows nothing.
static size_t stack_below(uintptr_t top) {
  pthread_attr_t attributes;
  void *bottom = NULL;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
  }
  size_t room = top - (uintptr_t)bottom;
  if (room > size)
    return ASSUMED_STACK;
  return room < LARGEST_STACK ? room : LARGEST_STACK;
}

void tile_check_stack(TileContext *context, Location location) {
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  if (here + UNCHECKED_STACK > context->stack_top)
    return;
  if (!context->stack_room)
    context->stack_room = stack_below(context->stack_top);
  if (context->stack_top - here + STACK_RESERVE > context->stack_room)
    tile_give_up(context, location,
                 "the chain of ops that depend on each other here is too long for the %zu KiB of this thread's stack",
                 context->stack_room / 1024);
}

void tile_give_up(TileContext *context, Location location, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tile_report_list(context, TILE_SEVERITY_ERROR, NULL, location, format, arguments);
  va_end(arguments);
  longjmp(*context->recovery, LEFT_AFTER_REPORT);
}
