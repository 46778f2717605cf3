// Takes the place of malloc in a test program, so that any one allocation can be made to fail.
#pragma once

#include <stddef.h>

#ifdef __SANITIZE_ADDRESS__
#define REAL_ALLOCATOR "__interceptor_"
#else
#define REAL_ALLOCATOR "__libc_"
#endif

// The allocation that brings `countdown` to zero fails. `live` counts those that are not yet freed.
static long countdown, live;

void *real_malloc(size_t size) __asm__(REAL_ALLOCATOR "malloc");
void *real_calloc(size_t count, size_t size) __asm__(REAL_ALLOCATOR "calloc");
void *real_realloc(void *memory, size_t size) __asm__(REAL_ALLOCATOR "realloc");
void *real_memalign(size_t alignment, size_t size) __asm__(REAL_ALLOCATOR "memalign");
void real_free(void *memory) __asm__(REAL_ALLOCATOR "free");

// The loader calls these before the sanitizers have started.
#define UNSANITIZED __attribute__((no_sanitize("address", "undefined")))

UNSANITIZED void *malloc(size_t size) {
  return --countdown == 0 ? NULL : (live++, real_malloc(size));
}

UNSANITIZED void *calloc(size_t nmemb, size_t size) {
  return --countdown == 0 ? NULL : (live++, real_calloc(nmemb, size));
}

UNSANITIZED void *realloc(void *ptr, size_t size) {
  return --countdown == 0 ? NULL : (live += ptr == NULL, real_realloc(ptr, size));
}

UNSANITIZED void *aligned_alloc(size_t alignment, size_t size) {
  return --countdown == 0 ? NULL : (live++, real_memalign(alignment, size));
}

UNSANITIZED void free(void *ptr) {
  live -= ptr != NULL;
  real_free(ptr);
}
