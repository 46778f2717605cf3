// From a module to PTX and a cubin, by way of the cache. docs/cache.md says what goes into each key.
#pragma once

#include "Driver/Keys.h"
#include "Runtime/CudaDriver.h"

// How to make code. Threads may share one.
typedef struct {
  CompileOptions options;
  TileCache *cache; // or NULL
  bool wants_cubin;
  const char *ptxas; // its path, or NULL to search
  const Cuda *cuda;  // if set, this driver links instead
  bool shows_ptx;    // the user may take the PTX elsewhere, where nothing enlarges its shared memory
  TileCacheKey identity, assembler_identity;
} Compiler;

// Leaves the target NULL if the options, which may be NULL, name none. The strings are copied.
TILE_CHECKED TileStatus tile_configure_compiler(Arena *arena, const TileCompileOptions *options, Compiler *compiler);

// Hashes the options and the toolchain, once all else is set.
void tile_identify_compiler(Arena *arena, Compiler *compiler);

// A kernel or program entry, or a PTX entry if no cubin was wanted.
struct TileArtifact {
  TileCache *cache; // or NULL
  CacheEntry *entry;
};

// What makes a program of a module's kernels.
typedef struct {
  Bytes plan; // all that `complete` depends on, besides the kernels
  // Adds to the members of the kernels.
  TileStatus (*complete)(Arena *arena, EntryContents *contents, void *data);
  void *data;
} HostSide;

typedef struct {
  const Compiler *compiler;
  const Module *module;
  const TileArgument *values; // the canonical map that it was specialised with, or NULL
  // If set, takes the code. A cached cubin that it fails on is evicted and made anew, once.
  TileStatus (*load)(const TileArtifact *code, void *data);
  void *data;
  const HostSide *host; // or NULL
} CodeRequest;

// As tile_cache_obtain, but without a cache it builds the entry.
TILE_CHECKED TileStatus tile_obtain_entry(Arena *arena, TileCache *cache, const CacheRequest *request,
                                          CacheEntry **entry);

// The code lives as long as `arena`.
TILE_CHECKED TileStatus tile_obtain_code(Arena *arena, const CodeRequest *request, TileArtifact *code);

// A member that is at hand: the metadata, the cubin, or the PTX of code that has no cubin. Otherwise empty.
Bytes tile_code_member(const TileArtifact *code, Member member);

// In Artifact.c. The first gives the caller a reference of its own; the second refuses what passes have scheduled.
TILE_CHECKED TileStatus tile_share_code(TileContext *context, TileArtifact code, TileArtifact **artifact);
TILE_CHECKED TileStatus tile_require_standard(const Module *module);
