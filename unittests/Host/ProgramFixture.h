// What the tests of host programs share. Their GPU is the simulated driver, so all ways to run give real answers.
#pragma once

#include "Runtime/JitFixture.h"
#include "tile/Program.h"

#include "Host/Prelude/Interface.h"

#include <dlfcn.h>

enum { LOG_SIZE = 32 };

static inline TileModule *parse(const char *source) {
  TileModule *module = NULL;
  OK(tile_module_parse(context, "test.mlir", source, strlen(source), &module));
  return module;
}

static inline TileModule *parse_programs(void) {
  static char source[1 << 14];
  FILE *file = fopen(TILE_SOURCE_DIR "/test/Host/Inputs/programs.mlir", "r");
  if (!file)
    abort();
  assert_in_range(fread(source, 1, sizeof source - 1, file), 1, sizeof source - 2);
  (void)fclose(file);
  return parse(source);
}

#define OPTIONS(...) (&(TileProgramOptions){sizeof(TileProgramOptions), __VA_ARGS__})
#define COMPILING(...) (&(TileCompileOptions){sizeof(TileCompileOptions), __VA_ARGS__})
#define STRINGS(...) ((const char *[]){__VA_ARGS__, NULL})

// All of programs.mlir, as a library that has been opened.
static inline void *export_programs(void) {
  TileModule *module = parse_programs();
  TileArtifact *artifact = NULL;
  OK(tile_program_compile(module, OPTIONS(.compile = COMPILING(.ptx_only = 1)), &artifact));
  char path[sizeof folder + 16];
  (void)snprintf(path, sizeof path, "%s/programs.so", folder);
  OK(tile_program_export(
      context, artifact, path,
      &(TileExportOptions){sizeof(TileExportOptions), NULL,
                           STRINGS("-O1", "-Wall", "-Wextra", "-Werror", "-DTILE_LIBCUDA=\"" MOCK_CUDA "\"")}));
  tile_artifact_destroy(artifact);
  tile_module_destroy(module);
  void *library = dlopen(path, RTLD_NOW);
  assert_non_null(library);
  return library;
}

static inline DLTensor new_log(TileContext *reporter, TileDevice *device) {
  static int64_t size = LOG_SIZE;
  DLTensor log = {
      NULL, {tile_device_kind(device) == TILE_DEVICE_CUDA ? kDLCUDA : kDLCPU, 0}, 1, {kDLInt, 64, 1}, &size};
  OK(tile_device_allocate(reporter, device, LOG_SIZE * sizeof(int64_t), &log.data));
  OK(tile_device_write(reporter, device, log.data, (int64_t[LOG_SIZE]){0}, LOG_SIZE * sizeof(int64_t)));
  return log;
}

// Checks and frees the log.
static inline void expect_log(TileContext *reporter, TileDevice *device, DLTensor log, const char *expected) {
  int64_t numbers[LOG_SIZE];
  char found[1024] = "";
  OK(tile_device_read(reporter, device, numbers, log.data, sizeof numbers));
  tile_device_free(device, log.data);
  for (int64_t i = 1; i <= numbers[0]; i++)
    (void)snprintf(found + strlen(found), sizeof found - strlen(found), "%s%lld", i > 1 ? " " : "",
                   (long long)numbers[i]);
  assert_string_equal(found, expected);
}
