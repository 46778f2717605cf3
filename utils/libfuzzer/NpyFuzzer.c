// Reads a .npy file. An array that is read must come back the same once it is written.
#include "Harness.h"

#include "Runtime/Npy.h"

#include <string.h>

TileStatus tile_fuzz_one(Arena *arena, Bytes input) {
  NpyArray array;
  NpyArray again;
  TILE_TRY(tile_npy_parse(arena, "input.npy", input, &array));
  tile_fuzz_require(tile_npy_parse(arena, "again.npy", tile_npy_serialize(arena, &array), &again) == TILE_OK,
                    "a written array is refused");
  tile_fuzz_require(strcmp(tile_npy_type_name(arena, &array), tile_npy_type_name(arena, &again)) == 0 &&
                        array.rank == again.rank && memcmp(array.shape, again.shape, sizeof array.shape) == 0 &&
                        array.size == again.size && memcmp(array.data, again.data, array.size) == 0,
                    "a written array reads differently");
  return TILE_OK;
}
