// Changed bytes seldom leave text that verifies, and so seldom reach the passes. Most mutations here work on whole
// tokens and lines instead.
#include "Support/Text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room)
    __attribute__((weak)); // absent from a build that only replays
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

enum { LONGEST_PIECE = 512, ATTEMPTS = 64 };

typedef struct {
  char *data;
  size_t size, room;
  unsigned seed;
} Input;

typedef struct {
  size_t at, size;
} Range;

static size_t pick(Input *input, size_t count) {
  return (size_t)rand_r(&input->seed) % count;
}

// An `x` parts the dimensions of a shape.
static bool continues(const Input *input, size_t start, size_t at) {
  unsigned char next = (unsigned char)input->data[at];
  return isdigit((unsigned char)input->data[start]) ? isdigit(next) : isalnum(next) || next == '_' || next == '.';
}

static Range token_at(const Input *input, size_t at) {
  bool is_times = input->data[at] == 'x' && at && isdigit((unsigned char)input->data[at - 1]);
  bool is_long = !is_times && (isalnum((unsigned char)input->data[at]) || input->data[at] == '%');
  size_t end = at + 1;
  while (is_long && end < input->size && continues(input, at, end))
    end++;
  return (Range){at, end - at};
}

static Range pick_token(Input *input) {
  size_t wanted = pick(input, input->size);
  Range token = token_at(input, 0);
  while (token.at + token.size <= wanted)
    token = token_at(input, token.at + token.size);
  return token;
}

static Range pick_line(Input *input) {
  size_t at = pick(input, input->size);
  const char *before = memrchr(input->data, '\n', at);
  const char *after = memchr(input->data + at, '\n', input->size - at);
  size_t start = before ? (size_t)(before + 1 - input->data) : 0;
  return (Range){start, (after ? (size_t)(after + 1 - input->data) : input->size) - start};
}

static bool replace(Input *input, Range old, Bytes text) {
  if (input->size - old.size + text.size > input->room)
    return false;
  memmove(input->data + old.at + text.size, input->data + old.at + old.size, input->size - old.at - old.size);
  memcpy(input->data + old.at, text.data, text.size);
  input->size = input->size - old.size + text.size;
  return true;
}

static Bytes copy_of(const Input *input, Range range, char buffer[LONGEST_PIECE]) {
  size_t size = range.size < LONGEST_PIECE ? range.size : LONGEST_PIECE;
  return (Bytes){memcpy(buffer, input->data + range.at, size), size};
}

// A number for a number, a type for a type, and otherwise a token of the input that starts alike.
static Bytes pick_substitute(Input *input, Bytes old, char buffer[LONGEST_PIECE]) {
  static const char *const numbers[] = {"0",  "1",   "2",   "4",    "8",     "16",       "32",
                                        "64", "128", "256", "4096", "65536", "16777216", "9223372036854775807"};
  static const char *const types[] = {"i1",   "i4",   "i8",  "i16", "i32",      "i64",    "f16",
                                      "bf16", "tf32", "f32", "f64", "f8E4M3FN", "f8E5M2", "f4E2M1FN"};
  const char *choice = isdigit((unsigned char)*old.data) ? numbers[pick(input, COUNT_OF(numbers))] : NULL;
  for (size_t i = 0; i < COUNT_OF(types); i++)
    choice = tile_bytes_equal(old, types[i]) ? types[pick(input, COUNT_OF(types))] : choice;
  if (choice)
    return (Bytes){choice, strlen(choice)};
  Range other = pick_token(input);
  for (int i = 0; i < ATTEMPTS && (other.size < 2 || (input->data[other.at] == '%') != (*old.data == '%')); i++)
    other = pick_token(input);
  return copy_of(input, other, buffer);
}

static void change_token(Input *input, bool everywhere) {
  Range token = pick_token(input);
  for (int i = 0; i < ATTEMPTS && token.size < 2 && !isdigit((unsigned char)input->data[token.at]); i++)
    token = pick_token(input);
  char buffers[2][LONGEST_PIECE];
  Bytes old = copy_of(input, token, buffers[0]);
  Bytes text = pick_substitute(input, old, buffers[1]);
  if (!everywhere)
    replace(input, token, text);
  for (size_t at = 0; everywhere && at < input->size;) {
    token = token_at(input, at);
    bool is_same = token.size == old.size && memcmp(input->data + at, old.data, old.size) == 0;
    at += is_same && replace(input, token, text) ? text.size : token.size;
  }
}

static void change_line(Input *input, bool removes, bool inserts) {
  char buffer[LONGEST_PIECE];
  Range line = pick_line(input);
  Bytes text = copy_of(input, line, buffer);
  if (removes && line.size < input->size)
    replace(input, line, (Bytes){""});
  if (inserts)
    replace(input, (Range){pick_line(input).at}, text);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  Input input = {(char *)data, size, room, seed};
  size_t choice = size ? pick(&input, 10) : 0;
  if (choice < 3)
    return LLVMFuzzerMutate(data, size, room);
  if (choice < 7)
    change_token(&input, choice < 5);
  else
    change_line(&input, choice != 7, choice != 8);
  return input.size;
}
