// Which feeds go through which ring, and how many stages each ring gets of the shared memory that there is.
#pragma once

#include "Gpu/Schedule/Feeds.h"

typedef enum { BY_TMA, BY_CP_ASYNC, BY_THREADS } Transport;

typedef struct Ring Ring;

typedef struct {
  Feed feed;
  Transport transport;
  Op *first_user, *last_user; // between which the consumers hold its stage
  Ring *ring;
} Job;

// Feeds that consumers start and stop using at the same ops share a ring. Loops that run one after another and load
// tiles alike, as the masked and the plain part of attention do, go on round the same stages.
struct Ring {
  VECTOR(Job *) jobs;
  Ring *owner; // of the stages and the barriers: itself, or a ring of an earlier loop
  int64_t stages, most_stages;
  Value *ring, *claimed, *taken;
};

typedef VECTOR(Job) Jobs;
typedef VECTOR(Ring *) Rings;

// Empty if nothing would run ahead in `room` bytes.
Rings tile_plan_rings(Pass *pass, Jobs jobs, int64_t room);
