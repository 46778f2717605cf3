#include "tile-run/Tuning.h"

#include "Runtime/Kernel.h"
#include "tile-run/Tensors.h"

#include <stdio.h>
#include <unistd.h>

static void show_progress(void *data, const TileTuningProgress *progress) {
  const Tool *tool = data;
  bool is_terminal = isatty(STDERR_FILENO);
  if (is_terminal)
    fputs("\r\033[K", stderr);
  if (progress->error)
    tile_report(tool->context, TILE_SEVERITY_NOTE, NO_LOCATION, "dropped %s: %s", progress->description,
                progress->error);
  else if (is_terminal && progress->done < progress->total)
    fprintf(stderr, "tuning %zu/%zu: %.1f us with %.48s", progress->done, progress->total, 1e6 * progress->seconds,
            progress->description);
  fflush(stderr);
}

static TileStatus add_arguments(const Tuning *tuning, TileDevice *device, TileArguments *call) {
  Arena *arena = tuning->tool->arena;
  for (size_t i = 0; i < tuning->signature->parameters.count; i++) {
    const Parameter *parameter = &tuning->signature->parameters.items[i];
    const Argument *argument = &tuning->arguments[i];
    size_t base_size = 0;
    if (parameter->name && tile_is_measure(parameter->name, &base_size, &(Slot){0}))
      continue;
    TileArgument value = tile_integer(NULL, (int64_t)argument->bits);
    if (argument->array) {
      DLTensor *tensor = NEW(arena, DLTensor);
      TILE_TRY(tile_copy_array(tuning->tool, device, argument->array, parameter->type->element, tensor));
      value = tile_tensor(NULL, tensor);
    } else if (tile_type_is_float(parameter->type)) {
      value = tile_float(NULL, tile_float_decode(tile_float_format(parameter->type), argument->bits));
    }
    VECTOR_PUSH(arena, call, value);
  }
  return TILE_OK;
}

static void destroy_function(void *function) {
  tile_function_destroy(function);
}

static TileStatus tune(Arena *scratch, const Tuning *tuning, CompileSetup *setup) {
  Tool *tool = tuning->tool;
  TileDevice *device = NULL;
  TILE_TRY(tile_open_public_device(scratch, tuning->device, &device));
  const CompileOptions *given = &setup->compiler.options;
  TileCompileOptions compile = {sizeof compile, .cache = setup->compiler.cache, .libdevice = given->libdevice,
                                .optimization = (TileOptimization)(TILE_OPTIMIZE_0 + given->opt_level),
                                .line_info = given->line_info};
  TileFunctionOptions options = {sizeof options,
                                 tuning->signature->name,
                                 &compile,
                                 TILE_FUNCTION_TUNE | TILE_FUNCTION_GENERIC,
                                 .progress = show_progress,
                                 .user_data = tool};
  TileFunction *function = NULL;
  TILE_TRY(tile_function_from_source(tool->context, device, tuning->file_name, tuning->source.data, tuning->source.size,
                                     &options, &function));
  tile_arena_defer(scratch, destroy_function, function);
  TileArguments call = {0};
  TILE_TRY(add_arguments(tuning, device, &call));
  for (size_t i = 0; i < setup->definitions.count; i++)
    VECTOR_PUSH(scratch, &call, setup->definitions.items[i]);
  TileLaunchOptions launch = {sizeof launch, .choose_grid = tile_evaluate_grid, .user_data = tuning->grid};
  TileKernel *kernel = NULL;
  TILE_TRY(tile_function_call(tool->context, function, call.items, call.count, &launch, &kernel));
  TILE_TRY(tile_device_synchronize(tool->context, device, NULL));
  TileArgument values = tile_copy_value(tool->arena, tile_kernel_values(kernel));
  setup->definitions = (TileArguments){(TileArgument *)values.as.items, values.count};
  tile_report(tool->context, TILE_SEVERITY_NOTE, NO_LOCATION, "tuned: %s",
              values.count ? tile_describe_values(scratch, &values) : "there are no parameters");
  return TILE_OK;
}

TileStatus tile_tune_definitions(const Tuning *tuning, CompileSetup *setup) {
  Arena *scratch = tile_arena_create(tuning->tool->context);
  TileStatus status = tune(scratch, tuning, setup);
  tile_arena_destroy(scratch);
  return status;
}
