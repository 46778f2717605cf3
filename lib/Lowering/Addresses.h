// The addresses and bounds of an access, for the elements that one thread handles.
#pragma once

#include "Lowering/Lowering.h"

typedef struct {
  Reg byte_stride;
  Reg own;        // the thread's first coordinate
  Reg end, first; // the coordinates in bounds, which may pass the tile's; NULL where there is no such bound
} AxisPlace;

typedef struct {
  Lowering *l;
  const Op *op;
  Access access;
  AccessWidth width;
  const Layout *layout;
  LLVMTypeRef element;
  uint32_t fixed_bits, fixed_index; // only elements whose index agrees with this are handled
  Reg offset;                       // in bytes, of the thread's first element
  AxisPlace axes[MAX_AXES];
} Addresses;

// The elements that one instruction moves, and all such vectors of a thread.
typedef struct {
  LinearMap together;
  uint32_t apart, first;
  size_t size, count;
} Vectors;

Addresses lower_addresses(Lowering *l, const Op *op, const Layout *layout);
Vectors lower_vectors(const Addresses *addresses, int most_bits);

// The address is the result plus `*constant`.
Reg lower_address(const Addresses *addresses, uint32_t index, int64_t *constant);
// NULL if the element is always valid.
Reg lower_is_valid(const Addresses *addresses, uint32_t index);
// The element of an operand that broadcasts to the access.
Reg lower_side_element(const Addresses *addresses, const Value *operand, uint32_t index);
// Of the vector that starts at `index`, whose end a bound may cut off.
Reg lower_bytes_in_bounds(const Addresses *addresses, const Vectors *vectors, uint32_t index);
// Whether, in this block, bounds cut none of the vectors in two.
Reg lower_vectors_are_whole(const Addresses *addresses, const Vectors *vectors);

uint32_t lower_vector_index(const Vectors *vectors, size_t vector, size_t element);
// The packed elements of the access's data in one vector; zeros if it has none.
Regs lower_data_words(const Addresses *addresses, const Vectors *vectors, size_t vector);

// Moves the widest vectors, and returns what `move` does. Where a bound may cut one, a test for the whole block chooses
// between those and narrower ones.
typedef Regs MoveVectors(const Addresses *addresses, const Vectors *vectors);
Regs lower_move_widely(const Addresses *addresses, MoveVectors *move);

// Says which instruction the access got, and how many elements each moves; 0 for a whole box.
void lower_remark_on_access(Lowering *l, const Op *op, const char *instruction, size_t elements);
