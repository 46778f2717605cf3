// Fails each system call of a launch in turn, and kills the process at each. The launch runs in a traced child, so no
// call escapes, whether we or the C library make it.
#include "Fixture.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

enum { MEMBER_SIZE = 2000, LIMIT = 35000 };                   // three entries fit
enum { WRONG_KERNEL = 1, LOGGED_ERROR = 2, NO_TRACING = 64 }; // the child's exit status
enum { KILL = 0 };                                            // in place of an errno value

static const Recipe recipe = {1, .member_size = MEMBER_SIZE};

typedef enum { COLD, STORED, DAMAGED, OBSTRUCTED, FULL, SCENE_COUNT } Scene;

typedef struct {
  bool is_reached; // the launch made that many calls
  long call;
  int status;
} Outcome;

static TileCache *small_cache(void) {
  return bounded_cache(open_store(root, (TileStoreOptions){.byte_limit = LIMIT}), 0);
}

static void set_scene(Scene scene) {
  tile_remove_tree(root);
  const char *place = entry_file(root, recipe.number);
  for (int number = 2; scene == FULL && number <= 4; number++)
    launch(small_cache(), (Recipe){number, .member_size = MEMBER_SIZE});
  if (scene == STORED || scene == DAMAGED || scene == OBSTRUCTED)
    launch(small_cache(), recipe);
  if (scene == DAMAGED)
    assert_int_equal(truncate(place, 300), 0);
  if (scene == OBSTRUCTED) {
    assert_int_equal(unlink(place) | mkdir(place, 0700), 0);
    write_file(tile_format(user.arena, "%s/stray", place), (Bytes){"x", 1});
  }
}

static bool launch_traced(void) {
  TileCache *cache = small_cache();
  if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
    _exit(NO_TRACING);
  (void)raise(SIGSTOP);
  int status = launches_as(&user, cache, recipe) ? 0 : WRONG_KERNEL;
  syscall(SYS_exit_group, status | (user.errors ? LOGGED_ERROR : 0));
  return false;
}

#ifdef __x86_64__
static bool concerns_files(long call) {
  static const long others[] = {SYS_mmap,          SYS_munmap, SYS_mremap, SYS_mprotect,   SYS_madvise,       SYS_brk,
                                SYS_clock_gettime, SYS_time,   SYS_gettid, SYS_exit_group, SYS_rt_sigprocmask};
  for (size_t i = 0; i < COUNT_OF(others); i++)
    if (call == others[i])
      return false;
  return true;
}

// Runs to the next entry to a call, or exit from one. False if the child has ended.
static bool step(pid_t child, int *status, struct user_regs_struct *registers) {
  assert_int_equal(ptrace(PTRACE_SYSCALL, child, NULL, NULL), 0);
  assert_int_equal(waitpid(child, status, 0), child);
  if (!WIFSTOPPED(*status))
    return false;
  assert_int_equal(WSTOPSIG(*status), SIGTRAP);
  return ptrace(PTRACE_GETREGS, child, NULL, registers) == 0;
}

// A listing tries all 256 folders. Of a run of equal calls that find nothing, the first two stand for all.
static Outcome disturb(int position, int error) {
  Outcome outcome = {0};
  pid_t child = start_process(launch_traced);
  assert_int_equal(waitpid(child, &outcome.status, 0), child);
  if (!WIFSTOPPED(outcome.status))
    skip();
  struct user_regs_struct registers;
  for (int fruitless = 0; step(child, &outcome.status, &registers);) {
    long call = (long)registers.orig_rax;
    if (concerns_files(call) && (fruitless < 2 || call != SYS_openat) && position-- == 0) {
      outcome = (Outcome){true, call};
      break;
    }
    if (!step(child, &outcome.status, &registers))
      break;
    fruitless = call == SYS_openat && (long)registers.rax == -ENOENT ? fruitless + 1 : 0;
  }
  if (!outcome.is_reached)
    return outcome;
  if (error == KILL) {
    kill(child, SIGKILL);
  } else {
    registers.orig_rax = -1ULL;
    ptrace(PTRACE_SETREGS, child, NULL, &registers);
    assert_true(step(child, &outcome.status, &registers));
    registers.rax = (unsigned long long)-error;
    ptrace(PTRACE_SETREGS, child, NULL, &registers);
    ptrace(PTRACE_DETACH, child, NULL, NULL);
  }
  assert_int_equal(waitpid(child, &outcome.status, 0), child);
  return outcome;
}
#else
static Outcome disturb(int position, int error) {
  (void)position;
  (void)error;
  (void)launch_traced;
  skip();
  return (Outcome){0};
}
#endif

// Nothing bad was published, nobody is blocked, and the store works and keeps its bound.
static void expect_sound_store(Scene scene, int error) {
  TileCache *cache = small_cache();
  CacheEntry *entry = obtain_as(&user, cache, recipe);
  for (Member member = 0; member < MEMBER_COUNT; member++)
    assert_true(has_member(&user, cache, entry, recipe, member));
  assert_true(tile_cache_counter(cache, TILE_CACHE_REJECTS) <= (scene == DAMAGED));
  assert_counter(cache, IO_ERRORS, 0);
  assert_true(is_cached(small_cache(), recipe.number));
  // A listing that is told that an entry is gone rightly believes it.
  if (error != ENOENT)
    assert_true(listing_of(root).bytes <= LIMIT);
}

static void disturb_each_call(int error) {
  int full_disks = 0;
  for (Scene scene = 0; scene < SCENE_COUNT; scene++) {
    int position = 0;
    for (;; position++) {
      set_scene(scene);
      Outcome outcome = disturb(position, error);
      if (!outcome.is_reached)
        break;
      if (error != KILL) {
        assert_true(WIFEXITED(outcome.status));
        assert_int_equal(WEXITSTATUS(outcome.status) & ~(error == ENOSPC ? LOGGED_ERROR : 0), 0);
        assert_int_equal(count_staging_files(), 0);
      }
      if (error == ENOSPC && outcome.call == SYS_write) {
        assert_int_equal(WEXITSTATUS(outcome.status), LOGGED_ERROR);
        assert_false(is_cached(small_cache(), recipe.number));
        full_disks++;
      }
      expect_sound_store(scene, error);
    }
    assert_true(position >= 8);
  }
  assert_int_equal(full_disks > 0, error == ENOSPC);
}

TEST(a_writer_killed_at_any_call_leaves_no_bad_entry) {
  disturb_each_call(KILL);
}

TEST(a_full_disk_is_an_error_that_leaves_nothing_behind) {
  disturb_each_call(ENOSPC);
}

TEST(the_errors_of_network_filesystems_are_soft) {
  disturb_each_call(EBUSY);
  disturb_each_call(ESTALE);
  disturb_each_call(ENOENT);
}

TEST(no_other_failure_costs_a_launch) {
  disturb_each_call(EIO);
  disturb_each_call(EINTR);
}

static TileStatus run(void *data) {
  (void)data;
  const struct CMUnitTest tests[] = {
      ROW(a_writer_killed_at_any_call_leaves_no_bad_entry),
      ROW(a_full_disk_is_an_error_that_leaves_nothing_behind),
      ROW(the_errors_of_network_filesystems_are_soft),
      ROW(no_other_failure_costs_a_launch),
  };
  return cmocka_run_group_tests(tests, NULL, NULL) ? TILE_ERROR_INTERNAL : TILE_OK;
}

int main(void) {
  return run_with_context(run);
}
