#include "Runtime/CudaDriver.h"

#include "Support/Api.h"
#include "Support/System.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { ATTRIBUTE_CAPABILITY_MAJOR = 75, ATTRIBUTE_CAPABILITY_MINOR = 76 };
enum {
  JIT_INFO_LOG = 3,
  JIT_INFO_LOG_SIZE = 4,
  JIT_ERROR_LOG = 5,
  JIT_ERROR_LOG_SIZE = 6,
  JIT_TARGET = 9,
  JIT_VERBOSE = 12,
  JIT_LINE_INFO = 13,
};
enum { JIT_INPUT_PTX = 1, JIT_TARGET_ACCELERATED = 0x10000, LOG_SIZE = 65536 };

static const struct {
  const char *symbol;
  size_t offset;
} functions[] = {
#define CUDA_ROW(member, symbol, ...) {symbol, offsetof(Cuda, member)},
    CUDA_FUNCTIONS(CUDA_ROW)
#undef CUDA_ROW
};

static const struct {
  CudaResult result;
  const char *advice;
} advice[] = {
    {34, "The library that was found is the toolkit's stub: take its folder off LD_LIBRARY_PATH"},
    {100, "Check that nvidia-smi lists a GPU, and that CUDA_VISIBLE_DEVICES does not hide it"},
    {209, "The code was compiled for another GPU"},
    {222, "The driver is too old for our PTX: CUDA 13 needs driver 580 or newer"},
    {700, "The kernel went outside its buffers: the interpreter can say where"},
    {716, "A pointer may be less aligned than an assume says: the interpreter can say which"},
    {719, "An assertion may have failed"},
};

static const char *explain(const Cuda *cuda, CudaResult result) {
  const char *name = NULL;
  const char *meaning = NULL;
  Text text = {cuda->arena};
  if (cuda->error_name(result, &name) == CUDA_SUCCESS && cuda->error_text(result, &meaning) == CUDA_SUCCESS)
    tile_text_printf(&text, "%s (%s)", meaning, name);
  else
    tile_text_printf(&text, "CUDA error %d", result);
  for (size_t i = 0; i < COUNT_OF(advice); i++)
    if (advice[i].result == result)
      tile_text_printf(&text, ". %s", advice[i].advice);
  return text.data;
}

TileStatus tile_cuda_check(const Cuda *cuda, CudaResult result, const char *action) {
  if (result == CUDA_SUCCESS)
    return TILE_OK;
  return tile_fail(tile_arena_context(cuda->arena), TILE_ERROR_DEVICE, NO_LOCATION, "cannot %s: %s", action,
                   explain(cuda, result));
}

typedef struct {
  Cuda cuda;
  CudaResult result;
  const char *action;
} Check;

static TileStatus check_with_scratch(Arena *scratch, void *data) {
  Check *check = data;
  check->cuda.arena = scratch;
  return tile_cuda_check(&check->cuda, check->result, check->action);
}

TileStatus tile_cuda_check_in(TileContext *context, const Cuda *cuda, CudaResult result, const char *action) {
  return result ? tile_with_scratch(context, check_with_scratch, &(Check){*cuda, result, action}) : TILE_OK;
}

const char *tile_cuda_library_path(const Cuda *cuda) {
  void *function = NULL;
  memcpy((void *)&function, (const void *)&cuda->init, sizeof function);
  Dl_info library;
  return dladdr(function, &library) ? library.dli_fname : NULL;
}

// The library is never closed, since the driver keeps threads of its own.
static const char *load_functions(Cuda *cuda) {
  const char *name = tile_environment("TILE_LIBCUDA");
  name = name ? name : "libcuda.so.1";
  void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return tile_format(cuda->arena,
                       "cannot load the CUDA driver: %s. Install NVIDIA's driver (580 or newer), or set TILE_LIBCUDA "
                       "to the path of its libcuda.so.1",
                       dlerror());
  for (size_t i = 0; i < COUNT_OF(functions); i++) {
    void *function = dlsym(library, functions[i].symbol);
    if (!function)
      return tile_format(cuda->arena, "the CUDA driver '%s' has no %s. Install NVIDIA's driver 580 or newer", name,
                         functions[i].symbol);
    memcpy((char *)cuda + functions[i].offset, (const void *)&function, sizeof function);
  }
  return NULL;
}

static void leave_context(void *data) {
  const Cuda *cuda = data;
  CudaHandle current = NULL;
  if (cuda->context_get(&current) == CUDA_SUCCESS && current == cuda->primary)
    cuda->context_set(NULL);
  cuda->primary_release(cuda->gpu);
}

// The thread's context may be the primary one, which another device made current and will release when it closes.
static CudaResult share_context(Cuda *cuda) {
  unsigned flags = 0;
  int is_active = 0;
  CudaHandle primary = NULL;
  CudaResult result = cuda->context_device(&cuda->gpu);
  if (result || (result = cuda->primary_state(cuda->gpu, &flags, &is_active)) || !is_active ||
      (result = cuda->primary_retain(&primary, cuda->gpu)))
    return result;
  tile_arena_defer(cuda->arena, leave_context, cuda);
  return CUDA_SUCCESS;
}

static CudaResult enter_context(Cuda *cuda) {
  CudaResult result = cuda->init(0);
  if (result || (result = cuda->context_get(&cuda->context)))
    return result;
  if (cuda->context)
    return share_context(cuda);
  if ((result = cuda->device_get(&cuda->gpu, 0)) || (result = cuda->primary_retain(&cuda->primary, cuda->gpu)))
    return result;
  tile_arena_defer(cuda->arena, leave_context, cuda);
  cuda->context = cuda->primary;
  return cuda->context_set(cuda->primary);
}

static CudaResult identify_gpu(Cuda *cuda) {
  int major = 0;
  int minor = 0;
  CudaResult result = cuda->device_attribute(&major, ATTRIBUTE_CAPABILITY_MAJOR, cuda->gpu);
  if (result || (result = cuda->device_attribute(&minor, ATTRIBUTE_CAPABILITY_MINOR, cuda->gpu)))
    return result;
  cuda->compute_capability = 10 * major + minor;
  return cuda->device_name(cuda->gpu_name, sizeof cuda->gpu_name - 1, cuda->gpu);
}

Cuda *tile_cuda_open(Arena *arena, const char **reason) {
  Cuda *cuda = NEW(arena, Cuda);
  cuda->arena = arena;
  if ((*reason = load_functions(cuda)))
    return NULL;
  CudaResult result = enter_context(cuda);
  if (!result && !(result = identify_gpu(cuda)))
    return cuda;
  *reason = tile_format(arena, "the CUDA driver has no GPU to use: %s", explain(cuda, result));
  return NULL;
}

// The driver keeps pointers to the options and the logs for as long as the link lives.
typedef struct {
  const Cuda *cuda;
  CudaHandle state;
  unsigned option_count;
  int keys[JIT_LINE_INFO];
  void *values[JIT_LINE_INFO];
  char info[LOG_SIZE], errors[LOG_SIZE];
} Link;

static void set_option(Link *link, int key, uintptr_t value) {
  link->keys[link->option_count] = key;
  link->values[link->option_count++] = (void *)value;
}

static void destroy_link(void *data) {
  const Link *link = data;
  if (link->state)
    link->cuda->link_destroy(link->state);
}

unsigned tile_cuda_jit_target(const Target *target) {
  return (unsigned)target->compute_capability + (tile_target_is_exclusive(target) ? JIT_TARGET_ACCELERATED : 0);
}

TileStatus tile_cuda_link(const Cuda *cuda, Arena *arena, Bytes ptx, const Target *target, bool line_info,
                          Assembled *assembled) {
  Arena *scratch = tile_arena_create(tile_arena_context(arena));
  Link *link = NEW(scratch, Link);
  link->cuda = cuda;
  tile_arena_defer(scratch, destroy_link, link);
  set_option(link, JIT_INFO_LOG, (uintptr_t)link->info);
  set_option(link, JIT_INFO_LOG_SIZE, LOG_SIZE - 1);
  set_option(link, JIT_ERROR_LOG, (uintptr_t)link->errors);
  set_option(link, JIT_ERROR_LOG_SIZE, LOG_SIZE - 1);
  set_option(link, JIT_VERBOSE, true);
  if (line_info)
    set_option(link, JIT_LINE_INFO, true);
  // Unless it is told of sm_90a, the linker applies plain sm_90's limit on shared memory.
  if (target)
    set_option(link, JIT_TARGET, tile_cuda_jit_target(target));
  void *cubin = NULL;
  size_t size = 0;
  CudaResult result = cuda->link_create(link->option_count, link->keys, link->values, &link->state);
  if (!result)
    result = cuda->link_add(link->state, JIT_INPUT_PTX, ptx.data, ptx.size + 1, "kernel.ptx", 0, NULL, NULL);
  if (!result)
    result = cuda->link_complete(link->state, &cubin, &size);
  if (!result)
    *assembled = (Assembled){{tile_duplicate(arena, cubin, size), size}, tile_format(arena, "%s", link->info)};
  else
    tile_report(tile_arena_context(arena), TILE_SEVERITY_ERROR, NO_LOCATION, "cannot link the PTX: %s%s%s",
                explain(cuda, result), *link->errors ? "\n" : "", link->errors);
  tile_arena_destroy(scratch);
  return result ? TILE_ERROR_DEVICE : TILE_OK;
}
