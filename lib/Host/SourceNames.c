// The module's names, strings and numbers as C. Nothing that a user wrote reaches exported source in any other way.
#include "Host/Source.h"

#include "Asm/Syntax.h"

void tile_c_line(SourceWriter *writer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tile_text_printf(writer->out, "%*s", 2 * writer->depth, "");
  tile_text_vprintf(writer->out, format, arguments);
  tile_text_put(writer->out, "\n");
  va_end(arguments);
}

const char *tile_c_name(SourceWriter *writer, Map *taken, const char *prefix, const char *name, const char *suffix) {
  Text stem = {writer->arena};
  tile_text_put(&stem, prefix);
  // A leading underscore is the implementation's.
  if (!*prefix && (*name == '_' || !tile_is_word_start(*name)))
    tile_text_put(&stem, "v");
  for (; *name; name++)
    tile_text_append(&stem, tile_is_word_start(*name) || tile_is_digit(*name) ? name : "_", 1);
  if (!*suffix && stem.data[stem.size - 1] == '_')
    tile_text_put(&stem, "0");
  const char *identifier = tile_format(writer->arena, "%s%s", stem.data, suffix);
  for (int copy = 2; tile_map_get_bytes(taken, identifier, strlen(identifier)); copy++)
    identifier = tile_format(writer->arena, "%s_%d%s", stem.data, copy, suffix);
  tile_map_put_bytes(writer->arena, taken, identifier, strlen(identifier), identifier);
  return identifier;
}

// A question mark may start a trigraph, and an octal escape cannot run on past three digits.
void tile_c_put_string(Text *out, Bytes bytes) {
  tile_text_put(out, "\"");
  for (size_t i = 0; i < bytes.size; i++) {
    unsigned char c = (unsigned char)bytes.data[i];
    bool is_before_digit = i + 1 < bytes.size && tile_is_digit(bytes.data[i + 1]);
    if (c == '\n' || c == '\t')
      tile_text_put(out, c == '\n' ? "\\n" : "\\t");
    else if (c < ' ' || c > '~')
      tile_text_printf(out, "\\%0*o", is_before_digit ? 3 : 1, c);
    else if (c == '"' || c == '\\' || c == '?')
      tile_text_printf(out, "\\%c", c);
    else
      tile_text_append(out, &c, 1);
  }
  tile_text_put(out, "\"");
}

const char *tile_c_string(Arena *arena, const char *text) {
  Text out = {arena};
  if (text)
    tile_c_put_string(&out, (Bytes){text, strlen(text)});
  return text ? out.data : "NULL";
}

const char *tile_c_integer(Arena *arena, int64_t value) {
  static const struct {
    int64_t value;
    const char *name;
  } limits[] = {{INT64_MIN, "INT64_MIN"}, {INT64_MAX, "INT64_MAX"}, {INT32_MIN, "INT32_MIN"}, {INT32_MAX, "INT32_MAX"}};
  for (size_t i = 0; i < COUNT_OF(limits); i++)
    if (value == limits[i].value)
      return limits[i].name;
  return tile_format(arena, "%" PRId64, value);
}
