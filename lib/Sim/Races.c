// What each word of memory remembers, and the checks of a new access against it. Races.h has the model.
//
// Reads do not conflict with reads (8.7.1). A store that leaves its bytes as they are is kept among the reads too: a
// racing load returns the bytes of one write or the other (8.9.7), and here those are the same. Such a store also
// vouches for the value, so a load that is ordered after it need not be ordered after the first writer.
#include "Sim/Machine.h"

#include <inttypes.h>
#include <string.h>

enum { WORD_SIZE = 4, PAGE_SIZE = 256, KEPT_READS = 3 };

enum {
  RECORD_REWRITE = 64,  // a store of the value that was there
  RECORD_VOUCHED = 128, // on a write: a rewrite has been forgotten, so reads need not be ordered after it
};

typedef struct {
  Time time; // 0 if there is none
  Lanes agent_bits;
  uint32_t instruction;
  Agent first_agent;
  uint8_t flags;
  uint8_t cta : 5, width : 3; // log2 of the bytes of an element
} Record;

typedef struct Cell {
  Record write, reads[KEPT_READS];
  struct Cell *bytes; // once part of the word has been accessed alone, its bytes have their own cells
} Cell;

typedef struct {
  const Accessor *accessor;
  Block *block;
  Record record;
  uint64_t address; // of the cell
} Access;

typedef enum { NEED_ORDER, NEED_FENCE } Need;

static Time time_in(Stamp stamp, Need need, uint64_t address) {
  return (need == NEED_ORDER ? stamp.happened : stamp.fenced)[space_of(address)];
}

// One of the record's agents that the accessor does not know to be past it, or -1.
static int unknown_agent(const Access *access, const Record *record, Need need) {
  const Accessor *accessor = access->accessor;
  FOR_EACH_LANE (bit, record->agent_bits) {
    uint32_t agent = record->first_agent + bit;
    if (time_in(accessor->clock[agent], need, access->address) >= record->time)
      continue;
    AgentInfo info = access->block->races.agents[agent];
    bool is_own = info.thread == accessor->warp->index * WARP_SIZE + accessor->lane && info.kind < LANE_AGENT_KINDS &&
                  !(accessor->flags & ACCESS_COLLECTIVE);
    if (!is_own ||
        time_in(accessor->warp->knowledge.own[info.kind][accessor->lane], need, access->address) < record->time)
      return (int)agent;
  }
  return -1;
}

// Strong accesses need no order if they overlap completely (8.7); a vector is an access for each element (8.2.4).
static bool are_morally_strong(const Record *a, const Record *b) {
  return (a->flags & b->flags & ACCESS_STRONG) && (a->width == b->width || (a->flags | b->flags) & ACCESS_ANY_SIZE);
}

static bool is_ordered(const Access *access, const Record *record) {
  return are_morally_strong(record, &access->record) || unknown_agent(access, record, NEED_ORDER) < 0;
}

// An asynchronous access needs a proxy fence after any other, a read too, unless both are asynchronous and of one CTA
// (8.9.5). A generic one needs none, since an asynchronous operation ends in a fence of its own ("Async Proxy").
static Need need_after(const Access *access, const Record *record) {
  bool shares_proxy =
      record->flags & ACCESS_ASYNC_PROXY &&
      (record->cta == access->record.cta || access->block->machine->launch->waiver == SIM_WAIVE_CLUSTER_RULES);
  return access->record.flags & ACCESS_ASYNC_PROXY && !shares_proxy ? NEED_FENCE : NEED_ORDER;
}

static bool follows(const Access *access, const Record *record) {
  return are_morally_strong(record, &access->record) || unknown_agent(access, record, need_after(access, record)) < 0;
}

static const char *describe_address(const Access *access) {
  if (space_of(access->address) == SPACE_SHARED)
    return tile_format(access->block->arena, "shared memory at address %u",
                       (uint32_t)access->address % (1U << CTA_SHIFT));
  const MemoryBuffer *buffer = &access->block->kernel->memory->buffers.items[(access->address >> MEMORY_SLOT_BITS) - 1];
  return tile_format(access->block->arena, "global memory at offset %" PRIu64 " of a buffer of %" PRIu64 " bytes",
                     access->address - buffer->address, buffer->size);
}

static void report(const Access *access, const char *verb, const Record *other, bool other_writes) {
  Block *block = access->block;
  Warp *warp = access->accessor->warp;
  uint32_t lane = access->accessor->lane;
  const Instruction *instruction = &block->kernel->instructions.items[other->instruction];
  const char *noun = other_writes ? "write" : "read";
  if (block->status != TILE_OK)
    return;
  int agent = unknown_agent(access, other, NEED_ORDER);
  if (agent < 0) {
    tile_sim_fault(warp, lane,
                   "missing proxy fence: %s %s through the async proxy, but no fence.proxy.async follows "
                   "the last %s it",
                   verb, describe_address(access), other_writes ? "write to" : "read of");
  } else if (block->races.agents[agent].kind == AGENT_THREAD) {
    tile_sim_fault(warp, lane, "race: %s %s, but no barrier orders it after a %s by thread %u", verb,
                   describe_address(access), noun, block->races.agents[agent].thread);
  } else {
    tile_sim_fault(warp, lane, "race: %s %s, but no wait orders it after an asynchronous %s", verb,
                   describe_address(access), noun);
  }
  tile_sim_note(block, instruction, "the earlier %s is here", noun);
}

static void keep_read(const Access *access, Cell *cell, uint8_t flags) {
  Record record = access->record;
  record.flags |= flags;
  Record *free_slot = NULL;
  for (Record *slot = cell->reads; slot < cell->reads + KEPT_READS; slot++) {
    if (slot->time == record.time && slot->first_agent == record.first_agent && slot->flags == record.flags &&
        slot->cta == record.cta) {
      slot->agent_bits |= record.agent_bits;
      return;
    }
    // An older read by an agent, or one that is ordered before this one, tells nothing more.
    bool is_same_agent = slot->first_agent == record.first_agent && slot->agent_bits == record.agent_bits;
    if (!free_slot && !(slot->flags & RECORD_REWRITE) &&
        (is_same_agent || unknown_agent(access, slot, need_after(access, slot)) < 0))
      free_slot = slot;
  }
  if (!free_slot)
    free_slot = &cell->reads[record.time % KEPT_READS];
  if (free_slot->flags & RECORD_REWRITE)
    cell->write.flags |= RECORD_VOUCHED;
  *free_slot = record;
}

static bool is_vouched_for(const Access *access, const Cell *cell) {
  for (const Record *slot = cell->reads; slot < cell->reads + KEPT_READS; slot++)
    if ((slot->flags & RECORD_REWRITE) && follows(access, slot))
      return true;
  return (cell->write.flags & RECORD_VOUCHED) && !is_ordered(access, &cell->write);
}

static void report_stale(const Access *access, const Record *write) {
  if (tile_sim_fault(access->accessor->warp, access->accessor->lane,
                     "stale load: reads %s through the read-only cache, but the block has written it",
                     describe_address(access)))
    tile_sim_note(access->block, &access->block->kernel->instructions.items[write->instruction], "the write is here");
}

static void read_cell(const Access *access, Cell *cell) {
  if (cell->write.time && (access->record.flags & ACCESS_READ_ONLY))
    report_stale(access, &cell->write);
  if (cell->write.time && !follows(access, &cell->write) && !is_vouched_for(access, cell))
    report(access, "reads", &cell->write, true);
  keep_read(access, cell, 0);
}

static void write_cell(const Access *access, Cell *cell) {
  if (!follows(access, &cell->write))
    report(access, "writes", &cell->write, true);
  for (Record *slot = cell->reads; slot < cell->reads + KEPT_READS; slot++) {
    if (!follows(access, slot))
      report(access, "writes", slot, slot->flags & RECORD_REWRITE);
    // A strong write need not follow strong reads, so later weak writes must still be checked against them.
    if (are_morally_strong(slot, &access->record))
      slot->flags &= ~RECORD_REWRITE;
    else
      *slot = (Record){0};
  }
  cell->write = access->record;
  access->block->polls = 0;
}

static Cell *cell_at(Block *block, uint64_t address) {
  Races *races = &block->races;
  uint64_t number = address / PAGE_SIZE;
  __typeof__(*races->recent_pages) *recent = &races->recent_pages[(number ^ number >> 8) % SHADOW_CACHE_SIZE];
  if (recent->number != number) {
    recent->number = number;
    recent->cells = tile_map_get(&races->pages, (void *)(uintptr_t)number);
    if (!recent->cells) {
      recent->cells = NEW_ARRAY(block->arena, Cell, PAGE_SIZE / WORD_SIZE);
      tile_map_put(block->arena, &races->pages, (void *)(uintptr_t)number, recent->cells);
    }
  }
  return &recent->cells[address % PAGE_SIZE / WORD_SIZE];
}

// The cell at the access's address, and how many of the `left` bytes it covers.
static Cell *next_cell(const Access *access, uint32_t left, uint32_t *size) {
  Cell *word = cell_at(access->block, access->address);
  *size = WORD_SIZE;
  if (!word->bytes && left >= WORD_SIZE && access->address % WORD_SIZE == 0)
    return word;
  if (!word->bytes) {
    Cell *bytes = NEW_ARRAY(access->block->arena, Cell, WORD_SIZE);
    for (int i = 0; i < WORD_SIZE; i++)
      bytes[i] = *word;
    word->bytes = bytes;
  }
  *size = 1;
  return &word->bytes[access->address % WORD_SIZE];
}

static Access start_access(const Accessor *accessor, uint64_t address) {
  Block *block = accessor->warp->block;
  const Instruction *instruction = accessor->warp->instruction;
  Record record = {block->now,
                   accessor->agent_bit,
                   (uint32_t)(instruction - block->kernel->instructions.items),
                   accessor->first_agent,
                   accessor->flags,
                   accessor->warp->cta->rank};
  // A bulk copy names no type, and its strong access is to an mbarrier.
  if (accessor->flags & ACCESS_STRONG)
    record.width = log2_floor(instruction->type ? instruction->type->bits / 8U : sizeof(uint64_t));
  return (Access){accessor, block, record, address};
}

void tile_sim_record_read(const Accessor *accessor, uint64_t address, uint32_t size) {
  Access access = start_access(accessor, address);
  for (uint32_t done = 0, step = 0; done < size; done += step, access.address += step)
    read_cell(&access, next_cell(&access, size - done, &step));
}

void tile_sim_record_write(const Accessor *accessor, uint64_t address, uint32_t size, const char *before,
                           const char *after) {
  Access access = start_access(accessor, address);
  for (uint32_t done = 0, step = 0; done < size; done += step, access.address += step) {
    Cell *cell = next_cell(&access, size - done, &step);
    if (step == 1 ? before[done] != after[done] : memcmp(before + done, after + done, WORD_SIZE) != 0)
      write_cell(&access, cell);
    else
      keep_read(&access, cell, RECORD_REWRITE);
  }
}
