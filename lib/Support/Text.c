#include "Support/Text.h"

#include <stdio.h>
#include <string.h>

static void reserve(Text *text, size_t more) {
  if (text->size + more < text->capacity)
    return;
  size_t capacity = 2 * text->size + more + 32;
  char *data = tile_allocate(text->arena, capacity, 1);
  text->data = text->size ? memcpy(data, text->data, text->size) : data;
  text->capacity = capacity;
}

void tile_text_append(Text *text, const void *bytes, size_t size) {
  reserve(text, size);
  if (size)
    memcpy(text->data + text->size, bytes, size);
  text->size += size;
  text->data[text->size] = '\0';
}

void tile_text_put(Text *text, const char *string) {
  tile_text_append(text, string, strlen(string));
}

void tile_text_vprintf(Text *text, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int size = vsnprintf(NULL, 0, format, again);
  va_end(again);
  if (size < 0)
    return;
  reserve(text, (size_t)size);
  text->size += (size_t)vsnprintf(text->data + text->size, (size_t)size + 1, format, arguments);
}

void tile_text_printf(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tile_text_vprintf(text, format, arguments);
  va_end(arguments);
}

const char *tile_text_string(const Text *text) {
  return text->data ? text->data : "";
}

const char *tile_format(Arena *arena, const char *format, ...) {
  Text text = {arena};
  va_list arguments;
  va_start(arguments, format);
  tile_text_vprintf(&text, format, arguments);
  va_end(arguments);
  return tile_text_string(&text);
}

bool tile_bytes_equal(Bytes bytes, const char *text) {
  return strlen(text) == bytes.size && (!bytes.size || memcmp(bytes.data, text, bytes.size) == 0);
}

Bytes tile_plain_text(Arena *arena, Bytes text) {
  static const char mark[] = "\xef\xbb\xbf";
  if (text.size >= strlen(mark) && memcmp(text.data, mark, strlen(mark)) == 0)
    text = (Bytes){text.data + strlen(mark), text.size - strlen(mark)};
  char *copy = NULL;
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] != '\r' || (i + 1 < text.size && text.data[i + 1] == '\n'))
      continue;
    copy = copy ? copy : tile_duplicate_string(arena, text.data, text.size);
    copy[i] = '\n';
  }
  return (Bytes){copy ? copy : text.data, text.size};
}
