// The launches that a rehearsal has found. A plan makes them from this list, and so goes through its function only
// once.
#pragma once

#include "Host/Program.h"

typedef struct {
  uint64_t *words; // `few`, until that is too small
  size_t size, capacity;
  uint64_t few[512];
} LaunchQueue;

static inline void tile_queue_open(LaunchQueue *queue) {
  queue->words = queue->few;
  queue->size = 0;
  queue->capacity = COUNT_OF(queue->few);
}

void tile_queue_close(LaunchQueue *queue);

// Takes a launch that has been checked. If there is no room, the call fails.
void tile_queue_add(LaunchQueue *queue, CallState *call, const TileKernel *kernel, const Location *location,
                    const int64_t *grid, const LaunchArgument *arguments);

// Likewise takes the zeroing of a temporary.
void tile_queue_zero(LaunchQueue *queue, CallState *call, const TensorValue *temporary);

// Gets the memory for the call's temporaries, launches, and gives the memory back.
TILE_CHECKED TileStatus tile_queue_launch(TileContext *context, const TileProgram *program, const CallState *call,
                                          LaunchQueue *queue);
