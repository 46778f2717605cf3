// The text that `print_tko` and `assert` write. The interpreter and the lowering both follow this, so they agree.
//
// A print is its format with each conversion replaced by its operand. A scalar is one number. A tile is nested lists,
// with the conversion applied to every element: "x=%d\n" of a tile<2x2xi32> is "x=[[0, 1], [2, 3]]\n".
//
// An integer is extended to 8 bytes from its own width, with its sign for %d and %i, except that an i1 is always 0 or
// 1. So only the length modifiers that cut it short, h and hh, count. A float becomes a double. %c takes an integer,
// and %s a pointer. A conversion that does not suit its operand, or that printf might choke on, is replaced by %d, %f,
// or 0x%x for a pointer.
//
// An assert writes one line for each false element, and then the kernel fails:
//   kernel.py:12:5: block [3, 0, 0], element [1, 7]: assertion failed: the message
// The place is the op's origin if it has one. An unknown place is left out, and so is the element of a scalar.
#pragma once

#include "IR/IR.h"

typedef enum { PRINT_AS_SIGNED, PRINT_AS_UNSIGNED, PRINT_AS_DOUBLE, PRINT_AS_STRING } PrintArgument;

// Literal text, and then a number unless this is the last piece.
typedef struct {
  const char *text;       // as it is to appear; see tile_print_escape
  const char *conversion; // such as "%+8lld", or NULL
  PrintArgument argument;
  bool is_int;   // printf takes it in 4 bytes, not 8
  int precision; // or -1
} PrintPiece;

typedef VECTOR(PrintPiece) PrintFormat;

// Piece i prints operand i.
PrintFormat tile_print_format(Arena *arena, const Op *print);

// The pieces print the block's x, y and z, and then each of the element's coordinates, all as unsigned.
PrintFormat tile_assert_format(Arena *arena, const Op *assertion);

// Appends the brackets and comma that come before element `index` of a tile, or after the last if it is their count.
void tile_print_punctuation(Text *out, const Type *tile, int64_t index);

// Appends `text` as part of a format for printf.
void tile_print_escape(Text *format, const char *text);
