// What the three lowerings of an MMA share.
#pragma once

#include "IR/Mma.h"
#include "Layout/Hardware.h"
#include "Lowering/Lowering.h"

typedef struct {
  Lowering *l;
  const Op *op;
  const Value *operands[2]; // left and right
  const Type *type;         // of the result
  const Layout *layout;
  int rows, columns; // its last two dimensions
  int64_t depth;
  int element_bytes; // of an operand
  Regs sums;         // the accumulator, to be updated
} Mma;

enum { LEFT, RIGHT };

// Binds the op's result to the MMA's sums.
Mma lower_open_mma(Lowering *l, const Op *op);
Reg *lower_sum_at(const Mma *mma, uint32_t index);
uint32_t lower_row_step(const Mma *mma, const Type *type, int rows);

// The index in an operand of the element at depth `k` that contributes to the result's element `index`.
uint32_t lower_operand_index(const Mma *mma, int side, uint32_t index, int64_t k);

// The words of a tensor-core fragment whose first element is `index`, from registers in an operand's layout.
Regs lower_fragment(const Mma *mma, int side, const Layout *layout, Regs registers, uint32_t index);
// The types of the sum and the operands in PTX, such as "f32.bf16.bf16". An integer sum saturates.
const char *lower_mma_types(const Mma *mma);

// An operand in registers, of which a shared one holds only the current step.
typedef struct {
  const Layout *layout;
  Regs registers;
  SharedTile tile;
} Fetched;

Fetched lower_open_operand(const Mma *mma, int side, const Layout *layout, int64_t step);
// Reads the step, and sends each of its elements through `prepare`.
void lower_fetch_step(const Mma *mma, int side, Fetched *fetched, int64_t k, Reg (*prepare)(const Mma *, int, Reg));

LowerOp lower_wgmma, lower_mma_sync, lower_mma_by_fma;
