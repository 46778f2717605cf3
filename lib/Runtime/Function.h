// The JIT function.
//
// A call is first written down as its form (CallForm.c): all in it that can choose a kernel, just as it was given. A
// form that has been seen leads straight to a launch. Otherwise the call is bound (Binding.c), perhaps tuned (Tuner.c),
// and its values and its tensors' facts name a kernel, which is made if it is new. Threads make kernels outside the
// lock; the cache sees to it that only one of them compiles.
#pragma once

#include "Asm/Parameters.h"
#include "Runtime/Kernel.h"

struct TileFunction {
  TileContext *owner;
  Arena *arena;
  TileDevice *device;
  TileFunctionOptions options;
  Compiler compiler;
  Declarations declarations;
  // One of these two is set.
  Bytes source;
  TileBuildCallback build;
  const char *file_name;
  void *user_data;
  _Atomic uint64_t counters[TILE_FUNCTION_TUNINGS + 1];
  pthread_mutex_t mutex; // guards the owner, its arena and the maps
  Map forms, kernels;
};

struct TileBinding {
  Arena *arena;
  Match match;
  const Tensor **tensors; // for each declaration, or NULL
  TileArgument arguments, values;
};

// ---- CallForm.c ----

// Start one with a buffer and its capacity. The size counts on past that.
typedef struct {
  char *bytes;
  size_t capacity, size;
} CallForm;

// A call's mode is CALL_EAGER or 0, plus CALL_TRACED times its tile_tracing_mode.
enum { CALL_EAGER = 1, CALL_TRACED = 2 };

// False if the call is malformed, which binding will explain.
bool tile_write_call_form(const TileFunction *function, const TileArgument *arguments, size_t count, int mode,
                          CallForm *form);

// ---- Binding.c ----

TILE_CHECKED TileStatus tile_bind(Arena *arena, const TileFunction *function, const TileArgument *arguments,
                                  size_t count, TileBinding *binding);

// Adds all that kernels may depend on in the tensors, and, if asked, their sizes and strides.
void tile_key_add_tensors(KeyBuilder *key, const TileFunction *function, const TileBinding *binding, bool with_shapes);

// Finds the argument for each of the kernel's inputs.
TILE_CHECKED TileStatus tile_gather_inputs(const TileBinding *binding, const TileFunction *function,
                                           const TileKernel *kernel, const TileArgument **inputs);

// ---- Function.c. These work in the context of `scratch`, with `values` in place of the binding's. ----

TILE_CHECKED TileStatus tile_instantiate(Arena *scratch, const TileFunction *function, const TileArgument *values,
                                         Module **module);

// Gives a new kernel, or only fills the cache if `kernel` is NULL.
TILE_CHECKED TileStatus tile_make_kernel(Arena *scratch, const TileFunction *function, const TileBinding *binding,
                                         const TileArgument *values, TileKernel **kernel);

// ---- Tuner.c ----

// Changes the binding's values to the fastest. The tensors end as they began. A stream that is capturing a graph can
// time nothing: unless a winner is stored, the values then stay the defaults, and `is_put_off` is set.
TILE_CHECKED TileStatus tile_tune(TileFunction *function, TileBinding *binding, const TileLaunchOptions *launch,
                                  bool *is_put_off);
