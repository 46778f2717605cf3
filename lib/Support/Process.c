#include "Support/Process.h"

#include "Support/File.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  int pipe[2];
  pid_t id; // 0 once it has been waited for
  int status;
} Child;

static int spawn(Child *child, const char *const *command) {
  posix_spawn_file_actions_t actions;
  int error = pipe2(child->pipe, O_CLOEXEC) == 0 ? posix_spawn_file_actions_init(&actions) : errno;
  if (error)
    return error;
  for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO && !error; stream++)
    error = posix_spawn_file_actions_adddup2(&actions, child->pipe[1], stream);
  if (!error)
    error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t id = 0;
  if (!error)
    error = posix_spawnp(&id, command[0], &actions, NULL, (char *const *)command, environ);
  posix_spawn_file_actions_destroy(&actions);
  child->id = error ? 0 : id;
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

TileStatus tile_run_process(Arena *arena, const char *const *command, ProcessResult *result) {
  *result = (ProcessResult){{""}};
  Child *child = NEW(arena, Child);
  *child = (Child){{-1, -1}};
  tile_arena_defer(arena, finish, child);
  int error = spawn(child, command);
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
