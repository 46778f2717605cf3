#include "Support/System.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *tile_environment(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

const char *const *tile_split_path(Arena *arena, const char *list) {
  VECTOR(const char *) folders = {0};
  while (list && *list) {
    size_t size = strcspn(list, ":");
    if (size)
      VECTOR_PUSH(arena, &folders, tile_duplicate_string(arena, list, size));
    list += size + (list[size] != '\0');
  }
  VECTOR_PUSH(arena, &folders, NULL);
  return folders.items;
}

const char *tile_temporary_folder(void) {
  const char *folder = tile_environment("TMPDIR");
  return folder ? folder : "/tmp";
}

int tile_core_count(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

double tile_monotonic_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int64_t tile_monotonic_ms(void) {
  return (int64_t)(tile_monotonic_seconds() * 1000);
}
