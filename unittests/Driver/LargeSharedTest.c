// ptxas allows sm_90a large arrays, and so can show what an enlarged cubin must be, byte for byte.
#include "Driver/LargeShared.h"
#include "Driver/Toolchain.h"
#include "Support/Api.h"

#include <elf.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define KERNEL(name, bytes)                                                                                            \
  "\n.visible .entry " name "(.param .u64 out) {\n"                                                                    \
  "  .shared .align 1024 .b8 __tile_shared_" name "[" #bytes "];\n"                                                    \
  "  .reg .b32 at, word; .reg .b64 address;\n"                                                                         \
  "  mov.u32 at, %tid.x; st.shared.u32 [at], at; bar.sync 0; ld.shared.u32 word, [__tile_shared_" name "+" #bytes      \
  "-4];\n"                                                                                                             \
  "  st.global.u32 [pool], word;\n}"

static const char ptx[] =
    ".version 9.0\n.target sm_90a\n.address_size 64\n.global .align 4 .b8 pool[1048576];" KERNEL("first", 98304)
        KERNEL("small", 4096) KERNEL("second", 65536);

// ptxas 13.5 sometimes puts the table of segments at an offset that is no multiple of 8.
static Bytes with_unaligned_segments(Arena *arena, Bytes cubin) {
  Elf64_Ehdr header;
  memcpy(&header, cubin.data, sizeof header);
  size_t offset = (cubin.size | 7) + 5;
  size_t size = header.e_phnum * sizeof(Elf64_Phdr);
  char *moved = memcpy(NEW_ARRAY(arena, char, offset + size), cubin.data, cubin.size);
  memcpy(moved + offset, cubin.data + header.e_phoff, size);
  memset(moved + header.e_phoff, 0, size);
  header.e_phoff = offset;
  memcpy(moved, &header, sizeof header);
  return (Bytes){moved, offset + size};
}

static TileStatus assemble_both_ways(Arena *arena, void *data) {
  (void)data;
  Target enlarging = *tile_default_target();
  enlarging.features |= FEATURE_LARGE_SHARED;
  Bytes text = {ptx, strlen(ptx)};
  assert_int_equal(tile_shrink_shared(arena, text, &enlarging).arrays.count, 2);
  assert_false(tile_needs_large_shared(arena, text, tile_default_target()));
  Assembled direct;
  Assembled enlarged;
  TILE_TRY(tile_run_ptxas(arena, text, &(AssembleOptions){tile_default_target()}, &direct));
  TILE_TRY(tile_run_ptxas(arena, text, &(AssembleOptions){&enlarging}, &enlarged));
  assert_int_equal(enlarged.cubin.size, direct.cubin.size);
  assert_memory_equal(enlarged.cubin.data, direct.cubin.data, direct.cubin.size);
  assert_non_null(strstr(enlarged.log, "98304 bytes smem"));
  assert_non_null(strstr(enlarged.log, "65536 bytes smem"));

  ShrunkPtx shrunk = tile_shrink_shared(arena, text, &enlarging);
  Assembled small;
  TILE_TRY(tile_run_ptxas(arena, shrunk.ptx, &(AssembleOptions){tile_default_target()}, &small));
  Bytes unaligned = with_unaligned_segments(arena, small.cubin);
  TILE_TRY(tile_enlarge_shared(arena, &shrunk, &unaligned, &small.log));
  assert_memory_equal(unaligned.data, with_unaligned_segments(arena, direct.cubin).data, unaligned.size);

  for (size_t size = 0; size < direct.cubin.size; size += 61)
    assert_int_equal(tile_enlarge_shared(arena, &shrunk, &(Bytes){direct.cubin.data, size}, &(const char *){""}),
                     TILE_ERROR_UNSUPPORTED);
  return TILE_OK;
}

static void an_enlarged_cubin_is_what_ptxas_would_make_and_a_cut_one_is_refused(void **state) {
  (void)state;
  TileContext *context = NULL;
  assert_int_equal(tile_context_create(NULL, NULL, &context), TILE_OK);
  assert_int_equal(tile_with_scratch(context, assemble_both_ways, NULL), TILE_OK);
  tile_context_destroy(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_enlarged_cubin_is_what_ptxas_would_make_and_a_cut_one_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
