// The public kernel: an entry on a device, and the way from a call's arguments to its parameters.
//
// A call gives the inputs. Each parameter of the entry is an input, or a size or stride of an input that is a tensor:
// for (%x, %x.shape0, %scale), the inputs are x and scale.
#pragma once

#include "Runtime/Code.h"
#include "Runtime/SharedDevice.h"
#include "Runtime/Tensor.h"
#include "Runtime/TraceBuffer.h"

enum { LARGEST_GRID = (1 << 24) - 1 };

typedef enum { SOURCE_INPUT, SOURCE_SHAPE, SOURCE_STRIDE } Source;

typedef struct {
  Source source;
  int dim;
  size_t index; // among the entry's parameters
  TypeKind kind;
  int bits;
} Slot;

typedef struct {
  const char *name;
  Slot slot;
  FloatFormat format;    // of a float
  TypeKind pointee;      // of a pointer, as is the rest
  VECTOR(Slot) measures; // its sizes and strides that are parameters
  uint32_t read_strides;
  TensorFacts assumed;
} Input;

struct TileKernel {
  TileContext *owner; // of the arena, once the kernel is made
  Arena *arena;
  TileDevice *device;
  const char *name;
  TileArgument values;
  VECTOR(Input) inputs;
  size_t parameter_count;
  uint8_t parameter_sizes[MAX_PARAMETERS];
  const TileKernel *sibling; // of the same code, loaded earlier and destroyed later, whose globals it shares; or NULL
  TileArtifact code;         // without an entry on the interpreter
  const TraceTable *trace;   // NULL unless it was compiled in a trace session
  // These are in the device's context.
  Module *module; // on the interpreter
  Arena *loaded_arena;
  DeviceKernel *loaded;
};

// Whether `name` reads "BASE.shapeN" or "BASE.strideN". If so, gives the length of BASE, and the slot's source and dim.
bool tile_is_measure(const char *name, size_t *base_size, Slot *slot);

// Finds the named entry, or the only one if `name` is NULL.
TILE_CHECKED TileStatus tile_choose_entry(const Module *module, const char *name, Op **entry);

// Starts a kernel in a new arena of the module's context, which the caller destroys, and sorts out its inputs.
TILE_CHECKED TileStatus tile_kernel_plan(TileDevice *device, const Op *entry, const TileArgument *values,
                                         TileKernel **kernel);

// Writes into the entry what is true of this tensor, and has launches check it.
void tile_kernel_assume(Input *input, const Op *entry, const Tensor *tensor);

// These two load a planned kernel. The second takes the module over, unless a sibling has.
TILE_CHECKED TileStatus tile_kernel_load_code(const TileArtifact *code, void *kernel);
TILE_CHECKED TileStatus tile_kernel_load_module(TileKernel *kernel, Module *module);

// After TILE_OK, frees the kernel from its context, for tile_kernel_destroy. After a failure, destroys it.
TILE_CHECKED TileStatus tile_kernel_finish(TileKernel *kernel, TileStatus status);

// ---- Dispatch.c ----

// For a pointer that tile_device_map gave.
#define MAPPED_EXTENT SIZE_MAX

// A launch that has been checked. Both arrays have an item for each of the entry's parameters.
typedef struct {
  const TileKernel *kernel;
  uint32_t grid[3];      // at least 1 each
  uint64_t *words;       // whose low bytes are the arguments; they are changed
  const size_t *extents; // the bytes behind each pointer, or MAPPED_EXTENT; not read on a GPU
  void *stream;
  double *seconds; // as for tile_kernel_run
} Dispatch;

// Needs no tile_protect. On a GPU it takes no lock and allocates nothing, unless it times or traces.
TILE_CHECKED TileStatus tile_dispatch(TileContext *context, const Dispatch *dispatch);

// ---- Launch.c. These take one argument for each input, and need no tile_protect. ----

TILE_CHECKED TileStatus tile_kernel_check(TileContext *context, const TileKernel *kernel,
                                          const TileArgument *const *inputs);

// If `seconds` is set, it also waits, times the kernel and drops what it prints.
TILE_CHECKED TileStatus tile_kernel_run(TileContext *context, const TileKernel *kernel,
                                        const TileArgument *const *inputs, const TileLaunchOptions *options,
                                        double *seconds);
