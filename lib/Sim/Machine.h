// The state of a running block: one CTA, or a cluster of them. Blocks run one after another.
//
// A warp runs one instruction at a time for all lanes that are at it. Lanes that part ways form strands, each with its
// own place in the code and its own reason to wait; strands that meet become one again.
#pragma once

#include "Sim/Races.h"

#define FOR_EACH_LANE(lane, lanes)                                                                                     \
  for (Lanes lane##_left = (lanes), lane = 0; lane##_left && (lane = __builtin_ctz(lane##_left), true);                \
       lane##_left &= lane##_left - 1)

enum { NAMED_BARRIERS = 16, REMEMBERED_GROUPS = 64, CTA_SHIFT = 24 };

typedef enum {
  WAIT_NONE,
  WAIT_LANES,     // for the other lanes of a collective instruction
  WAIT_BARRIER,   // the object is its number
  WAIT_MBARRIER,  // the object is its address
  WAIT_WARPGROUP, // the object is its number
  WAIT_REGISTERS,
  WAIT_CLUSTER,
  WAIT_TMEM, // for free columns
} Wait;

typedef struct {
  Lanes lanes;
  uint32_t next; // the instruction to run
  Wait wait;
  uint32_t object;
  const Instruction *waits_at;
} Strand;

// When the latest groups of asynchronous operations were committed.
typedef struct {
  Time commits[REMEMBERED_GROUPS];
  uint32_t count;
} Groups;

// What wgmma and other instructions last did with a register.
typedef struct {
  Time issued, touched;
  const Instruction *product;
  bool is_accumulator;
} RegisterUse;

typedef struct {
  Groups groups;
  Time fenced, committed, completed;
  const Instruction *awaited; // the MMA at which it waits for the rest of its warpgroup
  RegisterUse *uses;          // for each row; NULL until needed
} Products;

typedef struct {
  Warp *warp;
  uint32_t lane;
  const Instruction *instruction;
  Time issued;
} BulkCopy;

typedef struct {
  uint32_t arrived, expected; // threads; 0 expects all that are left
  bool vote;                  // whether any of them gave bar.red a true predicate
  Stamp *clock;
} NamedBarrier;

typedef struct TmemAllocation TmemAllocation;
typedef struct TmemQueue TmemQueue;

typedef struct {
  TmemAllocation *allocations;
  uint32_t last_count; // of the columns of the latest allocation
  bool has_relinquished;
} Tmem;

typedef struct {
  uint32_t rank;
  Warp *warps;
  uint32_t live_warps;
  char *shared;
  NamedBarrier barriers[NAMED_BARRIERS];
  uint32_t free_registers;
  Tmem tmem;
} Cta;

struct Warp {
  Block *block;
  Cta *cta;
  uint32_t index; // among all of the block's
  uint64_t (*rows)[WARP_SIZE];
  char *local; // one lane's after another
  Lanes live;
  Strand running;            // its `next` is already past the current instruction
  Strand strands[WARP_SIZE]; // the others
  int strand_count;
  bool must_choose; // the strands have changed
  bool yields;
  const Instruction *instruction;
  WarpKnowledge knowledge;
  Groups *copy_groups, *bulk_groups; // for each lane; NULL until needed
  BulkCopy last_stores[WARP_SIZE];
  Products products;
  TmemQueue *tmem_moves[2], *tmem_mmas[WARP_SIZE]; // its loads and stores, and each lane's MMAs; NULL until needed
  uint32_t register_count;
  uint32_t cluster_arrivals;
  const Instruction *awaited_vote; // its latest barrier, if that was a bar.red
};

typedef struct {
  uint32_t phase;
  Stamp *clock; // NULL until a warp arrives
} ClusterBarrier;

typedef struct {
  uint32_t address, phase;
  int64_t expected, pending, bytes;
  Reach reach;  // of the arrivals and copies that it has had
  Agent copies; // of the bulk loads that signal it
  BulkCopy last_load;
  Time waited_for; // the latest issue of a load that a wait has seen complete
  Stamp *current, *completed;
} Mbarrier;

// What an asynchronous copy does to an mbarrier when it completes.
typedef struct {
  Mbarrier *mbarrier;
  Warp *warp;
  uint32_t lane;
  const Instruction *instruction;
  Time issued;
  Agent agent;
  uint32_t bytes, arrivals;
} Signal;

typedef enum { TIMING_LATE, TIMING_EARLY, TIMING_RANDOM } Timing;

typedef struct {
  uint64_t requests, cost, least_cost; // in sectors of global memory, or in passes over the banks of shared memory
} Traffic;

typedef struct {
  uint64_t *executed;    // for each instruction
  Traffic traffic[2][2]; // global and shared; loads and stores
  uint64_t tensor_bytes[2];
  Text forms;
} Stats;

// What lasts for a whole launch.
typedef struct {
  const SimKernel *kernel;
  const SimLaunch *launch;
  Arena *arena;
  uint64_t random, poison;
  Timing timing;
  uint32_t cta_count, cta_threads, cta_warps;
  uint32_t warp_count; // of all of a block's CTAs
  uint32_t sm_count;
  uint64_t shared_size; // of a CTA, with its dynamic part
  uint64_t (*rows)[WARP_SIZE];
  char *shared, *local, *constants;
  uint64_t clock; // instructions of earlier blocks
  Stats *stats;   // NULL unless asked for
  Map used_forms;
  double *mma_operands; // room for those of a tcgen05.mma; NULL until needed
} Machine;

struct Block {
  Machine *machine;
  const SimKernel *kernel;
  Arena *arena;
  TileStatus status;
  uint32_t index[3], sm;
  Cta *ctas;
  Warp *warps;
  uint32_t live_warps;
  Time now;       // counts instructions
  uint32_t polls; // since memory last changed
  ClusterBarrier cluster_barrier;
  VECTOR(Mbarrier *) mbarriers;
  VECTOR(Signal) signals;
  VECTOR(TmemQueue *) tmem_queues;
  Map unfenced_maps; // the instruction that wrote the tensor map at each address
  Races races;
};

static inline uint32_t place_in_cta(const Warp *warp) {
  return (uint32_t)(warp - warp->cta->warps);
}

static inline uint64_t *row_of(const Warp *warp, const Instruction *instruction, int operand) {
  return warp->rows[instruction->rows[operand]];
}

static inline uint64_t *element_of(const Warp *warp, const Operand *operand, uint32_t element) {
  return warp->rows[operand->rows[element]];
}

// The 16-byte chunks of each `span` bytes of shared memory are permuted by the address bits from 7 up. A span of 16
// is no swizzle.
static inline uint32_t swizzle(uint32_t address, uint32_t span) {
  return address ^ (address >> 3 & (span - 16));
}

static inline uint32_t first_lane(Lanes lanes) {
  return (uint32_t)__builtin_ctz(lanes);
}

static inline void commit_group(Groups *groups, Time now) {
  groups->commits[groups->count++ % REMEMBERED_GROUPS] = now;
}

// Operations issued up to this time are complete once at most `pending` groups are left.
static inline Time completed_time(const Groups *groups, uint32_t pending) {
  return groups->count > pending ? groups->commits[(groups->count - pending - 1) % REMEMBERED_GROUPS] : 0;
}

// Scheduler.c

void tile_sim_run_block(Block *block);
uint32_t tile_sim_random(Machine *machine, uint32_t bound);
// Each of these takes `lanes` out of the running strand.
void tile_sim_jump(Warp *warp, Lanes lanes, uint32_t target);
void tile_sim_wait(Warp *warp, Lanes lanes, Wait wait, uint32_t object);
void tile_sim_wait_and_retry(Warp *warp, Lanes lanes, Wait wait, uint32_t object);
void tile_sim_exit(Warp *warp, Lanes lanes);
// Returns the lanes that were waiting.
Lanes tile_sim_wake(Warp *warp, Wait wait, uint32_t object);
// Says that the warp looks for a change that another must make.
void tile_sim_poll(Warp *warp);
void tile_sim_compute_lanes(Warp *warp, const Instruction *instruction, Lanes lanes);
void tile_sim_do_nothing(Warp *warp, const Instruction *instruction, Lanes lanes);

// Reports.c

// Reports a fault at the warp's instruction and stops the block. Says whether it was the first; no other is reported.
PRINTF_LIKE(3) bool tile_sim_fault(Warp *warp, uint32_t lane, const char *format, ...);
PRINTF_LIKE(3) void tile_sim_note(Block *block, const Instruction *instruction, const char *format, ...);
void tile_sim_report_deadlock(Block *block);
// Reports a fault unless all 32 lanes take part.
bool tile_sim_require_whole_warp(Warp *warp, Lanes lanes);

// Addresses.c

// The generic address that a lane's operand names.
uint64_t tile_sim_address(const Warp *warp, const Operand *operand, Space space, uint32_t lane);
// The host's pointer to an access, or NULL after a fault.
char *tile_sim_locate(Warp *warp, uint32_t lane, uint64_t address, uint32_t size, uint32_t alignment);
// These check bounds, alignment and races.
bool tile_sim_read(const Accessor *accessor, uint64_t address, void *bytes, uint32_t size, uint32_t alignment);
bool tile_sim_write(const Accessor *accessor, uint64_t address, const void *bytes, uint32_t size, uint32_t alignment);

// Stats.c

// Counts one request of a warp, in which each lane accesses `size` bytes.
void tile_sim_count_request(Stats *stats, const uint64_t addresses[WARP_SIZE], Lanes lanes, uint32_t size,
                            bool is_store);
void tile_sim_print_stats(const Machine *machine, Text *text);

// Barrier.c

// Lets barriers go that waited only for warps which have exited.
void tile_sim_review_barriers(Cta *cta);

// Cluster.c. These take and give generic addresses.

// The same place in the shared memory of the CTA of that rank.
uint64_t tile_sim_shared_of(const Block *block, uint32_t rank, uint64_t address);
// The one address by which all of the block's CTAs know that place.
uint64_t tile_sim_absolute(const Warp *warp, uint64_t address);
// The CTA whose shared memory that is, or NULL.
Cta *tile_sim_owner(const Warp *warp, uint64_t address);
void tile_sim_review_cluster_barrier(Block *block);

// Mbarrier.c

// NULL after a fault.
Mbarrier *tile_sim_find_mbarrier(Warp *warp, uint32_t lane, uint64_t address);
// Delivers the signal now or later, as the timing says.
void tile_sim_send_signal(Block *block, Signal signal);
// Delivers one of the signals that are under way. Says whether there was any.
bool tile_sim_deliver_signal(Block *block);

// AsyncCopy.c

void tile_sim_check_copies_at_exit(Block *block);

// TmemAllocation.c

void tile_sim_check_tmem_at_exit(Block *block);

// CheckedForms.c

// Reports a fault unless CheckedForms.def lists the form of that name.
PRINTF_LIKE(3) bool tile_sim_use_form(Warp *warp, uint32_t lane, const char *format, ...);

// Wgmma.c

void tile_sim_check_product_registers(Warp *warp, const Instruction *instruction, Lanes lanes);

// Print.c

void tile_sim_print(Warp *warp, uint32_t lane, uint64_t format, uint64_t arguments);
const char *tile_sim_read_string(Warp *warp, uint32_t lane, Arena *arena, uint64_t address);
