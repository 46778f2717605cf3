// Rewrites `print_tko` and `assert` into prints that one call of vprintf can make.
#pragma once

#include "IR/IR.h"

void tile_expand_output(Arena *arena, Op *op);
