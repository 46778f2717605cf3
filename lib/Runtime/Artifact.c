// The public functions on compiled code. An artifact is a counted reference to a cache entry, in a cache or not.
#include "Cache/MemoryCache.h"
#include "Runtime/Code.h"
#include "Support/Api.h"

#include <stdlib.h>
#include <string.h>

TileStatus tile_share_code(TileContext *context, TileArtifact code, TileArtifact **artifact) {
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

// The compile makes a schedule of its own, which must be the only one.
TileStatus tile_require_standard(const Module *module) {
  FOR_EACH_OP (symbol, &module->body) {
    for (const Op *op = symbol; op; op = tile_op_walk(op, symbol)) {
      bool is_scheduled = tile_op_kind_is_schedule(op->kind) || (op->results.count && tile_result(op, 0)->layout);
      for (size_t i = 0; i < op->attrs.count; i++)
        is_scheduled |= op->attrs.items[i].key > ATTR_PRIVATE;
      if (is_scheduled)
        return tile_op_error(op, "expected standard Tile IR, but a pass has already scheduled this '%s'",
                             tile_op_name(op));
    }
  }
  return TILE_OK;
}

static TileStatus compile(Arena *scratch, void *data) {
  const Compiling *job = data;
  Compiler compiler;
  TILE_TRY(tile_require_standard(job->module));
  TILE_TRY(tile_configure_compiler(scratch, job->options, &compiler));
  if (!compiler.options.target)
    compiler.options.target = tile_default_target();
  if (compiler.cache)
    tile_identify_compiler(scratch, &compiler);
  TileArtifact code;
  TILE_TRY(tile_obtain_code(scratch, &(CodeRequest){&compiler, job->module}, &code));
  return tile_share_code(job->module->context, code, job->artifact);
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
  TileStatus status = tile_share_code(context, (TileArtifact){NULL, entry}, artifact);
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

static TileStatus join_sources(TileContext *context, CacheEntry *entry, Bytes device, Bytes *host) {
  const char *gap = device.data[device.size - 1] == '\n' ? "\n" : "\n\n";
  size_t size = device.size + strlen(gap) + host->size;
  char *joined = entry->joined_sources ? NULL : malloc(size + 1);
  if (joined)
    memcpy(stpcpy(mempcpy(joined, device.data, device.size), gap), host->data, host->size + 1);
  if (!atomic_compare_exchange_strong(&entry->joined_sources, &(char *){NULL}, joined))
    free(joined);
  *host = (Bytes){entry->joined_sources, size};
  return host->data ? TILE_OK : tile_no_memory(context);
}

static TileStatus read_all_source(void *data) {
  Reading *reading = data;
  Reading device = {reading->context, reading->artifact, MEMBER_PTX};
  TILE_TRY(read_member(&device));
  TILE_TRY(read_member(reading));
  if (device.bytes.size && reading->bytes.size)
    return join_sources(reading->context, reading->artifact->entry, device.bytes, &reading->bytes);
  reading->bytes = device.bytes.size ? device.bytes : reading->bytes.size ? reading->bytes : (Bytes){"", 0};
  return TILE_OK;
}

TileStatus tile_artifact_part(TileContext *context, TileArtifact *artifact, TilePart part, const char **bytes,
                              size_t *size) {
  static const Member members[] = {MEMBER_METADATA, MEMBER_CUBIN, MEMBER_PTX, MEMBER_HOST_SOURCE, MEMBER_HOST_SOURCE};
  Reading reading = {context, artifact};
  TileStatus status = TILE_OK;
  if ((unsigned)part < COUNT_OF(members)) {
    reading.member = members[part];
    status = tile_protect(context, part == TILE_PART_ALL_SOURCE ? read_all_source : read_member, &reading);
  }
  bool is_there = status == TILE_OK && (reading.bytes.size || part == TILE_PART_ALL_SOURCE);
  *bytes = is_there ? reading.bytes.data : NULL;
  if (size)
    *size = is_there ? reading.bytes.size : 0;
  return status;
}

void tile_artifact_destroy(TileArtifact *artifact) {
  if (artifact)
    tile_entry_release(artifact->entry);
  free(artifact);
}
