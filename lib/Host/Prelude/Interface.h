#ifndef TILE_HOST_INTERFACE
#define TILE_HOST_INTERFACE

#include <stddef.h>
#include <stdint.h>

// It is laid out as DLPack's DLTensor, so a pointer to one of those will do.
typedef struct TileHostTensor {
  void *data;
  int32_t device_type, device_id; // 2 and the GPU's ordinal, or 13 for managed memory
  int32_t rank;
  uint8_t code, bits;             // the code is 0 for integers, 2 for floats and 4 for bfloat16
  uint16_t lanes;                 // 1, or 2 if sizes and strides count pairs of 4-bit elements
  const int64_t *shape, *strides; // in elements; no strides means contiguous
  uint64_t byte_offset;
} TileHostTensor;

// Gives `size` bytes for the output that `tensor`, a TileHostTensor without data, describes. They are the caller's.
typedef void *(*TileHostAllocate)(void *user_data, const char *name, const void *tensor, size_t size);

typedef struct TileHostOptions {
  void *stream;              // a CUstream of the thread's current context
  TileHostAllocate allocate; // for each output that is passed as NULL
  void *user_data;
  char error[512]; // says why a call has failed
} TileHostOptions;

// What a call returns. The numbers are those of TileStatus.
enum {
  TILE_HOST_OK = 0,
  TILE_HOST_BAD_ARGUMENT = 1,
  TILE_HOST_NO_DRIVER = 3,
  TILE_HOST_DEVICE_FAILED = 5,
  TILE_HOST_NO_MEMORY = 6,
  TILE_HOST_MISSING_ARGUMENT = 10,
};

#endif
