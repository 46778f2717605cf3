#include "fuzz/Check.h"

#include "Asm/Asm.h"
#include "Bytecode/Bytecode.h"
#include "Driver/Compile.h"
#include "Driver/Toolchain.h"
#include "Support/Bits.h"
#include "fuzz/Case.h"
#include "fuzz/Choices.h"
#include "fuzz/Generator.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  Arena *arena;
  TileContext *context;
  Verdict *verdict;
  Case test;
  Module *module;
  const Op *entry;
  Bytes *inputs;
} Checker;

// What a launch leaves behind.
typedef struct {
  Bytes *buffers;
  Text printed;
} Outcome;

void fuzz_record_diagnostic(const TileDiagnostic *diagnostic, void *data) {
  Verdict *verdict = data;
  size_t size = strlen(verdict->message);
  // The interpreter warns of undefined results, which a case must not have.
  bool is_fault = diagnostic->severity == TILE_SEVERITY_ERROR ||
                  (diagnostic->severity == TILE_SEVERITY_WARNING && strcmp(verdict->stage, "interpreting") == 0);
  if (size ? diagnostic->severity != TILE_SEVERITY_NOTE || !diagnostic->line : !is_fault)
    return;
  char place[32] = "";
  if (diagnostic->line)
    snprintf(place, sizeof place, " (line %u)", diagnostic->line);
  snprintf(verdict->message + size, sizeof verdict->message - size, "%s%s%s", size ? "; " : "", diagnostic->message,
           place);
}

static void begin_stage(Checker *checker, const char *stage) {
  snprintf(checker->verdict->stage, sizeof checker->verdict->stage, "%s", stage);
}

static const Type *parameter_element(const Checker *checker, size_t index) {
  return tile_argument(tile_region(checker->entry, 0), index)->type->element;
}

// Bytecode keeps no names.
static const char *print_without_names(Arena *arena, Module *module) {
  module->name = "kernels";
  fuzz_forget_names(module);
  Text text = {arena};
  tile_print_module(module, &text);
  return text.data;
}

static TileStatus check_round_trip(Checker *checker) {
  Text bytecode = {checker->arena};
  TILE_TRY(tile_write_bytecode(checker->module, BYTECODE_NEWEST_MINOR, &bytecode));
  Module *copy = NULL;
  TILE_TRY(tile_read_bytecode(checker->context, "bytecode", (Bytes){bytecode.data, bytecode.size}, &copy));
  const char *before = print_without_names(checker->arena, checker->module);
  const char *after = print_without_names(checker->arena, copy);
  tile_module_destroy(copy);
  while (*before) {
    size_t size = strcspn(before, "\n");
    if (strncmp(before, after, size + 1) != 0)
      return tile_error(checker->context, NO_LOCATION, "'%.*s' came back as '%.*s'", (int)size, before,
                        (int)strcspn(after, "\n"), after);
    before += size + 1;
    after += size + 1;
  }
  return TILE_OK;
}

static size_t bytes_of(const Type *element, int64_t count) {
  return (size_t)(tile_type_bits(element) == 4 ? (count + 1) / 2 : count * tile_type_bytes(element));
}

static Bytes fill_buffer(Arena *arena, const Type *element, const CaseArgument *argument, uint64_t state) {
  size_t size = bytes_of(element, argument->skip + argument->count);
  size_t width = (size_t)tile_type_bytes(element);
  char *bytes = tile_allocate(arena, size, 1);
  for (size_t offset = 0; offset < size; offset += width) {
    uint64_t bits = fuzz_random_element(&state, element, argument->bound);
    if (tile_type_bits(element) == 4)
      bits |= fuzz_random_element(&state, element, argument->bound) << 4;
    memcpy(bytes + offset, &bits, width);
  }
  return (Bytes){bytes, size};
}

static void make_inputs(Checker *checker) {
  size_t count = checker->test.arguments.count;
  checker->inputs = NEW_ARRAY(checker->arena, Bytes, count);
  uint64_t state = checker->test.seed;
  for (size_t i = 0; i < count; i++)
    if (checker->test.arguments.items[i].is_buffer)
      checker->inputs[i] = fill_buffer(checker->arena, parameter_element(checker, i)->element,
                                       &checker->test.arguments.items[i], fuzz_random(&state));
}

static void collect_text(Bytes text, void *printed) {
  tile_text_append(printed, text.data, text.size);
}

static TileStatus run_on(Checker *checker, DeviceKind kind, const Image *image, Outcome *outcome) {
  Arena *arena = checker->arena;
  const Case *test = &checker->test;
  size_t count = test->arguments.count;
  *outcome = (Outcome){NEW_ARRAY(arena, Bytes, count), {arena}};
  Device *device = NULL;
  TILE_TRY(tile_device_open(arena, &(DeviceOptions){kind, test->target, collect_text, &outcome->printed, test->seed},
                            &device));
  uint64_t *addresses = NEW_ARRAY(arena, uint64_t, count);
  uint64_t *words = NEW_ARRAY(arena, uint64_t, count);
  Bytes *arguments = NEW_ARRAY(arena, Bytes, count);
  for (size_t i = 0; i < count; i++) {
    const CaseArgument *argument = &test->arguments.items[i];
    const Type *element = parameter_element(checker, i);
    arguments[i] = (Bytes){(const char *)&words[i], (size_t)tile_type_bytes(element)};
    words[i] = (uint64_t)argument->bits;
    if (!argument->is_buffer)
      continue;
    TILE_TRY(device->methods->allocate(device, checker->inputs[i].size, &addresses[i]));
    TILE_TRY(device->methods->copy_in(device, addresses[i], checker->inputs[i].data, checker->inputs[i].size));
    words[i] = addresses[i] + bytes_of(element->element, argument->skip);
  }
  DeviceKernel *kernel = NULL;
  TILE_TRY(device->methods->load(device, image, tile_op_string(checker->entry, ATTR_NAME), &kernel));
  TILE_TRY(device->methods->launch(device, kernel,
                                   &(Launch){{test->grid[0], test->grid[1], test->grid[2]}, arguments, count}));
  TILE_TRY(device->methods->synchronize(device, NULL));
  for (size_t i = 0; i < count; i++) {
    size_t size = checker->inputs[i].size;
    char *bytes = tile_allocate(arena, size, 1);
    outcome->buffers[i] = (Bytes){bytes, size};
    if (size)
      TILE_TRY(device->methods->copy_out(device, addresses[i], bytes, size));
  }
  return checker->verdict->message[0] ? TILE_ERROR_INPUT : TILE_OK;
}

static uint64_t element_at(Bytes buffer, const Type *element, int64_t index) {
  if (tile_type_bits(element) == 4)
    return (uint8_t)buffer.data[index / 2] >> 4 * (index & 1) & 0xf;
  uint64_t bits = 0;
  memcpy(&bits, buffer.data + bytes_of(element, index), bytes_of(element, 1));
  return bits;
}

static double decode(const Type *element, uint64_t bits) {
  return tile_float_decode(element->kind == TYPE_TF32 ? FLOAT_F32 : tile_float_format(element), bits);
}

static bool agree(const Type *element, const CaseArgument *argument, uint64_t expected, uint64_t found) {
  if (expected == found || !tile_type_is_float(element))
    return expected == found;
  double a = decode(element, expected);
  double b = decode(element, found);
  if (isnan(a) || isnan(b))
    return isnan(a) && isnan(b);
  if (a == b)
    return !argument->signed_zeros;
  return signbit(a) == signbit(b) &&
         (expected > found ? expected - found : found - expected) <= (uint64_t)argument->ulps;
}

static const char *spell(Arena *arena, const Type *element, uint64_t bits) {
  if (tile_type_is_float(element))
    return tile_format(arena, "%.9g (0x%" PRIx64 ")", decode(element, bits), bits);
  return tile_format(arena, "%" PRId64,
                     element->kind == TYPE_I1 ? (int64_t)bits : sign_extend(bits, tile_type_bits(element)));
}

static TileStatus compare_buffer(Checker *checker, size_t parameter, Bytes expected, Bytes found) {
  if (memcmp(expected.data, found.data, expected.size) == 0)
    return TILE_OK;
  const CaseArgument *argument = &checker->test.arguments.items[parameter];
  const Type *element = parameter_element(checker, parameter)->element;
  int64_t wrong = 0;
  int64_t first = 0;
  for (int64_t i = argument->skip + argument->count; i-- > 0;) {
    if (!agree(element, argument, element_at(expected, element, i), element_at(found, element, i))) {
      wrong++;
      first = i;
    }
  }
  if (!wrong)
    return TILE_OK;
  return tile_error(checker->context, NO_LOCATION,
                    "wrong answer: %" PRId64 " of %" PRId64 " elements of parameter %zu differ; at %" PRId64
                    " the interpreter has %s, and the compiled code %s",
                    wrong, argument->count, parameter, first - argument->skip,
                    spell(checker->arena, element, element_at(expected, element, first)),
                    spell(checker->arena, element, element_at(found, element, first)));
}

// The order of blocks is open, so the digest is the same for any order of lines.
static uint64_t digest_lines(const Text *text) {
  uint64_t digest = 0;
  uint64_t line = 0;
  for (size_t i = 0; i < text->size; i++) {
    line += (uint8_t)text->data[i];
    line = fuzz_random(&line);
    digest += text->data[i] == '\n' ? line : 0;
    line = text->data[i] == '\n' ? 0 : line;
  }
  return digest + line;
}

static TileStatus compare(Checker *checker, const Outcome *expected, const Outcome *found, bool has_text) {
  for (size_t i = 0; i < checker->test.arguments.count; i++)
    if (checker->test.arguments.items[i].is_buffer)
      TILE_TRY(compare_buffer(checker, i, expected->buffers[i], found->buffers[i]));
  if (has_text && digest_lines(&expected->printed) != digest_lines(&found->printed))
    return tile_error(checker->context, NO_LOCATION,
                      "wrong text: the interpreter prints '%.300s', and the compiled code '%.300s'",
                      tile_text_string(&expected->printed), tile_text_string(&found->printed));
  return TILE_OK;
}

static TileStatus assemble(Checker *checker, const CheckOptions *options, Image *image) {
  Assembled assembled = {0};
  TileStatus status = tile_run_ptxas(checker->arena, image->ptx,
                                     &(AssembleOptions){checker->test.target, .ptxas = options->ptxas}, &assembled);
  image->cubin = assembled.cubin;
  return status == TILE_ERROR_NOT_FOUND ? tile_fail(checker->context, status, NO_LOCATION, "%s", assembled.log)
                                        : status;
}

static TileStatus skip(Checker *checker, const char *reason) {
  checker->verdict->is_skipped = true;
  snprintf(checker->verdict->message, sizeof checker->verdict->message, "%s", reason);
  return TILE_OK;
}

static TileStatus compile(Checker *checker, const CheckOptions *options, Image *image) {
  begin_stage(checker, "compiling");
  if (options->judge.path) {
    const char *refusal = NULL;
    TILE_TRY(fuzz_ask_judge(checker->arena, &options->judge, checker->module, checker->test.target, &image->cubin,
                            &refusal));
    return image->cubin.size ? TILE_OK : skip(checker, refusal);
  }
  Compiled compiled;
  CompileOptions settings = {
      checker->test.target, checker->test.level,           .line_info = checker->test.seed % 4 == 0,
      .verify_each = true,  .dump_dir = options->dump_dir, .fallbacks = checker->test.fallbacks};
  const char *shared = checker->test.shared_kib ? tile_format(checker->arena, "%d", checker->test.shared_kib) : NULL;
  TILE_TRY(tile_parse_target_changes(checker->context, checker->test.features, shared, &settings.changes));
  settings.changes.required = 0; // a GPU's own target may stand in
  settings.changes.removed |= options->gpu && !options->assembles ? FEATURE_LARGE_SHARED : 0;
  TILE_TRY(tile_compile_to_ptx(checker->module, &settings, checker->arena, &compiled));
  image->ptx = compiled.ptx;
  begin_stage(checker, "assembling");
  return options->assembles ? assemble(checker, options, image) : TILE_OK;
}

// A cubin suits fewer GPUs than its PTX does.
static bool can_run(const CheckOptions *options, const Target *target) {
  return !options->judge.path && !options->assembles && tile_target_runs_on(target, options->gpu->compute_capability);
}

TileStatus fuzz_check(Arena *arena, const SourceFile *file, const CheckOptions *options, Verdict *verdict) {
  Checker checker = {arena, tile_arena_context(arena), verdict};
  begin_stage(&checker, "reading");
  TILE_TRY(fuzz_read_case(arena, file, &checker.test, &checker.module));
  checker.entry = checker.module->body.last;
  if (options->gpu && fuzz_uses_multimem(checker.entry))
    return skip(&checker, "no GPU can run multimem ops on ordinary buffers");
  if (options->gpu && !can_run(options, checker.test.target))
    checker.test.target = options->gpu;
  begin_stage(&checker, "passing through bytecode");
  TILE_TRY(check_round_trip(&checker));
  if (options->judge.path)
    fuzz_avoid_known_differences(checker.module->body.last);
  Image image = {.file_name = "PTX", .arena = arena};
  if (options->judge.saved)
    return compile(&checker, options, &image);
  begin_stage(&checker, "interpreting");
  make_inputs(&checker);
  Outcome expected;
  TILE_TRY(run_on(&checker, DEVICE_INTERP, &(Image){checker.module, .arena = arena}, &expected));
  TILE_TRY(compile(&checker, options, &image));
  if (verdict->is_skipped)
    return TILE_OK;
  begin_stage(&checker, "running");
  Outcome found;
  TILE_TRY(run_on(&checker, options->device, &image, &found));
  begin_stage(&checker, "comparing");
  return compare(&checker, &expected, &found, options->device == DEVICE_SIM);
}
