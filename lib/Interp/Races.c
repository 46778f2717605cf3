// Finds two blocks that touch one element, one of them writing, with nothing to order them.
//
// Each element of a named buffer remembers three visits: the last weak write, and two others, of different blocks.
// Buffers that overlap on the host share their memory of visits.
//
// A block's run is cut into intervals by its releases. A visit is ordered before the current op if a release ended its
// interval, and the current block has acquired since. Every real ordering begins and ends in that way, so no report is
// false; but a release and an acquire of unrelated flags hide a race. Blocks that do either run on one thread.
#include "Interp/Machine.h"
#include "Support/Bits.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

typedef struct {
  const Op *op;
  const Interval *interval;
  uint64_t block_number;
  bool writes, is_atomic;
} Visit;

struct Interval {
  uint32_t block[3];
  uint64_t released_at; // 0 until then
  Map visits;           // by op
};

typedef _Atomic(const Visit *) Slot;
enum { WEAK_WRITE, FIRST_OTHER, SECOND_OTHER, SLOT_KINDS };

// Up to this size the slots get huge pages, which save page faults. A larger tensor may be touched only here and there.
enum { MOST_DENSE_MEBIBYTES = 1024 };

// Past this many, a block's interval goes on after its release, or a loop of atomics would use up the memory.
enum { MOST_RELEASES = 1 << 16 };

// The host's byte at `start` belongs to the cell `first_cell`.
typedef struct {
  uintptr_t start;
  size_t first_cell;
  int cell_bytes; // 0 for a buffer that is not watched
} Watch;

struct Races {
  Watch *watches; // by buffer
  Slot *slots;    // for each kind in turn, one for each cell, so that pages of an unused kind stay untouched
  size_t cell_count;
  uint64_t releases;
};

// ---- Setting up ----

static int compare_starts(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)(*(const MemoryBuffer *const *)left)->bytes;
  uintptr_t b = (uintptr_t)(*(const MemoryBuffer *const *)right)->bytes;
  return (a > b) - (a < b);
}

// Gives cells to the first buffer and to those that overlap it, and returns how many they are.
static size_t watch_overlapping(Races *races, const Memory *memory, const MemoryBuffer *const *sorted, size_t count) {
  Watch watch = {(uintptr_t)sorted[0]->bytes, races->cell_count, sorted[0]->label.item_bytes};
  uintptr_t end = watch.start + sorted[0]->size;
  size_t taken = 1;
  for (; taken < count && (uintptr_t)sorted[taken]->bytes < end; taken++) {
    end = (uintptr_t)larger((int64_t)end, (int64_t)((uintptr_t)sorted[taken]->bytes + sorted[taken]->size));
    watch.cell_bytes = (int)smaller(watch.cell_bytes, sorted[taken]->label.item_bytes);
  }
  for (size_t i = 0; i < taken; i++)
    races->watches[sorted[i] - memory->buffers.items] = watch;
  races->cell_count += (end - watch.start) / (size_t)watch.cell_bytes + 1;
  return taken;
}

static size_t slot_bytes(const Races *races) {
  return (SLOT_KINDS * races->cell_count + 1) * sizeof(Slot);
}

static void unmap_slots(void *data) {
  const Races *races = data;
  munmap((void *)races->slots, slot_bytes(races));
}

Races *tile_interp_watch(Arena *arena, const Memory *memory) {
  Races *races = NEW(arena, Races);
  races->watches = NEW_ARRAY(arena, Watch, memory->buffers.count);
  const MemoryBuffer **named = NEW_ARRAY(arena, const MemoryBuffer *, memory->buffers.count);
  size_t count = 0;
  for (size_t i = 0; i < memory->buffers.count; i++)
    if (memory->buffers.items[i].bytes && memory->buffers.items[i].label.name)
      named[count++] = &memory->buffers.items[i];
  qsort((void *)named, count, sizeof *named, compare_starts);
  for (size_t done = 0; done < count;)
    done += watch_overlapping(races, memory, named + done, count - done);
  // A kernel may touch little of a huge tensor, so only the pages that it uses may cost memory.
  void *pages =
      mmap(NULL, slot_bytes(races), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    tile_out_of_memory(tile_arena_context(arena));
  if (slot_bytes(races) <= (size_t)MOST_DENSE_MEBIBYTES * MEBIBYTE)
    madvise(pages, slot_bytes(races), MADV_HUGEPAGE);
  races->slots = (Slot *)pages;
  tile_arena_defer(arena, unmap_slots, races);
  return races;
}

// ---- Order ----

static MemoryOrder order_among_blocks(const Op *op) {
  return tile_op_integer(op, ATTR_SCOPE) == SCOPE_BLOCK ? ORDER_WEAK : (MemoryOrder)tile_op_integer(op, ATTR_ORDER);
}

void tile_interp_begin_interval(Machine *machine) {
  if (!machine->races)
    return;
  machine->interval = NEW(machine->arena, Interval);
  *machine->interval = (Interval){{machine->block[0], machine->block[1], machine->block[2]}};
  machine->acquired_at = 0;
}

void tile_interp_acquire(Machine *machine, const Op *op) {
  if (machine->races && (order_among_blocks(op) == ORDER_ACQUIRE || order_among_blocks(op) == ORDER_ACQ_REL))
    machine->acquired_at = machine->races->releases;
}

void tile_interp_release(Machine *machine, const Op *op) {
  if (!machine->races || (order_among_blocks(op) != ORDER_RELEASE && order_among_blocks(op) != ORDER_ACQ_REL))
    return;
  if (!machine->interval->released_at)
    machine->interval->released_at = ++machine->races->releases;
  if (machine->races->releases > MOST_RELEASES)
    return;
  uint64_t acquired_at = machine->acquired_at;
  tile_interp_begin_interval(machine);
  machine->acquired_at = acquired_at;
}

static bool is_ordered_before(const Visit *earlier, const Machine *machine) {
  if (!earlier || earlier->block_number == machine->block_number)
    return true;
  return earlier->interval->released_at && earlier->interval->released_at <= machine->acquired_at;
}

// ---- Visits ----

static const Visit *current_visit(Machine *machine, const Op *op) {
  Visit *visit = tile_map_get(&machine->interval->visits, op);
  if (!visit) {
    visit = NEW(machine->arena, Visit);
    *visit = (Visit){op, machine->interval, machine->block_number, tile_op_has_trait(op, TRAIT_WRITES),
                     order_among_blocks(op) != ORDER_WEAK};
    tile_map_put(machine->arena, &machine->interval->visits, op, visit);
  }
  return visit;
}

// What a visit makes of a cell that holds these earlier ones.
typedef struct {
  const Visit *earlier[SLOT_KINDS];
  const Visit *rival; // that it races with
  int slot;           // that it takes; SLOT_KINDS for none
} Verdict;

static bool conflict(const Visit *a, const Visit *b) {
  return (a->writes || b->writes) && !(a->is_atomic && b->is_atomic);
}

// A read does not take the place of a write. With two visits of other blocks on record, a third would add little.
static void judge(const Machine *machine, const Visit *visit, Verdict *verdict) {
  verdict->slot = SLOT_KINDS;
  for (int kind = SECOND_OTHER; kind >= WEAK_WRITE; kind--) {
    const Visit *earlier = verdict->earlier[kind];
    if (!is_ordered_before(earlier, machine))
      verdict->rival = conflict(earlier, visit) ? earlier : verdict->rival;
    else if (kind != WEAK_WRITE && (!earlier || visit->writes || !earlier->writes))
      verdict->slot = kind;
  }
  if (visit->writes && !visit->is_atomic)
    verdict->slot = WEAK_WRITE;
}

// Neighbouring cells mostly hold the same visits, so the last verdict is kept while it applies.
static inline void visit_cell(const Machine *machine, const Visit *visit, size_t cell, Verdict *verdict) {
  Slot *slots = machine->races->slots + cell;
  size_t stride = machine->races->cell_count;
  bool is_same = true;
  for (int kind = WEAK_WRITE; kind < SLOT_KINDS; kind++) {
    bool is_empty = kind == SECOND_OTHER && !verdict->earlier[FIRST_OTHER]; // and its page may stay untouched
    const Visit *earlier = is_empty ? NULL : atomic_load_explicit(&slots[kind * stride], memory_order_acquire);
    is_same &= earlier == verdict->earlier[kind];
    verdict->earlier[kind] = earlier;
  }
  if (!is_same)
    judge(machine, visit, verdict);
  if (verdict->slot < SLOT_KINDS)
    atomic_store_explicit(&slots[verdict->slot * stride], visit, memory_order_release);
}

static const char *verb_of(const Visit *visit) {
  if (visit->is_atomic)
    return visit->writes ? "atomically writes" : "atomically reads";
  return visit->writes ? "writes" : "reads";
}

static TileStatus fail_race(Machine *machine, const Visit *visit, const Visit *other, uint64_t address) {
  const uint32_t *block = other->interval->block;
  tile_interp_report(machine, visit->op, NULL, 0, "race: %s %s, which block [%u, %u, %u] %s with nothing to order them",
                     verb_of(visit), tile_memory_name_element(machine->program->memory, machine->arena, address),
                     block[0], block[1], block[2], verb_of(other));
  tile_interp_note(machine, other->op, "block [%u, %u, %u] %s it here", block[0], block[1], block[2], verb_of(other));
  return TILE_ERROR_DEVICE;
}

// Accesses of less than a cell are let pass, since two of them may share the cell and no bit.
TileStatus tile_interp_check_races(Machine *machine, const Op *op, const Type *tile, const Run *run) {
  const MemoryBuffer *buffer = tile_memory_buffer(machine->program->memory, run->address);
  if (!buffer->label.name)
    return TILE_OK;
  Watch watch = machine->races->watches[buffer - machine->program->memory->buffers.items];
  int shift = log2_floor((uint64_t)watch.cell_bytes);
  size_t cells = tile_type_bits(tile->element) == 4 ? 0 : (size_t)tile_type_bytes(tile->element) >> shift;
  const Visit *visit = current_visit(machine, op);
  Verdict verdict = {0};
  judge(machine, visit, &verdict);
  for (uint64_t i = 0; i < (uint64_t)run->count; i++) {
    size_t first = watch.first_cell + (((uintptr_t)run->bytes + i * run->step - watch.start) >> shift);
    for (size_t cell = first; cell < first + cells; cell++) {
      visit_cell(machine, visit, cell, &verdict);
      if (verdict.rival)
        return fail_race(machine, visit, verdict.rival, run->address + i * run->step);
    }
  }
  return TILE_OK;
}
