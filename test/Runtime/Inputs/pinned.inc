// What programs that were built against an earlier release rely on.
#include <tile/Jit.h>

static_assert(sizeof(TileArgument) == 32 && offsetof(TileArgument, as) == 24, "");
static_assert(offsetof(TileCompileOptions, cache) == 16 && offsetof(TileCompileOptions, ptx_only) == 48, "");
static_assert(offsetof(TileDeviceOptions, user_data) == 24, "");
static_assert(offsetof(TileLaunchOptions, stream) == 32 && offsetof(TileLaunchOptions, user_data) == 48, "");
static_assert(offsetof(TileFunctionOptions, flags) == 24 && offsetof(TileFunctionOptions, user_data) == 48, "");
static_assert(offsetof(TileTuningProgress, outcome) == 48, "");
static_assert(TILE_ERROR_UNDECLARED == 11 && TILE_ARGUMENT_POINTER == 8 && TILE_PART_ALL_SOURCE == 4, "");
static_assert(TILE_DEVICE_CUDA == 3 && TILE_FUNCTION_GENERIC == 4 && TILE_CACHE_REJECTS == 6, "");

bool use() {
  return tile_builder_finish(nullptr, nullptr) || tile_cache_create(nullptr, 0, nullptr) ||
         tile_compile(nullptr, nullptr, nullptr) || tile_function_call(nullptr, nullptr, nullptr, 0, nullptr, nullptr);
}
