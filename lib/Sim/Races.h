// Finds races within a block, by vector clocks.
//
// An agent is whatever accesses memory in its own order: a thread, a thread's asynchronous copies, a warpgroup's
// MMAs, or the bulk copies that signal one mbarrier. A clock says up to which time each agent's accesses are known
// to have happened. Barriers pass clocks between threads, and a wait for an asynchronous operation advances the entry
// of its agent. Each word of memory remembers its last write and some reads since; a new access must know of those
// that it conflicts with.
//
// An asynchronous operation moves its data when it is issued, as early as it can, but nobody knows of it until a wait
// says so, as late as that can be. So an access at any moment between the two is a race, whatever the schedule.
//
// For example, thread 0 stores at time 5 and reaches a barrier at time 9. After the barrier, thread 40's clock has 9
// for thread 0, so its load is ordered. Without the barrier it has 0, and the load is reported.
//
// A clock also says which accesses a proxy fence has followed. A fence copies "happened" into "fenced" in the clock of
// the thread that runs it, so it counts on either side of a barrier.
//
// Section numbers in this folder are those of the PTX ISA's memory model, in version 9.4.
#pragma once

#include "Sim/Kernel.h"
#include "Support/Map.h"

typedef struct Block Block;
typedef uint32_t Time; // 0 is before everything
typedef uint16_t Agent;

typedef enum {
  AGENT_THREAD,
  AGENT_COPIES,
  AGENT_BULK_READS,
  AGENT_BULK_WRITES,
  LANE_AGENT_KINDS, // each lane has its own of those above
  AGENT_PRODUCTS = LANE_AGENT_KINDS,
  AGENT_BULK_LOADS,
  AGENT_TMEM, // see Tmem.h
} AgentKind;

enum { MBARRIERS_OF_CTA = 256, QUEUES_OF_WARP = 4, SHADOW_CACHE_SIZE = 256 };

// Each time is kept for global and for shared memory, since a fence may be restricted to one of them.
typedef struct {
  Time happened[2], fenced[2];
} Stamp;

// Whether synchronisation must reach another CTA of the cluster, which takes a scope wider than `.cta` (8.7).
typedef enum { WITHIN_CTA, ACROSS_CTAS } Reach;

// Lanes that know the same share a clock. What a lane knows of its own agents is kept apart, so they still can.
typedef struct {
  struct {
    Lanes lanes;
    Stamp *clock;
  } views[WARP_SIZE];
  int view_count;
  const Stamp *clock_of[WARP_SIZE];
  Stamp own[LANE_AGENT_KINDS][WARP_SIZE];
  Agent first_agent[LANE_AGENT_KINDS]; // of lane 0; 0 until needed, except for the threads themselves
  Agent products;                      // likewise, in a warpgroup's first warp
  // The halves of the release and acquire patterns of 8.8 that are still open, by reach. NULL until needed.
  Stamp *before_fence[2], *observed[2];
  Lanes fenced, polled; // have run a releasing fence, and a relaxed read
} WarpKnowledge;

typedef struct {
  AgentKind kind;
  uint32_t thread;
} AgentInfo;

typedef struct {
  AgentInfo *agents;
  uint32_t agent_count, most_agents;
  Stamp *scratch;
  Stamp *released; // by strong writes, to any address
  Map pages;
  struct {
    uint64_t number;
    struct Cell *cells;
  } recent_pages[SHADOW_CACHE_SIZE];
} Races;

typedef enum {
  ACCESS_STRONG = 1,      // does not race with another strong access of its size
  ACCESS_ASYNC_PROXY = 2, // follows generic accesses only through a proxy fence
  ACCESS_COLLECTIVE = 4,  // what only one lane knows does not count
  ACCESS_READ_ONLY = 8,   // through a cache that does not see the kernel's writes
  ACCESS_ANY_SIZE = 16,   // strong, and counts as of the size of any other
} AccessFlag;

typedef struct {
  Warp *warp;
  uint32_t lane;
  const Stamp *clock;
  Agent first_agent; // the agent is this one plus the number of the bit in `agent_bit`
  Lanes agent_bit;
  uint8_t flags;
} Accessor;

// Clocks.c

void tile_sim_start_clocks(Block *block);
Stamp *tile_sim_new_clock(Block *block);
Stamp *tile_sim_scratch_clock(const Block *block); // cleared; there is only one
Agent tile_sim_new_agent(Block *block, AgentKind kind, uint32_t thread);
Agent tile_sim_lane_agent(Warp *warp, AgentKind kind, uint32_t lane);
Accessor tile_sim_accessor(Warp *warp, AgentKind kind, uint32_t lane, uint8_t flags);
void tile_sim_join(const Block *block, Stamp *into, const Stamp *from);
void tile_sim_clear_clock(const Block *block, Stamp *clock);
void tile_sim_advance(Stamp *stamp, Time time);
// Adds what the lanes know and have done to `clock`.
void tile_sim_release(Warp *warp, Lanes lanes, Stamp *clock);
void tile_sim_acquire(Warp *warp, Lanes lanes, const Stamp *clock);
// An acquire of a clock that the same lanes have just released to.
void tile_sim_adopt(Warp *warp, Lanes lanes, const Stamp *clock);
void tile_sim_synchronize_lanes(Warp *warp, Lanes lanes);
// Tells the whole warp that an agent is done up to `time`.
void tile_sim_learn(Warp *warp, Agent agent, Time time);
// SPACE_GENERIC fences both global and shared memory.
void tile_sim_fence_proxy(Warp *warp, Lanes lanes, Space space);
// What every lane of `count` warps knows. It lasts until the next call into this file.
const Stamp *tile_sim_common_clock(Warp *first, uint32_t count);

// Fences.c

// What a strong write or an arrival does to `clock`, and a strong read or a wait with it, by the instruction's order.
void tile_sim_publish(Warp *warp, const Instruction *instruction, Lanes lanes, Reach reach, Stamp *clock);
void tile_sim_observe(Warp *warp, const Instruction *instruction, Lanes lanes, Reach reach, const Stamp *clock);
// Has the lanes' later relaxed writes and arrivals pass on `clock`, as far as `farthest`.
void tile_sim_release_ahead(Warp *warp, Lanes lanes, Reach farthest, const Stamp *clock);
// The time of an agent that the lane knows of by any synchronisation, a relaxed one too.
Time tile_sim_seen_time(const Warp *warp, uint32_t lane, Agent agent);

// Races.c

void tile_sim_record_read(const Accessor *accessor, uint64_t address, uint32_t size);
void tile_sim_record_write(const Accessor *accessor, uint64_t address, uint32_t size, const char *before,
                           const char *after);
