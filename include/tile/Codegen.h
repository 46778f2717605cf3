// The core of the public API of libTileCodegen.
#ifndef TILE_CODEGEN_H
#define TILE_CODEGEN_H

#include <stddef.h>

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

#ifdef __cplusplus
}
#endif
#endif
