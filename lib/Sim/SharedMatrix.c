// The operands that wgmma and tcgen05 read from shared memory through a matrix descriptor.
#include "Sim/Fragments.h"

enum { CHUNK_WORDS = CHUNK_SIZE / sizeof(uint32_t) };

// Memory is in atoms of 8 lines of `span` bytes. The two offsets step to the next atom along the lines and across them.
bool tile_sim_read_chunk(const Accessor *accessor, SharedMatrix matrix, uint32_t line, uint32_t byte, void *chunk) {
  bool swaps = matrix.is_transposed && matrix.span == CHUNK_SIZE;
  uint32_t along = swaps ? matrix.stride_offset : matrix.leading_offset;
  uint32_t across = swaps ? matrix.leading_offset : matrix.stride_offset;
  uint32_t span = matrix.span;
  uint32_t address = matrix.start + line / 8 * across + line % 8 * span + byte / span * along + byte % span;
  return tile_sim_read(accessor, window_of(SPACE_SHARED) + swizzle(address, span), chunk, CHUNK_SIZE, CHUNK_SIZE);
}

void tile_sim_unpack(const PtxType *type, const uint32_t *words, uint32_t count, double *values, uint32_t step) {
  for (uint32_t i = 0; i < count; i++)
    for (int shift = 0; shift < 32; shift += type->bits, values += step)
      *values = element_value(type, words[i] >> shift);
}

// Lines of memory run along K, or when transposed along M or N.
bool tile_sim_read_matrix(const Accessor *accessor, SharedMatrix matrix, Lines lines) {
  uint32_t bits = (uint32_t)lines.type->bits;
  uint32_t line_count = matrix.is_transposed ? lines.k : lines.count;
  uint32_t line_size = matrix.is_transposed ? lines.count * bits / 8 : K_BYTES;
  for (uint32_t line = 0; line < line_count; line++) {
    for (uint32_t byte = 0; byte < line_size; byte += CHUNK_SIZE) {
      uint32_t chunk[CHUNK_WORDS];
      uint32_t element = byte * 8 / bits;
      if (!tile_sim_read_chunk(accessor, matrix, line, byte, chunk))
        return false;
      if (matrix.is_transposed)
        tile_sim_unpack(lines.type, chunk, CHUNK_WORDS, line_of(lines, element) + line, lines.k);
      else
        tile_sim_unpack(lines.type, chunk, CHUNK_WORDS, line_of(lines, line) + element, 1);
    }
  }
  return true;
}
