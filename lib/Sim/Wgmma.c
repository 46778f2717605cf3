// Asynchronous MMAs of a warpgroup.
//
// An MMA runs when the last of the four warps reaches it. Until a wait covers it, no other instruction may name its
// registers, and a write to its operands in shared memory is a race; so nobody can tell that it ran early.
#include "Sim/Decoder.h"
#include "Sim/Fragments.h"

#include <stdlib.h>
#include <string.h>

enum { PRODUCT_ROWS = GROUP_WARPS * FRAGMENT_ROWS };
enum { ACCUMULATOR, OPERAND_A, OPERAND_B, SCALE_D, SCALE_A, SCALE_B };
enum { TRANSPOSES_A = 1, TRANSPOSES_B = 2, NEGATES = 4 };

static bool has_a_in_registers(const Instruction *product) {
  return product->operands[OPERAND_A].kind == OPERAND_VECTOR;
}

static Warp *first_of_group(Warp *warp) {
  return warp - place_in_cta(warp) % GROUP_WARPS;
}

static RegisterUse *uses_of(Warp *warp) {
  if (!warp->products.uses)
    warp->products.uses = NEW_ARRAY(warp->block->arena, RegisterUse, warp->block->kernel->rows.count);
  return warp->products.uses;
}

static void report_in_flight(Warp *warp, uint32_t lane, Row row) {
  const RegisterUse *use = &warp->products.uses[row];
  if (tile_sim_fault(warp, lane, "%s in flight: %s is used before a wgmma.wait_group covers its product",
                     use->is_accumulator ? "accumulator" : "operand", warp->block->kernel->rows.items[row].name))
    tile_sim_note(warp->block, use->product, "the product is here");
}

void tile_sim_check_product_registers(Warp *warp, const Instruction *instruction, Lanes lanes) {
  RegisterUse *uses = uses_of(warp);
  for (const Operand *operand = instruction->operands; operand < instruction->operands + instruction->operand_count;
       operand++) {
    for (uint32_t i = 0; i <= operand->count; i++) {
      Row row = i < operand->count ? operand->rows[i] : operand->row;
      if (uses[row].issued > warp->products.completed)
        report_in_flight(warp, first_lane(lanes), row);
      uses[row].touched = warp->block->now;
    }
  }
}

// LLVM moves computations across wgmma.fence and ptxas mends that, so any fence since the last commit will do.
static void claim_registers(Warp *warp, const Instruction *instruction, int index) {
  const Operand *operand = &instruction->operands[index];
  const Products *products = &warp->products;
  const RowInfo *rows = warp->block->kernel->rows.items;
  RegisterUse *uses = uses_of(warp);
  for (uint32_t i = 0; i < operand->count; i++) {
    Row row = operand->rows[i];
    RegisterUse *use = &uses[row];
    if (!rows[row].feeds_product)
      continue;
    if (use->issued > products->completed && (use->is_accumulator != (index == ACCUMULATOR) ||
                                              (use->is_accumulator && use->product->count != instruction->count)))
      report_in_flight(warp, 0, row);
    if (!products->fenced || (use->touched > products->fenced && products->committed > products->fenced))
      tile_sim_fault(warp, 0, "missing wgmma.fence: none orders this product after the last use of %s", rows[row].name);
    *use = (RegisterUse){warp->block->now, use->touched, instruction, index == ACCUMULATOR};
  }
}

static bool read_descriptor(Warp *first, const Instruction *instruction, int operand, SharedMatrix *matrix) {
  static const uint32_t spans[] = {16, 128, 64, 32};
  uint64_t bits = row_of(first, instruction, operand)[0];
  for (Warp *warp = first; warp < first + GROUP_WARPS; warp++)
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
      if (row_of(warp, instruction, operand)[lane] != bits)
        tile_sim_fault(warp, lane, "the threads of a warpgroup give different matrix descriptors");
  if (bits >> 49 & 7)
    tile_sim_fault(first, 0, "the simulator does not support a base offset in a matrix descriptor");
  *matrix =
      (SharedMatrix){(bits & 0x3fff) << 4, (bits >> 16 & 0x3fff) << 4, (bits >> 32 & 0x3fff) << 4, spans[bits >> 62],
                     instruction->variant & (operand == OPERAND_A ? TRANSPOSES_A : TRANSPOSES_B)};
  return first->block->status == TILE_OK;
}

static bool read_operand(Warp *first, const Instruction *instruction, const Accessor *accessor, int operand,
                         Lines lines) {
  SharedMatrix matrix;
  return read_descriptor(first, instruction, operand, &matrix) && tile_sim_read_matrix(accessor, matrix, lines);
}

static void multiply_rows(Warp *warp, const Instruction *instruction, Lines a, Lines b) {
  claim_registers(warp, instruction, ACCUMULATOR);
  if (has_a_in_registers(instruction)) {
    claim_registers(warp, instruction, OPERAND_A);
    tile_sim_read_fragment(warp, &instruction->operands[OPERAND_A], a);
  }
  for (uint32_t i = 0; (instruction->variant & NEGATES) && i < a.count * a.k; i++)
    a.values[i] *= -1;
  Lanes accumulating = 0;
  for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
    accumulating |= (Lanes)(row_of(warp, instruction, SCALE_D)[lane] & 1) << lane;
  tile_sim_multiply(warp, instruction, a, b, &instruction->operands[ACCUMULATOR], accumulating);
}

static void run_product(Warp *first, const Instruction *instruction) {
  double values[(PRODUCT_ROWS + MOST_COLUMNS) * K_BYTES];
  Lines a = {instruction->type, PRODUCT_ROWS, K_BYTES / size_of_type(instruction->type), values};
  Lines b = {instruction->second_type, (uint32_t)instruction->count, a.k, line_of(a, a.count)};
  if (!first->knowledge.products)
    first->knowledge.products = tile_sim_new_agent(first->block, AGENT_PRODUCTS, first->index * WARP_SIZE);
  Accessor accessor = {first,
                       0,
                       tile_sim_common_clock(first, GROUP_WARPS),
                       first->knowledge.products,
                       1,
                       ACCESS_ASYNC_PROXY | ACCESS_COLLECTIVE};
  if (!has_a_in_registers(instruction) && !read_operand(first, instruction, &accessor, OPERAND_A, a))
    return;
  if (!read_operand(first, instruction, &accessor, OPERAND_B, b))
    return;
  for (uint32_t i = 0; i < GROUP_WARPS; i++)
    multiply_rows(first + i, instruction, (Lines){a.type, FRAGMENT_ROWS, a.k, line_of(a, i * FRAGMENT_ROWS)}, b);
}

static void execute_product(Warp *warp, const Instruction *instruction, Lanes lanes) {
  Warp *first = first_of_group(warp);
  if (!tile_sim_require_whole_warp(warp, lanes))
    return;
  if (place_in_cta(first) + GROUP_WARPS > warp->block->machine->cta_warps) {
    tile_sim_fault(warp, 0, "expected a warpgroup of 128 threads, found %u",
                   warp->block->machine->cta_threads - place_in_cta(first) * WARP_SIZE);
    return;
  }
  warp->products.awaited = instruction;
  tile_sim_wait(warp, lanes, WAIT_WARPGROUP, 0);
  for (uint32_t i = 0; i < GROUP_WARPS; i++)
    if (first[i].products.awaited != instruction)
      return;
  run_product(first, instruction);
  for (uint32_t i = 0; i < GROUP_WARPS; i++) {
    first[i].products.awaited = NULL;
    tile_sim_wake(first + i, WAIT_WARPGROUP, 0);
  }
}

static void execute_fence(Warp *warp, const Instruction *instruction, Lanes lanes) {
  (void)instruction;
  (void)lanes;
  warp->products.fenced = warp->block->now;
}

static void execute_commit(Warp *warp, const Instruction *instruction, Lanes lanes) {
  (void)instruction;
  (void)lanes;
  warp->products.committed = warp->block->now;
  commit_group(&warp->products.groups, warp->block->now);
}

// A group is the warpgroup's ("wgmma.commit_group"), so one warp's wait covers the reads of all four.
static void execute_wait(Warp *warp, const Instruction *instruction, Lanes lanes) {
  (void)lanes;
  Products *products = &warp->products;
  Agent agent = first_of_group(warp)->knowledge.products;
  products->completed =
      (Time)larger(products->completed, completed_time(&products->groups, (uint32_t)instruction->operands[0].value));
  if (agent)
    tile_sim_learn(warp, agent, products->completed);
}

static bool names_product_register(const SimKernel *kernel, const Instruction *instruction) {
  for (uint32_t i = 0; i < instruction->operand_count; i++) {
    const Operand *operand = &instruction->operands[i];
    for (uint32_t element = 0; element <= operand->count; element++)
      if (kernel->rows.items[element < operand->count ? operand->rows[element] : operand->row].feeds_product)
        return true;
  }
  return false;
}

void tile_sim_mark_product_registers(SimKernel *kernel) {
  for (size_t i = 0; i < kernel->instructions.count; i++) {
    Instruction *instruction = &kernel->instructions.items[i];
    if (instruction->execute != execute_product && names_product_register(kernel, instruction))
      instruction->flags |= FLAG_TOUCHES_PRODUCT;
  }
}

// Takes m64nNkK for the instruction's input type, and returns N, or 0.
static int take_shape(Decoder *decoder, const PtxType *type) {
  for (Bytes *modifier = decoder->modifiers; modifier < decoder->modifiers + decoder->modifier_count; modifier++) {
    if (!modifier->size || strncmp(modifier->data, "m64n", 4) != 0)
      continue;
    char *end = NULL;
    long columns = strtol(modifier->data + 4, &end, 10);
    bool has_k = *end == 'k' && strtol(end + 1, &end, 10) == K_BYTES / size_of_type(type);
    if (!has_k || end != modifier->data + modifier->size || columns <= 0 || columns > MOST_COLUMNS || columns % 8)
      return 0;
    modifier->size = 0;
    return (int)columns;
  }
  return 0;
}

// Floats have two signs after scale-d. 16-bit ones then say which of the operands in shared memory are transposed.
static bool decode_operands(Decoder *decoder, Instruction *instruction) {
  const Operand *operands = instruction->operands;
  bool is_float = instruction->type->kind == SCALAR_FLOAT;
  bool in_registers = has_a_in_registers(instruction);
  uint32_t transposes = instruction->type->bits == 16 ? 2 - in_registers : 0;
  if (instruction->operand_count != SCALE_A + (is_float ? 2 : 0) + transposes ||
      (in_registers && operands[OPERAND_A].count != 4) ||
      operands[ACCUMULATOR].count != (uint32_t)(instruction->count * instruction->result_type->bits / 64))
    return false;
  if (is_float && operands[SCALE_A].value != operands[SCALE_B].value)
    instruction->variant |= NEGATES;
  if (transposes == 2 && operands[SCALE_B + 1].value)
    instruction->variant |= TRANSPOSES_A;
  if (transposes && operands[SCALE_B + transposes].value)
    instruction->variant |= TRANSPOSES_B;
  for (int index = ACCUMULATOR; index <= (in_registers ? OPERAND_A : ACCUMULATOR); index++) {
    for (uint32_t i = 0; i < operands[index].count; i++) {
      RowInfo *row = &decoder->kernel->rows.items[operands[index].rows[i]];
      row->feeds_product = row->kind == ROW_REGISTER;
    }
  }
  return true;
}

static bool decode_product(Decoder *decoder, Instruction *instruction) {
  instruction->result_type = instruction->type;
  const char *inputs = instruction->type->kind == SCALAR_FLOAT ? "f16 bf16 tf32 e4m3 e5m2" : "s8 u8";
  const PtxType *a = instruction->type = tile_sim_take_type(decoder, inputs);
  const PtxType *b = instruction->second_type = tile_sim_take_type(decoder, inputs);
  tile_sim_take_flag(decoder, "satfinite", FLAG_FINITE);
  return a && b && a->bits == b->bits && tile_sim_take_aligned(decoder) &&
         (instruction->count = take_shape(decoder, a)) && decode_operands(decoder, instruction);
}

static bool decode_aligned(Decoder *decoder, Instruction *instruction) {
  return tile_sim_take_aligned(decoder) &&
         (!instruction->operand_count || instruction->operands[0].value < REMEMBERED_GROUPS);
}

const Opcode tile_sim_wgmma_opcodes[] = {
    {"wgmma.mma_async", decode_product, "RVvv?cccc", "f32 f16 s32", .execute = execute_product},
    {"wgmma.fence", decode_aligned, "", .execute = execute_fence},
    {"wgmma.commit_group", decode_aligned, "", .execute = execute_commit},
    {"wgmma.wait_group", decode_aligned, "c", .execute = execute_wait},
    {0},
};
