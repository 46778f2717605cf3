// The core of the public API of libTileCodegen: contexts, values, modules and compiling. See docs/embedding.md.
//
// An out-parameter gives a handle, which the caller destroys, unless the function says that it lends. It is NULL after
// a failure. Arguments are borrowed only for the call, unless the function says otherwise. An options struct begins
// with its own size, so that it can grow; zero selects each field's default, and NULL selects all of them.
#ifndef TILE_CODEGEN_H
#define TILE_CODEGEN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define TILE_CHECKED __attribute__((warn_unused_result))
#else
#define TILE_CHECKED
#endif

/// How a call ended. A failing call has also sent its reason to the context's diagnostic handler.
typedef enum TileStatus {
  TILE_OK = 0,
  TILE_ERROR_INPUT = 1,       ///< A module, file or argument is malformed.
  TILE_ERROR_UNSUPPORTED = 2, ///< The input is valid, but this build or target cannot handle it.
  TILE_ERROR_NOT_FOUND = 3,   ///< The driver, a GPU, ptxas or libdevice is missing.
  TILE_ERROR_IO = 4,          ///< A file or a child process failed.
  TILE_ERROR_DEVICE = 5,      ///< A kernel failed to link, launch or run.
  TILE_ERROR_MEMORY = 6,      ///< The host ran out of memory.
  TILE_ERROR_INTERNAL = 7,    ///< A fault in TileCodegen.
  TILE_ERROR_UNKEYABLE = 8,   ///< A compile-time value is a pointer or a tensor, which have no canonical encoding.
  TILE_ERROR_DUPLICATE = 9,   ///< A parameter was given two values.
  TILE_ERROR_MISSING = 10,    ///< A parameter without a default was given none.
  TILE_ERROR_UNDECLARED = 11, ///< A value is for no parameter.
} TileStatus;

typedef enum TileSeverity {
  TILE_SEVERITY_ERROR = 0,
  TILE_SEVERITY_WARNING = 1,
  TILE_SEVERITY_NOTE = 2,   ///< Adds to the diagnostic before it.
  TILE_SEVERITY_MISSED = 3, ///< A remark on a choice that costs speed.
  TILE_SEVERITY_PASSED = 4, ///< A remark on an optimisation that was applied.
} TileSeverity;

/// One message. Its strings are valid only during the call of the handler.
typedef struct TileDiagnostic {
  TileSeverity severity;
  const char *message;
  const char *file;        ///< NULL when the message has no place.
  unsigned line, column;   ///< From 1; 0 when unknown.
  const char *source_line; ///< The text of that line, not terminated; NULL when the source is not at hand.
  size_t source_line_size;
  const char *name; ///< For a remark, a stable identifier such as "NarrowAccess"; otherwise NULL.
} TileDiagnostic;

typedef void (*TileDiagnosticHandler)(const TileDiagnostic *diagnostic, void *user_data);

/// Owns all state of the library. One thread uses a context at a time; separate contexts run in parallel.
typedef struct TileContext TileContext;

/// Makes a context that sends diagnostics to `handler`, or drops them if it is NULL.
TILE_CHECKED TileStatus tile_context_create(TileDiagnosticHandler handler, void *user_data, TileContext **context);

/// Frees the context and everything that was made in it. NULL is allowed.
void tile_context_destroy(TileContext *context);

/// The library's version, such as "0.2.0".
const char *tile_version(void);

// ---- Arguments ----

typedef enum TileArgumentKind {
  TILE_ARGUMENT_INTEGER = 1, ///< `as.integer`
  TILE_ARGUMENT_FLOAT = 2,   ///< `as.real`
  TILE_ARGUMENT_BOOL = 3,    ///< `as.integer`, true unless zero
  TILE_ARGUMENT_TYPE = 4,    ///< `as.type`, as the text form writes it, such as "f16"
  TILE_ARGUMENT_LIST = 5,    ///< `count` of `as.items`, whose names are ignored
  TILE_ARGUMENT_MAP = 6,     ///< `count` of `as.items`, with distinct names, in any order
  TILE_ARGUMENT_TENSOR = 7,  ///< `as.tensor`, which points to a DLTensor of DLPack 0.6 or later; only for run time
  TILE_ARGUMENT_POINTER = 8, ///< `as.pointer`, an address on a GPU or from tile_device_map; only for run time
} TileArgumentKind;

/// A value for a parameter, or an item of a list or map. It owns nothing, and its layout is fixed.
typedef struct TileArgument {
  const char *name; ///< Without `$` or `%`; NULL for an argument that goes by its position.
  TileArgumentKind kind;
  size_t count;
  union {
    int64_t integer;
    double real;
    const char *type;
    const struct TileArgument *items;
    const void *tensor;
    const void *pointer;
  } as;
} TileArgument;

/// An integer argument.
static inline TileArgument tile_integer(const char *name, int64_t value) {
  TileArgument argument = {name, TILE_ARGUMENT_INTEGER, 0, {value}};
  return argument;
}

/// A boolean argument.
static inline TileArgument tile_bool(const char *name, int value) {
  TileArgument argument = {name, TILE_ARGUMENT_BOOL, 0, {value != 0}};
  return argument;
}

/// A floating-point argument.
static inline TileArgument tile_float(const char *name, double value) {
  TileArgument argument = {name, TILE_ARGUMENT_FLOAT, 0, {0}};
  argument.as.real = value;
  return argument;
}

/// A type as an argument.
static inline TileArgument tile_type(const char *name, const char *type) {
  TileArgument argument = {name, TILE_ARGUMENT_TYPE, 0, {0}};
  argument.as.type = type;
  return argument;
}

/// A list as an argument.
static inline TileArgument tile_list(const char *name, const TileArgument *items, size_t count) {
  TileArgument argument = {name, TILE_ARGUMENT_LIST, count, {0}};
  argument.as.items = items;
  return argument;
}

/// A map as an argument.
static inline TileArgument tile_map(const char *name, const TileArgument *items, size_t count) {
  TileArgument argument = {name, TILE_ARGUMENT_MAP, count, {0}};
  argument.as.items = items;
  return argument;
}

/// A DLTensor as an argument.
static inline TileArgument tile_tensor(const char *name, const void *dl_tensor) {
  TileArgument argument = {name, TILE_ARGUMENT_TENSOR, 0, {0}};
  argument.as.tensor = dl_tensor;
  return argument;
}

/// An address on a GPU as an argument.
static inline TileArgument tile_pointer(const char *name, const void *address) {
  TileArgument argument = {name, TILE_ARGUMENT_POINTER, 0, {0}};
  argument.as.pointer = address;
  return argument;
}

/// Lends the item of that name in a map, or gives NULL.
const TileArgument *tile_argument_find(const TileArgument *map, const char *name);

// ---- Modules ----

/// Verified Tile IR. It belongs to the context that it was made in, which also takes its diagnostics.
typedef struct TileModule TileModule;

/// Reads one module of text or bytecode, told apart by content. Diagnostics call it `file_name`, which may be NULL.
TILE_CHECKED TileStatus tile_module_parse(TileContext *context, const char *file_name, const void *source, size_t size,
                                          TileModule **module);

/// Substitutes the module's compile-time parameters: those given, and the defaults of the rest. A failure leaves the
/// module as it was.
TILE_CHECKED TileStatus tile_module_specialize(TileModule *module, const TileArgument *values, size_t count);

/// Runs a pipeline such as "canonicalize,cse" for `target`, or for "sm_90" if that is NULL. `tile-opt --list-passes`
/// names the passes, which may change between versions. After a failure the module can only be destroyed.
TILE_CHECKED TileStatus tile_module_run_passes(TileModule *module, const char *pipeline, const char *target);

/// Lends the module as terminated text, until it is destroyed.
TILE_CHECKED TileStatus tile_module_text(TileModule *module, const char **text);

/// Lends the module as bytecode of a version such as 13.3, until it is destroyed.
TILE_CHECKED TileStatus tile_module_bytecode(TileModule *module, int major, int minor, const void **bytes,
                                             size_t *size);

/// Frees the module before its context does. NULL is allowed.
void tile_module_destroy(TileModule *module);

// ---- Compiling ----

/// See Cache.h.
typedef struct TileCache TileCache;

typedef enum TileOptimization {
  TILE_OPTIMIZE_DEFAULT = 0, ///< As -O3.
  TILE_OPTIMIZE_0 = 1,
  TILE_OPTIMIZE_1 = 2,
  TILE_OPTIMIZE_2 = 3,
  TILE_OPTIMIZE_3 = 4,
} TileOptimization;

typedef struct TileCompileOptions {
  size_t struct_size;    ///< sizeof(TileCompileOptions)
  const char *target;    ///< "sm_90"
  TileCache *cache;      ///< None. It must outlive all that is made with it.
  const char *libdevice; ///< The path of NVIDIA's libdevice; searched for by default.
  const char *ptxas;     ///< The path of ptxas; searched for by default.
  TileOptimization optimization;
  int line_info;        ///< If not zero, the code is mapped to source lines, for profilers.
  int ptx_only;         ///< If not zero, no cubin is made, and so no assembler is needed.
  int max_shared_kib;   ///< If not zero, the most shared memory to use, as --max-shared. It overrides TILE_MAX_SHARED.
  const char *features; ///< Such as "-tma,+tcgen05", as -mattr. It is applied after TILE_MATTR.
} TileCompileOptions;

/// Whether what is compiled in the context uses the cache that its options name. At first it does.
void tile_context_set_caching(TileContext *context, int uses_cache);
int tile_context_caching(const TileContext *context);

/// Sets `*rewritten` to `ptx`, or to other terminated text, which is copied. Any status but TILE_OK fails the compile.
typedef TileStatus (*TilePtxHook)(void *user_data, const char *ptx, size_t size, const char **rewritten);

/// Sets the context's one hook, or with NULL removes it. The hook sees all PTX that is made in the context, before it
/// is assembled. No cache can know what a hook does, so none is used while there is one.
void tile_context_set_ptx_hook(TileContext *context, TilePtxHook hook, void *user_data);

/// The hook, or NULL. `user_data` may be NULL.
TilePtxHook tile_context_ptx_hook(const TileContext *context, void **user_data);

/// Compiled code. It belongs to no context, and any number of threads may use it.
typedef struct TileArtifact TileArtifact;

/// Compiles every entry of a module that has no parameters left. A hit in the cache gives no remarks.
TILE_CHECKED TileStatus tile_compile(const TileModule *module, const TileCompileOptions *options,
                                     TileArtifact **artifact);

/// Makes an artifact of a bare cubin and of the TILE_PART_SIGNATURES that went with it. Both are copied.
TILE_CHECKED TileStatus tile_artifact_from_cubin(TileContext *context, const void *cubin, size_t size,
                                                 const char *signatures, TileArtifact **artifact);

typedef enum TilePart {
  TILE_PART_SIGNATURES = 0, ///< Tile IR text with an empty entry for each kernel: what it takes to launch them.
  TILE_PART_CUBIN = 1,
  TILE_PART_DEVICE_SOURCE = 2, ///< PTX
  TILE_PART_HOST_SOURCE = 3,
  TILE_PART_ALL_SOURCE = 4, ///< Both sources, a blank line apart; empty, but not absent, without either.
} TilePart;

/// Lends a terminated part until the artifact is destroyed. A part that it lacks is NULL, of size 0. Sources of a
/// cached artifact are read at the first request. `size` may be NULL.
TILE_CHECKED TileStatus tile_artifact_part(TileContext *context, TileArtifact *artifact, TilePart part,
                                           const char **bytes, size_t *size);

/// Frees the artifact. Kernels that were loaded from it stay valid. NULL is allowed.
void tile_artifact_destroy(TileArtifact *artifact);

#ifdef __cplusplus
}
#endif
#endif
