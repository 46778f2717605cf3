#include "Gpu/Schedule/Rings.h"

enum { MOST_STAGES = 8 };

// How often a ring turns over: once, on each iteration of an outer loop, or in a loop that holds no other with a feed.
typedef enum { COLD, WARM, HOT } Pace;

static const Op *loop_of(const Ring *ring) {
  return tile_enclosing_loop(ring->jobs.items[0]->feed.load);
}

static Pace pace_of(Jobs jobs, const Op *loop) {
  for (size_t i = 0; loop && i < jobs.count; i++) {
    const Op *other = tile_enclosing_loop(jobs.items[i].feed.load);
    if (other != loop && tile_op_contains(loop, other))
      return WARM;
  }
  return loop ? HOT : COLD;
}

static Rings group_jobs(Pass *pass, Jobs jobs) {
  Rings rings = {0};
  for (size_t i = 0; i < jobs.count; i++) {
    Job *job = &jobs.items[i];
    Pace pace = pace_of(jobs, tile_enclosing_loop(job->feed.load));
    int64_t most = pace == HOT ? tile_feed_depth(pass, &job->feed, MOST_STAGES, MOST_STAGES) : pace == WARM ? 2 : 1;
    for (size_t j = 0; j < rings.count; j++) {
      const Job *other = rings.items[j]->jobs.items[0];
      if (other->first_user == job->first_user && other->last_user == job->last_user &&
          rings.items[j]->most_stages == most)
        job->ring = rings.items[j];
    }
    if (!job->ring) {
      job->ring = NEW(pass->arena, Ring);
      *job->ring = (Ring){.owner = job->ring, .stages = 1, .most_stages = most};
      VECTOR_PUSH(pass->arena, &rings, job->ring);
    }
    VECTOR_PUSH(pass->arena, &job->ring->jobs, job);
  }
  return rings;
}

static bool are_alike(const Ring *a, const Ring *b) {
  bool alike = a->jobs.count == b->jobs.count && a->most_stages == b->most_stages;
  for (size_t i = 0; alike && i < a->jobs.count; i++) {
    const Job *first = a->jobs.items[i];
    const Job *second = b->jobs.items[i];
    alike = first->transport == second->transport && first->feed.type == second->feed.type &&
            first->feed.layout == second->feed.layout;
  }
  return alike;
}

static bool serves_loop(Rings rings, const Ring *owner, const Op *loop) {
  for (size_t i = 0; i < rings.count; i++)
    if (rings.items[i]->owner == owner && loop_of(rings.items[i]) == loop)
      return true;
  return false;
}

// Of the hot rings, those that need stages of their own.
static Rings find_owners(Arena *arena, Rings hot) {
  Rings owners = {0};
  for (size_t i = 0; i < hot.count; i++) {
    Ring *ring = hot.items[i];
    for (size_t j = 0; j < owners.count && ring->owner == ring; j++)
      if (are_alike(owners.items[j], ring) && !serves_loop(hot, owners.items[j], loop_of(ring)))
        ring->owner = owners.items[j];
    if (ring->owner == ring)
      VECTOR_PUSH(arena, &owners, ring);
  }
  return owners;
}

static int64_t stage_bytes(Rings rings) {
  int64_t bytes = 0;
  for (size_t i = 0; i < rings.count; i++)
    for (size_t j = 0; j < rings.items[i]->jobs.count; j++)
      bytes += tile_feed_bytes(&rings.items[i]->jobs.items[j]->feed);
  return bytes;
}

// Gives each ring one more stage, while there is room. Says whether all that wanted one got it.
static bool deepen(Rings rings, int64_t *room) {
  bool all = true;
  for (size_t i = 0; i < rings.count; i++) {
    int64_t bytes = stage_bytes((Rings){&rings.items[i], 1});
    if (rings.items[i]->stages == rings.items[i]->most_stages)
      continue;
    all &= bytes <= *room;
    rings.items[i]->stages += bytes <= *room;
    *room -= bytes <= *room ? bytes : 0;
  }
  return all;
}

// With one stage, a ring is filled while the consumers work on another of the same loop.
static bool runs_ahead(Rings hot) {
  for (size_t i = 0; i < hot.count; i++) {
    bool has_slack = hot.items[i]->owner->stages > 1;
    for (size_t j = 0; j < hot.count; j++)
      has_slack |= loop_of(hot.items[j]) == loop_of(hot.items[i]) &&
                   hot.items[j]->jobs.items[0]->last_user != hot.items[i]->jobs.items[0]->last_user;
    if (!has_slack)
      return false;
  }
  return hot.count > 0;
}

Rings tile_plan_rings(Pass *pass, Jobs jobs, int64_t room) {
  Rings rings = group_jobs(pass, jobs);
  Rings by_pace[HOT + 1] = {0};
  for (size_t i = 0; i < rings.count; i++)
    VECTOR_PUSH(pass->arena, &by_pace[pace_of(jobs, loop_of(rings.items[i]))], rings.items[i]);
  Rings owners = find_owners(pass->arena, by_pace[HOT]);
  room -= stage_bytes(by_pace[COLD]) + stage_bytes(by_pace[WARM]) + stage_bytes(owners);
  if (room < 0)
    return (Rings){0};
  bool has_room = deepen(owners, &room);
  if (has_room)
    deepen(by_pace[WARM], &room);
  for (int stages = 2; has_room && stages < MOST_STAGES; stages++)
    has_room = deepen(owners, &room);
  return runs_ahead(by_pace[HOT]) ? rings : (Rings){0};
}
