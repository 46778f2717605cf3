#include "Support/Process.h"

#include "Support/File.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_RUN = 127 };

typedef struct {
  const char *const *command;
  const MemoryFile *const *files;
  int pipe[2];
  pid_t parent;
  pid_t id; // 0 once it has been waited for
  int status;
  volatile int error; // set by the child, if it cannot start the program
} Child;

// In a host that has closed a standard stream, a new descriptor may have the number that a child needs for that stream.
static int move_past_streams(int *descriptor) {
  int low = *descriptor;
  if (low > STDERR_FILENO)
    return 0;
  *descriptor = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  int error = *descriptor < 0 ? errno : 0;
  close(low);
  return error;
}

TileStatus tile_make_memory_file(Arena *arena, Bytes contents, MemoryFile **file) {
  MemoryFile *made = *file = tile_duplicate(arena, &(MemoryFile){-1}, sizeof *made);
  tile_arena_defer(arena, tile_close_descriptor, &made->descriptor);
  made->descriptor = memfd_create("tile", MFD_CLOEXEC);
  int error = made->descriptor < 0 ? errno : move_past_streams(&made->descriptor);
  error = error ? error : tile_write_descriptor(made->descriptor, contents);
  made->path = tile_format(arena, "/proc/self/fd/%d", made->descriptor);
  return error ? tile_fail_file(arena, "make a file in", "memory", error) : TILE_OK;
}

// ---- In the child ----
//
// It shares the host's memory, so it makes only system calls, and runs no handler of the host's.

static void reset_signals(void) {
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && (action.sa_handler != SIG_IGN || number == SIGTERM))
      sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool set_descriptors(const Child *child) {
  for (const MemoryFile *const *file = child->files; file && *file; file++)
    if (fcntl((*file)->descriptor, F_SETFD, 0) != 0)
      return false;
  close(STDIN_FILENO);
  return open("/dev/null", O_RDONLY) == STDIN_FILENO && dup2(child->pipe[1], STDOUT_FILENO) >= 0 &&
         dup2(child->pipe[1], STDERR_FILENO) >= 0;
}

// The signal comes when the thread that made the child ends. That thread waits for the child, so it ends first only if
// the whole host does. The host may also have ended before the request.
static _Noreturn void become_program(Child *child) {
  reset_signals();
  if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == child->parent && set_descriptors(child))
    execvp(child->command[0], (char *const *)child->command);
  child->error = errno;
  _exit(CANNOT_RUN);
}

// ---- In the host ----

// posix_spawn cannot tie a child's life to ours, and fork would copy the page tables of a host of any size.
static int spawn(Child *child) {
  int error = pipe2(child->pipe, O_CLOEXEC) == 0 ? move_past_streams(&child->pipe[1]) : errno;
  if (error)
    return error;
  sigset_t all;
  sigset_t outer;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &outer);
  // NOLINTBEGIN(bugprone-unsafe-functions,clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
  pid_t id = vfork();
  if (id == 0)
    become_program(child);
  // NOLINTEND(bugprone-unsafe-functions,clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
  error = id < 0 ? errno : child->error;
  pthread_sigmask(SIG_SETMASK, &outer, NULL);
  child->id = id < 0 ? 0 : id;
  tile_close_descriptor(&child->pipe[1]);
  return error;
}

// A host that ignores SIGCHLD has no status to give, which then reads as success.
static void finish(void *data) {
  Child *child = data;
  tile_close_descriptor(&child->pipe[0]);
  tile_close_descriptor(&child->pipe[1]);
  while (child->id && waitpid(child->id, &child->status, 0) < 0 && errno == EINTR)
    continue;
  child->id = 0;
}

TileStatus tile_run_process(Arena *arena, const char *const *command, const MemoryFile *const *files,
                            ProcessResult *result) {
  *result = (ProcessResult){{""}};
  Child *child = NEW(arena, Child);
  *child = (Child){command, files, {-1, -1}, getpid()};
  tile_arena_defer(arena, finish, child);
  int error = spawn(child);
  if (!error)
    error = tile_read_descriptor(arena, child->pipe[0], ANY_SIZE, &result->output);
  finish(child);
  if (error)
    return tile_fail_file(arena, "run", command[0], error);
  if (WIFSIGNALED(child->status))
    result->failure = tile_format(arena, "was ended by signal %d", WTERMSIG(child->status));
  else if (WEXITSTATUS(child->status))
    result->failure = tile_format(arena, "exited with code %d", WEXITSTATUS(child->status));
  return TILE_OK;
}
