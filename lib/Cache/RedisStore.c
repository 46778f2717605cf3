// A store on a Redis server: one string for each entry. The server's own policy bounds it.
//
// hiredis connects and parses replies. We move the bytes ourselves, so that one deadline covers a whole exchange and a
// closed connection raises no SIGPIPE. After a failure the server is left alone for a while, so that one that is down
// or slow costs one wait rather than one for each kernel.
#include "Cache/Store.h"

#ifdef TILE_HAVE_HIREDIS

#include "Cache/Format.h"
#include "Cache/Key.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <hiredis/hiredis.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { DEFAULT_PORT = 6379, DEFAULT_TIMEOUT_MS = 1000, DEFAULT_RETRY_MS = 5000, FIELD_SIZE = 512 };

typedef struct {
  char user[FIELD_SIZE], password[FIELD_SIZE], host[FIELD_SIZE];
  int port, database;
} Address;

typedef struct {
  Address address;
  uint32_t timeout_ms, retry_ms;
  pthread_mutex_t mutex; // guards the rest
  redisContext *connection;
  pid_t owner; // a forked child must not talk on its parent's connection
  int64_t deadline, retry_at;
  int last_error;
  char reason[STORE_REASON_SIZE]; // for that error, in the words of the server or of hiredis; may be empty
} Redis;

// ---- URLs ----

static bool decode_field(const char *text, const char *end, char *field) {
  size_t size = 0;
  while (text < end && size + 1 < FIELD_SIZE) {
    if (*text != '%') {
      field[size++] = *text++;
      continue;
    }
    if (end - text < 3 || !isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
      return false;
    field[size++] = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
    text += 3;
  }
  return text == end && strlen(field) == size;
}

// Reads a number after `prefix`, if that comes next.
static bool parse_number(const char **text, char prefix, int *number) {
  if (**text != prefix)
    return true;
  size_t digits = strspn(++*text, "0123456789");
  if (digits == 0 || digits > 5)
    return digits == 0 && prefix == '/';
  *number = (int)strtol(*text, NULL, 10);
  *text += digits;
  return true;
}

// Also gives the part of the URL that follows the credentials.
static bool parse_url(const char *url, Address *address, const char **public_part) {
  const char *text = url + strlen("redis://");
  const char *at = strrchr(text, '@');
  if (at) {
    const char *colon = memchr(text, ':', (size_t)(at - text));
    if (!decode_field(text, colon ? colon : text, address->user) ||
        !decode_field(colon ? colon + 1 : text, at, address->password))
      return false;
    text = at + 1;
  }
  *public_part = text;
  bool is_bracketed = *text == '[';
  const char *end = text + strcspn(text, is_bracketed ? "]" : ":/?");
  if ((is_bracketed && !*end) || !decode_field(text + is_bracketed, end, address->host) || !*address->host ||
      strchr(address->host, '@'))
    return false;
  text = end + is_bracketed;
  return parse_number(&text, ':', &address->port) && parse_number(&text, '/', &address->database) && !*text &&
         address->port > 0 && address->port <= UINT16_MAX;
}

// ---- One command and its reply, within the deadline ----

static int wait_until_ready(const Redis *redis, short events) {
  for (;;) {
    int64_t left = redis->deadline - tile_monotonic_ms();
    if (left <= 0)
      return ETIMEDOUT;
    int ready = poll(&(struct pollfd){redis->connection->fd, events}, 1, left > INT32_MAX ? INT32_MAX : (int)left);
    if (ready > 0)
      return 0;
    if (ready < 0 && errno != EINTR)
      return errno;
  }
}

static int send_all(const Redis *redis, const char *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    int error = wait_until_ready(redis, POLLOUT);
    if (error)
      return error;
    ssize_t count = send(redis->connection->fd, bytes + done, size - done, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0 && errno != EAGAIN && errno != EINTR)
      return errno;
    done += count > 0 ? (size_t)count : 0;
  }
  return 0;
}

static int receive(const Redis *redis, redisReply **reply) {
  redisReader *reader = redis->connection->reader;
  while (redisReaderGetReply(reader, (void **)reply) == REDIS_OK) {
    if (*reply)
      return 0;
    int error = wait_until_ready(redis, POLLIN);
    if (error)
      return error;
    char buffer[16384];
    // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): it does not wait
    ssize_t count = recv(redis->connection->fd, buffer, sizeof buffer, MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
      return ECONNRESET;
    if (count > 0 && redisReaderFeed(reader, buffer, (size_t)count) != REDIS_OK)
      return ENOMEM;
  }
  return EPROTO;
}

static int error_in(const redisReply *reply, int expected_type) {
  static const struct {
    const char *prefix;
    int error;
  } refusals[] = {{"NOAUTH", EACCES}, {"WRONGPASS", EACCES}, {"NOPERM", EACCES}, {"OOM", ENOSPC}, {"READONLY", EROFS}};
  if (reply->type != REDIS_REPLY_ERROR)
    return reply->type == expected_type ? 0 : EPROTO;
  for (size_t i = 0; i < COUNT_OF(refusals); i++)
    if (strncmp(reply->str, refusals[i].prefix, strlen(refusals[i].prefix)) == 0)
      return refusals[i].error;
  return EREMOTEIO;
}

// A server that does not know a command quotes its arguments, which may be the password, and may cut them short.
static void keep_refusal(Redis *redis, const redisReply *reply) {
  const char *quotation = strstr(reply->str, ", with args");
  const char *password = *redis->address.password ? strstr(reply->str, redis->address.password) : NULL;
  const char *end = quotation ? quotation : password ? password : reply->str + reply->len;
  (void)snprintf(redis->reason, sizeof redis->reason, "the server says: %.*s", (int)(end - reply->str), reply->str);
}

static void disconnect(Redis *redis) {
  if (redis->connection)
    redisFree(redis->connection);
  redis->connection = NULL;
}

// `format` is hiredis's. On success the caller frees the reply, unless it passed NULL for it. A failure other than the
// server's refusal ends the connection, whose next reply could no longer be matched to a command.
static int command(Redis *redis, int expected_type, redisReply **result, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *request = NULL;
  int size = redisvFormatCommand(&request, format, arguments);
  va_end(arguments);
  if (size < 0)
    return ENOMEM;
  int error = send_all(redis, request, (size_t)size);
  redisFreeCommand(request);
  redisReply *reply = NULL;
  if (!error)
    error = receive(redis, &reply);
  if (!reply) {
    disconnect(redis);
    return error ? error : EPROTO;
  }
  error = error_in(reply, expected_type);
  if (reply->type == REDIS_REPLY_ERROR)
    keep_refusal(redis, reply);
  if (result && !error)
    *result = reply;
  else
    freeReplyObject(reply);
  return error;
}

static int connect_to_server(Redis *redis) {
  const Address *address = &redis->address;
  struct timeval timeout = {redis->timeout_ms / 1000, redis->timeout_ms % 1000 * 1000};
  redis->connection = redisConnectWithTimeout(address->host, address->port, timeout);
  redis->owner = getpid();
  int error = redis->connection && !redis->connection->err ? 0 : ECONNREFUSED;
  if (!error)
    fcntl(redis->connection->fd, F_SETFD, FD_CLOEXEC);
  else if (redis->connection)
    (void)snprintf(redis->reason, sizeof redis->reason, "%s", redis->connection->errstr);
  if (!error && *address->user)
    error = command(redis, REDIS_REPLY_STATUS, NULL, "AUTH %s %s", address->user, address->password);
  else if (!error && *address->password)
    error = command(redis, REDIS_REPLY_STATUS, NULL, "AUTH %s", address->password);
  if (!error && address->database)
    error = command(redis, REDIS_REPLY_STATUS, NULL, "SELECT %d", address->database);
  if (error)
    disconnect(redis);
  return error;
}

// ---- The store ----

typedef struct {
  const void *bytes; // to write
  void *buffer;      // to read into
  size_t size;
  uint64_t offset, entry_size;
} Transfer;

typedef int (*Exchange)(Redis *redis, const char *name, Transfer *transfer);

static int exchange_read(Redis *redis, const char *name, Transfer *transfer) {
  redisReply *reply = NULL;
  int error = command(redis, REDIS_REPLY_INTEGER, &reply, "STRLEN %s", name);
  if (!reply)
    return error;
  transfer->entry_size = (uint64_t)reply->integer;
  freeReplyObject(reply);
  if (!transfer->entry_size)
    return ENOENT;
  reply = NULL;
  error = command(redis, REDIS_REPLY_STRING, &reply, "GETRANGE %s %" PRIu64 " %" PRIu64, name, transfer->offset,
                  transfer->offset + transfer->size - 1);
  if (!reply)
    return error;
  memcpy(transfer->buffer, reply->str, reply->len < transfer->size ? reply->len : transfer->size);
  freeReplyObject(reply);
  return 0;
}

static int exchange_write(Redis *redis, const char *name, Transfer *transfer) {
  // This is the most that a server takes by default.
  if (transfer->size > 512 << 20)
    return EFBIG;
  return command(redis, REDIS_REPLY_STATUS, NULL, "SET %s %b", name, transfer->bytes, transfer->size);
}

static int exchange_remove(Redis *redis, const char *name, Transfer *transfer) {
  (void)transfer;
  return command(redis, REDIS_REPLY_INTEGER, NULL, "DEL %s", name);
}

static int exchange_reconnecting(Redis *redis, Exchange exchange, const char *name, Transfer *transfer) {
  if (redis->owner != getpid())
    disconnect(redis);
  if (redis->connection) {
    int error = exchange(redis, name, transfer);
    // An old connection may have been closed by a restart, which says nothing of the server now.
    if (redis->connection || error == ETIMEDOUT)
      return error;
  }
  int error = connect_to_server(redis);
  return error ? error : exchange(redis, name, transfer);
}

static int talk(Redis *redis, Exchange exchange, const TileCacheKey *key, Transfer *transfer) {
  char name[128];
  KeyText text = tile_key_text(key);
  (void)snprintf(name, sizeof name, "tilecodegen:v%d:%s", ENTRY_FORMAT, text.digits);
  pthread_mutex_lock(&redis->mutex);
  int64_t now = tile_monotonic_ms();
  if (now >= redis->retry_at) {
    redis->deadline = now + redis->timeout_ms;
    *redis->reason = '\0';
    redis->last_error = exchange_reconnecting(redis, exchange, name, transfer);
    if (!redis->connection)
      redis->retry_at = tile_monotonic_ms() + redis->retry_ms;
  }
  int error = redis->last_error;
  pthread_mutex_unlock(&redis->mutex);
  return error;
}

static int redis_read(void *data, const TileCacheKey *key, uint64_t offset, void *buffer, size_t size,
                      uint64_t *entry_size) {
  Transfer transfer = {.buffer = buffer, .size = size, .offset = offset};
  int error = talk(data, exchange_read, key, &transfer);
  *entry_size = transfer.entry_size;
  return error;
}

static int redis_write(void *data, const TileCacheKey *key, const void *bytes, size_t size) {
  return talk(data, exchange_write, key, &(Transfer){.bytes = bytes, .size = size});
}

static int redis_remove(void *data, const TileCacheKey *key) {
  return talk(data, exchange_remove, key, &(Transfer){0});
}

static bool redis_explain(void *data, char reason[STORE_REASON_SIZE]) {
  Redis *redis = data;
  pthread_mutex_lock(&redis->mutex);
  memcpy(reason, redis->reason, sizeof redis->reason);
  pthread_mutex_unlock(&redis->mutex);
  return *reason;
}

static void redis_destroy(void *data) {
  Redis *redis = data;
  disconnect(redis);
  pthread_mutex_destroy(&redis->mutex);
  free(redis);
}

TileStatus tile_open_redis_store(TileContext *context, const char *url, const TileStoreOptions *options,
                                 TileStore **store) {
  Address address = {.port = DEFAULT_PORT};
  const char *public_part = NULL;
  // The URL is not quoted, since it may hold a password.
  if (!parse_url(url, &address, &public_part))
    return tile_error(context, NO_LOCATION, "expected a URL like redis://[[user:]password@]host[:port][/database]");
  Redis *redis = malloc(sizeof *redis);
  if (!redis)
    return tile_no_memory(context);
  *redis = (Redis){address, options->timeout_ms ? options->timeout_ms : DEFAULT_TIMEOUT_MS,
                   options->retry_ms ? options->retry_ms : DEFAULT_RETRY_MS, PTHREAD_MUTEX_INITIALIZER};
  char name[2 * FIELD_SIZE];
  (void)snprintf(name, sizeof name, "redis://%s", public_part);
  TileStoreCallbacks callbacks = {sizeof callbacks, redis_read, options->read_only ? NULL : redis_write, redis_remove,
                                  .destroy = redis_destroy};
  TileStatus status = tile_store_create(context, name, &callbacks, redis, store);
  if (status == TILE_OK)
    (*store)->explain = redis_explain;
  else
    free(redis);
  return status;
}

#else

TileStatus tile_open_redis_store(TileContext *context, const char *url, const TileStoreOptions *options,
                                 TileStore **store) {
  (void)url;
  (void)options;
  (void)store;
  return tile_fail(context, TILE_ERROR_UNSUPPORTED, NO_LOCATION,
                   "this build has no Redis store: install hiredis and build again with -DTILE_WITH_REDIS=ON");
}

#endif
