#include "fuzz/Choices.h"

// SplitMix64.
uint64_t fuzz_random(uint64_t *state) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

Choices *fuzz_choices_create(Arena *arena, uint64_t seed, const ChoiceNode *replayed) {
  Choices *choices = NEW(arena, Choices);
  *choices = (Choices){arena, replayed != NULL, fuzz_random(&seed), NEW(arena, ChoiceNode)};
  VECTOR_PUSH(arena, &choices->open, (OpenChoiceNode){choices->root, replayed});
  return choices;
}

void fuzz_choices_enter(Choices *choices) {
  OpenChoiceNode parent = choices->open.items[choices->open.count - 1];
  size_t place = parent.recorded->children.count;
  OpenChoiceNode child = {NEW(choices->arena, ChoiceNode)};
  if (parent.replayed && place < parent.replayed->children.count)
    child.replayed = parent.replayed->children.items[place];
  VECTOR_PUSH(choices->arena, &parent.recorded->children, child.recorded);
  VECTOR_PUSH(choices->arena, &choices->open, child);
}

void fuzz_choices_leave(Choices *choices) {
  choices->open.count--;
}

static uint32_t draw(Choices *choices, uint32_t count, const int *weights) {
  uint64_t bits = fuzz_random(&choices->state);
  if (!weights)
    return (uint32_t)(bits % count);
  uint64_t total = 0;
  for (uint32_t i = 0; i < count; i++)
    total += (uint64_t)weights[i];
  uint32_t answer = 0;
  for (bits = total ? bits % total : 0; answer + 1 < count && bits >= (uint64_t)weights[answer]; answer++)
    bits -= (uint64_t)weights[answer];
  return answer;
}

static uint32_t replay(OpenChoiceNode node, uint32_t count, const int *weights) {
  size_t place = node.recorded->answers.count;
  uint32_t answer = node.replayed && place < node.replayed->answers.count ? node.replayed->answers.items[place] : 0;
  answer = answer < count ? answer : count - 1;
  if (weights && !weights[answer])
    for (answer = 0; answer + 1 < count && !weights[answer];)
      answer++;
  return answer;
}

uint32_t fuzz_choose(Choices *choices, uint32_t count, const int *weights) {
  OpenChoiceNode node = choices->open.items[choices->open.count - 1];
  uint32_t answer = choices->is_replay ? replay(node, count, weights) : draw(choices, count, weights);
  VECTOR_PUSH(choices->arena, &node.recorded->answers, answer);
  return answer;
}
