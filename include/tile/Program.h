// Runs and exports host programs: a module's kernels, and the host functions that launch them. See
// docs/host-programs.md.
//
// A program belongs to no context, and any number of threads may run one, each with a context of its own. Destroy it
// before its device and its cache.
#ifndef TILE_PROGRAM_H
#define TILE_PROGRAM_H

#include "tile/Jit.h"

#ifdef __cplusplus
extern "C" {
#endif

/// One host function, with its kernels loaded on a device.
typedef struct TileProgram TileProgram;

typedef struct TileProgramOptions {
  size_t struct_size; ///< sizeof(TileProgramOptions)
  const char *entry;  ///< The host function: the only public one to run, and all of them to compile.
  /// How to compile. For a program that is to run, the target and the assembler are the device's.
  const TileCompileOptions *compile;
  /// For tile_program_compile: code to take instead of compiling the kernels, such as a bare cubin. Its signatures must
  /// give the threads and the shared memory of each kernel that is launched.
  TileArtifact *kernels;
} TileProgramOptions;

/// Compiles and loads a host function of a module that has no parameters left. Takes the module over, also on failure.
TILE_CHECKED TileStatus tile_program_create(TileModule *module, TileDevice *device, const TileProgramOptions *options,
                                            TileProgram **program);

/// Compiles ahead of time, with no device. The artifact's signatures are the launch plan, and its host source is C
/// that needs only the CUDA driver.
TILE_CHECKED TileStatus tile_program_compile(const TileModule *module, const TileProgramOptions *options,
                                             TileArtifact **artifact);

/// Loads a host function of such an artifact, or its only one if `entry` is NULL, on a GPU or the simulator.
TILE_CHECKED TileStatus tile_program_load(TileContext *context, TileDevice *device, TileArtifact *artifact,
                                          const char *entry, TileProgram **program);

/// Lends the program's code, or gives NULL on the interpreter.
TileArtifact *tile_program_artifact(const TileProgram *program);

/// Frees a program that is no longer running, and the memory that it keeps for temporaries. NULL is allowed.
void tile_program_destroy(TileProgram *program);

typedef struct TileRunOptions {
  size_t struct_size; ///< sizeof(TileRunOptions)
  void *stream;       ///< A CUstream, which may be capturing a graph. Other devices finish before the call returns.
  /// Gives `size` bytes on the device for an output that was left out, or NULL if it cannot. `dl_tensor` has all but
  /// the data, and lasts for the callback. The memory is the caller's, also if the run then fails.
  void *(*allocate)(void *user_data, const char *name, const void *dl_tensor, size_t size);
  void *user_data;
} TileRunOptions;

/// Runs the host function with arguments by position and then by name. An optional tensor or an output is absent if it
/// is left out, or is a tensor of NULL. Nothing is launched unless all checks pass, those of later launches too.
TILE_CHECKED TileStatus tile_program_run(TileContext *context, TileProgram *program, const TileArgument *arguments,
                                         size_t count, const TileRunOptions *options);

typedef struct TileExportOptions {
  size_t struct_size;   ///< sizeof(TileExportOptions)
  const char *compiler; ///< The path or name of one program: $CC, or else "cc".
  /// Each list ends with NULL, and its items follow ours on the command line, unchanged and with no shell.
  const char *const *compile_options; ///< For the step from C source to an object.
  const char *const *link_options;    ///< For the step from that object to the library.
} TileExportOptions;

/// Builds the artifact's host source into a shared library at `path`, which is written whole or not at all.
TILE_CHECKED TileStatus tile_program_export(TileContext *context, TileArtifact *artifact, const char *path,
                                            const TileExportOptions *options);

#ifdef __cplusplus
}
#endif
#endif
