#include "Host/Queue.h"

#include <stdlib.h>

enum { MOST_QUEUED_MIB = 256 };

typedef struct {
  const TileKernel *kernel; // NULL to zero a temporary, whose offset and size are the words
  const Location *location;
  uint32_t grid[3];
  // Three arrays, with an item for each parameter: its value, the bytes behind it, and whether it is a temporary, whose
  // value is an offset.
  uint64_t words[];
} QueuedLaunch;

static size_t words_for(const TileKernel *kernel) {
  return sizeof(QueuedLaunch) / sizeof(uint64_t) + (kernel ? 3 * kernel->parameter_count : 2);
}

void tile_queue_close(LaunchQueue *queue) {
  if (queue->words != queue->few)
    free(queue->words);
}

static bool grow(LaunchQueue *queue, CallState *call, size_t size) {
  size_t most = ((size_t)MOST_QUEUED_MIB << 20) / sizeof *queue->words;
  if (size > most)
    return fail(call, TILE_ERROR_MEMORY, "the launches of this call are past the limit of %d MiB", MOST_QUEUED_MIB);
  size_t capacity = 2 * size < most ? 2 * size : most;
  uint64_t *words = malloc(capacity * sizeof *words);
  if (!words)
    return fail(call, TILE_ERROR_MEMORY, "out of memory");
  memcpy(words, queue->words, queue->size * sizeof *words);
  tile_queue_close(queue);
  queue->words = words;
  queue->capacity = capacity;
  return true;
}

// NULL if there is no room.
static QueuedLaunch *append(LaunchQueue *queue, CallState *call, const TileKernel *kernel) {
  size_t size = queue->size + words_for(kernel);
  if (size > queue->capacity && !grow(queue, call, size))
    return NULL;
  QueuedLaunch *launch = (QueuedLaunch *)(queue->words + queue->size);
  queue->size = size;
  return launch;
}

void tile_queue_zero(LaunchQueue *queue, CallState *call, const TensorValue *temporary) {
  QueuedLaunch *zeroing = append(queue, call, NULL);
  if (!zeroing)
    return;
  zeroing->kernel = NULL;
  zeroing->words[0] = (uint64_t)temporary->offset;
  zeroing->words[1] = (uint64_t)temporary->bytes;
}

void tile_queue_add(LaunchQueue *queue, CallState *call, const TileKernel *kernel, const Location *location,
                    const int64_t *grid, const LaunchArgument *arguments) {
  QueuedLaunch *launch = append(queue, call, kernel);
  if (!launch)
    return;
  *launch = (QueuedLaunch){kernel, location, {(uint32_t)grid[0], (uint32_t)grid[1], (uint32_t)grid[2]}};
  for (size_t i = 0, count = kernel->parameter_count; i < count; i++) {
    const TensorValue *tensor = arguments[i].tensor;
    bool is_temporary = tensor && tensor->is_in_workspace;
    launch->words[i] = (uint64_t)(is_temporary ? tensor->offset : arguments[i].value);
    launch->words[count + i] = tensor ? (uint64_t)tensor->bytes : 0;
    launch->words[2 * count + i] = is_temporary;
  }
}

static TileStatus launch_one(TileContext *context, QueuedLaunch *launch, uint64_t workspace, void *stream) {
  size_t count = launch->kernel->parameter_count;
  const uint32_t *grid = launch->grid;
  for (size_t i = 0; i < count && workspace; i++)
    launch->words[i] += launch->words[2 * count + i] ? workspace : 0;
  TileStatus status = tile_dispatch(
      context, &(Dispatch){launch->kernel, {grid[0], grid[1], grid[2]}, launch->words, launch->words + count, stream});
  if (status != TILE_OK)
    tile_report(context, TILE_SEVERITY_NOTE, *launch->location, "launched here");
  return status;
}

static TileStatus zero(TileContext *context, const Cuda *cuda, uint64_t address, size_t size, void *stream) {
  if (cuda)
    return tile_cuda_check_in(context, cuda, cuda->fill(address, 0, size, stream), "fill a temporary with zeros");
  memset((void *)(uintptr_t)address, 0, size);
  return TILE_OK;
}

static TileStatus launch_all(TileContext *context, const Cuda *cuda, LaunchQueue *queue, uint64_t workspace,
                             void *stream) {
  for (size_t at = 0; at < queue->size;) {
    QueuedLaunch *launch = (QueuedLaunch *)(queue->words + at);
    TILE_TRY(launch->kernel ? launch_one(context, launch, workspace, stream)
                            : zero(context, cuda, workspace + launch->words[0], launch->words[1], stream));
    at += words_for(launch->kernel);
  }
  return TILE_OK;
}

static TileStatus launch_on_host(TileContext *context, const TileProgram *program, LaunchQueue *queue, size_t size) {
  void *workspace = aligned_alloc(TEMPORARY_ALIGNMENT, size);
  if (!workspace)
    return tile_fail(context, TILE_ERROR_MEMORY, program->entry->source->location,
                     "cannot allocate %zu bytes for the temporaries", size);
  // A kernel that reads what none has written then gives NaNs, and not answers that happen to be right.
  memset(workspace, 0xff, size);
  TileStatus status = launch_all(context, NULL, queue, (uintptr_t)workspace, NULL);
  free(workspace);
  return status;
}

// The memory is taken and given back in the stream's order, so a graph that captures the stream owns it too.
TileStatus tile_queue_launch(TileContext *context, const TileProgram *program, const CallState *call,
                             LaunchQueue *queue) {
  const Cuda *cuda = program->device->cuda;
  void *stream = call->options->stream;
  if (!call->most_in_use)
    return launch_all(context, cuda, queue, 0, stream);
  if (!cuda)
    return launch_on_host(context, program, queue, (size_t)call->most_in_use);
  uint64_t workspace = 0;
  TileStatus status = TILE_OK;
  CudaScope outer = tile_cuda_enter(cuda);
  CudaResult result = cuda->pool_allocate(&workspace, (size_t)call->most_in_use, program->pool, stream);
  if (!result) {
    status = launch_all(context, cuda, queue, workspace, stream);
    result = cuda->pool_release(workspace, stream);
  }
  tile_cuda_leave(cuda, outer);
  TILE_TRY(status);
  return tile_cuda_check_in(context, cuda, result, "get memory for the temporaries");
}
