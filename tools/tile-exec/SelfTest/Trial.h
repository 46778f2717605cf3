// A trial compiles and checks one kernel of the self-test, in a process of its own, since a fault spoils a CUDA context
// and a hang never returns. That process is this program again. It has a time limit, and dies with its parent.
#pragma once

#include "Common/Tool.h"
#include "tile-exec/SelfTest/Kernels.h"

typedef struct {
  bool uses_gpu; // or else the simulator
  const Target *target;
  const char *program;     // this one
  const char *dump_folder; // or empty
  int processes;           // that may run at once
} TrialSettings;

typedef enum { TRIAL_PASSED, TRIAL_FAILED, TRIAL_UNCHANGED } TrialVerdict;

typedef struct {
  const TestKernel *kernel;
  // As for -mattr, or empty. If the last one leaves the kernel's code as it was, nothing is run.
  const char *switches;
  TrialVerdict verdict;
  const char *failure; // one line
  bool lacked_large_shared;
  double teraflops;
} Trial;

typedef VECTOR(Trial) Trials;

// In Trials.c: fills in each one's results.
TILE_CHECKED TileStatus tile_run_trials(Tool *tool, const TrialSettings *settings, Trials trials);

// ---- Trial.c: the other process ----

// What follows the program's name. The folder may be empty.
enum { TRIAL_MARK = 1, TRIAL_KERNEL, TRIAL_DEVICE, TRIAL_TARGET, TRIAL_SWITCHES, TRIAL_FOLDER, TRIAL_ARGUMENT_COUNT };
#define TRIAL_OPTION "--self-test-trial"

// What it prints, unless it fails. A speed follows the last.
#define SAYS_UNCHANGED "trial: the code is unchanged"
#define SAYS_LACKED_LARGE_SHARED "trial: without large shared memory"
#define SAYS_PASSED "trial: passed, TFLOP/s: "

bool tile_is_trial(const Tool *tool);
TILE_CHECKED TileStatus tile_run_trial(Tool *tool);
