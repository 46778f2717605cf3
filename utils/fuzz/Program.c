// The entry, its launch and its statements.
#include "fuzz/Generator.h"

#include <string.h>

enum { LARGEST_PRINT_BITS = 6, LARGEST_PROMISED_DIVISOR = 16, MOST_BLOCKS = 12, USUAL_WORK = 3 << 17 };
enum { MOST_KERNEL_BLOCKS = 4 }; // which leaves work for long loops

// A tile of this many index bits is split, or of one more beside MMAs. Each fallback past the fourth takes one off.
enum { SPLIT_BITS = 16, UNSPLIT_FALLBACKS = 4, MOST_FALLBACKS = 11 };

Value *fuzz_parameter(Generator *g, const Type *element, CaseArgument argument) {
  VECTOR_PUSH(g->arena, &g->test->arguments, argument);
  return tile_block_add_argument(g->module, tile_region(g->entry, 0), tile_type_tile(g->module, element, 0, NULL));
}

Value *fuzz_assume(Builder *builder, Value *value, Attr predicate) {
  Value *result = tile_build_value(builder, OP_ASSUME, value->type, VALUES(value));
  tile_op_set_attr(result->op, ATTR_PREDICATE, predicate);
  return result;
}

Value *fuzz_promise(Builder *builder, Value *number, int64_t multiple) {
  int64_t divisor = (multiple | LARGEST_PROMISED_DIVISOR) & -(multiple | LARGEST_PROMISED_DIVISOR);
  number = fuzz_assume(builder, number, (Attr){ATTR_KIND_BOUNDED, .first = {true, 0}});
  return divisor > 1 ? fuzz_assume(builder, number, (Attr){ATTR_KIND_DIV_BY, divisor}) : number;
}

Value *fuzz_number(Generator *g, TypeKind kind, int64_t value, bool is_promised) {
  Value *number = fuzz_parameter(g, tile_type_simple(g->module, kind), (CaseArgument){.bits = value});
  return is_promised ? fuzz_promise(&g->prologue, number, value) : number;
}

int fuzz_counters(const Generator *g, Counter counters[MOST_COUNTERS]) {
  int count = 0;
  for (const Scope *scope = g->scope; scope; scope = scope->parent)
    if (scope->counter.count > 1)
      counters[count++] = scope->counter;
  for (int axis = 0; axis < 3; axis++)
    if (g->blocks[axis].count > 1)
      counters[count++] = g->blocks[axis];
  return count;
}

void fuzz_add_hints(Generator *g, Op *op) {
  Attr *hint = NEW(g->module->arena, Attr);
  bool is_first = chance(g, 50);
  if (op->kind == OP_ENTRY && chance(g, 30))
    *hint = (Attr){ATTR_KIND_INTEGER, 2, .name = "num_cta_in_cga"};
  else if (op->kind == OP_ENTRY && is_first)
    *hint = (Attr){ATTR_KIND_INTEGER, 1 + pick(g, 8), .name = "occupancy"};
  else if (op->kind == OP_ENTRY)
    *hint = (Attr){ATTR_KIND_INTEGER, 1 << pick(g, 6), .name = "num_worker_warps_per_cta"};
  else if (is_first || op->kind == OP_LOAD_PTR || op->kind == OP_STORE_PTR)
    *hint = (Attr){ATTR_KIND_INTEGER, 1 + pick(g, 10), .name = "latency"};
  else
    *hint = (Attr){ATTR_KIND_BOOL, chance(g, 20), .name = "allow_tma"};
  Attr *group = NEW(g->module->arena, Attr);
  *group = (Attr){ATTR_KIND_DICTIONARY, .name = chance(g, 30) ? "default" : g->test->target->hint_key, .count = 1,
                  .items = hint};
  tile_op_set_attr(op, ATTR_HINTS, (Attr){ATTR_KIND_DICTIONARY, .count = 1, .items = group});
}

static void store_value(Generator *g) {
  const Type *type = fuzz_pick_type(g);
  Need need = fuzz_pick_need(g, kind_of(type));
  fuzz_store(g, (Known){fuzz_value(g, type, need), need}, 0);
}

static void store_inexact(Generator *g) {
  static const TypeKind kinds[] = {TYPE_F32, TYPE_F16, TYPE_BF16, TYPE_F64};
  enum { LARGEST_BITS = 8 }; // each element of a thread has its own copy of the function
  TypeKind kind = kinds[PICK_WEIGHTED(g, 4, 1, 1, 1)];
  const Type *type = fuzz_pick_shape(g, kind, pick(g, smaller(g->tile_bits, LARGEST_BITS) + 1));
  int64_t ulps = 0;
  Value *value = fuzz_inexact(g, type, &ulps);
  if (value)
    fuzz_store(g, (Known){value, {0, !ulps}}, ulps);
}

static void store_mmas(Generator *g) {
  const Type *type = fuzz_pick_mma_type(g);
  Need need = {tile_type_is_float(type->element) ? fuzz_exact_limit(kind_of(type)) : 0};
  Known sum = {fuzz_produce(g, fuzz_mma_loop, type, need), need};
  if (chance(g, 25))
    sum = (Known){fuzz_update(g, (Accumulator){{sum.value}}, false)};
  if (chance(g, 40)) {
    TypeKind kind = chance(g, 30) ? fuzz_pick_kind(g) : TYPE_F16;
    sum = fuzz_convert(g, sum, kind == TYPE_F4E2M1FN && tile_type_count(type) == 1 ? TYPE_F16 : kind);
  }
  fuzz_store(g, sum, 0);
}

static void loop_of_statements(Generator *g) {
  fuzz_loop(g, NULL, false);
}

static void assert_in_range(Generator *g) {
  const Type *type = fuzz_with_kind(g, fuzz_pick_type(g), TYPE_I32);
  int64_t limit = 1 + pick(g, 100);
  Value *indices = fuzz_index(g, type, limit);
  Value *holds =
      tile_build_compare(here(g), COMPARE_LESS, true, indices, tile_build_constant(here(g), type, (uint64_t)limit));
  tile_op_set_string(tile_build(here(g), OP_ASSERT, NO_TYPES, VALUES(holds)), ATTR_TEXT, "in range",
                     strlen("in range"));
}

// A program has one, so that its lines cannot mix with another's.
static void print_value(Generator *g) {
  g->has_printed = true;
  TypeKind kind = fuzz_pick_kind(g);
  kind = has_arithmetic(kind) ? kind : TYPE_I32;
  const Type *type = fuzz_pick_shape(g, kind, pick(g, LARGEST_PRINT_BITS + 1));
  Value *value = fuzz_value(g, type, (Need){1000, true});
  const char *format = kind > TYPE_I64 ? "%.1f\n" : chance(g, 30) ? "100%% %4x\n" : "%d\n";
  Op *op = tile_build(here(g), OP_PRINT, TYPES(g->token->type), VALUES(value, NULL));
  tile_op_set_string(op, ATTR_TEXT, format, strlen(format));
}

static void statement(Generator *g) {
  static void (*const statements[])(Generator *g) = {NULL,
                                                     store_value,
                                                     store_inexact,
                                                     fuzz_update_in_place,
                                                     fuzz_store_cell,
                                                     fuzz_atomic_reduction,
                                                     loop_of_statements,
                                                     fuzz_conditional_statements,
                                                     assert_in_range,
                                                     print_value,
                                                     fuzz_multimem,
                                                     fuzz_store_chain};
  int deep = has_fuel(g);
  // The first has no weight in a random program, and is how the shrinker drops a statement.
  int picked = PICK_WEIGHTED(g, g->choices->is_replay, 40, 7, 6, g->scope->tokens[0].used ? 60 : 0, 6, 4 * deep,
                             5 * deep, 1, !g->has_printed, 25 * tile_target_has(g->test->target, FEATURE_MULTIMEM),
                             12 * deep * (g->is_split && !g->scope->parent));
  if (!picked)
    return;
  g->fuel--;
  statements[picked](g);
}

void fuzz_statements(Generator *g, int most) {
  for (int left = most > 1 ? 1 + pick(g, most) : most; left > 0; left--) {
    fuzz_choices_enter(g->choices);
    statement(g);
    fuzz_choices_leave(g->choices);
  }
}

// Features that are off by default are mostly asked for, and now and then another is switched off.
static const char *pick_features(Generator *g) {
  const Target *target = g->test->target;
  TargetChanges changes = {chance(g, 70) ? target->features & FEATURE_TCGEN05 : 0};
  changes.removed = chance(g, 25) ? target->features & 1U << pick(g, log2_floor(target->features) + 1) : 0;
  changes.added &= ~changes.removed;
  const char *option = strchr(tile_describe_target_changes(g->choices->arena, &changes), '=');
  return option ? option + 1 : NULL;
}

static void pick_compiler(Generator *g) {
  size_t count = 0;
  const Target *targets = tile_targets(&count);
  int which = PICK_WEIGHTED(g, 55, 20, 25);
  const Target *target =
      which == 0 ? tile_default_target() : &targets[which == 1 ? pick(g, 2) : pick(g, (int64_t)count)];
  g->test->target = g->test->target ? g->test->target : target;
  const char *features = pick_features(g);
  g->test->features = g->test->features ? g->test->features : features;
  g->test->level = 3 - PICK_WEIGHTED(g, 70, 10, 10, 10);
}

static void pick_character(Generator *g, bool has_mmas) {
  static const TypeKind factors[] = {TYPE_F16,    TYPE_BF16, TYPE_TF32, TYPE_F8E4M3FN,
                                     TYPE_F8E5M2, TYPE_I8,   TYPE_F32,  TYPE_F64};
  // In thousandths, by bits. Large tiles are rare, because they are slow.
  if (has_mmas)
    g->tile_bits = PICK_WEIGHTED(g, 10, 10, 10, 10, 15, 15, 20, 50, 60, 130, 240, 200, 110, 30, 9, 3, 2, 1);
  else
    g->tile_bits = PICK_WEIGHTED(g, 40, 40, 60, 80, 100, 110, 130, 130, 120, 90, 45, 20, 8, 3, 1, 1, 4, 1);
  g->factor = factors[PICK_WEIGHTED(g, 10, 3, 3, 2, 1, 3, 2, 1)];
  g->is_tidy = chance(g, has_mmas ? 55 : 10);
  g->chains = chance(g, 25) && has_mmas;
  int odd = !g->is_tidy;
  g->depth_bits = PICK_WEIGHTED(g, 2 * odd, 2 * odd, 2 * odd, 4 * odd, 10, 14, 8, 2, 1);
  if (g->is_tidy && (g->factor < TYPE_F16))
    g->depth_bits = (int)larger(g->depth_bits, 5);
  if (!has_mmas)
    g->depth_bits = (int)smaller(g->depth_bits, g->tile_bits / 2 + 2);
  g->unaligned_chance = (int[]){0, 40, 100}[PICK_WEIGHTED(g, g->is_tidy ? 40 : 4, 3, 2)];
}

// Tiles are large enough for a warpgroup, and tensors seldom keep TMA from them.
static void pick_kernel_character(Generator *g) {
  g->is_tidy = true;
  g->tile_bits = 11 + PICK_WEIGHTED(g, 8, 10, 3, 1);
  g->factor = TYPE_F16;
  g->depth_bits = 5;
  g->unaligned_chance = chance(g, 7) ? 40 : 0;
}

// With fallbacks or little shared memory, tiles that are quick to simulate get the schedules of large ones.
static void pick_fallbacks(Generator *g, bool has_mmas) {
  int split_bits = SPLIT_BITS + has_mmas;
  int how = PICK_WEIGHTED(g, 86, 4, 10);
  if (how == 0 && has_mmas && chance(g, 30))
    g->test->shared_kib = 16 + 4 * pick(g, 10);
  if (how == 1)
    g->test->fallbacks = 1 + pick(g, UNSPLIT_FALLBACKS);
  if (how == 2) {
    g->tile_bits = (int)larger(g->tile_bits, split_bits + UNSPLIT_FALLBACKS - MOST_FALLBACKS + pick(g, 2));
    g->test->fallbacks =
        (int)smaller(MOST_FALLBACKS, UNSPLIT_FALLBACKS + larger(0, split_bits - g->tile_bits) + pick(g, 2));
  }
  g->is_split = how == 2 || g->tile_bits >= split_bits;
}

static void pick_grid(Generator *g) {
  uint32_t *grid = g->test->grid;
  int64_t room = smaller(MOST_BLOCKS, larger(2, USUAL_WORK / 12 >> g->tile_bits));
  room = g->is_kernel ? smaller(room, MOST_KERNEL_BLOCKS) : room;
  for (int axis = 0; axis < 3; axis++) {
    grid[axis] = chance(g, axis ? 25 : 65) ? 1 + (uint32_t)pick(g, smaller(room, axis ? 3 : 8)) : 1;
    room /= grid[axis];
    g->blocks[axis].count = grid[axis];
    g->scope->repeats *= grid[axis];
  }
  if (g->scope->repeats == 1)
    return;
  const Type *i32 = tile_type_scalar(g->module, TYPE_I32);
  Op *query = tile_build(here(g), OP_GET_TILE_BLOCK_ID, TYPES(i32, i32, i32), NO_VALUES);
  for (size_t axis = 0; axis < 3; axis++)
    g->blocks[axis].value = tile_result(query, axis);
}

static void fill_entry(Generator *g) {
  pick_compiler(g);
  int subject = PICK_WEIGHTED(g, 54, 22, 24);
  bool has_mmas = subject > 0;
  g->is_kernel = subject == 2;
  if (g->is_kernel)
    pick_kernel_character(g);
  else
    pick_character(g, has_mmas);
  g->has_groups = chance(g, g->is_kernel ? 30 : 8);
  g->has_pages = chance(g, g->is_kernel ? 25 : 8);
  pick_fallbacks(g, has_mmas);
  g->most_work = larger(USUAL_WORK, (int64_t)8 << g->tile_bits);
  pick_grid(g);
  g->fuel = 16 - pick(g, 14);
  g->fuel = has_mmas || g->tile_bits > 10 ? 2 + g->fuel / 3 : g->fuel;
  if (chance(g, 15))
    fuzz_add_hints(g, g->entry);
  if (g->has_groups && g->blocks[0].value && chance(g, 30))
    fuzz_pick_group(g, g->blocks[0].value);
  for (int cells = PICK_WEIGHTED(g, has_mmas ? 12 : 16, 3, 1); cells > 0; cells--)
    fuzz_add_cell(g);
  fuzz_statements(g, has_mmas ? chance(g, g->cell_count ? 80 : 10) : 2 + 2 * g->cell_count);
  if (!has_mmas)
    return;
  if (chance(g, 15))
    fuzz_return_early(g);
  if (chance(g, g->is_kernel ? 20 : 8))
    g->token = tile_build_value(here(g), OP_GDC_WAIT, g->token->type, VALUES(g->token));
  fuzz_choices_enter(g->choices);
  (g->is_kernel ? fuzz_store_kernel : store_mmas)(g);
  fuzz_choices_leave(g->choices);
  fuzz_statements(g, chance(g, 10));
}

void fuzz_generate(Choices *choices, uint64_t seed, Machine machine, Text *out) {
  Case test = {seed, machine.target, machine.features};
  Module *module = tile_module_new(tile_arena_context(choices->arena), "kernels");
  Generator g = {choices->arena, choices, module, &test, tile_op_create(module, OP_ENTRY, NO_LOCATION)};
  tile_op_set_string(g.entry, ATTR_NAME, "generated", strlen("generated"));
  tile_op_place(g.entry, &module->body, NULL);
  Scope scope = {.builder = tile_builder_at_end(tile_op_add_region(g.entry)), .repeats = 1};
  g.scope = &scope;
  g.token = tile_build_value(here(&g), OP_MAKE_TOKEN, tile_type_simple(module, TYPE_TOKEN), NO_VALUES);
  g.prologue = tile_builder_before(g.token->op);
  fill_entry(&g);
  tile_build(here(&g), OP_RETURN, NO_TYPES, NO_VALUES);
  fuzz_print_case(&test, module, out);
  tile_module_destroy(module);
}
