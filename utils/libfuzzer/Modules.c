#include "Modules.h"

#include "Harness.h"

#include "Asm/Template.h"
#include "Driver/Compile.h"
#include "Driver/Input.h"
#include "Support/Hash.h"
#include "tile/Program.h"
#include "tile/Trace.h"

uint32_t tile_fuzz_choice(Bytes input) {
  uint32_t choice = 0;
  tile_hash(input, &choice, sizeof choice);
  return choice;
}

// Half of the time it is the default, which has the most passes.
const Target *tile_fuzz_target(uint32_t choice) {
  size_t count = 0;
  const Target *targets = tile_targets(&count);
  return choice & 1 ? tile_default_target() : &targets[(choice >> 1 & 0xff) % count];
}

static TileStatus compile_program(const Module *module, const Target *target) {
  TileCompileOptions compile = {sizeof compile, target->name, .ptx_only = true};
  TileArtifact *artifact = NULL;
  TileStatus status =
      tile_program_compile(module, &(TileProgramOptions){sizeof(TileProgramOptions), .compile = &compile}, &artifact);
  tile_artifact_destroy(artifact);
  return status;
}

static TileStatus print_and_compile(Arena *arena, Module *module, uint32_t choice) {
  TileArgument values;
  TILE_TRY(tile_specialize(arena, module, NULL, 0, &values));
  Text text = {arena};
  Module *again = NULL;
  tile_print_module_with_locations(module, &text);
  if (tile_read_one_module(arena, "printed.mlir", (Bytes){text.data, text.size}, &again) != TILE_OK)
    return TILE_ERROR_INTERNAL;
  if (module->host_functions.count)
    return compile_program(module, tile_fuzz_target(choice));
  CompileOptions options = {tile_fuzz_target(choice), .opt_level = choice >> 16 & 3 ? 3 : 0,
                            .line_info = (choice >> 20 & 3) == 0};
  Compiled compiled;
  return tile_compile_to_ptx(module, &options, arena, &compiled);
}

TileStatus tile_fuzz_module(Arena *arena, Module *module, uint32_t choice) {
  if (choice >> 24 & 3)
    return print_and_compile(arena, module, choice);
  TileTraceSession *session = NULL;
  TILE_TRY(tile_trace_session_create(module->context, NULL, &session));
  TileStatus status = tile_trace_session_enter(session);
  if (status == TILE_OK)
    status = print_and_compile(arena, module, choice);
  tile_trace_session_destroy(session);
  return status;
}
