#include "tile-exec/SelfTest/Kernels.h"

#include "Asm/Template.h"
#include "Driver/Input.h"

#include <string.h>

// The build makes a string of each file in Kernels/, under the file's name.
#include "SelfTestKernels.inc"

enum { WIDE_MMAS = FEATURE_WGMMA | FEATURE_TCGEN05, NATIVE_SCALES = FEATURE_SCALED_MMA | FEATURE_TCGEN05 };

// An operand's rows of 32, 64 or 128 bytes set the width of its swizzle. The small kernels take mma.sync even where
// there is something faster.
// clang-format off
static const TestKernel kernels[] = {
    {"gemm-bf16",        gemm, "T=bf16 OUT=bf16 N=256"},
    {"gemm-f16",         gemm, ""},
    {"gemm-tall",        gemm, "M=256 K=32", FEATURE_SETMAXNREG},
    {"b-along-n",        gemm, "N=256 B_ORDER=[0,1]", WIDE_MMAS},
    {"a-along-m",        gemm, "N=64 A_ORDER=[1,0]"},
    {"gemm-f16-sums",    gemm, "N=64 SUM=f16 OUT=f32"},
    {"swizzle-64",       gemm, "N=32 K=32 B_ORDER=[0,1]"},
    {"swizzle-32",       gemm, "N=16 K=16 B_ORDER=[0,1]"},
    {"multicast",        gemm, "B_ORDER=[0,1] CLUSTER=2", FEATURE_MULTICAST},
    {"without-tma",      gemm, "N=64 B_ORDER=[0,1] TMA=false", FEATURE_TMA},
    {"unaligned",        gemm, "M=64 N=64 K=32 B_ORDER=[0,1] ALIGNMENT=4"},
    {"gemm-e4m3",        gemm, "T=f8E4M3FN N=64 K=128"},
    {"gemm-e5m2",        gemm, "T=f8E5M2 N=64 B_ORDER=[0,1]"},
    {"gemm-f32",         gemm, "T=f32 OUT=f64 M=32 N=32 K=16"},
    {"gemm-f64",         gemm, "T=f64 SUM=f64 OUT=f32 M=32 N=32 K=16"},
    {"gemm-tf32",   converted, "T=f32 OUT=f32 K=32 B_ORDER=[0,1]"},
    {"gemm-i8",       integer, "T=i8 SUM=i32 OUT=i32 N=32"},
    {"small-f16",        gemm, "M=32 N=32 K=32 A_ORDER=[1,0] B_ORDER=[0,1]"},
    {"small-bf16",  converted, "T=f4E2M1FN OPERAND=bf16 OUT=f32 M=32 N=32"},
    {"small-e4m3",       gemm, "T=f8E4M3FN M=32 N=32"},
    {"small-e5m2",       gemm, "T=f8E5M2 M=32 N=32"},
    {"small-tf32",  converted, "T=f32 OUT=f32 M=32 N=32 K=16"},
    {"small-i8",      integer, "T=i8 SUM=i32 OUT=i32 M=32 N=32 B_ORDER=[0,1]"},
    {"mxfp8-e4m3",     scaled, "T=f8E4M3FN OUT=f32 K=128"},
    {"mxfp8-e5m2",     scaled, "T=f8E5M2 OUT=f32 K=128", NATIVE_SCALES},
    {"mxfp4",          scaled, "T=f4E2M1FN OUT=f32 K=128", NATIVE_SCALES},
    {"nvfp4",          scaled, "T=f4E2M1FN OUT=f32 K=128 SCALE=f8E4M3FN SCALES=8"},
    {"attention-64",   attention, "OUT=f32 N=64 K=128 B_ORDER=[0,1]"},
    {"attention-128",  attention, "OUT=f32 K=128 B_ORDER=[0,1]"},
    {"atomics-f16",    atomics, "M=16 N=64"},
    {"atomics-bf16",   atomics, "T=bf16 OUT=bf16 M=16 N=64"},
    {"atomics-f32",    atomics, "T=f32 OUT=f32 M=16 N=64"},
    {"atomics-single", atomics, "T=bf16 OUT=bf16 M=16 N=64 ALIGNMENT=2", FEATURE_VECTOR_ATOMICS},
    {"atomics-tma", shared_sum, "OUT=f32 M=64 N=64", WIDE_MMAS},
    {"round-e4m3", conversions, "T=i16 OUT=f32 M=32 N=32 K=32 OPERAND=f8E4M3FN"},
    {"round-e5m2", conversions, "T=i16 OUT=f32 M=32 N=32 K=32 OPERAND=f8E5M2"},
    {"round-tf32", conversions, "T=i16 OUT=f32 M=32 N=32 K=32 OPERAND=tf32"},
    {"exchanges",    exchanges, "T=i16 SUM=i32 OUT=i32 M=64 N=64"},
};
// clang-format on

const TestKernel *tile_test_kernels(size_t *count) {
  *count = COUNT_OF(kernels);
  return kernels;
}

const TestKernel *tile_find_test_kernel(const char *name) {
  for (size_t i = 0; i < COUNT_OF(kernels); i++)
    if (strcmp(name, kernels[i].name) == 0)
      return &kernels[i];
  return NULL;
}

static Bytes put_in_frame(Arena *arena, const char *body) {
  static const char mark[] = "// The body goes here.";
  const char *place = strstr(frame, mark);
  const char *text = tile_format(arena, "%.*s%s%s", (int)(place - frame), frame, body, place + strlen(mark));
  return (Bytes){text, strlen(text)};
}

TileStatus tile_make_test_module(Arena *arena, const TestKernel *kernel, TestModule *made) {
  const char *text = tile_format(arena, "PERIOD=%d %s", VARIANT_PERIOD, kernel->definitions);
  TileArguments definitions = {0};
  TILE_TRY(tile_parse_definitions(arena, kernel->name, (Bytes){text, strlen(text)}, &definitions));
  TILE_TRY(tile_read_one_module(arena, kernel->name, put_in_frame(arena, kernel->body), &made->module));
  TILE_TRY(tile_specialize(arena, made->module, definitions.items, definitions.count, &made->values));
  made->tile_elements =
      tile_argument_find(&made->values, "M")->as.integer * tile_argument_find(&made->values, "N")->as.integer;
  return TILE_OK;
}
