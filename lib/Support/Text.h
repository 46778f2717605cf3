// A growing buffer of text or bytes. Start one as `Text text = {arena}`.
#pragma once

#include "Support/Arena.h"

#include <stdarg.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef struct {
  const char *data;
  size_t size;
} Bytes;

bool tile_bytes_equal(Bytes bytes, const char *text);

typedef struct {
  Arena *arena;
  char *data; // terminated once anything has been appended
  size_t size, capacity;
} Text;

void tile_text_append(Text *text, const void *bytes, size_t size);
void tile_text_put(Text *text, const char *string);
PRINTF_LIKE(2) void tile_text_printf(Text *text, const char *format, ...);
void tile_text_vprintf(Text *text, const char *format, va_list arguments);
const char *tile_text_string(const Text *text);

PRINTF_LIKE(2) const char *tile_format(Arena *arena, const char *format, ...);

// Text as an editor may have saved it, less any UTF-8 byte-order mark, and with a line feed for each lone carriage
// return. It is copied, and terminated, only if it has one of the latter.
Bytes tile_plain_text(Arena *arena, Bytes text);
