// The words of remarks about an access: which array it is of, and what its owner could change.
#pragma once

#include "Analysis/Access.h"

// The entry's parameter as the text would name it, such as "%logits" or "%arg3"; else "memory".
const char *tile_array_name(Arena *arena, const Op *access);

// "; " and the change that would allow whole vectors and TMA, or "" if none is known.
const char *tile_advise_on_access(Arena *arena, const FactTable *facts, const Op *op);
