// The decisions that make a program, kept as a tree so that a failure can be shrunk.
//
// The generator opens a node for each value or statement, and 0 is its simplest answer to every question. Replaying any
// tree gives a valid program, and a change to one node leaves the decisions of the others as they were. So the shrinker
// edits trees, never programs, and cannot bring in a race or undefined behaviour.
#pragma once

#include "Support/Arena.h"

typedef struct ChoiceNode {
  VECTOR(uint32_t) answers;
  VECTOR(struct ChoiceNode *) children;
} ChoiceNode;

typedef struct {
  ChoiceNode *recorded;
  const ChoiceNode *replayed; // NULL answers 0 to everything
} OpenChoiceNode;

typedef struct {
  Arena *arena;
  bool is_replay;
  uint64_t state;
  ChoiceNode *root; // what has been answered
  VECTOR(OpenChoiceNode) open;
} Choices;

uint64_t fuzz_random(uint64_t *state);

// Answers come from `replayed`, or from the seed if that is NULL.
Choices *fuzz_choices_create(Arena *arena, uint64_t seed, const ChoiceNode *replayed);
void fuzz_choices_enter(Choices *choices);
void fuzz_choices_leave(Choices *choices);

// Below `count`. Without `weights`, all answers are equally likely; with them, one of weight 0 is never given.
uint32_t fuzz_choose(Choices *choices, uint32_t count, const int *weights);
