// Which columns of tensor memory a CTA holds.
#include "Sim/Decoder.h"
#include "Sim/Tmem.h"

enum { FEWEST_COLUMNS = 32 };

bool tile_sim_require_uniform(Warp *warp, Lanes lanes, const Operand *operand) {
  const uint64_t *row = warp->rows[operand->row];
  if (!tile_sim_require_whole_warp(warp, lanes))
    return false;
  for (uint32_t lane = 1; lane < WARP_SIZE; lane++) {
    if ((uint32_t)row[lane] != (uint32_t)row[0]) {
      tile_sim_fault(warp, lane, "expected the same operand in all lanes, found 0x%x and 0x%x", (uint32_t)row[0],
                     (uint32_t)row[lane]);
      return false;
    }
  }
  return true;
}

// The link to the allocation that has the column, or the NULL at the end of the list.
static TmemAllocation **find_allocation(Cta *cta, uint32_t column) {
  TmemAllocation **link = &cta->tmem.allocations;
  while (*link && column - (*link)->first_column >= (*link)->column_count)
    link = &(*link)->next;
  return link;
}

TmemView tile_sim_access_tmem(const TmemAccessor *accessor, uint32_t bands, uint32_t column, uint32_t count) {
  const TmemAllocation *allocation = *find_allocation(accessor->warp->cta, column);
  if (!allocation || column + count > allocation->first_column + allocation->column_count) {
    tile_sim_fault(accessor->warp, first_lane(accessor->lanes),
                   "out-of-bounds access: no allocation of tensor memory holds columns %u to %u", column,
                   column + count - 1);
    return (TmemView){0};
  }
  column -= allocation->first_column;
  if (!tile_sim_record_tmem(accessor, allocation, bands, column, count))
    return (TmemView){0};
  return (TmemView){allocation->words + column, allocation->column_count};
}

// Other CTAs share the SM, so the seed picks the place. Sizes never grow, so a place is free if its first column is.
static int choose_column(Warp *warp, uint32_t count) {
  uint32_t start = tile_sim_random(warp->block->machine, TMEM_COLUMNS / count) * count;
  for (uint32_t step = 0; step < TMEM_COLUMNS; step += count)
    if (!*find_allocation(warp->cta, (start + step) % TMEM_COLUMNS))
      return (int)((start + step) % TMEM_COLUMNS);
  return -1;
}

static bool may_allocate(Warp *warp, uint32_t count) {
  const Tmem *tmem = &warp->cta->tmem;
  if (count < FEWEST_COLUMNS || count > TMEM_COLUMNS || !is_power_of_two(count))
    tile_sim_fault(warp, 0, "expected a power of two from %d to %d columns, found %u", FEWEST_COLUMNS, TMEM_COLUMNS,
                   count);
  else if (tmem->has_relinquished)
    tile_sim_fault(warp, 0, "allocates tensor memory after the CTA has relinquished its permit");
  else if (tmem->last_count && count > tmem->last_count)
    tile_sim_fault(warp, 0, "expected at most the %u columns of the last allocation, found %u", tmem->last_count,
                   count);
  return warp->block->status == TILE_OK;
}

static void add_allocation(Warp *warp, uint32_t column, uint32_t count) {
  Arena *arena = warp->block->arena;
  Tmem *tmem = &warp->cta->tmem;
  TmemAllocation *allocation = NEW(arena, TmemAllocation);
  *allocation = (TmemAllocation){tmem->allocations, column, count, .warp = warp, .instruction = warp->instruction};
  allocation->words = NEW_ARRAY(arena, uint32_t, TMEM_LANES *count);
  allocation->cells = NEW_ARRAY(arena, TmemCell, BANDS * count);
  for (uint32_t i = 0; i < TMEM_LANES * count; i++)
    allocation->words[i] = (uint32_t)warp->block->machine->poison;
  tmem->allocations = allocation;
  tmem->last_count = count;
}

static void execute_allocate(Warp *warp, const Instruction *instruction, Lanes lanes) {
  uint32_t count = (uint32_t)row_of(warp, instruction, 1)[0];
  if (!tile_sim_require_uniform(warp, lanes, &instruction->operands[1]) || !may_allocate(warp, count))
    return;
  int column = choose_column(warp, count);
  if (column < 0) {
    tile_sim_wait_and_retry(warp, lanes, WAIT_TMEM, 0);
    return;
  }
  add_allocation(warp, (uint32_t)column, count);
  // The store of the address is the whole warp's.
  uint64_t address = tile_sim_address(warp, &instruction->operands[0], instruction->space, 0);
  Accessor accessor = tile_sim_accessor(warp, AGENT_THREAD, 0, 0);
  tile_sim_write(&accessor, address, &column, sizeof column, sizeof column);
  tile_sim_synchronize_lanes(warp, lanes);
}

static void execute_deallocate(Warp *warp, const Instruction *instruction, Lanes lanes) {
  uint32_t address = (uint32_t)row_of(warp, instruction, 0)[0];
  uint32_t count = (uint32_t)row_of(warp, instruction, 1)[0];
  if (!tile_sim_require_uniform(warp, lanes, &instruction->operands[0]) ||
      !tile_sim_require_uniform(warp, lanes, &instruction->operands[1]))
    return;
  TmemAllocation **link = find_allocation(warp->cta, address);
  if (!*link || (*link)->first_column != address || (*link)->column_count != count) {
    tile_sim_fault(warp, 0, "no allocation of %u columns of tensor memory is at address 0x%x", count, address);
    return;
  }
  tile_sim_record_tmem(&(TmemAccessor){warp, lanes, USE_DEALLOCATION}, *link, ALL_BANDS, 0, count);
  *link = (*link)->next;
  for (uint32_t i = 0; i < warp->block->machine->cta_warps; i++)
    tile_sim_wake(&warp->cta->warps[i], WAIT_TMEM, 0);
}

static void execute_relinquish(Warp *warp, const Instruction *instruction, Lanes lanes) {
  (void)instruction;
  warp->cta->tmem.has_relinquished = tile_sim_require_whole_warp(warp, lanes);
}

void tile_sim_check_tmem_at_exit(Block *block) {
  for (const Cta *cta = block->ctas; cta < block->ctas + block->machine->cta_count; cta++) {
    const TmemAllocation *left = cta->tmem.allocations;
    if (!left)
      continue;
    left->warp->instruction = left->instruction;
    tile_sim_fault(left->warp, 0, "tensor memory left allocated: the block ends without freeing these %u columns",
                   left->column_count);
  }
}

static bool decode_management(Decoder *decoder, Instruction *instruction) {
  if (instruction->execute == execute_allocate)
    tile_sim_take_space(decoder, &instruction->operands[0]);
  return tile_sim_take(decoder, "cta_group::1") && tile_sim_take_aligned(decoder);
}

const Opcode tile_sim_tmem_allocation_opcodes[] = {
    {"tcgen05.alloc", decode_management, "av", "b32", .execute = execute_allocate},
    {"tcgen05.dealloc", decode_management, "vv", "b32", .execute = execute_deallocate},
    {"tcgen05.relinquish_alloc_permit", decode_management, "", .execute = execute_relinquish},
    {0},
};
