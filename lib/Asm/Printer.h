// The parts of the printer.
#pragma once

#include "Asm/Syntax.h"

typedef struct {
  Arena *scratch;
  Text *out;
  bool with_locations;
  int depth;
  const char **names; // by value id
  Map written_names;  // in the current function, each to the first value that has it
  unsigned next_result, next_argument;
  Map layout_names;
} Printer;

// PrinterAttributes.c
void tile_print_string(Printer *printer, const char *text, size_t size);
void tile_print_symbol(Printer *printer, const char *name);
void tile_print_slot(Printer *printer, const Op *op, const AttrSlot *slot);
void tile_print_reduction(Printer *printer, const Op *op, const AttrSlot *slot); // as a dictionary
// Prints the attributes that the op's row does not list, if there are any, as `prefix` and a dictionary.
void tile_print_other_attributes(Printer *printer, const Op *op, const char *prefix);
// Names the layouts of the op's results and of everything in it.
void tile_print_layout_aliases(Printer *printer, const Op *root);
