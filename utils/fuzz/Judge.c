#include "fuzz/Judge.h"

#include "Bytecode/Bytecode.h"
#include "Support/File.h"
#include "Support/Hash.h"
#include "Support/Process.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Named for what was compiled, so that cubins of another generator's programs are never taken.
static const char *cubin_path(Arena *arena, const char *folder, Bytes bytecode, const Target *target) {
  uint64_t digest = 0;
  tile_hash(bytecode, &digest, sizeof digest);
  return tile_format(arena, "%s/%016" PRIx64 ".%s.cubin", folder, digest, target->name);
}

static TileStatus compile(Arena *arena, const char *tileiras, Bytes bytecode, const Target *target, Bytes *cubin,
                          const char **refusal) {
  const char *folder = NULL;
  TILE_TRY(tile_make_temporary_folder(arena, &folder));
  const char *input = tile_format(arena, "%s/case.tileirbc", folder);
  const char *output = tile_format(arena, "%s/case.cubin", folder);
  TILE_TRY(tile_write_file(arena, input, bytecode));
  ProcessResult result;
  TILE_TRY(tile_run_process(arena, (const char *[]){tileiras, input, "--gpu-name", target->name, "-o", output, NULL},
                            NULL, &result));
  if (!result.failure)
    return tile_read_large_file(arena, output, cubin);
  *refusal = tile_format(arena, "the judge %s: %.*s", result.failure, (int)strcspn(result.output.data, "\n"),
                         result.output.data);
  return TILE_OK;
}

TileStatus fuzz_ask_judge(Arena *arena, const Judge *judge, const Module *module, const Target *target, Bytes *cubin,
                          const char **refusal) {
  Text written = {arena};
  TILE_TRY(tile_write_bytecode(module, BYTECODE_NEWEST_MINOR, &written));
  Bytes bytecode = {written.data, written.size};
  *cubin = (Bytes){0};
  struct stat status;
  if (stat(judge->path, &status) == 0 && S_ISDIR(status.st_mode)) {
    const char *path = cubin_path(arena, judge->path, bytecode, target);
    *refusal = "the judge's folder has no cubin of it";
    return access(path, F_OK) == 0 ? tile_read_large_file(arena, path, cubin) : TILE_OK;
  }
  TILE_TRY(compile(arena, judge->path, bytecode, target, cubin, refusal));
  return cubin->size && judge->saved ? tile_write_file(arena, cubin_path(arena, judge->saved, bytecode, target), *cubin)
                                     : TILE_OK;
}
