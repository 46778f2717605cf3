// The layouts of tensor cores and TMA, against the formulas of the PTX ISA.
#include "Layout/Hardware.h"
#include "Fixture.h"

enum { TRIALS = 300 };

typedef struct {
  uint32_t row, column;
} Place;

static TypeKind random_operand_kind(Trial *trial) {
  static const TypeKind kinds[] = {TYPE_I8, TYPE_F16, TYPE_TF32};
  return kinds[random_between(trial, 0, 2)];
}

static int bytes_of(Trial *trial, TypeKind kind) {
  return tile_type_bytes(tile_type_simple(trial->module, kind));
}

static uint32_t index_of(const Type *matrix, Place place) {
  return place.row * (uint32_t)matrix->shape[matrix->rank - 1] + place.column;
}

// Element i of a lane's fragment, for mma.m16n8k32 (8 bits), m16n8k16 (16 bits) and m16n8k8 (tf32).
static Place accumulator_place(uint32_t lane, uint32_t i) {
  return (Place){lane / 4 + (i < 2 ? 0 : 8), lane % 4 * 2 + (i & 1)};
}

static Place left_place(int bytes, uint32_t lane, uint32_t i) {
  if (bytes == 1)
    return (Place){lane / 4 + (i < 4 || (i >= 8 && i < 12) ? 0 : 8), lane % 4 * 4 + (i & 3) + (i < 8 ? 0 : 16)};
  if (bytes == 2)
    return (Place){lane / 4 + (i < 2 || (i >= 4 && i < 6) ? 0 : 8), lane % 4 * 2 + (i & 1) + (i < 4 ? 0 : 8)};
  return (Place){lane / 4 + (i == 0 || i == 2 ? 0 : 8), lane % 4 + (i < 2 ? 0 : 4)};
}

static Place right_place(int bytes, uint32_t lane, uint32_t i) {
  if (bytes == 1)
    return (Place){lane % 4 * 4 + (i & 3) + (i < 4 ? 0 : 16), lane / 4};
  if (bytes == 2)
    return (Place){lane % 4 * 2 + (i & 1) + (i < 2 ? 0 : 8), lane / 4};
  return (Place){lane % 4 + (i == 0 ? 0 : 4), lane / 4};
}

// Whichever 16x8 blocks a warp has of the result, its lanes hold their fragments, and those of the operands.
static void assert_fragments(Trial *trial, const Type *result, const Layout *layout, int warps, bool has_right) {
  TypeKind kind = random_operand_kind(trial);
  int bytes = bytes_of(trial, kind);
  uint32_t rows = (uint32_t)result->shape[result->rank - 2];
  uint32_t columns = (uint32_t)result->shape[result->rank - 1];
  uint32_t step = (uint32_t)(32 / bytes);
  uint32_t depth = step * (uint32_t)random_power(trial, 1, 2);
  const Type *left = matrix_type(trial, kind, result->rank == 3 ? result->shape[0] : 0, rows, depth);
  const Type *right = matrix_type(trial, kind, result->rank == 3 ? result->shape[0] : 0, depth, columns);
  const Layout *of_left = tile_layout_mma_operand(trial->module, left, true, result, layout);
  const Layout *of_right = tile_layout_mma_operand(trial->module, right, false, result, layout);
  assert_covers(trial, layout, tile_index_bits(result), warps);
  assert_covers(trial, of_left, tile_index_bits(left), warps);
  assert_covers(trial, of_right, tile_index_bits(right), warps);

  for (uint32_t thread = 0; thread < thread_count(layout); thread++) {
    uint32_t lane = thread % WARP_SIZE;
    uint32_t local = (uint32_t)random_bits(trial) % tile_layout_register_count(layout);
    uint32_t element = element_at(layout, thread, local);
    uint32_t row = element / columns / 16 * 16; // counted through the batch
    uint32_t column = element % columns / 8 * 8;
    uint32_t k = (uint32_t)random_bits(trial) % depth / step * step;
    for (uint32_t i = 0; i < 4; i++)
      assert_true(holds(layout, thread, row * columns + column + index_of(result, accumulator_place(lane, i))));
    for (uint32_t i = 0; i < step / 2; i++)
      assert_true(holds(of_left, thread, row * depth + k + index_of(left, left_place(bytes, lane, i))));
    uint32_t corner = (row / rows * depth + k) * columns + column;
    for (uint32_t i = 0; has_right && i < step / 4; i++)
      assert_true(holds(of_right, thread, corner + index_of(right, right_place(bytes, lane, i))));
  }
}

static void mma_fragments_are_the_isas(Trial *trial) {
  int batch = one_in(trial, 3) ? random_power(trial, 1, 4) : 0;
  int rows = random_power(trial, 16, 128);
  int columns = random_power(trial, 8, 128);
  int warps = random_power(trial, 1, 16);
  bool by_rows = one_in(trial, 2);
  const Type *result = matrix_type(trial, TYPE_F32, batch, rows, columns);
  const Layout *layout = tile_layout_mma_result(trial->module, result, warps, by_rows);
  assert_fragments(trial, result, layout, warps, true);
  // Warps repeat each other's work only when there are more of them than blocks.
  assert_int_equal(tile_layout_register_count(layout), larger(4, tile_type_count(result) / warps / WARP_SIZE));
  LinearMap of_warp = tile_layout_warps(layout);
  if (by_rows && rows / 16 >= warps)
    assert_int_equal(tile_linear_reach(&of_warp) % (uint32_t)columns, 0);
}

// Warp w of a warpgroup has rows 16w to 16w + 15 of each 64, all in the same columns.
static void wgmma_fragments_are_the_isas(Trial *trial) {
  int batch = one_in(trial, 4) ? 2 : 0;
  int rows = random_power(trial, 64, 128);
  int columns = random_power(trial, 8, 256);
  int warps = random_power(trial, 4, 8);
  const Type *result = matrix_type(trial, TYPE_F32, batch, rows, columns);
  const Layout *layout = tile_layout_warpgroup_result(trial->module, result, warps);
  assert_fragments(trial, result, layout, warps, false);
  for (uint32_t warp = 0; warp < (uint32_t)warps; warp++) {
    uint32_t corner = element_at(layout, warp / 4 * 4 * WARP_SIZE, 0);
    assert_int_equal(corner / (uint32_t)columns % 64, 0);
    assert_int_equal(corner % (uint32_t)columns % 64, 0);
    assert_int_equal(element_at(layout, warp * WARP_SIZE, 0), corner + index_of(result, (Place){warp % 4 * 16, 0}));
  }
}

// The modes of 32, 64 and 128 bytes XOR one, two or three bits of the address, from bit 7, into those from bit 4.
static uint32_t swizzled_address(uint32_t address, int line_bytes) {
  return address ^ (address >> 7 & (uint32_t)(larger(line_bytes, 16) / 16 - 1)) << 4;
}

typedef struct {
  const Type *type;
  const Layout *layout;
  int inner, outer, bytes, line_bytes;
} Swizzled;

static Swizzled random_swizzled(Trial *trial) {
  TypeKind kind = random_operand_kind(trial);
  int batch = one_in(trial, 4) ? 2 : 0;
  int rows = random_power(trial, 2, 512);
  const Type *type = matrix_type(trial, kind, batch, rows, random_power(trial, 2, (int)smaller(256, 8192 / rows)));
  int turned = random_between(trial, 0, 1);
  int inner = type->rank - 1 - turned;
  int bytes = bytes_of(trial, kind);
  return (Swizzled){type,  tile_layout_swizzled(trial->module, type, inner), inner, type->rank - 2 + turned,
                    bytes, (int)smaller(128, type->shape[inner] * bytes)};
}

static void swizzles_are_the_isas(Trial *trial) {
  Swizzled s = random_swizzled(trial);
  uint32_t count = (uint32_t)tile_type_count(s.type);
  uint32_t lines = (uint32_t)s.type->shape[s.outer];
  uint32_t matrix = lines * (uint32_t)s.type->shape[s.inner];
  uint32_t width = (uint32_t)(s.line_bytes / s.bytes);
  const uint32_t *offsets = offsets_in(trial, &s.layout->local, count - 1);
  for (uint32_t element = 0; element < count; element++) {
    uint32_t along = gather_bits(element, tile_dim_mask(s.type, s.inner));
    uint32_t line = gather_bits(element, tile_dim_mask(s.type, s.outer));
    uint32_t plain = element / matrix * matrix + (along / width * lines + line) * width + along % width;
    assert_int_equal(offsets[element] * (uint32_t)s.bytes, swizzled_address(plain * (uint32_t)s.bytes, s.line_bytes));
  }
}

// TMA writes a box densely, innermost dimension first, and swizzles the addresses.
static void boxes_fill_the_layout(Trial *trial) {
  Swizzled s = random_swizzled(trial);
  SharedBox box;
  bool is_box = tile_shared_box(s.type, s.layout, &box);
  assert_int_equal(is_box, s.line_bytes >= 16);
  if (!is_box)
    return;
  assert_int_equal(box.line_bytes, s.line_bytes);
  assert_int_equal(box.box_dims[0], s.inner);
  uint32_t inside = tile_linear_apply(&box.order, (uint32_t)low_mask(box.box_bits));
  const uint32_t *offsets = offsets_in(trial, &s.layout->local, (uint32_t)tile_type_count(s.type) - 1);
  for (uint32_t plain = 0; plain < (uint32_t)tile_type_count(s.type); plain++) {
    uint32_t rest = plain & (uint32_t)low_mask(box.box_bits);
    uint32_t element = tile_linear_apply(&box.order, plain - rest);
    for (int axis = 0; axis < box.box_rank; axis++) {
      uint32_t extent = gather_bits(inside, tile_dim_mask(s.type, box.box_dims[axis])) + 1;
      assert_true(is_power_of_two(extent) && extent <= 256);
      element += (rest & (extent - 1)) << tile_dim_shift(s.type, box.box_dims[axis]);
      rest >>= log2_floor(extent);
    }
    assert_int_equal(offsets[element] * (uint32_t)s.bytes, swizzled_address(plain * (uint32_t)s.bytes, box.line_bytes));
  }
}

static void other_swizzles_are_no_box(Trial *trial) {
  const Type *type = matrix_type(trial, TYPE_F16, 0, 64, random_power(trial, 8, 64));
  LinearMap offsets = tile_layout_swizzled(trial->module, type, 1)->local;
  int high = random_between(trial, 1, offsets.count - 1);
  offsets.columns[high] ^= 1U << random_between(trial, 0, high - 1);
  SharedBox box;
  assert_false(tile_shared_box(type, tile_layout_shared(trial->module, &offsets), &box));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      PROPERTY(mma_fragments_are_the_isas, TRIALS), PROPERTY(wgmma_fragments_are_the_isas, TRIALS / 3),
      PROPERTY(swizzles_are_the_isas, TRIALS),      PROPERTY(boxes_fill_the_layout, TRIALS),
      PROPERTY(other_swizzles_are_no_box, TRIALS),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
