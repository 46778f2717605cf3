#include "Driver/Dump.h"

#include "Asm/Asm.h"
#include "Support/File.h"
#include "Support/System.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LONGEST_NAME = 48 };

// The first entry's name, as far as a file name can safely hold it.
static const char *label_of(Arena *arena, const Module *module) {
  const Op *entry = module->body.first;
  while (entry && entry->kind != OP_ENTRY)
    entry = entry->next;
  const char *name = entry ? tile_op_string(entry, ATTR_NAME) : "module";
  char *label = tile_duplicate_string(arena, name, strnlen(name, LONGEST_NAME));
  for (char *letter = label; *letter; letter++)
    if (!isascii(*letter) || !isalnum(*letter))
      *letter = '_';
  return label;
}

static TileStatus make_folder(Arena *arena, const char *parent, const Module *module, const char **folder) {
  char *path = (char *)tile_format(arena, "%s/%s-XXXXXX", parent, label_of(arena, module));
  if ((mkdir(parent, 0777) != 0 && errno != EEXIST) || !mkdtemp(path))
    return tile_fail_file(arena, "make a folder in", parent, errno);
  *folder = path;
  return TILE_OK;
}

TileStatus tile_dump_open(Arena *arena, const char *parent, const Module *module, Dump *dump) {
  *dump = (Dump){arena};
  if (parent)
    TILE_TRY(make_folder(arena, parent, module, &dump->folder));
  tile_dump_module(dump, "input", module);
  return dump->status;
}

void tile_dump_bytes(Dump *dump, const char *name, Bytes contents) {
  if (dump->folder && dump->status == TILE_OK)
    dump->status = tile_write_file(dump->arena,
                                   tile_format(dump->arena, "%s/%02d-%s", dump->folder, dump->files++, name), contents);
}

void tile_dump_module(Dump *dump, const char *stage, const Module *module) {
  if (!dump->folder)
    return;
  Text text = {dump->arena};
  tile_print_module(module, &text);
  tile_dump_bytes(dump, tile_format(dump->arena, "%s.mlir", stage), (Bytes){text.data, text.size});
}

void tile_write_reproducer(Arena *arena, const Module *module, const char *options) {
  Dump dump;
  if (tile_dump_open(arena, tile_temporary_folder(), module, &dump) == TILE_OK)
    tile_report(module->context, TILE_SEVERITY_NOTE, NO_LOCATION, "to reproduce it: tile-llc %s %s/00-input.mlir",
                options, dump.folder);
}
