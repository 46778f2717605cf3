// The public device: a Device in a context of its own, which threads take turns to use.
#pragma once

#include "Runtime/Device.h"
#include "tile/Jit.h"

#include <pthread.h>

struct TileDevice {
  TileContext *context;
  Device *device;
  const Cuda *cuda; // NULL unless it is a GPU
  TileDeviceOptions options;
  pthread_mutex_t mutex; // guards the context, and what is below
  bool is_muted;
  VECTOR(void *) host_buffers;
};

// Takes the device, and enters its CUDA context. Until it is unlocked, its diagnostics go to `caller`, if there is one.
CudaScope tile_device_lock(TileDevice *device, const TileContext *caller);
void tile_device_unlock(TileDevice *device, CudaScope outer);

// Runs `work` under both the lock and tile_protect.
TILE_CHECKED TileStatus tile_with_device(TileContext *caller, TileDevice *device, TileStatus (*work)(void *data),
                                         void *data);

// Whether the stream is capturing a graph. To wait for it would then spoil the capture.
bool tile_device_is_capturing(const TileDevice *device, void *stream);

// Rows of bytes that lie alike on the device and on the host. The pitch is from `width` to INT32_MAX.
typedef struct {
  char *device, *host;
  size_t width, pitch, height;
  bool to_device;
} Rows;

// As tile_device_write and tile_device_read, but touches nothing between the rows.
TILE_CHECKED TileStatus tile_device_copy_rows(TileContext *context, TileDevice *device, Rows rows);
