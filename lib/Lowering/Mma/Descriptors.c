// How an asynchronous MMA is told where an operand is in shared memory. wgmma and tcgen05 agree on the fields.
#include "Lowering/Mma/Mma.h"

enum { DESCRIPTOR_UNIT = 16, LINES_PER_GROUP = 8, FIELD_MASK = 0x3fff };

Matrix lower_open_matrix(const Mma *mma, int side) {
  const Value *operand = mma->operands[side];
  const LinearMap *buffer = &operand->layout->local;
  int inner = tile_dim_of_bit(operand->type, buffer->columns[0]);
  Matrix matrix = {.offsets = tile_linear_invert(buffer, buffer->count),
                   .is_transposed = inner != tile_depth_dim(operand->type, (size_t)side)};
  int64_t line = smaller(operand->type->shape[inner] * mma->element_bytes, SWIZZLE_LINE_BYTES);
  uint64_t to_next_panel = matrix.is_transposed ? (uint64_t)(mma->depth * line) : DESCRIPTOR_UNIT;
  uint64_t to_next_group = (uint64_t)(LINES_PER_GROUP * line);
  uint64_t swizzle = 1 + (uint64_t)log2_floor((uint64_t)(SWIZZLE_LINE_BYTES / line));
  matrix.fields =
      (to_next_panel / DESCRIPTOR_UNIT & FIELD_MASK) << 16 | to_next_group / DESCRIPTOR_UNIT << 32 | swizzle << 62;
  return matrix;
}

void lower_place_matrix(Emitter *e, Matrix *matrix, Reg address) {
  Reg start = emit_with(e, LLVMAnd, emit_with(e, LLVMUDiv, address, DESCRIPTOR_UNIT), FIELD_MASK);
  Reg low = emit_with(e, LLVMOr, start, (int64_t)(matrix->fields & UINT32_MAX));
  matrix->descriptor = emit_vector(e, REGS(low, emit_i32(e, (int64_t)(matrix->fields >> 32))));
}

Reg lower_descriptor_at(const Mma *mma, const Matrix *matrix, uint32_t index) {
  Emitter *e = mma->l->e;
  int64_t units = (int64_t)tile_linear_apply(&matrix->offsets, index) * mma->element_bytes / DESCRIPTOR_UNIT;
  Reg low = emit_with(e, LLVMAdd, emit_element(e, matrix->descriptor, 0), units);
  return emit_bitcast(e, emit_vector(e, REGS(low, emit_element(e, matrix->descriptor, 1))), e->i64);
}
