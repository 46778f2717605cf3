// Orders the instructions so that both arms of a branch come before the place where they meet, wherever the arms have
// been laid out. This is a reverse postorder that keeps to the text's order where it has a choice.
#include "Sim/Decoder.h"

enum { SEEN = 1 };

// The successor that is latest in the text among those that have no rank yet, or NULL.
static Instruction *next_successor(SimKernel *kernel, Instruction *instruction) {
  bool jumps =
      instruction->operand_count && instruction->operands[instruction->operand_count - 1].kind == OPERAND_LABEL;
  bool goes_on = instruction->guard != ZERO_ROW || !(instruction->flags & FLAG_LEAVES);
  Instruction *following = goes_on && !instruction[1].rank ? instruction + 1 : NULL;
  Instruction *target = jumps ? &kernel->instructions.items[instruction->target] : NULL;
  return target && !target->rank && (!following || target > following) ? target : following;
}

void tile_sim_rank_instructions(SimKernel *kernel, Arena *scratch) {
  size_t count = kernel->instructions.count;
  Instruction **path = NEW_ARRAY(scratch, Instruction *, count);
  uint32_t rank = (uint32_t)count + SEEN;
  // The entry is ranked first, and so last: lanes in a call catch up with those that skipped it.
  for (size_t i = 0; i < count; i++) {
    Instruction *next = &kernel->instructions.items[(kernel->start + i) % count];
    for (size_t depth = 0; depth || !next->rank;) {
      if (next->rank) {
        path[--depth]->rank = rank--;
      } else {
        next->rank = SEEN;
        path[depth++] = next;
      }
      Instruction *successor = depth ? next_successor(kernel, path[depth - 1]) : NULL;
      next = successor ? successor : next;
    }
  }
}
