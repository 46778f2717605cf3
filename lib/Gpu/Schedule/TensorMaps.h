// When TMA can make a feed.
#pragma once

#include "Gpu/Schedule/Feeds.h"

// NULL if it can, as far as facts go. The limits on sizes and strides are tested at run time.
const char *tile_why_not_tma(const Pass *pass, const FactTable *facts, const Feed *feed);

// The op before which the descriptor of a load can be built, once for the whole block: the outermost loop around it.
Op *tile_descriptor_place(Op *load);
bool tile_tensor_is_defined_before(const Access *access, const Op *place);
