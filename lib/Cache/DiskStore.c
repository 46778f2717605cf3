// A store in a folder, which processes share without a daemon:
//
//   ROOT/v1/3f/3f9c...   an entry; its modification time is its last use
//   ROOT/v1/staging/     entries being written, each published by one rename
//   ROOT/v1/ledger       an upper bound on the bytes of all entries, and the file on which all locks are taken
//
// A writer adds to the ledger before it publishes, so being killed can only leave the bound too high. Only when the
// bound passes the limit is the folder listed, and then a tenth of the limit is freed. A listing of n entries thus
// comes once in about n/10 writes, and a write costs the same on average in a store of any size.
//
// Locks are on single bytes of the ledger: byte 0 for the ledger itself, and a byte chosen by its key for each build.
// They belong to the open file, so they also part threads, and they end with their process. Nothing depends on them
// for being right. Nothing is synced either: what a crash of the machine tears, the checksums refuse.
#include "Cache/DiskStore.h"

#include "Cache/Format.h"
#include "Cache/Key.h"
#include "Cache/Store.h"
#include "Support/File.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
  DEFAULT_TIMEOUT_MS = 120000,
  LONGEST_PAUSE_US = 20000,
  ABANDONED_AFTER_SECONDS = 3600,
  LONGEST_NAME = 128, // of anything below the root
  LEDGER_BYTE = 0,
};
static const uint64_t default_limit = (uint64_t)2 << 30;
static const uint64_t unknown_usage = UINT64_MAX;

typedef struct {
  uint64_t limit;
  uint32_t timeout_ms;
  bool read_only;
  char root[PATH_MAX - LONGEST_NAME];
} Disk;

typedef struct {
  char text[PATH_MAX];
} Path;

PRINTF_LIKE(2) static Path path_in(const Disk *disk, const char *format, ...) {
  Path path;
  int size = snprintf(path.text, sizeof path.text, "%s/v%d/", disk->root, ENTRY_FORMAT);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(path.text + size, sizeof path.text - (size_t)size, format, arguments);
  va_end(arguments);
  return path;
}

static Path entry_path(const Disk *disk, const TileCacheKey *key) {
  KeyText name = tile_key_text(key);
  return path_in(disk, "%.2s/%s", name.digits, name.digits);
}

static int error_of(int result) {
  return result < 0 ? errno : 0;
}

// Makes the folders above `path`. The root is private if we make it; below it the umask decides, so that a root that
// was made for a group serves the group.
static int make_parents(const Disk *disk, Path path) {
  const char *root_end = path.text + strlen(disk->root);
  for (char *slash = strchr(path.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    struct stat status;
    if (slash > root_end && stat(path.text, &status) == 0 && !S_ISDIR(status.st_mode))
      unlink(path.text);
    if (mkdir(path.text, slash > root_end ? 0777 : 0700) != 0 && errno != EEXIST)
      return errno;
    *slash = '/';
  }
  return 0;
}

// Repairs what `error` says stood in the way of making a file at `path`. Returns 0 if it is worth trying again.
static int clear_way(const Disk *disk, const Path *path, int error) {
  if (error == EISDIR)
    return tile_remove_tree(path->text);
  return error == ENOENT || error == ENOTDIR ? make_parents(disk, *path) : error;
}

static int create_file(const Disk *disk, const Path *path, int flags, int *file) {
  flags |= O_CREAT | O_CLOEXEC | O_NOFOLLOW;
  *file = open(path->text, flags, 0666);
  if (*file >= 0)
    return 0;
  int error = clear_way(disk, path, errno);
  if (error)
    return error;
  *file = open(path->text, flags, 0666);
  return error_of(*file);
}

// ---- Locks ----

// Polls, because a holder that is stopped rather than dead must not hold us for ever.
static int wait_for_byte(int file, off_t byte, uint32_t timeout_ms) {
  struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  int64_t deadline = tile_monotonic_ms() + timeout_ms;
  for (unsigned pause = 100; fcntl(file, F_OFD_SETLK, &range) != 0; pause *= pause < LONGEST_PAUSE_US / 2 ? 2 : 1) {
    // A filesystem without locks still caches.
    if (errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP || errno == EINVAL)
      return 0;
    if (errno != EAGAIN && errno != EACCES && errno != EINTR)
      return errno;
    if (tile_monotonic_ms() >= deadline)
      return ETIMEDOUT;
    usleep(pause);
  }
  return 0;
}

static int lock_ledger(const Disk *disk, off_t byte, int *ledger) {
  Path path = path_in(disk, "ledger");
  int error = create_file(disk, &path, O_RDWR, ledger);
  if (!error)
    error = wait_for_byte(*ledger, byte, disk->timeout_ms);
  if (error)
    tile_close_descriptor(ledger);
  return error;
}

// Closing alone would leave the lock to any child that was forked meanwhile.
static void unlock_ledger(int ledger) {
  struct flock everything = {.l_type = F_UNLCK, .l_whence = SEEK_SET};
  fcntl(ledger, F_OFD_SETLK, &everything);
  close(ledger);
}

static int disk_lock(void *data, const TileCacheKey *key, intptr_t *token) {
  uint64_t bits = 0;
  memcpy(&bits, key->bytes, sizeof bits);
  int ledger = -1;
  int error = lock_ledger(data, (off_t)(bits >> 2) + LEDGER_BYTE + 1, &ledger);
  *token = ledger;
  return error;
}

static void disk_unlock(void *data, intptr_t token) {
  (void)data;
  unlock_ledger((int)token);
}

// ---- Listing and eviction ----

typedef int (*Visitor)(void *data, int folder, const char *name, const struct stat *status);

// Visits regular files. A folder that is not there has none.
static int for_each_file(const Path *path, Visitor visit, void *data) {
  DIR *folder = opendir(path->text);
  if (!folder)
    return errno == ENOENT || errno == ENOTDIR ? 0 : errno;
  int descriptor = dirfd(folder);
  int error = descriptor < 0 ? EBADF : 0;
  while (!error) {
    errno = 0;
    const struct dirent *item = readdir(folder);
    if (!item) {
      error = errno;
      break;
    }
    struct stat status;
    if (item->d_type == DT_DIR)
      continue;
    if (fstatat(descriptor, item->d_name, &status, 0) != 0)
      error = errno == ENOENT ? 0 : errno;
    else if (S_ISREG(status.st_mode))
      error = visit(data, descriptor, item->d_name, &status);
  }
  closedir(folder);
  return error;
}

typedef struct {
  DiskListing *listing;
  size_t capacity;
  unsigned first_byte;
} Lister;

static int list_file(void *data, int folder, const char *name, const struct stat *status) {
  (void)folder;
  Lister *lister = data;
  DiskListing *listing = lister->listing;
  DiskEntry entry = {.size = (uint64_t)status->st_size};
  if (!tile_key_parse(name, &entry.key) || entry.key.bytes[0] != lister->first_byte)
    return 0;
  if (__builtin_mul_overflow(status->st_mtim.tv_sec, 1000000000, &entry.used) ||
      __builtin_add_overflow(entry.used, status->st_mtim.tv_nsec, &entry.used))
    entry.used = 0;
  if (listing->count == lister->capacity) {
    lister->capacity = 2 * lister->capacity + 256;
    DiskEntry *items = reallocarray(listing->items, lister->capacity, sizeof entry);
    if (!items)
      return ENOMEM;
    listing->items = items;
  }
  listing->items[listing->count++] = entry;
  listing->bytes += entry.size;
  return 0;
}

static int compare_uses(const void *left, const void *right) {
  const DiskEntry *a = left;
  const DiskEntry *b = right;
  if (a->used != b->used)
    return a->used < b->used ? -1 : 1;
  return memcmp(a->key.bytes, b->key.bytes, sizeof a->key.bytes);
}

// The caller frees the items, also after a failure.
static int list_entries(const Disk *disk, DiskListing *listing) {
  *listing = (DiskListing){0};
  Path top = path_in(disk, ".");
  if (access(top.text, F_OK) != 0)
    return errno == ENOENT ? 0 : errno;
  int error = 0;
  for (Lister lister = {listing}; lister.first_byte <= UCHAR_MAX && !error; lister.first_byte++) {
    Path folder = path_in(disk, "%02x", lister.first_byte);
    error = for_each_file(&folder, list_file, &lister);
  }
  if (listing->count)
    qsort(listing->items, listing->count, sizeof(DiskEntry), compare_uses);
  return error;
}

static int disk_remove(void *data, const TileCacheKey *key) {
  Path path = entry_path(data, key);
  return error_of(unlink(path.text));
}

// If more than `trigger` bytes are found, evicts down to `goal`. Gives what is left.
static int evict(Disk *disk, uint64_t trigger, uint64_t goal, uint64_t *usage) {
  DiskListing listing;
  int error = list_entries(disk, &listing);
  *usage = listing.bytes;
  int refusal = 0;
  for (size_t i = 0; !error && listing.bytes > trigger && *usage > goal && i < listing.count; i++) {
    int result = disk_remove(disk, &listing.items[i].key);
    if (result && result != ENOENT)
      refusal = result;
    else
      *usage -= listing.items[i].size;
  }
  free(listing.items);
  return error || *usage <= trigger ? error : refusal;
}

// The ledger holds a count and its complement, so that a new or torn one reads as unknown.
static uint64_t read_usage(int ledger) {
  uint64_t words[2] = {0};
  bool is_sound = pread(ledger, words, sizeof words, 0) == sizeof words && words[0] == ~words[1];
  return is_sound ? words[0] : unknown_usage;
}

static int write_usage(int ledger, uint64_t usage) {
  uint64_t words[2] = {usage, ~usage};
  return tile_write_descriptor(ledger, (Bytes){(const char *)words, sizeof words});
}

static int reserve_room(Disk *disk, int ledger, uint64_t size) {
  uint64_t usage = read_usage(ledger);
  uint64_t room = disk->limit - size;
  if (usage > room) {
    uint64_t goal = room > disk->limit / 10 ? room - disk->limit / 10 : 0;
    int error = evict(disk, usage == unknown_usage ? room : goal, goal, &usage);
    if (error)
      return error;
  }
  return write_usage(ledger, usage + size);
}

static int remove_if_abandoned(void *data, int folder, const char *name, const struct stat *status) {
  (void)data;
  if (status->st_mtime < time(NULL) - ABANDONED_AFTER_SECONDS)
    unlinkat(folder, name, 0);
  return 0;
}

static void sweep_staging(const Disk *disk) {
  Path staging = path_in(disk, "staging");
  (void)for_each_file(&staging, remove_if_abandoned, NULL);
}

// ---- Reading and writing ----

// The kernel's own stamps are too coarse to order uses, but are all that is allowed on another user's file.
static void mark_used(int file) {
  struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
  clock_gettime(CLOCK_REALTIME, &times[1]);
  if (futimens(file, times) != 0)
    futimens(file, NULL);
}

static int read_range(int file, uint64_t offset, char *buffer, size_t size, uint64_t *entry_size) {
  struct stat status;
  if (fstat(file, &status) != 0)
    return errno;
  if (!S_ISREG(status.st_mode))
    return ENOENT;
  *entry_size = (uint64_t)status.st_size;
  for (size_t done = 0; done < size;) {
    ssize_t count = pread(file, buffer + done, size - done, (off_t)(offset + done));
    if (count == 0)
      break;
    if (count < 0 && errno != EINTR)
      return errno;
    done += count > 0 ? (size_t)count : 0;
  }
  return 0;
}

static int disk_read(void *data, const TileCacheKey *key, uint64_t offset, void *buffer, size_t size,
                     uint64_t *entry_size) {
  const Disk *disk = data;
  Path path = entry_path(disk, key);
  int file = open(path.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    return errno;
  int error = read_range(file, offset, buffer, size, entry_size);
  if (!error && offset == 0 && !disk->read_only)
    mark_used(file);
  close(file);
  return error;
}

// Holding the ledger until the rename keeps another process's listing from forgetting our reservation.
static int publish(Disk *disk, const Path *staged, const TileCacheKey *key, uint64_t size) {
  int ledger = -1;
  int error = lock_ledger(disk, LEDGER_BYTE, &ledger);
  if (error)
    return error;
  Path place = entry_path(disk, key);
  error = reserve_room(disk, ledger, size);
  if (!error && rename(staged->text, place.text) != 0) {
    error = clear_way(disk, &place, errno);
    if (!error)
      error = error_of(rename(staged->text, place.text));
  }
  unlock_ledger(ledger);
  return error;
}

static int disk_write(void *data, const TileCacheKey *key, const void *bytes, size_t size) {
  Disk *disk = data;
  if (size > disk->limit)
    return EFBIG;
  sweep_staging(disk);
  // Machines that share the folder also share thread numbers.
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  Path staged = path_in(disk, "staging/%ld-%lld-%ld", (long)gettid(), (long long)now.tv_sec, now.tv_nsec);
  int file = -1;
  int error = create_file(disk, &staged, O_WRONLY | O_EXCL, &file);
  if (error)
    return error;
  error = tile_write_descriptor(file, (Bytes){bytes, size});
  mark_used(file);
  // A network filesystem reports a full disk only here.
  if (close(file) != 0 && !error)
    error = errno;
  if (!error)
    error = publish(disk, &staged, key, size);
  if (error)
    unlink(staged.text);
  return error;
}

TileStatus tile_open_disk_store(TileContext *context, const char *root, const TileStoreOptions *options,
                                TileStore **store) {
  Disk settings = {options->byte_limit ? options->byte_limit : default_limit,
                   options->timeout_ms ? options->timeout_ms : DEFAULT_TIMEOUT_MS, options->read_only};
  // The store must not move when the process changes its folder.
  char base[PATH_MAX] = "";
  if (root[0] != '/' && !getcwd(base, sizeof base))
    return tile_fail(context, TILE_ERROR_IO, NO_LOCATION, "cannot place '%s': the current folder is gone", root);
  int size = snprintf(settings.root, sizeof settings.root, "%s%s%s", base, *base ? "/" : "", root);
  if (!*root || (size_t)size >= sizeof settings.root)
    return tile_error(context, NO_LOCATION, "expected a path of 1 to %zu bytes for the cache, found '%.60s'",
                      sizeof settings.root - 1, root);
  Disk *disk = malloc(sizeof *disk);
  if (!disk)
    return tile_no_memory(context);
  *disk = settings;
  TileStoreCallbacks callbacks = {
      sizeof callbacks, disk_read, disk->read_only ? NULL : disk_write, disk_remove, disk_lock, disk_unlock, free};
  TileStatus status = tile_store_create(context, disk->root, &callbacks, disk, store);
  if (status != TILE_OK)
    free(disk);
  return status;
}

bool tile_is_disk_store(const TileStore *store) {
  return store->callbacks.read == disk_read;
}

uint64_t tile_disk_store_limit(const TileStore *store) {
  return ((const Disk *)store->user_data)->limit;
}

int tile_disk_store_list(Arena *arena, const TileStore *store, DiskListing *listing) {
  int error = list_entries(store->user_data, listing);
  tile_arena_defer(arena, free, listing->items);
  return error;
}

int tile_disk_store_prune(const TileStore *store, uint64_t bytes) {
  Disk *disk = store->user_data;
  int ledger = -1;
  int error = disk->read_only ? EROFS : lock_ledger(disk, LEDGER_BYTE, &ledger);
  if (error)
    return error;
  uint64_t usage = 0;
  error = evict(disk, bytes, bytes, &usage);
  if (!error)
    error = write_usage(ledger, usage);
  unlock_ledger(ledger);
  sweep_staging(disk);
  return error;
}
