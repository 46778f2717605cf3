// Runs kernels: on a device, from a function that specialises, tunes and compiles them when they are first called.
//
// Devices, kernels and functions belong to no context, and any number of threads may use one, each with a context of
// its own, which only receives the diagnostics. Destroy functions and kernels before their device and their cache.
#ifndef TILE_JIT_H
#define TILE_JIT_H

#include "tile/Builder.h"
#include "tile/Cache.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Devices ----

/// A GPU, whose tensors are kDLCUDA or kDLCUDAManaged, or a stand-in, whose tensors are kDLCPU.
typedef struct TileDevice TileDevice;

typedef enum TileDeviceKind {
  TILE_DEVICE_AUTO = 0, ///< The GPU if there is one, else the interpreter.
  TILE_DEVICE_INTERPRETER = 1,
  TILE_DEVICE_SIMULATOR = 2, ///< Runs the PTX on the host.
  TILE_DEVICE_CUDA = 3,
} TileDeviceKind;

typedef enum TileDeviceFlag {
  /// The interpreter also fails a launch for a race between blocks, or for the use of an undefined element.
  TILE_DEVICE_CHECK = 1,
} TileDeviceFlag;

/// It is valid only during the callback, and later versions may add fields.
typedef struct TileLaunchProgress {
  uint64_t done, total; ///< Tile blocks.
} TileLaunchProgress;

typedef struct TileDeviceOptions {
  size_t struct_size; ///< sizeof(TileDeviceOptions)
  const char *target; ///< What to compile for: the GPU at hand, or "sm_90" on the simulator.
  /// Takes what kernels print on the interpreter and the simulator. It must not use the device.
  void (*print)(void *user_data, const char *text, size_t size);
  void *user_data;
  /// Called a few times a second during a long launch on the interpreter or the simulator. Anything but zero stops the
  /// launch, which then fails. It must not use the device.
  int (*progress)(const TileLaunchProgress *progress, void *user_data);
  uint64_t flags; ///< Of TileDeviceFlag.
} TileDeviceOptions;

/// A GPU device works, from any thread, in the CUDA context that is current now, which must outlive it. If there is
/// none, the first GPU's primary context is made current.
TILE_CHECKED TileStatus tile_device_create(TileContext *context, TileDeviceKind kind, const TileDeviceOptions *options,
                                           TileDevice **device);

/// Frees the device, and what is still allocated on it. NULL is allowed.
void tile_device_destroy(TileDevice *device);

/// Never TILE_DEVICE_AUTO.
TileDeviceKind tile_device_kind(const TileDevice *device);

/// Lends a name such as "the interpreter" or "NVIDIA H100 80GB HBM3".
const char *tile_device_name(const TileDevice *device);

/// The `device_id` of its tensors.
int tile_device_ordinal(const TileDevice *device);

/// Allocates memory for a tensor, aligned to 256 bytes. Tensors may as well be in memory of your own.
TILE_CHECKED TileStatus tile_device_allocate(TileContext *context, TileDevice *device, size_t size, void **memory);

/// Frees what tile_device_allocate gave. NULL is allowed.
void tile_device_free(TileDevice *device, void *memory);

/// Copies from the host to the device, and returns when the bytes are there.
TILE_CHECKED TileStatus tile_device_write(TileContext *context, TileDevice *device, void *to, const void *from,
                                          size_t size);

/// Copies from the device to the host. Synchronize first with any stream but the default one.
TILE_CHECKED TileStatus tile_device_read(TileContext *context, TileDevice *device, void *to, const void *from,
                                         size_t size);

/// Lends a DLTensor to the interpreter or the simulator until it is unmapped. `address` is what kernels there know it
/// by: it may be passed as a pointer argument, or be stored in another tensor. Reports call the tensor `name`. If
/// `is_read_only` is not zero, the interpreter refuses to write to it.
TILE_CHECKED TileStatus tile_device_map(TileContext *context, TileDevice *device, const char *name,
                                        const void *dl_tensor, int is_read_only, const void **address);

/// Ends what tile_device_map began. NULL is allowed.
void tile_device_unmap(TileDevice *device, const void *address);

/// Waits for a CUstream, or the default one if NULL, and reports the failure of any kernel on it.
TILE_CHECKED TileStatus tile_device_synchronize(TileContext *context, TileDevice *device, void *stream);

// ---- Kernels ----

/// One entry, loaded on a device.
typedef struct TileKernel TileKernel;

typedef struct TileLaunchOptions {
  size_t struct_size; ///< sizeof(TileLaunchOptions)
  uint64_t grid[3];   ///< Tile blocks in x, y and z: 1 each.
  void *stream;       ///< A CUstream. Other devices finish a launch before they return.
  /// If set, may change the grid to suit the kernel's compile-time values, which come as a map. Here a zero means that
  /// there is nothing to launch.
  void (*choose_grid)(void *user_data, const TileArgument *values, uint64_t grid[3]);
  void *user_data;
} TileLaunchOptions;

/// Loads an entry, or the only one if `entry` is NULL. A GPU needs a cubin or PTX, and the simulator PTX. The
/// interpreter runs only the kernels of functions.
TILE_CHECKED TileStatus tile_kernel_load(TileContext *context, TileDevice *device, TileArtifact *artifact,
                                         const char *entry, TileKernel **kernel);

/// Frees a kernel that tile_kernel_load gave, and that is no longer running. NULL is allowed.
void tile_kernel_destroy(TileKernel *kernel);

/// Launches with run-time arguments, by position and then by name: a tensor or pointer for each pointer, and a number
/// for each scalar. Parameters named `%x.shape0`, `%x.stride0` and so on take no argument: they are read from the
/// tensor `%x`. Every tensor is checked against all that the kernel assumes of it.
TILE_CHECKED TileStatus tile_kernel_launch(TileContext *context, TileKernel *kernel, const TileArgument *arguments,
                                           size_t count, const TileLaunchOptions *options);

/// Lends the compile-time values that the kernel was made with, tuned ones too, as a map.
const TileArgument *tile_kernel_values(const TileKernel *kernel);

/// Lends the kernel's code, or gives NULL on the interpreter.
TileArtifact *tile_kernel_artifact(const TileKernel *kernel);

// ---- Functions ----

/// A family of kernels, one for each set of compile-time values and each kind of tensors. It keeps all that it makes.
typedef struct TileFunction TileFunction;

/// Adds an entry to `builder`, and leaves it unfinished. Several threads may call it at once, and for the same
/// tile_builder_values it must build the same.
typedef TileStatus (*TileBuildCallback)(void *user_data, TileBuilder *builder);

typedef enum TileTuningOutcome {
  TILE_TUNING_TIMED = 0,
  TILE_TUNING_FAILED = 1, ///< It did not compile, load or run.
  TILE_TUNING_WRONG = 2,  ///< Its results differ from those of the first candidate that ran.
} TileTuningOutcome;

/// What became of one candidate. It is valid only during the callback, and later versions may add fields.
typedef struct TileTuningProgress {
  size_t done, total;         ///< Candidates, this one included.
  const TileArgument *values; ///< Its compile-time values, as a map.
  const char *description;    ///< Its tuned values, such as "TM = 64, TN = 128".
  const char *error;          ///< Why it was dropped, or NULL.
  double seconds;             ///< Of one launch, if it was timed.
  TileTuningOutcome outcome;
} TileTuningProgress;

typedef enum TileFunctionFlag {
  TILE_FUNCTION_STRICT = 1,  ///< Refuses names that are not declared.
  TILE_FUNCTION_TUNE = 2,    ///< A call with new shapes first tunes the parameters that it leaves open.
  TILE_FUNCTION_GENERIC = 4, ///< Assumes nothing of alignment and strides, and so makes fewer, slower kernels.
} TileFunctionFlag;

typedef struct TileFunctionOptions {
  size_t struct_size; ///< sizeof(TileFunctionOptions)
  const char *entry;  ///< The module's only one.
  /// How to compile. The target and the assembler are the device's. Without a cache nothing is kept on disk.
  const TileCompileOptions *compile;
  uint64_t flags; ///< Of TileFunctionFlag.
  /// How far a candidate's floats may be from the first's, as a share of the largest it wrote there: 0.01.
  double tolerance;
  /// Called after each candidate, on the calling thread. It must not call the function.
  void (*progress)(void *user_data, const TileTuningProgress *progress);
  void *user_data;
} TileFunctionOptions;

/// Makes a function of text or bytecode, which is copied. Its parameters are those of the entry, and then the module's
/// compile-time ones. Diagnostics call the source `file_name`, which may be NULL.
TILE_CHECKED TileStatus tile_function_from_source(TileContext *context, TileDevice *device, const char *file_name,
                                                  const void *source, size_t size, const TileFunctionOptions *options,
                                                  TileFunction **function);

/// Makes a function of a callback, which keeps `user_data`. `parameters` names the entry's and declares the
/// compile-time ones, as in "%x, %n, $T : type of %x, $TM : int = 128 tune [64, 128]". Code is cached by what the
/// callback builds.
TILE_CHECKED TileStatus tile_function_from_builder(TileContext *context, TileDevice *device, const char *parameters,
                                                   TileBuildCallback build, void *user_data,
                                                   const TileFunctionOptions *options, TileFunction **function);

/// Frees the function and its kernels, which must no longer be running. NULL is allowed.
void tile_function_destroy(TileFunction *function);

/// Lazy mode: lends the kernel for these arguments, which go by position and then by name. Run-time ones may be left
/// out. Of a tensor only the description is read, so its `data` may be NULL. It never tunes.
TILE_CHECKED TileStatus tile_function_kernel(TileContext *context, TileFunction *function,
                                             const TileArgument *arguments, size_t count, TileKernel **kernel);

/// Eager mode: finds or makes the kernel, and launches it. Tuning leaves the tensors as that one launch does. Lends the
/// kernel, unless `kernel` is NULL. If a parameter is left without a value and an argument's name is unknown, the
/// status is TILE_ERROR_UNDECLARED, and the message lists the names that exist.
TILE_CHECKED TileStatus tile_function_call(TileContext *context, TileFunction *function, const TileArgument *arguments,
                                           size_t count, const TileLaunchOptions *options, TileKernel **kernel);

typedef enum TileFunctionCounter {
  TILE_FUNCTION_BINDINGS = 0, ///< Calls that were not recognised as repeats.
  TILE_FUNCTION_KERNELS = 1,  ///< That it keeps.
  TILE_FUNCTION_TUNINGS = 2,  ///< Times that it ran candidates.
} TileFunctionCounter;

/// The count so far; zero for a counter that this version lacks.
uint64_t tile_function_counter(const TileFunction *function, TileFunctionCounter counter);

// ---- Bindings ----

/// Arguments, matched to a function's parameters. It belongs to the context that it was made in.
typedef struct TileBinding TileBinding;

/// Binds as tile_function_kernel does, and compiles nothing. The binding borrows the tensors.
TILE_CHECKED TileStatus tile_function_bind(TileContext *context, TileFunction *function, const TileArgument *arguments,
                                           size_t count, TileBinding **binding);

/// Lends the tensors and other run-time arguments that were given, as a map in the order of the parameters.
const TileArgument *tile_binding_arguments(const TileBinding *binding);

/// Lends the compile-time values, with defaults and undeclared ones, as a map sorted by name.
const TileArgument *tile_binding_values(const TileBinding *binding);

/// A hash of the compile-time values alone.
TileCacheKey tile_binding_key(const TileBinding *binding);

/// Frees the binding before its context does. NULL is allowed.
void tile_binding_destroy(TileBinding *binding);

#ifdef __cplusplus
}
#endif
#endif
