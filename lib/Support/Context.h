// The context, and how running out of memory becomes a status.
//
// All of our memory comes from arenas, which belong to a context. An allocation never returns NULL: when the host has
// no memory, control returns to the innermost tile_protect, which frees the arenas made since it began.
#pragma once

#include "tile/Codegen.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>

#define TILE_TRY(call)                                                                                                 \
  do {                                                                                                                 \
    TileStatus tried_ = (call);                                                                                        \
    if (tried_ != TILE_OK)                                                                                             \
      return tried_;                                                                                                   \
  } while (0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct Arena Arena;

typedef enum { RANGES_UNLESS_EVENTS, RANGES_ALWAYS, RANGES_NEVER } AutomaticRanges; // as TileTraceChoice

// What a context decides for all that is compiled in it. A trace session saves and restores it whole.
typedef struct {
  bool skips_cache;
  TilePtxHook hook;
  void *hook_data;
  struct TileTraceSession *session; // the innermost that is active, or NULL
  AutomaticRanges automatic_ranges;
  bool drops_payloads;
} CodeSettings;

static inline bool tile_uses_cache(const CodeSettings *settings) {
  return !settings->skips_cache && !settings->hook && !settings->session;
}

// A small number for each way in which the settings trace a kernel; 0 if they do not.
static inline int tile_tracing_mode(const CodeSettings *settings) {
  return settings->session ? 1 + 2 * (int)settings->automatic_ranges + settings->drops_payloads : 0;
}

struct TileContext {
  TileDiagnosticHandler handler;
  void *user_data;
  CodeSettings settings;
  jmp_buf *recovery;
  Arena *arenas; // newest first
  uint64_t arenas_made;
  // For Limits.h.
  size_t held_bytes, most_bytes; // in all arenas
  uintptr_t stack_top;           // at the outermost tile_protect
  size_t stack_room;             // below that; 0 until it is needed
};

// What a jump to `recovery` passes.
enum { LEFT_WITHOUT_MEMORY = 1, LEFT_AFTER_REPORT };

// Every entry into the library that allocates goes through here.
TILE_CHECKED TileStatus tile_protect(TileContext *context, TileStatus (*work)(void *data), void *data);

_Noreturn void tile_out_of_memory(TileContext *context);
