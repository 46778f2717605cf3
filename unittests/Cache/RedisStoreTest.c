// Each test starts a redis-server of its own on the loopback address.
#include "Fixture.h"

#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>

enum { NOT_INSTALLED = 127, TIMEOUT_MS = 300 };

static pid_t server;
static struct sockaddr_in address;

static void choose_free_port(void) {
  address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  int probe = socket(AF_INET, SOCK_STREAM, 0);
  if (probe < 0 || bind(probe, (struct sockaddr *)&address, sizeof address) != 0 ||
      getsockname(probe, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
    fail();
  close(probe);
}

static bool is_listening(void) {
  int probe = socket(AF_INET, SOCK_STREAM, 0);
  bool answer = probe >= 0 && connect(probe, (struct sockaddr *)&address, sizeof address) == 0;
  tile_close_descriptor(&probe);
  return answer;
}

static void stop_server(void *unused) {
  (void)unused;
  if (server) {
    kill(server, SIGKILL);
    waitpid(server, NULL, 0);
  }
  server = 0;
}

// `more` is a second value for the option, or NULL.
static void restart_server_with(const char *option, const char *value, const char *more) {
  stop_server(NULL);
  const char *port = tile_format(user.arena, "%d", ntohs(address.sin_port));
  server = fork();
  assert_true(server >= 0);
  if (server == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execlp("redis-server", "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", folder,
           "--logfile", "redis.log", option, value, more, NULL);
    _exit(NOT_INSTALLED);
  }
  for (int64_t deadline = tile_monotonic_ms() + 30000; !is_listening(); usleep(5000)) {
    int status = 0;
    if (waitpid(server, &status, WNOHANG) == server) {
      server = 0;
      assert_int_equal(WEXITSTATUS(status), NOT_INSTALLED);
      skip();
    }
    assert_true(tile_monotonic_ms() < deadline);
  }
}

static void restart_server(const char *password) {
  restart_server_with("--requirepass", password, NULL);
}

static void require_redis_store(void) {
  TileStore *store = NULL;
  TileStatus status = tile_store_open(user.context, "redis://127.0.0.1", NULL, &store);
  tile_store_destroy(store);
  if (status == TILE_ERROR_UNSUPPORTED)
    skip();
}

static void start_server(const char *password) {
  require_redis_store();
  choose_free_port();
  tile_arena_defer(user.arena, stop_server, NULL);
  restart_server(password);
}

static const char *url_with(const char *credentials, const char *database) {
  return tile_format(user.arena, "redis://%s127.0.0.1:%d%s", credentials, ntohs(address.sin_port), database);
}

// A machine has a disk of its own, with the server behind it.
static TileCache *machine(const char *name, TileStoreOptions options) {
  TileCache *cache = cache_at(tile_format(user.arena, "%s/%s", folder, name));
  assert_int_equal(tile_cache_add_fallback(user.context, cache, open_store(url_with("", ""), options)), TILE_OK);
  return cache;
}

TEST(machines_share_a_server_behind_their_disks) {
  start_server("");
  Recipe recipe = {1, .member_size = 1 << 20};
  TileStoreOptions patient = {.timeout_ms = 30000};
  TileCache *first = machine("first", patient);
  launch(first, recipe);
  assert_counter(first, WRITES, 2);
  TileCache *second = machine("second", patient);
  launch(second, recipe);
  assert_counter(second, COMPILES, 0);

  stop_server(NULL);
  second = machine("second", patient);
  assert_true(has_member(&user, second, obtain_as(&user, second, recipe), recipe, MEMBER_PTX));
  assert_counter(second, COMPILES, 0);
  assert_counter(second, IO_ERRORS, 0);
}

TEST(a_damaged_value_is_a_miss_and_is_repaired) {
  start_server("");
  TileStore *store = open_store(url_with("", ""), (TileStoreOptions){0});
  TileCacheKey key = key_of(1);
  assert_int_equal(store->callbacks.write(store->user_data, &key, "damaged", 7), 0);
  TileCache *cache = bounded_cache(store, 0);
  launch(cache, (Recipe){1});
  assert_counter(cache, REJECTS, 1);
  assert_true(is_cached(cache_at(url_with("", "")), 1));
}

TEST(a_server_that_is_down_costs_no_launch) {
  start_server("");
  stop_server(NULL);
  TileCache *cache = machine("first", (TileStoreOptions){0});
  for (int number = 0; number < 5; number++)
    launch(cache, (Recipe){number});
  assert_counter(cache, WRITES, 5);
  assert_int_equal(user.warnings, 1);
  assert_int_equal(user.errors, 0);
}

TEST(a_slow_server_costs_one_bounded_wait) {
  start_server("");
  TileCache *cache = machine("first", (TileStoreOptions){.timeout_ms = TIMEOUT_MS, .retry_ms = 60000});
  launch(cache, (Recipe){0});
  kill(server, SIGSTOP);
  int64_t start = tile_monotonic_ms();
  for (int number = 1; number <= 20; number++)
    launch(cache, (Recipe){number});
  assert_in_range(tile_monotonic_ms() - start, TIMEOUT_MS - 1, 10 * TIMEOUT_MS);
}

TEST(a_restarted_server_is_used_again) {
  start_server("");
  TileCache *cache = machine("first", (TileStoreOptions){.retry_ms = 50});
  launch(cache, (Recipe){1});
  restart_server("");
  launch(cache, (Recipe){2});
  assert_counter(cache, IO_ERRORS, 0);

  stop_server(NULL);
  launch(cache, (Recipe){3});
  restart_server("");
  usleep(100000);
  launch(cache, (Recipe){4});
  assert_true(is_cached(machine("second", (TileStoreOptions){0}), 4));
}

TEST(a_write_to_a_closed_connection_raises_no_signal) {
  start_server("");
  TileStore *store = open_store(url_with("", ""), (TileStoreOptions){0});
  TileCacheKey key = key_of(1);
  assert_int_equal(store->callbacks.write(store->user_data, &key, "x", 1), 0);
  stop_server(NULL);
  Bytes large = noise(user.arena, 1, MEMBER_CUBIN, 16 << 20);
  assert_int_equal(store->callbacks.write(store->user_data, &key, large.data, large.size), ECONNREFUSED);
}

TEST(the_url_gives_the_password_and_the_database) {
  start_server("p@ss word");
  launch(cache_at(url_with(":p%40ss%20word@", "/3")), (Recipe){1});
  assert_true(is_cached(cache_at(url_with("default:p%40ss%20word@", "/3")), 1));
  assert_true(is_cached(cache_at(url_with("p%40ss%20word@", "/3")), 1));
  assert_false(is_cached(cache_at(url_with(":p%40ss%20word@", "/")), 1));
  assert_int_equal(user.warnings, 0);
  launch(cache_at(url_with(":mistyped@", "/3")), (Recipe){1});
  assert_int_equal(user.warnings, 1);
  assert_null(strstr(user.last_message, "mistyped"));
}

TEST(a_refusal_is_reported_in_the_servers_words_without_the_password) {
  start_server("");
  assert_false(is_cached(cache_at(url_with("", "/9999")), 1));
  assert_non_null(strstr(user.last_message, "the server says: ERR DB index is out of range"));
  restart_server_with("--rename-command", "AUTH", "");
  assert_false(is_cached(cache_at(url_with(":secret@", "")), 1));
  assert_non_null(strstr(user.last_message, "the server says: ERR unknown command"));
  assert_null(strstr(user.last_message, "secret"));
}

TEST(malformed_urls_are_refused) {
  require_redis_store();
  static const char *const urls[] = {"redis://",
                                     "redis://localhost:",
                                     "redis://localhost:70000",
                                     "redis://localhost/x",
                                     "redis://[::1",
                                     "redis://secret%40localhost",
                                     "redis://:%4@localhost",
                                     "redis://:%00@localhost",
                                     "redis://localhost?db=1"};
  for (size_t i = 0; i < COUNT_OF(urls); i++) {
    TileStore *store = NULL;
    assert_int_equal(tile_store_open(user.context, urls[i], NULL, &store), TILE_ERROR_INPUT);
  }
  assert_string_equal(tile_store_name(open_store("redis://:secret@[::1]:7/2", (TileStoreOptions){0})),
                      "redis://[::1]:7/2");
}

static TileStatus run(void *data) {
  (void)data;
  const struct CMUnitTest tests[] = {
      ROW(machines_share_a_server_behind_their_disks),
      ROW(a_damaged_value_is_a_miss_and_is_repaired),
      ROW(a_server_that_is_down_costs_no_launch),
      ROW(a_slow_server_costs_one_bounded_wait),
      ROW(a_restarted_server_is_used_again),
      ROW(a_write_to_a_closed_connection_raises_no_signal),
      ROW(the_url_gives_the_password_and_the_database),
      ROW(a_refusal_is_reported_in_the_servers_words_without_the_password),
      ROW(malformed_urls_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL) ? TILE_ERROR_INTERNAL : TILE_OK;
}

int main(void) {
  return run_with_context(run);
}
