// The whole compile, from a verified module to PTX.
#pragma once

#include "IR/IR.h"
#include "Target/Features.h"

typedef struct {
  const Target *target;
  int opt_level; // 0 to 3
  bool line_info;
  bool keep_llvm;        // also give the LLVM IR as text
  bool verify_each;      // run the verifier after every pass
  const char *libdevice; // its path, or NULL to search
  const char *dump_dir;  // where to keep every stage, or NULL
  int fallbacks;         // for tests: schedule as if shared memory had already run out this many times
  TargetChanges changes;
} CompileOptions;

typedef struct {
  const char *name;
  int threads;
  int shared_bytes;
} KernelInfo;

typedef struct {
  Bytes ptx, llvm; // terminated
  VECTOR(KernelInfo) kernels;
} Compiled;

// Leaves `module` unchanged. What `compiled` points to lives in `arena`. Remarks go to the context's handler.
TILE_CHECKED TileStatus tile_compile_to_ptx(const Module *module, const CompileOptions *options, Arena *arena,
                                            Compiled *compiled);
