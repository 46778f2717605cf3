#include "Sim/Machine.h"

#include <string.h>

static Time later(Time a, Time b) {
  return a > b ? a : b;
}

static Time earlier(Time a, Time b) {
  return a < b ? a : b;
}

static Stamp join_stamps(Stamp a, Stamp b) {
  return (Stamp){{later(a.happened[0], b.happened[0]), later(a.happened[1], b.happened[1])},
                 {later(a.fenced[0], b.fenced[0]), later(a.fenced[1], b.fenced[1])}};
}

static Stamp meet_stamps(Stamp a, Stamp b) {
  return (Stamp){{earlier(a.happened[0], b.happened[0]), earlier(a.happened[1], b.happened[1])},
                 {earlier(a.fenced[0], b.fenced[0]), earlier(a.fenced[1], b.fenced[1])}};
}

void tile_sim_advance(Stamp *stamp, Time time) {
  *stamp = join_stamps(*stamp, (Stamp){{time, time}});
}

Stamp *tile_sim_new_clock(Block *block) {
  return NEW_ARRAY(block->arena, Stamp, block->races.most_agents);
}

void tile_sim_join(const Block *block, Stamp *into, const Stamp *from) {
  for (uint32_t agent = 0, count = block->races.agent_count; agent < count; agent++)
    into[agent] = join_stamps(into[agent], from[agent]);
}

void tile_sim_clear_clock(const Block *block, Stamp *clock) {
  memset(clock, 0, block->races.agent_count * sizeof *clock);
}

Stamp *tile_sim_scratch_clock(const Block *block) {
  tile_sim_clear_clock(block, block->races.scratch);
  return block->races.scratch;
}

Agent tile_sim_new_agent(Block *block, AgentKind kind, uint32_t thread) {
  block->races.agents[block->races.agent_count] = (AgentInfo){kind, thread};
  return (Agent)block->races.agent_count++;
}

static void add_lane_agents(Warp *warp, AgentKind kind) {
  warp->knowledge.first_agent[kind] = (Agent)warp->block->races.agent_count;
  for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
    tile_sim_new_agent(warp->block, kind, warp->index * WARP_SIZE + lane);
}

Agent tile_sim_lane_agent(Warp *warp, AgentKind kind, uint32_t lane) {
  if (kind != AGENT_THREAD && !warp->knowledge.first_agent[kind])
    add_lane_agents(warp, kind);
  return (Agent)(warp->knowledge.first_agent[kind] + lane);
}

Accessor tile_sim_accessor(Warp *warp, AgentKind kind, uint32_t lane, uint8_t flags) {
  return (Accessor){warp, lane, warp->knowledge.clock_of[lane], tile_sim_lane_agent(warp, kind, 0), 1U << lane, flags};
}

// Slots past the last view keep their clocks for later use.
static void add_view(Warp *warp, Lanes lanes, const Stamp *contents) {
  WarpKnowledge *knowledge = &warp->knowledge;
  __typeof__(*knowledge->views) *view = &knowledge->views[knowledge->view_count++];
  if (!view->clock)
    view->clock = tile_sim_new_clock(warp->block);
  view->lanes = lanes;
  memcpy(view->clock, contents, warp->block->races.agent_count * sizeof(Stamp));
  FOR_EACH_LANE (lane, lanes)
    knowledge->clock_of[lane] = view->clock;
}

// Afterwards each view lies inside `lanes` or outside.
static void separate(Warp *warp, Lanes lanes) {
  WarpKnowledge *knowledge = &warp->knowledge;
  for (int i = knowledge->view_count - 1; i >= 0; i--) {
    Lanes inside = knowledge->views[i].lanes & lanes;
    if (inside && inside != knowledge->views[i].lanes) {
      knowledge->views[i].lanes &= ~lanes;
      add_view(warp, inside, knowledge->views[i].clock);
    }
  }
}

void tile_sim_start_clocks(Block *block) {
  Races *races = &block->races;
  uint32_t warp_count = block->machine->warp_count;
  races->most_agents = warp_count * (WARP_SIZE * LANE_AGENT_KINDS + 2 * QUEUES_OF_WARP) + warp_count / GROUP_WARPS +
                       block->machine->cta_count * MBARRIERS_OF_CTA;
  races->agents = NEW_ARRAY(block->arena, AgentInfo, races->most_agents);
  races->scratch = tile_sim_new_clock(block);
  races->released = tile_sim_new_clock(block);
  for (Warp *warp = block->warps; warp < block->warps + warp_count; warp++) {
    add_lane_agents(warp, AGENT_THREAD);
    add_view(warp, warp->live, races->scratch);
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
      tile_sim_advance(&warp->knowledge.own[AGENT_THREAD][lane], UINT32_MAX);
  }
}

// A thread knows all of its own accesses, but can vouch only for those that it has made.
static Stamp own_stamp(const Warp *warp, AgentKind kind, uint32_t lane) {
  Time now = warp->block->now;
  return meet_stamps(warp->knowledge.own[kind][lane], (Stamp){{now, now}, {now, now}});
}

void tile_sim_release(Warp *warp, Lanes lanes, Stamp *clock) {
  const WarpKnowledge *knowledge = &warp->knowledge;
  for (int i = 0; i < knowledge->view_count; i++)
    if (knowledge->views[i].lanes & lanes)
      tile_sim_join(warp->block, clock, knowledge->views[i].clock);
  for (AgentKind kind = AGENT_THREAD; kind < LANE_AGENT_KINDS; kind++) {
    if (kind != AGENT_THREAD && !knowledge->first_agent[kind])
      continue;
    Stamp *stamps = clock + knowledge->first_agent[kind];
    FOR_EACH_LANE (lane, lanes)
      stamps[lane] = join_stamps(stamps[lane], own_stamp(warp, kind, lane));
  }
}

void tile_sim_acquire(Warp *warp, Lanes lanes, const Stamp *clock) {
  separate(warp, lanes);
  for (int i = 0; i < warp->knowledge.view_count; i++)
    if (warp->knowledge.views[i].lanes & lanes)
      tile_sim_join(warp->block, warp->knowledge.views[i].clock, clock);
}

void tile_sim_adopt(Warp *warp, Lanes lanes, const Stamp *clock) {
  WarpKnowledge *knowledge = &warp->knowledge;
  for (int i = knowledge->view_count - 1; i >= 0; i--) {
    if ((knowledge->views[i].lanes &= ~lanes))
      continue;
    __typeof__(*knowledge->views) emptied = knowledge->views[i];
    knowledge->views[i] = knowledge->views[--knowledge->view_count];
    knowledge->views[knowledge->view_count] = emptied;
  }
  add_view(warp, lanes, clock);
}

void tile_sim_synchronize_lanes(Warp *warp, Lanes lanes) {
  Stamp *clock = tile_sim_scratch_clock(warp->block);
  tile_sim_release(warp, lanes, clock);
  tile_sim_adopt(warp, lanes, clock);
}

void tile_sim_learn(Warp *warp, Agent agent, Time time) {
  for (int i = 0; i < warp->knowledge.view_count; i++)
    tile_sim_advance(&warp->knowledge.views[i].clock[agent], time);
}

static void fence_space(Warp *warp, Lanes lanes, Space space) {
  WarpKnowledge *knowledge = &warp->knowledge;
  for (int i = 0; i < knowledge->view_count; i++) {
    Stamp *clock = knowledge->views[i].clock;
    for (uint32_t agent = 0; (knowledge->views[i].lanes & lanes) && agent < warp->block->races.agent_count; agent++)
      clock[agent].fenced[space] = clock[agent].happened[space];
  }
  for (AgentKind kind = AGENT_THREAD; kind < LANE_AGENT_KINDS; kind++)
    FOR_EACH_LANE (lane, lanes)
      knowledge->own[kind][lane].fenced[space] = own_stamp(warp, kind, lane).happened[space];
}

void tile_sim_fence_proxy(Warp *warp, Lanes lanes, Space space) {
  separate(warp, lanes);
  if (space != SPACE_SHARED)
    fence_space(warp, lanes, SPACE_GLOBAL);
  if (space != SPACE_GLOBAL)
    fence_space(warp, lanes, SPACE_SHARED);
}

const Stamp *tile_sim_common_clock(Warp *first, uint32_t count) {
  const Races *races = &first->block->races;
  Stamp *common = races->scratch;
  memcpy(common, first->knowledge.views[0].clock, races->agent_count * sizeof(Stamp));
  for (const Warp *warp = first; warp < first + count; warp++)
    for (int i = warp == first; i < warp->knowledge.view_count; i++)
      for (uint32_t agent = 0; agent < races->agent_count; agent++)
        common[agent] = meet_stamps(common[agent], warp->knowledge.views[i].clock[agent]);
  return common;
}
