// The public functions on compiled code. An artifact is a counted reference to a cache entry, in a cache or not.
#include "Cache/MemoryCache.h"
#include "Runtime/Code.h"
#include "Support/Api.h"

#include <stdlib.h>
#include <string.h>

static TileStatus share(TileContext *context, TileArtifact code, TileArtifact **artifact) {
  *artifact = malloc(sizeof **artifact);
  if (!*artifact)
    return tile_no_memory(context);
  atomic_fetch_add(&code.entry->references, 1);
  **artifact = code;
  return TILE_OK;
}

typedef struct {
  const Module *module;
  const TileCompileOptions *options;
  TileArtifact **artifact;
} Compiling;

// The compile makes a plan of its own, which must be the only one.
static TileStatus require_standard(const Module *module) {
  FOR_EACH_OP (symbol, &module->body) {
    for (const Op *op = symbol; op; op = tile_op_walk(op, symbol)) {
      bool is_planned = tile_op_kind_is_schedule(op->kind) || (op->results.count && tile_result(op, 0)->layout);
      for (size_t i = 0; i < op->attrs.count; i++)
        is_planned |= op->attrs.items[i].key > ATTR_PRIVATE;
      if (is_planned)
        return tile_op_error(op, "expected standard Tile IR, but a pass has already planned this '%s'",
                             tile_op_name(op));
    }
  }
  return TILE_OK;
}

static TileStatus compile(Arena *scratch, void *data) {
  const Compiling *job = data;
  Compiler compiler;
  TILE_TRY(require_standard(job->module));
  TILE_TRY(tile_configure_compiler(scratch, job->options, &compiler));
  if (!compiler.options.target)
    compiler.options.target = tile_default_target();
  if (compiler.cache)
    tile_identify_compiler(scratch, &compiler);
  TileArtifact code;
  TILE_TRY(tile_obtain_code(scratch, &(CodeRequest){&compiler, job->module}, &code));
  return share(job->module->context, code, job->artifact);
}

TileStatus tile_compile(const TileModule *module, const TileCompileOptions *options, TileArtifact **artifact) {
  *artifact = NULL;
  return tile_with_scratch(module->context, compile, &(Compiling){module, options, artifact});
}

TileStatus tile_artifact_from_cubin(TileContext *context, const void *cubin, size_t size, const char *signatures,
                                    TileArtifact **artifact) {
  *artifact = NULL;
  if (!cubin || !size || !signatures || !*signatures)
    return tile_error(context, NO_LOCATION, "expected a cubin and its signatures, but one of them is empty");
  EntryContents contents = {{[MEMBER_METADATA] = {signatures, strlen(signatures)}, [MEMBER_CUBIN] = {cubin, size}}};
  CacheEntry *entry = tile_entry_create(&(TileCacheKey){0}, &(EntryHeader){ENTRY_KERNEL}, &contents);
  if (!entry)
    return tile_no_memory(context);
  TileStatus status = share(context, (TileArtifact){NULL, entry}, artifact);
  tile_entry_release(entry);
  return status;
}

typedef struct {
  TileContext *context;
  const TileArtifact *artifact;
  Member member;
  Bytes bytes;
} Reading;

static TileStatus read_member(void *data) {
  Reading *reading = data;
  const TileArtifact *artifact = reading->artifact;
  if (artifact->cache)
    return tile_cache_member(artifact->cache, reading->context, artifact->entry, reading->member, &reading->bytes);
  reading->bytes = artifact->entry->contents.members[reading->member];
  return TILE_OK;
}

TileStatus tile_artifact_part(TileContext *context, TileArtifact *artifact, TilePart part, const char **bytes,
                              size_t *size) {
  // Kernels have no host source, so all of their source is the PTX.
  static const Member members[] = {MEMBER_METADATA, MEMBER_CUBIN, MEMBER_PTX, MEMBER_HOST_SOURCE, MEMBER_PTX};
  Reading reading = {context, artifact};
  TileStatus status = TILE_OK;
  if ((unsigned)part < COUNT_OF(members)) {
    reading.member = members[part];
    status = tile_protect(context, read_member, &reading);
  }
  const char *absent = part == TILE_PART_ALL_SOURCE && status == TILE_OK ? "" : NULL;
  *bytes = reading.bytes.size ? reading.bytes.data : absent;
  if (size)
    *size = reading.bytes.size;
  return status;
}

void tile_artifact_destroy(TileArtifact *artifact) {
  if (artifact)
    tile_entry_release(artifact->entry);
  free(artifact);
}
