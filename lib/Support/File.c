#include "Support/File.h"

#include "Support/Limits.h"
#include "Support/System.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_READ = 65536, STAGING_ATTEMPTS = 100 };

TileStatus tile_fail_file(Arena *arena, const char *verb, const char *path, int error) {
  char buffer[128];
  return tile_fail(tile_arena_context(arena), TILE_ERROR_IO, NO_LOCATION, "cannot %s '%s': %s", verb, path,
                   strerror_r(error, buffer, sizeof buffer));
}

void tile_close_descriptor(void *descriptor) {
  int *number = descriptor;
  if (*number >= 0)
    close(*number);
  *number = -1;
}

static void free_buffer(void *buffer) {
  free(*(char **)buffer);
}

// The buffer is not the arena's own, so that it can grow in place.
int tile_read_descriptor(Arena *arena, int descriptor, size_t limit, Bytes *contents) {
  struct stat status;
  size_t expected = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
  if (expected > limit)
    return EFBIG;
  if (!expected && limit > LARGEST_STREAM)
    limit = LARGEST_STREAM;
  char **buffer = NEW(arena, char *);
  tile_arena_defer(arena, free_buffer, (void *)buffer);
  size_t size = 0;
  for (size_t capacity = 0; size <= limit;) {
    if (size == capacity) {
      // One spare byte lets the last read see the end, and then terminates the text.
      capacity = size < expected ? expected : 2 * size + FIRST_READ;
      capacity = (capacity < limit ? capacity : limit) + 1;
      char *grown = realloc(*buffer, capacity);
      if (!grown)
        tile_out_of_memory(tile_arena_context(arena));
      *buffer = grown;
    }
    ssize_t count = read(descriptor, *buffer + size, capacity - size);
    if (count == 0) {
      // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): read gives no more than it is asked for
      (*buffer)[size] = '\0';
      *contents = (Bytes){*buffer, size};
      return 0;
    }
    if (count < 0 && errno != EINTR)
      return errno;
    size += count > 0 ? (size_t)count : 0;
  }
  return EFBIG;
}

int tile_write_descriptor(int descriptor, Bytes contents) {
  for (size_t done = 0; done < contents.size;) {
    ssize_t count = write(descriptor, contents.data + done, contents.size - done);
    if (count < 0 && errno != EINTR)
      return errno;
    done += count > 0 ? (size_t)count : 0;
  }
  return 0;
}

static TileStatus read_path(Arena *arena, const char *path, size_t limit, Bytes *contents) {
  int *descriptor = NEW(arena, int);
  *descriptor = -1;
  tile_arena_defer(arena, tile_close_descriptor, descriptor);
  *descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
  int error = *descriptor < 0 ? errno : tile_read_descriptor(arena, *descriptor, limit, contents);
  tile_close_descriptor(descriptor);
  if (error == EFBIG)
    return tile_error(tile_arena_context(arena), NO_LOCATION, "'%s' is longer than the limit of %d MiB", path,
                      (limit == LARGEST_SOURCE ? LARGEST_SOURCE : LARGEST_STREAM) / MEBIBYTE);
  return error ? tile_fail_file(arena, "read", path, error) : TILE_OK;
}

TileStatus tile_read_file(Arena *arena, const char *path, Bytes *contents) {
  return read_path(arena, path, LARGEST_SOURCE, contents);
}

TileStatus tile_read_large_file(Arena *arena, const char *path, Bytes *contents) {
  return read_path(arena, path, ANY_SIZE, contents);
}

static int write_and_close(int descriptor, Bytes contents) {
  int error = tile_write_descriptor(descriptor, contents);
  return close(descriptor) != 0 && !error ? errno : error;
}

// The staged name is short, so that it fits wherever the final one does.
static int open_beside(Arena *arena, const char *path, const char **staged) {
  const char *slash = strrchr(path, '/');
  int folder_size = slash ? (int)(slash + 1 - path) : 0;
  for (int attempt = 0; attempt < STAGING_ATTEMPTS; attempt++) {
    *staged = tile_format(arena, "%.*s.tile-%ld-%d", folder_size, path, (long)gettid(), attempt);
    int descriptor = open(*staged, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0 || errno != EEXIST)
      return descriptor;
  }
  return -1;
}

static int write_in_place(const char *path, Bytes contents) {
  int descriptor = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
  return descriptor < 0 ? errno : write_and_close(descriptor, contents);
}

// `old` describes the file that is replaced, or is NULL.
static int write_staged(Arena *arena, const char *path, const struct stat *old, Bytes contents) {
  const char *staged = NULL;
  int descriptor = open_beside(arena, path, &staged);
  if (descriptor < 0)
    return errno;
  if (old)
    (void)fchmod(descriptor, old->st_mode & 0777);
  int error = write_and_close(descriptor, contents);
  if (!error && rename(staged, path) != 0)
    error = errno;
  if (error)
    unlink(staged);
  return error;
}

static int write_anywhere(Arena *arena, const char *path, Bytes contents) {
  struct stat status;
  if (stat(path, &status) != 0)
    return write_staged(arena, path, NULL, contents);
  // Devices, pipes and files that are reached through an open descriptor cannot be replaced.
  char resolved[PATH_MAX];
  bool is_descriptor =
      strncmp(path, "/dev/std", 8) == 0 || strstr(path, "/dev/fd/") == path || strstr(path, "/proc/self/fd/") == path;
  if (!S_ISREG(status.st_mode) || is_descriptor || !realpath(path, resolved))
    return write_in_place(path, contents);
  return access(resolved, W_OK) != 0 ? errno : write_staged(arena, resolved, &status, contents);
}

TileStatus tile_write_file(Arena *arena, const char *path, Bytes contents) {
  int error = write_anywhere(arena, path, contents);
  return error ? tile_fail_file(arena, "write", path, error) : TILE_OK;
}

TileStatus tile_check_writable(Arena *arena, const char *path) {
  struct stat status;
  const char *slash = strrchr(path, '/');
  const char *folder = slash ? tile_duplicate_string(arena, path, (size_t)(slash + 1 - path)) : ".";
  bool exists = stat(path, &status) == 0;
  if (!*path || (exists && S_ISDIR(status.st_mode)))
    return tile_fail_file(arena, "write", path, exists ? EISDIR : ENOENT);
  return access(exists ? path : folder, W_OK) == 0 ? TILE_OK : tile_fail_file(arena, "write", path, errno);
}

static int remove_visited(const char *path, const struct stat *status, int type, struct FTW *position) {
  (void)status;
  (void)position;
  return type == FTW_DP ? rmdir(path) : unlink(path);
}

int tile_remove_tree(const char *path) {
  enum { MOST_OPEN_FOLDERS = 8 };
  return nftw(path, remove_visited, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0 ? 0 : errno;
}

static void remove_folder(void *path) {
  if (*(char *)path)
    tile_remove_tree(path);
}

TileStatus tile_make_temporary_folder(Arena *arena, const char **path) {
  char *made = (char *)tile_format(arena, "%s/tile-XXXXXX", tile_temporary_folder());
  char *kept = NEW_ARRAY(arena, char, strlen(made) + 1);
  tile_arena_defer(arena, remove_folder, kept);
  if (!mkdtemp(made))
    return tile_fail_file(arena, "make a temporary folder in", tile_temporary_folder(), errno);
  *path = memcpy(kept, made, strlen(made) + 1);
  return TILE_OK;
}
