#include "Driver/Keys.h"

#include "Asm/Printer.h"
#include "Asm/Template.h"
#include "Driver/Toolchain.h"
#include "Driver/Version.h"
#include "Support/File.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WHOLE_FILE = 1 << 20, FILE_END = 1 << 16 };

// By content, so that machines agree. Of a large program, the size and both ends serve: they hold its build ID and
// the places of all its sections.
void tile_key_add_file(Arena *scratch, KeyBuilder *key, const char *path) {
  int *descriptor = NEW(scratch, int);
  *descriptor = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
  tile_arena_defer(scratch, tile_close_descriptor, descriptor);
  struct stat status;
  if (*descriptor < 0 || fstat(*descriptor, &status) != 0) {
    tile_key_add_string(key, path);
    return;
  }
  tile_key_add_integer(key, status.st_size);
  size_t size = status.st_size <= WHOLE_FILE ? (size_t)status.st_size : FILE_END;
  char *bytes = NEW_ARRAY(scratch, char, size);
  for (int end = 0; end <= (status.st_size > WHOLE_FILE); end++) {
    ssize_t got = pread(*descriptor, bytes, size, end ? status.st_size - FILE_END : 0);
    tile_key_add_bytes(key, (Bytes){bytes, got > 0 ? (size_t)got : 0});
  }
}

TileCacheKey tile_identify_options(Arena *arena, Arena *scratch, CompileOptions *options) {
  // The compile must use the libdevice that is keyed, whatever the environment becomes.
  if (!options->libdevice)
    options->libdevice = tile_search_libdevice(arena);
  KeyBuilder key;
  tile_key_begin(&key, "compiler");
  tile_key_add_string(&key, tile_build_identity(scratch));
  tile_key_add_string(&key, options->target->name);
  tile_key_add_string(&key, tile_describe_target_changes(scratch, &options->changes));
  tile_key_add_integer(&key, options->opt_level);
  tile_key_add_bool(&key, options->line_info);
  tile_key_add_file(scratch, &key, options->libdevice);
  return tile_key_finish(&key);
}

void tile_key_add_value(KeyBuilder *key, const TileArgument *canonical) {
  if (canonical->kind == TILE_ARGUMENT_INTEGER) {
    tile_key_add_integer(key, canonical->as.integer);
  } else if (canonical->kind == TILE_ARGUMENT_FLOAT) {
    tile_key_add_float(key, canonical->as.real);
  } else if (canonical->kind == TILE_ARGUMENT_BOOL) {
    tile_key_add_bool(key, canonical->as.integer);
  } else if (canonical->kind == TILE_ARGUMENT_TYPE) {
    tile_key_add_type(key, canonical->as.type);
  } else {
    (canonical->kind == TILE_ARGUMENT_MAP ? tile_key_add_map : tile_key_add_list)(key, canonical->count);
    for (size_t i = 0; i < canonical->count; i++) {
      if (canonical->kind == TILE_ARGUMENT_MAP)
        tile_key_add_string(key, canonical->as.items[i].name);
      tile_key_add_value(key, &canonical->as.items[i]);
    }
  }
}

// Where an op stands in its file reaches the code only as line information, or in the message of an assert.
Bytes tile_key_add_module(Arena *arena, KeyBuilder *key, const Module *module, bool line_info) {
  Text text = {arena};
  tile_print_module_with_locations(module, &text);
  tile_key_add_bytes(key, (Bytes){text.data, text.size});
  FOR_EACH_OP (symbol, &module->body) {
    for (const Op *op = symbol; op; op = tile_op_walk(op, symbol)) {
      if (!line_info && op->kind != OP_ASSERT)
        continue;
      Location location = tile_op_source(op);
      tile_key_add_string(key, location.file ? location.file->name : NULL);
      tile_key_add_integer(key, (int64_t)((uint64_t)location.line << 32 | location.column));
    }
  }
  return (Bytes){text.data, text.size};
}
