#include "tile-exec/SelfTest/Compare.h"

#include "Support/Bits.h"
#include "Support/System.h"

#include <inttypes.h>
#include <string.h>

// A GPU's loops go round their rings of buffers several times. The simulator sees a race in the first round.
enum { GPU_SIDE = 2016, SIMULATOR_SIDE = 160, SIMULATOR_VARIANTS = 2 };
// Each SM gets more blocks than it holds at once.
enum { ELEMENTS_PER_SM = 65536, FEWEST_BLOCKS_PER_SM = 4, MOST_BLOCKS_PER_SM = 40, ATTRIBUTE_SM_COUNT = 16 };
enum { FEWEST_LAUNCHES = 2, MOST_LAUNCHES = 100 };

typedef struct {
  const Experiment *experiment;
  Arena *arena;
  const Op *entry;
  uint32_t side, variants;
  Bytes inputs[TEST_OUT];
  size_t tile_bytes;
} Problem;

// The problem on one device.
typedef struct {
  Device *device;
  DeviceKernel *kernel;
  uint32_t blocks;
  uint64_t addresses[TEST_OUT + 1];
  char *output;
} Run;

// ---- Inputs ----

static const Type *element_of(const Problem *problem, size_t parameter) {
  return tile_argument(tile_region(problem->entry, 0), parameter)->type->element->element;
}

// Knuth's generator for MMIX, of which the high bits are the best.
static uint32_t draw(uint64_t *state) {
  *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return (uint32_t)(*state >> 32);
}

// Integers take any value, and floats those that every format holds.
static Bytes make_input(const Problem *problem, size_t parameter) {
  static const double operands[] = {-2, -1, 0, 1, 2, -1, 0, 1};
  static const double scales[COUNT_OF(operands)] = {1, 2, 4, 1, 2, 4, 1, 2};
  const Type *element = element_of(problem, parameter);
  bool is_scale = parameter >= TEST_A_SCALES;
  bool is_float = tile_type_is_float(element);
  uint64_t codes[COUNT_OF(operands)];
  for (size_t i = 0; is_float && i < COUNT_OF(codes); i++)
    codes[i] =
        tile_float_encode(tile_float_format(element), (is_scale ? scales : operands)[i], FLOAT_NEAREST_EVEN, false);
  size_t bits = (size_t)tile_type_bits(element);
  size_t count = (size_t)(is_scale ? SCALE_ROWS : problem->side) * problem->side;
  uint64_t *words = NEW_ARRAY(problem->arena, uint64_t, count *bits / 64);
  uint64_t state = parameter;
  for (size_t at = 0; at < count * bits; at += bits) {
    uint32_t number = draw(&state);
    words[at / 64] |= (is_float ? codes[(number >> 16) % COUNT_OF(codes)] : number >> (32 - bits)) << at % 64;
  }
  return (Bytes){(const char *)words, count * bits / 8};
}

// ---- Launches ----

static TileStatus prepare(const Problem *problem, const Image *image, Run *run) {
  Device *device = run->device;
  for (size_t i = 0; i < TEST_OUT; i++) {
    TILE_TRY(device->methods->allocate(device, problem->inputs[i].size, &run->addresses[i]));
    TILE_TRY(device->methods->copy_in(device, run->addresses[i], problem->inputs[i].data, problem->inputs[i].size));
  }
  run->output = tile_allocate(problem->arena, run->blocks, problem->tile_bytes);
  TILE_TRY(device->methods->allocate(device, run->blocks * problem->tile_bytes, &run->addresses[TEST_OUT]));
  return device->methods->load(device, image, tile_op_string(problem->entry, ATTR_NAME), &run->kernel);
}

// The output starts as zeros, which atomics add to.
static TileStatus launch(const Problem *problem, Run *run, double *seconds) {
  Device *device = run->device;
  Bytes arguments[TEST_PARAMETER_COUNT] = {
      [TEST_SIDE] = {(const char *)&problem->side, sizeof problem->side},
      [TEST_VARIANTS] = {(const char *)&problem->variants, sizeof problem->variants}};
  for (size_t i = 0; i <= TEST_OUT; i++)
    arguments[i] = (Bytes){(const char *)&run->addresses[i], sizeof run->addresses[i]};
  size_t size = run->blocks * problem->tile_bytes;
  memset(run->output, 0, size);
  problem->experiment->before_launch(device->cuda != NULL);
  TILE_TRY(device->methods->copy_in(device, run->addresses[TEST_OUT], run->output, size));
  TILE_TRY(device->methods->time(device, run->kernel, &(Launch){{run->blocks, 1, 1}, arguments, COUNT_OF(arguments)},
                                 seconds));
  return device->methods->copy_out(device, run->addresses[TEST_OUT], run->output, size);
}

static TileStatus interpret(const Problem *problem, const char **expected) {
  Run run = {.blocks = problem->variants};
  TILE_TRY(tile_device_open(problem->arena, &(DeviceOptions){DEVICE_INTERP}, &run.device));
  TILE_TRY(prepare(problem, &(Image){problem->experiment->test->module, .arena = problem->arena}, &run));
  *expected = run.output;
  return launch(problem, &run, &(double){0});
}

static TileStatus count_blocks(const Problem *problem, Run *run) {
  const Cuda *cuda = run->device->cuda;
  // Blocks of asynchronous MMAs are persistent, and each of the simulator's two must go on to a second tile.
  run->blocks = run->device->options.target->features & (FEATURE_WGMMA | FEATURE_TCGEN05) ? 4 : 2;
  if (!cuda)
    return TILE_OK;
  int sms = 0;
  TILE_TRY(tile_cuda_check(cuda, cuda->device_attribute(&sms, ATTRIBUTE_SM_COUNT, cuda->gpu), "count the GPU's SMs"));
  int64_t each = ELEMENTS_PER_SM / problem->experiment->test->tile_elements;
  run->blocks = (uint32_t)(sms * smaller(larger(each, FEWEST_BLOCKS_PER_SM), MOST_BLOCKS_PER_SM));
  return TILE_OK;
}

// ---- Results ----

static double value_at(const Type *element, const char *bytes) {
  uint64_t bits = 0;
  memcpy(&bits, bytes, (size_t)tile_type_bytes(element));
  return tile_type_is_float(element) ? tile_float_decode(tile_float_format(element), bits)
                                     : (double)sign_extend(bits, tile_type_bits(element));
}

static const char *describe_difference(const Problem *problem, const char *found, const char *expected) {
  const Type *element = element_of(problem, TEST_OUT);
  size_t size = (size_t)tile_type_bytes(element);
  size_t at = 0;
  while (memcmp(found + at, expected + at, size) == 0)
    at += size;
  return tile_format(problem->arena, "element %zu is %.10g, not %.10g", at / size, value_at(element, found + at),
                     value_at(element, expected + at));
}

static TileStatus check_tiles(const Problem *problem, const Run *run, const char *expected, int launch_number) {
  uint32_t wrong = 0;
  const char *first = NULL;
  for (uint32_t block = 0; block < run->blocks; block++) {
    const char *found = run->output + block * problem->tile_bytes;
    const char *wanted = expected + block % VARIANT_PERIOD % problem->variants * problem->tile_bytes;
    if (memcmp(found, wanted, problem->tile_bytes) != 0 && !wrong++)
      first =
          tile_format(problem->arena, "in block %" PRIu32 ", %s", block, describe_difference(problem, found, wanted));
  }
  if (!wrong)
    return TILE_OK;
  return tile_error(tile_arena_context(problem->arena), NO_LOCATION,
                    "%" PRIu32 " of %" PRIu32 " blocks are wrong in launch %d; %s", wrong, run->blocks, launch_number,
                    first);
}

static TileStatus launch_repeatedly(const Problem *problem, Run *run, const char *expected, double *best_seconds) {
  double end = tile_monotonic_seconds() + problem->experiment->repeat_seconds;
  int most = run->device->cuda ? MOST_LAUNCHES : 1;
  for (int number = 1; number <= most && (number <= FEWEST_LAUNCHES || tile_monotonic_seconds() < end); number++) {
    double seconds = 0;
    TILE_TRY(launch(problem, run, &seconds));
    TILE_TRY(check_tiles(problem, run, expected, number));
    *best_seconds = number == 1 || seconds < *best_seconds ? seconds : *best_seconds;
  }
  return TILE_OK;
}

TileStatus tile_compare_with_interpreter(const Experiment *experiment, double *teraflops) {
  const TestModule *test = experiment->test;
  Run run = {experiment->device};
  Problem problem = {experiment, run.device->arena, test->module->body.last,
                     .side = run.device->cuda ? GPU_SIDE : SIMULATOR_SIDE,
                     .variants = run.device->cuda ? MOST_VARIANTS : SIMULATOR_VARIANTS};
  problem.tile_bytes = (size_t)(test->tile_elements * tile_type_bytes(element_of(&problem, TEST_OUT)));
  for (size_t i = 0; i < TEST_OUT; i++)
    problem.inputs[i] = make_input(&problem, i);
  const char *expected = NULL;
  double seconds = 0;
  TILE_TRY(count_blocks(&problem, &run));
  TILE_TRY(prepare(&problem, &experiment->image, &run));
  TILE_TRY(interpret(&problem, &expected));
  TILE_TRY(launch_repeatedly(&problem, &run, expected, &seconds));
  *teraflops = 2.0 * (double)test->tile_elements * problem.side * run.blocks / seconds / 1e12;
  return TILE_OK;
}
