#include "Asm/Template.h"
#include "Driver/Input.h"
#include "Trace/Table.h"
#include "tile-run/Host.h"
#include "tile-run/Trace.h"
#include "tile-run/Tuning.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FEWEST_TIMINGS = 3, MOST_TIMINGS = 1000 };
static const double bench_seconds = 0.5;

typedef struct {
  uint32_t parameter;
  const char *path;
} Save;

typedef struct {
  Tool *tool;
  // From the command line.
  const char *input, *entry;
  Strings words;
  VECTOR(Save) saves;
  Grid grid;
  bool has_grid, bench, checks, tunes, wants_stats, wants_cache_stats;
  CompileSetup compile;
  DeviceOptions device_options;
  Tracing tracing;
  // Made on the way.
  Bytes source;
  TileArgument values;
  Image image;
  Signature signature;
  Argument *arguments;
  HostRun host; // if the entry is a host function
  Device *device;
  DeviceKernel *kernel;
  Launch launch;
  Text stats;
  bool is_muted, shows_progress;
  TileStatus print_status;
} Run;

static TileStatus parse_save(Run *run, const char *text) {
  Save save = {.path = text};
  if (!tile_take_count(&save.path, UINT32_MAX, &save.parameter) || save.path[0] != '=' || !save.path[1])
    return tile_usage_error(run->tool, "option '--save' takes I=FILE, but got '%s'", text);
  save.path++;
  VECTOR_PUSH(run->tool->arena, &run->saves, save);
  return TILE_OK;
}

typedef struct {
  const char *seed, *dynamic_shared, *waiver;
} SimulatorFlags;

static TileStatus parse_number(Run *run, const char *option, const char *text, uint32_t *number) {
  const char *rest = text;
  if (text && (!tile_take_count(&rest, UINT32_MAX, number) || *rest))
    return tile_usage_error(run->tool, "option '--%s' takes a number from 0 to %u, but got '%s'", option, UINT32_MAX,
                            text);
  return TILE_OK;
}

static TileStatus parse_simulator_options(Run *run, SimulatorFlags flags) {
  DeviceOptions *options = &run->device_options;
  const char *given = flags.seed ? "seed" : flags.dynamic_shared ? "dynamic-shared" : flags.waiver ? "waive" : NULL;
  if ((given || run->wants_stats) && options->kind != DEVICE_SIM)
    return tile_usage_error(run->tool, "option '--%s' needs --device sim", given ? given : "stats");
  uint32_t seed = 0;
  int waiver = SIM_WAIVE_NOTHING;
  TILE_TRY(parse_number(run, "seed", flags.seed, &seed));
  TILE_TRY(parse_number(run, "dynamic-shared", flags.dynamic_shared, &options->dynamic_shared_size));
  if (flags.waiver)
    TILE_TRY(tile_parse_choice(run->tool, "--waive", flags.waiver, "none|fences|forms|clusters", &waiver));
  run->stats.arena = run->tool->arena;
  options->seed = seed;
  options->waiver = (SimWaiver)waiver;
  options->stats = run->wants_stats ? &run->stats : NULL;
  return TILE_OK;
}

static TileStatus parse_check(Run *run) {
  DeviceOptions *options = &run->device_options;
  if (run->checks && options->kind != DEVICE_AUTO && options->kind != DEVICE_INTERP)
    return tile_usage_error(run->tool, "option '--check' needs --device interp");
  options->checks = run->checks;
  options->kind = run->checks ? DEVICE_INTERP : options->kind;
  return TILE_OK;
}

static TileStatus parse_options(Run *run, bool *answered) {
  Tool *tool = run->tool;
  CompileFlags flags = {0};
  const char *device = "auto";
  const char *grid = NULL;
  SimulatorFlags simulator = {0};
  Strings saves = {0};
  const Option options[] = {
      {"device", "auto|interp|sim|cuda", "Where to run (default: the GPU if there is one)", .value = &device},
      {"mcpu", "TARGET", "Compile for this GPU (default: the one at hand, or sm_90)", .value = &flags.target},
      OPTIONS_OF_TARGET(flags.features, flags.max_shared),
      OPTION_LEVEL(flags),
      OPTION_DEFINE(flags),
      {"entry", "NAME", "The kernel or host function, if the file has several", .value = &run->entry},
      {"grid", "X[,Y[,Z]]", "The number of tile blocks (default: 1); N/NAME divides by a parameter", .value = &grid},
      {"save", "I=FILE", "Afterwards, write the array of parameter I, from 0; may be repeated", .list = &saves},
      {"check", NULL, "On the interpreter, also fail on a race or a used undefined element", .flag = &run->checks},
      {"bench", NULL, "Run it many more times, and print the median time", .flag = &run->bench},
      {"tune", NULL, "First find the fastest values for the parameters that -D leaves open", .flag = &run->tunes},
      OPTIONS_TRACE(run->tracing),
      {"cache-stats", NULL, "Print what the cache did", .flag = &run->wants_cache_stats},
      {"seed", "N", "Pick the simulator's schedule and timing (default: 0)", .value = &simulator.seed},
      {"dynamic-shared", "N", "Give the simulator's blocks N bytes of dynamic shared memory",
       .value = &simulator.dynamic_shared},
      {"waive", "CHECK", "Leave out a check of the simulator: fences (of tcgen05), forms or clusters",
       .value = &simulator.waiver},
      {"stats", NULL, "Print the simulator's counts of instructions and accesses", .flag = &run->wants_stats},
      {"remarks", NULL, "Say what was optimised, and what costs speed", .flag = &tool->show_remarks},
      OPTION_LINE_INFO(flags),
      OPTION_LIBDEVICE(flags),
  };
  CommandLine command_line = {"FILE [options] -- ARG...",
                              "Runs one kernel of Tile IR or PTX, or a host function.\n"
                              "Each ARG is a .npy file for a pointer or a tensor, or a number.\n"
                              "A host function's optional tensor or output may be 'none', or be left off the end.",
                              options,
                              COUNT_OF(options),
                              tile_describe_targets(tool),
                              &run->input,
                              &run->words,
                              .example = "matmul.mlir --save 2=product.npy -- a.npy b.npy c.npy 128 128 128"};
  TILE_TRY(tile_parse_command_line(tool, &command_line, answered));
  if (*answered)
    return TILE_OK;
  int kind = DEVICE_AUTO;
  TILE_TRY(tile_parse_choice(tool, "--device", device, "auto|interp|sim|cuda", &kind));
  TILE_TRY(tile_parse_compile_flags(tool, &flags, &run->compile));
  run->device_options = (DeviceOptions){(DeviceKind)kind, run->compile.compiler.options.target};
  TILE_TRY(parse_check(run));
  TILE_TRY(parse_simulator_options(run, simulator));
  run->has_grid = grid;
  TILE_TRY(tile_parse_grid(tool, grid ? grid : "1", &run->grid));
  for (size_t i = 0; i < saves.count; i++)
    TILE_TRY(parse_save(run, saves.items[i]));
  return tile_require_input(tool, run->input);
}

static TileStatus choose_entry(Run *run, Signatures signatures) {
  Text names = {run->tool->arena};
  size_t matches = 0;
  for (size_t i = 0; i < signatures.count; i++) {
    tile_text_printf(&names, "%s%s", i ? ", " : "", signatures.items[i].name);
    if (!run->entry || strcmp(run->entry, signatures.items[i].name) == 0) {
      run->signature = signatures.items[i];
      matches++;
    }
  }
  const char *file = run->image.file_name;
  if (matches == 1)
    return TILE_OK;
  if (!signatures.count)
    return tile_error(run->tool->context, NO_LOCATION, "'%s' has no entry to run", file);
  if (!run->entry)
    return tile_usage_error(run->tool, "'%s' has several entries; choose one with --entry: %s", file, names.data);
  if (matches)
    return tile_error(run->tool->context, NO_LOCATION, "'%s' has %zu entries named '%s'", file, matches, run->entry);
  return tile_usage_error(run->tool, "'%s' has no entry named '%s'; it has %s", file, run->entry, names.data);
}

static TileStatus read_host_arguments(Run *run) {
  if (run->has_grid || run->tunes)
    return tile_usage_error(run->tool, "option '--%s' is for a kernel, and '%s' is a host function",
                            run->has_grid ? "grid" : "tune", run->signature.name);
  if (run->bench && run->tracing.path)
    return tile_usage_error(run->tool, "--bench would time the collection of a host function's trace; use one of them");
  TILE_TRY(tile_parse_host_arguments(run->tool, &run->signature, run->words, &run->host));
  run->arguments = run->host.arguments;
  return TILE_OK;
}

// Traced PTX is a stored format, whose clusters may synchronise at the scope of a CTA.
static TileStatus waive_for_traced_ptx(Run *run) {
  const TraceTable *table = NULL;
  TILE_TRY(tile_trace_table_parse(run->tool->arena, run->image.ptx.data, &table));
  if (table && run->device_options.waiver == SIM_WAIVE_NOTHING)
    run->device_options.waiver = SIM_WAIVE_CLUSTER_RULES;
  return TILE_OK;
}

static TileStatus read_input(Run *run) {
  Arena *arena = run->tool->arena;
  const char *name = run->image.file_name = tile_input_name(run->input);
  Bytes contents = run->source;
  TileArguments definitions = run->compile.definitions;
  Signatures signatures = {0};
  Signatures host_signatures = {0};
  Modules modules = {0};
  Bytes ptx = tile_plain_text(arena, contents);
  if (tile_is_ptx(ptx)) {
    if (run->device_options.kind == DEVICE_INTERP)
      return tile_usage_error(run->tool, "'%s' is PTX, and the interpreter runs Tile IR; use --device sim", name);
    if (definitions.count || run->tunes)
      return tile_usage_error(run->tool, "'%s' is PTX, which has no compile-time parameters", name);
    run->image.ptx = ptx;
    TILE_TRY(waive_for_traced_ptx(run));
    TILE_TRY(tile_ptx_signatures(arena, name, ptx, &signatures));
  } else {
    TILE_TRY(tile_read_modules(arena, name, contents, (ParseOptions){0}, &modules));
  }
  for (size_t i = 0; i < modules.count; i++) {
    TILE_TRY(tile_specialize(arena, modules.items[i], definitions.items, definitions.count, &run->values));
    tile_module_signatures(arena, modules.items[i], &signatures);
    tile_host_signatures(arena, modules.items[i], &host_signatures);
    tile_host_signatures(arena, modules.items[i], &signatures);
  }
  TILE_TRY(choose_entry(run, host_signatures.count && !run->entry ? host_signatures : signatures));
  run->image.module = run->signature.module;
  if (run->image.module && tile_find_host_function(run->image.module, run->signature.name))
    return read_host_arguments(run);
  TILE_TRY(tile_resolve_grid(run->tool, &run->grid, &run->values, run->launch.grid));
  return tile_parse_arguments(run->tool, &run->signature, run->words, &run->arguments);
}

// Before anything runs, so that a mistake leaves no output.
static TileStatus check_saves(Run *run) {
  size_t count = run->signature.parameters.count;
  for (size_t i = 0; i < run->saves.count; i++) {
    Save save = run->saves.items[i];
    if (save.parameter >= count)
      return tile_usage_error(run->tool, "cannot save parameter %u: '%s' has %zu, counted from 0", save.parameter,
                              run->signature.name, count);
    if (!run->arguments[save.parameter].array)
      return tile_usage_error(run->tool, "cannot save %s: it is not an array",
                              tile_describe_parameter(run->tool, &run->signature, save.parameter));
    if (strcmp(save.path, "-") != 0)
      TILE_TRY(tile_check_writable(run->tool->arena, save.path));
  }
  return TILE_OK;
}

static void print_from_kernel(Bytes text, void *data) {
  Run *run = data;
  if (!run->is_muted && run->print_status == TILE_OK)
    run->print_status = tile_tool_write(run->tool, NULL, text);
}

static int show_progress(void *data, uint64_t done, uint64_t total) {
  Run *run = data;
  run->shows_progress = true;
  fprintf(stderr, "\r\033[K%" PRIu64 " of %" PRIu64 " blocks\r", done, total);
  return 0;
}

static TileStatus open_device(Run *run) {
  DeviceOptions options = run->device_options;
  if (isatty(STDERR_FILENO))
    options.progress = (Progress){show_progress, run};
  options.print = print_from_kernel;
  options.print_data = run;
  TILE_TRY(tile_device_open(run->tool->arena, &options, &run->device));
  if (options.kind != DEVICE_AUTO)
    return TILE_OK;
  bool has_gpu = run->device->options.kind == DEVICE_CUDA;
  if (!has_gpu && !run->image.module) {
    options.kind = DEVICE_SIM;
    TILE_TRY(tile_device_open(run->tool->arena, &options, &run->device));
  }
  tile_report(run->tool->context, TILE_SEVERITY_NOTE, NO_LOCATION,
              has_gpu ? "running on the GPU (%s)" : "no GPU was found; running on %s", run->device->description);
  return TILE_OK;
}

static TileStatus tune(Run *run) {
  Tuning tuning = {run->tool,      run->device, run->image.file_name, run->source, &run->signature,
                   run->arguments, &run->grid};
  TILE_TRY(tile_tune_definitions(&tuning, &run->compile));
  return read_input(run);
}

static TileStatus load_code(const TileArtifact *code, void *data) {
  Run *run = data;
  run->image.ptx = tile_code_member(code, MEMBER_PTX);
  if (run->tracing.session)
    TILE_TRY(tile_artifact_part(run->tool->context, (TileArtifact *)code, TILE_PART_DEVICE_SOURCE, &run->image.ptx.data,
                                &run->image.ptx.size));
  run->image.cubin = tile_code_member(code, MEMBER_CUBIN);
  return run->device->methods->load(run->device, &run->image, run->signature.name, &run->kernel);
}

static TileStatus load_kernel(Run *run) {
  Device *device = run->device;
  Arena *arena = run->image.arena = run->tool->arena;
  if (!run->image.module || device->options.kind == DEVICE_INTERP)
    return device->methods->load(device, &run->image, run->signature.name, &run->kernel);
  Compiler *compiler = &run->compile.compiler;
  compiler->options.target = device->options.target;
  compiler->cuda = device->cuda;
  compiler->wants_cubin = device->cuda;
  tile_identify_compiler(arena, compiler);
  run->image.file_name = tile_format(arena, "%s (as PTX)", run->image.file_name);
  return tile_obtain_code(arena, &(CodeRequest){compiler, run->image.module, &run->values, load_code, run},
                          &(TileArtifact){0});
}

static void report_cache(const Run *run) {
  const TileCache *cache = run->compile.compiler.cache;
  tile_report(run->tool->context, TILE_SEVERITY_NOTE, NO_LOCATION,
              "cache: hits %" PRIu64 ", compiles %" PRIu64 ", links %" PRIu64 ", writes %" PRIu64 ", rejects %" PRIu64
              ", I/O errors %" PRIu64,
              tile_cache_counter(cache, TILE_CACHE_STORE_HITS), tile_cache_counter(cache, TILE_CACHE_COMPILES),
              tile_cache_counter(cache, TILE_CACHE_LINKS), tile_cache_counter(cache, TILE_CACHE_WRITES),
              tile_cache_counter(cache, TILE_CACHE_REJECTS), tile_cache_counter(cache, TILE_CACHE_IO_ERRORS));
}

static void label_array(Run *run, size_t index) {
  const Parameter *parameter = &run->signature.parameters.items[index];
  if (parameter->type->kind != TYPE_POINTER)
    return;
  const char *name = parameter->name ? parameter->name : tile_format(run->tool->arena, "arg%zu", index);
  tile_memory_buffer(run->device->memory, run->arguments[index].bits)->label =
      (MemoryLabel){name, tile_type_bytes(parameter->type->element)};
}

static TileStatus send_arguments(Run *run) {
  Device *device = run->device;
  size_t count = run->signature.parameters.count;
  Bytes *bytes = NEW_ARRAY(run->tool->arena, Bytes, count);
  for (size_t i = 0; i < count; i++) {
    Argument *argument = &run->arguments[i];
    if (argument->array) {
      TILE_TRY(device->methods->allocate(device, argument->array->size, &argument->bits));
      TILE_TRY(device->methods->copy_in(device, argument->bits, argument->array->data, argument->array->size));
      if (device->memory)
        label_array(run, i);
    }
    bytes[i] = (Bytes){(const char *)&argument->bits, (size_t)tile_type_bytes(run->signature.parameters.items[i].type)};
  }
  run->launch.arguments = bytes;
  run->launch.argument_count = count;
  return TILE_OK;
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static TileStatus bench(Run *run) {
  double times[MOST_TIMINGS];
  size_t count = 0;
  run->is_muted = true;
  double total = 0;
  while (count < FEWEST_TIMINGS || (count < MOST_TIMINGS && total < bench_seconds)) {
    TILE_TRY(tile_trace_next_launch(&run->tracing));
    TILE_TRY(run->host.function ? tile_run_host(&run->host, &times[count])
                                : run->device->methods->time(run->device, run->kernel, &run->launch, &times[count]));
    total += times[count++];
  }
  qsort(times, count, sizeof *times, compare_times);
  const char *line =
      tile_format(run->tool->arena, "%s: median %.1f us, fastest %.1f us, over %zu runs on %s\n", run->signature.name,
                  1e6 * times[count / 2], 1e6 * times[0], count, run->device->description);
  return tile_tool_write(run->tool, NULL, (Bytes){line, strlen(line)});
}

static TileStatus launch_kernel(Run *run) {
  Device *device = run->device;
  TILE_TRY(send_arguments(run));
  TILE_TRY(tile_trace_kernel(run->tool, &run->tracing, device, run->kernel, run->signature.name, &run->image));
  TILE_TRY(tile_trace_next_launch(&run->tracing));
  TILE_TRY(device->methods->launch(device, run->kernel, &run->launch));
  return device->methods->synchronize(device, run->launch.stream);
}

// What is saved is the result of the first launch, and is written only once all has gone well.
static TileStatus launch_and_save(Run *run) {
  Device *device = run->device;
  TILE_TRY(run->host.function ? tile_run_host(&run->host, &(double){0}) : launch_kernel(run));
  TILE_TRY(run->print_status);
  if (run->wants_stats)
    TILE_TRY(tile_tool_write(run->tool, NULL, (Bytes){run->stats.data, run->stats.size}));
  for (size_t i = 0; i < run->saves.count; i++) {
    const Argument *argument = &run->arguments[run->saves.items[i].parameter];
    NpyArray *array = argument->array;
    TILE_TRY(run->host.function ? tile_device_read(run->tool->context, run->host.device, array->data,
                                                   (void *)(uintptr_t)argument->bits, array->size)
                                : device->methods->copy_out(device, argument->bits, array->data, array->size));
  }
  if (run->bench)
    TILE_TRY(bench(run));
  TILE_TRY(tile_write_trace(run->tool, &run->tracing));
  for (size_t i = 0; i < run->saves.count; i++) {
    Save save = run->saves.items[i];
    TILE_TRY(tile_tool_write(run->tool, save.path,
                             tile_npy_serialize(run->tool->arena, run->arguments[save.parameter].array)));
  }
  return TILE_OK;
}

static TileStatus run_tool(Tool *tool) {
  Run run = {tool};
  bool answered = false;
  TILE_TRY(parse_options(&run, &answered));
  if (answered)
    return TILE_OK;
  TILE_TRY(tile_read_file(tool->arena, run.input, &run.source));
  TILE_TRY(read_input(&run));
  TILE_TRY(check_saves(&run));
  TILE_TRY(tile_prepare_tracing(tool, &run.tracing));
  TILE_TRY(open_device(&run));
  TILE_TRY(tile_attach_cache(tool, CACHE_BY_DEFAULT, &run.compile.compiler));
  if (run.tunes)
    TILE_TRY(tune(&run));
  if (run.tracing.session)
    TILE_TRY(tile_trace_session_enter(run.tracing.session));
  TILE_TRY(run.host.function ? tile_load_host(&run.host, run.device, &run.compile.compiler) : load_kernel(&run));
  if (run.wants_cache_stats)
    report_cache(&run);
  TileStatus status = launch_and_save(&run);
  if (run.shows_progress)
    fputs("\033[K", stderr);
  return status;
}

int main(int argc, char **argv) {
  return tile_tool_main("tile-run", argc, argv, run_tool);
}
