// What the lowerings of an MMA share.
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

// Scales. A step is what one instruction takes along K, and `k` is where it starts.
int lower_scales_per_step(const Mma *mma);
uint32_t lower_first_scale(const Mma *mma, int64_t k);
uint32_t lower_scale_index(const Mma *mma, size_t side, uint32_t index, int64_t k); // as lower_operand_index
// That scale in the lowest byte, and the next ones along K above it.
Reg lower_scale_word(Lowering *l, const Value *scales, size_t side, uint32_t index);

// Descriptors.c
typedef struct {
  uint64_t fields;   // all but the address
  Reg descriptor;    // once it has been placed
  LinearMap offsets; // from an element's index
  bool is_transposed;
} Matrix;

Matrix lower_open_matrix(const Mma *mma, int side);
void lower_place_matrix(Emitter *e, Matrix *matrix, Reg address);
Reg lower_descriptor_at(const Mma *mma, const Matrix *matrix, uint32_t index);

// TensorMemory.c
void lower_meet_for_tensor_memory(Lowering *l); // a barrier of the role that orders its tcgen05 operations too
Reg lower_next_group(Lowering *l);
Reg lower_group_barrier(Lowering *l, Reg group);
void lower_await_groups(Lowering *l, int64_t pending);
// The address of the op's columns, which get the sums if there are any. The warps must meet before an MMA reads those.
Reg lower_bring_sums(Lowering *l, const Op *op, Regs sums);
Regs lower_read_sums(Lowering *l, const Value *tile, Reg address);
void lower_store_scales(Lowering *l, const Value *scales, size_t side, Reg address);

LowerOp lower_tcgen05, lower_tcgen05_in_flight, lower_tcgen05_wait;
LowerOp lower_wgmma, lower_wgmma_in_flight, lower_wgmma_wait;
LowerOp lower_mma_sync, lower_mma_by_fma;
