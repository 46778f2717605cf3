// A host that is killed while it runs ptxas or the C compiler leaves no process and no file.
#include "Host/ProgramFixture.h"

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char source[] = "module @m { entry @k() {} host.func @f() { host.launch @k grid(1) () } }";

static void *assemble(void *unused) {
  TileArtifact *artifact = NULL;
  return tile_compile(parse(source), COMPILING(.ptxas = "./slow"), &artifact) == TILE_OK ? artifact : unused;
}

static void *export(void *unused) {
  TileArtifact *artifact = NULL;
  OK(tile_program_compile(parse(source), OPTIONS(.compile = COMPILING(.ptx_only = 1)), &artifact));
  TileExportOptions options = {sizeof options, "./slow"};
  return tile_program_export(context, artifact, "out.so", &options) == TILE_OK ? artifact : unused;
}

// Like many hosts, it works on a thread, and keeps SIGTERM for itself.
static _Noreturn void be_host(void *(*work)(void *)) {
  setenv("TMPDIR", "temporary", 1);
  (void)signal(SIGTERM, SIG_IGN);
  pthread_t thread;
  _exit(pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL));
}

// It kills the host. A shell between the two then gets the signals that it otherwise meets only now and then.
static const char stand_in[] =
    "#!/bin/sh\n"
    "trap 'trap \"\" TERM; kill -KILL $!; [ $PPID = $HOST ] || { kill -TERM $PPID; kill -PIPE $PPID; }; exit' TERM\n"
    "sleep 100 &\n"
    "kill -KILL $HOST\n"
    "wait\n";

// This process adopts what that leaves, and the alarm ends a wait for a survivor.
static void kill_during(void *(*work)(void *)) {
  assert_int_equal(chdir(folder) || mkdir("temporary", 0700) || prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  FILE *script = fopen("slow", "w");
  if (!script)
    abort();
  (void)fputs(stand_in, script);
  assert_int_equal(fclose(script) || chmod("slow", 0700), 0);
  pid_t host = fork();
  if (host == 0) {
    char id[16];
    (void)snprintf(id, sizeof id, "%d", getpid());
    setenv("HOST", id, 1);
    be_host(work);
  }
  int status = 0;
  alarm(60);
  assert_int_equal(waitpid(host, &status, 0), host);
  assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
  while (wait(NULL) > 0)
    continue;
  alarm(0);
  assert_int_equal(rmdir("temporary") || chdir("/"), 0);
}

static void a_killed_compile_leaves_nothing(UNUSED_STATE) {
  kill_during(assemble);
}

static void a_killed_export_leaves_nothing(UNUSED_STATE) {
  kill_during(export);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      JIT_TEST(a_killed_compile_leaves_nothing),
      JIT_TEST(a_killed_export_leaves_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
