#pragma once

#include "IR/Builder.h"
#include "Target/Target.h"

// The result of an mmaf, mmai or mmaf_scaled in terms of simpler ops, or NULL if it is to stay.
Value *tile_expand_mma(Builder *builder, const Target *target, const Op *op);

// By MMAs of bf16.
Value *tile_emulate_scaled_mma(Builder *builder, const Op *op);
