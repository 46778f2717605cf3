// Chooses the loads that a producer makes, the ring that each goes through, and how many slots each ring gets.
//
// The producer repeats the addresses and the control flow of its loads. So both roles meet them in the same order, and
// the producer waits only for releases of earlier iterations, which need only copies that it has already issued.
#include "Analysis/Advice.h"
#include "Analysis/Effects.h"
#include "Gpu/Schedule/Scheduler.h"
#include "Layout/Layout.h"
#include "Transforms/Rewrite.h"

enum {
  MOST_SLOTS = 8,
  MOST_SLOTS_OF_SMALL_BLOCKS = 4,  // whose shared memory decides how many an SM holds
  MOST_HELD_BY_A_WARPGROUP = 2048, // elements on each iteration
  STREAMED_BYTES = 96 << 10,
};

// How often a ring turns over: once, on each iteration of an outer loop, or in a loop that holds no other with a ring.
typedef enum { COLD, WARM, HOT } Pace;

typedef struct {
  StagedLoad *staged;
  Transport via;
  Op *first, *last; // between which the consumers hold its slot
} Job;

// Loads that consumers start and stop using at the same ops travel together. Loops that run one after another and load
// tiles alike, as the masked and the plain part of attention do, go on round the same ring.
typedef struct Channel {
  VECTOR(Job) jobs;
  const Op *loop;
  Pace pace;
  struct Channel *owner; // of the ring: itself, or a channel of an earlier loop
  int64_t bytes, depth, wanted_depth, number;
} Channel;

typedef VECTOR(Channel *) Channels;

struct Producer {
  Channels channels;
  Channels rings[HOT + 1]; // the owners, by pace
  int64_t other_bytes;     // of the buffers that stay
};

// ---- What a producer can do

const char *tile_why_producer_cannot(Arena *arena, Op *op) {
  Slice slice = {arena, true};
  tile_slice_add(&slice, op);
  for (size_t i = 0; i < slice.ops.count; i++) {
    Op *needed = slice.ops.items[i];
    if (needed->kind != OP_LOAD && needed != op &&
        tile_op_has_trait(needed, TRAIT_READS | TRAIT_WRITES | TRAIT_ALLOCATES))
      return "its address or its loop depends on an MMA or an atomic";
    if (needed->kind != OP_LOAD)
      continue;
    if (tile_has_effect(needed) || tile_token_follows_write(arena, tile_access_of(needed).token))
      return "a token orders it, or a load that it needs, after a write";
    if (needed != op && tile_load_precedes_effect(arena, needed))
      return "a write must follow a load that it needs";
  }
  return NULL;
}

// An early return ends the producer too, and it waits for the grid before as the consumers do.
static bool can_follow_control(const Pass *pass) {
  FOR_EACH_NESTED_OP (op, pass->entry) {
    const char *reason = op->kind == OP_RETURN || op->kind == OP_GDC_WAIT ? tile_why_producer_cannot(pass->arena, op)
                         : op->kind == OP_ALLOCA                          ? "its memory belongs to the consumers"
                                                                          : NULL;
    if (reason) {
      tile_remark(op, TILE_SEVERITY_MISSED, "NoProducer", "no producer warp can follow this '%s' because %s",
                  tile_op_name(op), reason);
      return false;
    }
  }
  return true;
}

static bool find_job(const Scheduler *scheduler, Op *op, Job *job) {
  Arena *arena = scheduler->pass->arena;
  const StagedLoad *staged = job->staged = tile_stage_for_mma(scheduler, op, true);
  if (!staged)
    return false;
  const char *reason = NULL;
  for (size_t i = 0; !reason && i < staged->parts.count; i++)
    reason = tile_why_producer_cannot(arena, staged->parts.items[i].load);
  if (!reason && !tile_find_holders(arena, staged, &job->first, &job->last))
    reason = "control may leave before its last use";
  if (reason)
    tile_remark(op, TILE_SEVERITY_MISSED, "NoProducer", "no producer warp makes this load because %s", reason);
  job->via = !tile_why_not_tma(scheduler->pass, &scheduler->facts, staged)       ? VIA_TMA
             : tile_why_not_cp_async(scheduler->pass, &scheduler->facts, staged) ? VIA_THREADS
                                                                                 : VIA_CP_ASYNC;
  return !reason;
}

// ---- Channels and rings

// A vector that is read between an operand's load and its last use saves the waits and registers of a ring of its own.
static bool rides_with(const Job *job, const Job *host, const Op *loop) {
  return !job->staged->store && tile_is_vector(job->staged->type) && host->staged->store && job->via == VIA_TMA &&
         host->via == VIA_TMA && job->first->parent == host->first->parent &&
         tile_op_precedes(host->staged->tile->op, job->staged->tile->op) && tile_op_precedes(job->last, host->last) &&
         loop && !tile_contains_loop(loop);
}

static void add_job(const Scheduler *scheduler, Producer *producer, Job job, const Map *outer_loops) {
  Arena *arena = scheduler->pass->arena;
  const Op *loop = tile_enclosing_loop(tile_first_load(job.staged));
  Pace pace = !loop ? COLD : tile_map_get(outer_loops, loop) ? WARM : HOT;
  int64_t most = scheduler->has_async_mma ? MOST_SLOTS : MOST_SLOTS_OF_SMALL_BLOCKS;
  int64_t wanted = pace == HOT ? tile_wanted_depth(scheduler, job.staged, most) : pace == WARM ? 2 : 1;
  Channel *channel = NULL;
  for (size_t i = 0; !channel && i < producer->channels.count; i++) {
    Channel *other = producer->channels.items[i];
    const Job *host = &other->jobs.items[0];
    if ((host->first == job.first && host->last == job.last && other->wanted_depth == wanted) ||
        rides_with(&job, host, loop))
      channel = other;
  }
  if (!channel) {
    channel = NEW(arena, Channel);
    *channel = (Channel){.loop = loop, pace, channel, .depth = 1, wanted};
    VECTOR_PUSH(arena, &producer->channels, channel);
  }
  VECTOR_PUSH(arena, &channel->jobs, job);
  channel->bytes += tile_staged_bytes(job.staged);
}

static bool are_alike(const Channel *a, const Channel *b) {
  bool alike = a->jobs.count == b->jobs.count && a->wanted_depth == b->wanted_depth;
  for (size_t i = 0; alike && i < a->jobs.count; i++) {
    const Job *first = &a->jobs.items[i];
    const Job *second = &b->jobs.items[i];
    alike = first->via == second->via && first->staged->type == second->staged->type &&
            first->staged->layout == second->staged->layout &&
            first->staged->parts.count == second->staged->parts.count;
  }
  return alike;
}

static bool serves_loop(const Producer *producer, const Channel *owner, const Op *loop) {
  for (size_t i = 0; i < producer->channels.count; i++)
    if (producer->channels.items[i]->owner == owner && producer->channels.items[i]->loop == loop)
      return true;
  return false;
}

static void find_rings(Arena *arena, Producer *producer) {
  for (size_t i = 0; i < producer->channels.count; i++) {
    Channel *channel = producer->channels.items[i];
    Channels *rings = &producer->rings[channel->pace];
    for (size_t j = 0; channel->pace == HOT && j < rings->count && channel->owner == channel; j++)
      if (are_alike(rings->items[j], channel) && !serves_loop(producer, rings->items[j], channel->loop))
        channel->owner = rings->items[j];
    if (channel->owner == channel)
      VECTOR_PUSH(arena, rings, channel);
  }
}

// Takes the buffers that the rings replace out of the estimate, or puts them back.
static void count_replaced_buffers(Scheduler *scheduler, const Producer *producer, int sign) {
  for (size_t i = 0; i < producer->channels.count; i++) {
    for (size_t j = 0; j < producer->channels.items[i]->jobs.count; j++) {
      const StagedLoad *staged = producer->channels.items[i]->jobs.items[j].staged;
      if (staged->store)
        tile_reserve_bytes(&scheduler->resources,
                           tile_lifetime_of(scheduler->pass->arena, &scheduler->resources.timeline,
                                            tile_operand(staged->store, 1)->op),
                           sign * tile_staged_bytes(staged));
    }
  }
}

static bool uses(const Producer *producer, Transport via, Pace least_pace) {
  for (size_t i = 0; i < producer->channels.count; i++)
    for (size_t j = 0; j < producer->channels.items[i]->jobs.count; j++)
      if (producer->channels.items[i]->jobs.items[j].via == via && producer->channels.items[i]->pace >= least_pace)
        return true;
  return false;
}

static void remark_on_transports(const Scheduler *scheduler, const Producer *producer) {
  for (size_t i = 0; i < producer->channels.count; i++) {
    for (size_t j = 0; j < producer->channels.items[i]->jobs.count; j++) {
      const Job *job = &producer->channels.items[i]->jobs.items[j];
      if (job->via != VIA_TMA)
        tile_remark(tile_first_load(job->staged), TILE_SEVERITY_MISSED, "NoTMA",
                    "this load does not use TMA because %s%s",
                    tile_why_not_tma(scheduler->pass, &scheduler->facts, job->staged),
                    tile_advise_on_access(scheduler->pass->arena, &scheduler->facts, tile_first_load(job->staged)));
    }
  }
}

Producer *tile_propose_producer(Scheduler *scheduler) {
  Pass *pass = scheduler->pass;
  if (pass->settings->opt_level < 2 || tile_setting(pass, ATTR_FALLBACK) >= FALLBACK_ONE_SLOT ||
      !tile_target_has(pass->target, FEATURE_TMA) || !(scheduler->has_async_mma || scheduler->mma_loops.count) ||
      !can_follow_control(pass))
    return NULL;
  VECTOR(Job) jobs = {0};
  Map outer_loops = {0};
  FOR_EACH_NESTED_OP (op, pass->entry) {
    Job job = {0};
    if (!find_job(scheduler, op, &job))
      continue;
    VECTOR_PUSH(pass->arena, &jobs, job);
    for (const Op *loop = tile_enclosing_loop(op); loop && (loop = tile_enclosing_loop(loop));)
      tile_map_put(pass->arena, &outer_loops, loop, loop);
  }
  Producer *producer = NEW(pass->arena, Producer);
  for (size_t i = 0; i < jobs.count; i++)
    add_job(scheduler, producer, jobs.items[i], &outer_loops);
  find_rings(pass->arena, producer);
  if (!producer->rings[HOT].count)
    return NULL;
  remark_on_transports(scheduler, producer);
  // Consumers whose MMAs keep their threads busy make their own copies as well as more warps would.
  if (!scheduler->has_async_mma && (uses(producer, VIA_CP_ASYNC, COLD) || uses(producer, VIA_THREADS, COLD)))
    return NULL;
  count_replaced_buffers(scheduler, producer, -1);
  producer->other_bytes = tile_peak_bytes(&scheduler->resources, pass->entry);
  count_replaced_buffers(scheduler, producer, 1);
  return producer;
}

// ---- What it needs

// With one slot, a ring is filled while the consumers work on another of the same loop.
static bool takes_turns(const Producer *producer, const Channel *channel) {
  for (size_t i = 0; i < producer->channels.count; i++) {
    const Channel *other = producer->channels.items[i];
    if (other->loop == channel->loop && other->jobs.items[0].last != channel->jobs.items[0].last)
      return true;
  }
  return false;
}

int64_t tile_producer_bytes(const Producer *producer, int64_t depth) {
  int64_t bytes = producer->other_bytes;
  for (Pace pace = COLD; pace <= HOT; pace++) {
    for (size_t i = 0; i < producer->rings[pace].count; i++) {
      const Channel *ring = producer->rings[pace].items[i];
      bytes += ring->bytes * (pace == HOT ? depth : 1);
    }
  }
  return bytes;
}

// One warp can issue TMA, but threads that move the bytes themselves need more. Narrow loads take several instructions
// for each element, which one warp to a scheduler cannot issue fast enough.
int64_t tile_producer_warps(const Producer *producer, bool is_alone) {
  int64_t held = 0;
  for (size_t i = 0; i < producer->channels.count; i++) {
    const Channel *channel = producer->channels.items[i];
    for (size_t j = 0; channel->loop && j < channel->jobs.count; j++)
      held += channel->jobs.items[j].via == VIA_THREADS ? tile_type_count(channel->jobs.items[j].staged->type) : 0;
  }
  if (is_alone && held > MOST_HELD_BY_A_WARPGROUP)
    return 2 * (int64_t)WARPGROUP_WARPS;
  return uses(producer, VIA_CP_ASYNC, COLD) || uses(producer, VIA_THREADS, COLD) ? WARPGROUP_WARPS : 1;
}

// Measured: the fewest with which ptxas does not spill; or, if registers are short, with which it spills little.
int tile_producer_registers(const Producer *producer, int64_t warps, bool is_short) {
  if (uses(producer, VIA_THREADS, COLD))
    return warps > WARPGROUP_WARPS ? 88 : 120;
  return uses(producer, VIA_CP_ASYNC, COLD) ? 72 : is_short ? 24 : 40;
}

// ---- Slots

// Gives each ring one more slot, while there is room. Says whether all that wanted one got it.
static bool deepen(Channels rings, int64_t *room) {
  bool all = true;
  for (size_t i = 0; i < rings.count; i++) {
    Channel *ring = rings.items[i];
    if (ring->depth == ring->wanted_depth)
      continue;
    all &= ring->bytes <= *room;
    if (ring->bytes <= *room) {
      ring->depth++;
      *room -= ring->bytes;
    }
  }
  return all;
}

// Measured: beyond this, a block that only streams memory takes longer to get its first tile and gains nothing.
static bool is_deep_enough(const Scheduler *scheduler, int64_t depth) {
  return scheduler->is_narrow && scheduler->mmas.count > 1 &&
         tile_producer_bytes(scheduler->producer, depth) - tile_producer_bytes(scheduler->producer, 0) >=
             STREAMED_BYTES;
}

bool tile_deepen_rings(Scheduler *scheduler) {
  const Producer *producer = scheduler->producer;
  int64_t room =
      larger(scheduler->room, smaller(scheduler->tight_room, tile_producer_bytes(producer, FEWEST_GOOD_SLOTS))) -
      tile_producer_bytes(producer, 1);
  bool fits = room >= 0;
  bool has_room = fits && deepen(producer->rings[HOT], &room);
  if (has_room)
    deepen(producer->rings[WARM], &room);
  for (int depth = 2; has_room && depth < MOST_SLOTS && !is_deep_enough(scheduler, depth); depth++)
    has_room = deepen(producer->rings[HOT], &room);
  for (size_t i = 0; i < producer->channels.count; i++) {
    const Channel *channel = producer->channels.items[i];
    fits = fits && (channel->pace != HOT || channel->owner->depth > 1 || takes_turns(producer, channel));
  }
  for (size_t i = 0; !fits && i < producer->channels.count; i++)
    for (size_t j = 0; producer->channels.items[i]->loop && j < producer->channels.items[i]->jobs.count; j++)
      tile_remark(tile_first_load(producer->channels.items[i]->jobs.items[j].staged), TILE_SEVERITY_MISSED,
                  "NoProducer", "no producer warp makes this load because shared memory has no room to run ahead");
  return fits;
}

static void assign_job(Scheduler *scheduler, const Job *job, int64_t ring, int64_t depth) {
  Op *load = tile_first_load(job->staged);
  tile_op_set_integer(load, ATTR_ROLE, ROLE_PRODUCER);
  tile_mark_staged(scheduler, job->staged, job->via, depth);
  tile_op_set_integer(load, ATTR_RING, ring);
  tile_op_set_integer(load, ATTR_DEPTH, depth);
  tile_remark(load, TILE_SEVERITY_PASSED, "Pipelined", "a producer warp makes this load, through a ring of %d",
              (int)depth);
}

void tile_assign_producer(Scheduler *scheduler) {
  const Producer *producer = scheduler->producer;
  Resources *resources = &scheduler->resources;
  count_replaced_buffers(scheduler, producer, -1);
  int64_t rings = 0;
  int64_t bytes = 0;
  for (size_t i = 0; i < producer->channels.count; i++) {
    Channel *channel = producer->channels.items[i];
    if (channel->owner == channel) {
      channel->number = rings++;
      bytes += channel->bytes * channel->depth;
    }
    for (size_t j = 0; j < channel->jobs.count; j++)
      assign_job(scheduler, &channel->jobs.items[j], channel->owner->number, channel->owner->depth);
  }
  tile_reserve_bytes(resources, tile_interval_of(&resources->timeline, scheduler->pass->entry), bytes);
}
