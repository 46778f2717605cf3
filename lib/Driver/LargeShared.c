#include "Driver/LargeShared.h"

#include "Lowering/Ptx.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum { PTXAS_LIMIT = 48 * KIB };

// LLVM declares an entry's one array at the start of a line of its body.
ShrunkPtx tile_shrink_shared(Arena *arena, Bytes ptx, const Target *target) {
  static const char opening[] = "\n.visible .entry ";
  ShrunkPtx shrunk = {ptx};
  Text text = {arena};
  const char *copied = ptx.data;
  const char *entry = tile_target_has(target, FEATURE_LARGE_SHARED) ? strstr(ptx.data, opening) : NULL;
  for (const char *next = NULL; entry; entry = next) {
    entry += strlen(opening);
    next = strstr(entry, opening);
    static const char array[] = " .b8 " SHARED_ARRAY_NAME;
    const char *size = memmem(entry, (size_t)((next ? next : ptx.data + ptx.size) - entry), array, strlen(array));
    size = size ? strchr(size, '[') : NULL;
    char *end = NULL;
    long bytes = size ? strtol(++size, &end, 10) : 0;
    if (bytes <= PTXAS_LIMIT)
      continue;
    VECTOR_PUSH(arena, &shrunk.arrays, (LargeArray){tile_duplicate_string(arena, entry, strcspn(entry, "(")), bytes});
    tile_text_printf(&text, "%.*s%d", (int)(size - copied), copied, PTXAS_LIMIT);
    copied = end;
  }
  if (shrunk.arrays.count) {
    tile_text_put(&text, copied);
    shrunk.ptx = (Bytes){text.data, text.size};
  }
  return shrunk;
}

bool tile_needs_large_shared(Arena *arena, Bytes ptx, const Target *target) {
  return target && tile_shrink_shared(arena, ptx, target).arrays.count;
}

typedef struct {
  char *bytes; // terminated, so that a name cannot run past the end
  size_t size;
} Elf;

// ptxas does not always align its tables, so records are copied. Returns the record's place, or NULL past the end.
static char *read_record(const Elf *elf, uint64_t table, size_t index, void *record, size_t size) {
  if (table > elf->size || (index + 1) * size > elf->size - table)
    return NULL;
  memcpy(record, elf->bytes + table + index * size, size);
  return elf->bytes + table + index * size;
}

static char *find_section(const Elf *elf, const Elf64_Ehdr *header, const char *name, Elf64_Shdr *section) {
  Elf64_Shdr names;
  if (header->e_shstrndx >= header->e_shnum ||
      !read_record(elf, header->e_shoff, header->e_shstrndx, &names, sizeof names))
    return NULL;
  for (size_t i = 0; i < header->e_shnum; i++) {
    char *place = read_record(elf, header->e_shoff, i, section, sizeof *section);
    if (!place)
      break;
    uint64_t at = names.sh_offset + section->sh_name;
    if (at < elf->size && strcmp(elf->bytes + at, name) == 0)
      return place;
  }
  return NULL;
}

// From the end, so that a table that is cut short is refused.
static char *find_shared_segment(const Elf *elf, const Elf64_Ehdr *header, Elf64_Phdr *segment) {
  for (size_t i = header->e_phnum; i-- > 0;) {
    char *place = read_record(elf, header->e_phoff, i, segment, sizeof *segment);
    if (!place || segment->p_memsz - segment->p_filesz >= PTXAS_LIMIT)
      return place;
  }
  return NULL;
}

// The section has no bytes in the file, so only its size and that of its segment change.
static bool enlarge_section(const Elf *elf, const char *name, uint64_t growth) {
  Elf64_Ehdr header;
  Elf64_Shdr section;
  Elf64_Phdr segment;
  if (!read_record(elf, 0, 0, &header, sizeof header))
    return false;
  char *section_place = find_section(elf, &header, name, &section);
  char *segment_place = find_shared_segment(elf, &header, &segment);
  if (!section_place || !segment_place || section.sh_type != SHT_NOBITS || section.sh_size < PTXAS_LIMIT)
    return false;
  section.sh_size += growth;
  segment.p_memsz += growth;
  memcpy(section_place, &section, sizeof section);
  memcpy(segment_place, &segment, sizeof segment);
  return true;
}

static const char *correct_log(Arena *arena, const char *log, const LargeArray *array) {
  const char *shown = tile_format(arena, "%d bytes smem", PTXAS_LIMIT);
  const char *at = strstr(log, tile_format(arena, "entry function '%s'", array->entry));
  at = at ? strstr(at, shown) : NULL;
  return at ? tile_format(arena, "%.*s%ld bytes smem%s", (int)(at - log), log, array->bytes, at + strlen(shown)) : log;
}

TileStatus tile_enlarge_shared(Arena *arena, const ShrunkPtx *shrunk, Bytes *cubin, const char **log) {
  if (!shrunk->arrays.count)
    return TILE_OK;
  Elf elf = {memcpy(NEW_ARRAY(arena, char, cubin->size + 1), cubin->data, cubin->size), cubin->size};
  for (size_t i = 0; i < shrunk->arrays.count; i++) {
    const LargeArray *array = &shrunk->arrays.items[i];
    if (!enlarge_section(&elf, tile_format(arena, ".nv.shared.%s", array->entry), (uint64_t)array->bytes - PTXAS_LIMIT))
      return tile_fail(tile_arena_context(arena), TILE_ERROR_UNSUPPORTED, NO_LOCATION,
                       "cannot enlarge the shared memory of '%s' in this ptxas's cubin; set TILE_MATTR=-large-shared",
                       array->entry);
    *log = correct_log(arena, *log, array);
  }
  cubin->data = elf.bytes;
  return TILE_OK;
}
