// One interface to the three executors: the interpreter, the PTX simulator and a GPU.
//
// Open a device and call its methods, as in `device->methods->allocate(device, size, &address)`. A device, its buffers
// and its kernels go with the arena that it was opened in. Failures are reported to that arena's context.
#pragma once

#include "IR/IR.h"
#include "Runtime/CudaDriver.h"
#include "Sim/Sim.h"
#include "Support/Memory.h"
#include "Support/Progress.h"
#include "Target/Target.h"

typedef enum { DEVICE_AUTO, DEVICE_INTERP, DEVICE_SIM, DEVICE_CUDA } DeviceKind;

typedef struct {
  DeviceKind kind;      // DEVICE_AUTO is the GPU if there is one, else the interpreter
  const Target *target; // NULL for the GPU's own, or the default one
  // Receives what kernels print on the interpreter and the simulator; may be NULL. A GPU writes to standard output.
  void (*print)(Bytes text, void *data);
  void *print_data;
  uint64_t seed;     // of the simulator's schedule and timing
  Text *stats;       // if set, the simulator appends the counts of each launch
  bool checks;       // as for InterpLaunch
  Progress progress; // of launches on the interpreter and the simulator
  // For the simulator, when it runs PTX that is not ours.
  uint32_t dynamic_shared_size;
  SimWaiver waiver;
} DeviceOptions;

// Each device has its own kind of kernel, behind this one name.
typedef struct DeviceKernel DeviceKernel;

// Code in the forms at hand. The interpreter needs `module`, which must outlive the kernel. The simulator needs `ptx`.
// A GPU takes `cubin`, or else links `ptx`.
typedef struct {
  const Module *module;
  Bytes ptx, cubin;      // the PTX is terminated
  const char *file_name; // of the PTX, for diagnostics
  Arena *arena;          // that the kernel goes with: the device's, or one of its context that goes before it
  DeviceKernel *sibling; // an entry of the same code that has not run yet, and goes later; or NULL
} Image;

// A launch keeps its parameters on the stack.
enum { MAX_PARAMETERS = 512 };

typedef struct {
  uint32_t grid[3];       // tile blocks, each at least 1; the kernel knows its own threads
  const Bytes *arguments; // one for each parameter, little-endian, at its natural size
  size_t argument_count;
  void *stream; // the caller's CUstream, or NULL; other devices finish a launch before they return
} Launch;

typedef struct Device Device;

typedef struct {
  TileStatus (*allocate)(Device *device, uint64_t size, uint64_t *address);
  void (*release)(Device *device, uint64_t address);
  TileStatus (*copy_in)(Device *device, uint64_t address, const void *bytes, size_t size);
  TileStatus (*copy_out)(Device *device, uint64_t address, void *bytes, size_t size);
  // Each load has its own copy of the image's globals, or shares its sibling's.
  TileStatus (*load)(Device *device, const Image *image, const char *entry, DeviceKernel **kernel);
  TileStatus (*launch)(Device *device, DeviceKernel *kernel, const Launch *launch);
  TileStatus (*synchronize)(Device *device, void *stream);
  // Launches once, waits, and gives the time that the kernel took.
  TileStatus (*time)(Device *device, DeviceKernel *kernel, const Launch *launch, double *seconds);
  // The address of the TraceControl of a kernel that has one.
  TileStatus (*find_trace_control)(Device *device, DeviceKernel *kernel, uint64_t *address);
} DeviceMethods;

// The first member of each device's own structure.
struct Device {
  const DeviceMethods *methods;
  Arena *arena;
  DeviceOptions options;   // with the kind and the target that were chosen
  const char *description; // such as "the interpreter" or "NVIDIA H100 80GB HBM3"
  Memory *memory;          // NULL on a GPU
  const Cuda *cuda;        // NULL elsewhere
};

// A GPU device works in the calling thread's CUDA context, which must be current at each call. If the thread has none,
// it gets the first GPU's primary context.
TILE_CHECKED TileStatus tile_device_open(Arena *arena, const DeviceOptions *options, Device **device);

// Every launch on a GPU ends here. It needs the CUDA context, but neither the device's lock nor tile_protect.
TILE_CHECKED TileStatus tile_cuda_launch(TileContext *context, const Cuda *cuda, DeviceKernel *kernel,
                                         const Launch *launch);

// What each kind of device provides to tile_device_open.
TILE_CHECKED TileStatus tile_interp_device_open(Arena *arena, const DeviceOptions *options, Device **device);
TILE_CHECKED TileStatus tile_sim_device_open(Arena *arena, const DeviceOptions *options, Device **device);
// For DEVICE_AUTO, it returns TILE_ERROR_NOT_FOUND in silence when there is no GPU to use.
TILE_CHECKED TileStatus tile_cuda_device_open(Arena *arena, const DeviceOptions *options, Device **device);
