// Values, control flow and the table of ops.
//
// A loop that waits leaves the block as a terminator would. All state is in the machine's words, so the block is
// resumed by going down to that loop again, past the ops that come before it.
#include "Interp/Elementwise.h"
#include "Interp/Machine.h"
#include "Support/Bits.h"

#include <inttypes.h>
#include <string.h>

// A loop that polls may count its iterations, so it also lets other blocks run after this many that change no memory.
enum { POLLS_IN_A_TURN = 1024 };

static uint64_t *words_in(Machine *machine, uint64_t **table, const Value *value) {
  if (!table[value->id]) {
    size_t count = tile_interp_word_count(value->type);
    table[value->id] = NEW_ARRAY(machine->arena, uint64_t, count + 1 + (machine->launch->checks ? count : 0));
  }
  return table[value->id];
}

uint64_t *tile_interp_words(Machine *machine, const Value *value) {
  return words_in(machine, machine->words, value);
}

static uint64_t *spare_words_of(Machine *machine, const Value *value) {
  return words_in(machine, machine->spare_words, value);
}

void tile_interp_evaluate(Machine *machine, const Op *op, const uint64_t *const *operands, uint64_t *results,
                          size_t count) {
  const char *undefined = tile_evaluate_elements(op, operands, results, count);
  if (undefined)
    tile_interp_warn_undefined(machine, op, undefined);
}

static TileStatus run_elementwise(Machine *machine, const Op *op) {
  const uint64_t *operands[3] = {0};
  for (size_t i = 0; i < op->operands.count && i < COUNT_OF(operands); i++)
    operands[i] = operand_words(machine, op, i);
  size_t count = (size_t)tile_type_count(tile_result(op, 0)->type);
  tile_interp_evaluate(machine, op, operands, result_words(machine, op, 0), count);
  return TILE_OK;
}

static TileStatus run_event(Machine *machine, const Op *op) {
  const uint64_t *payload = operand_words(machine, op, 0);
  const InterpLaunch *launch = machine->launch;
  if (launch->record)
    launch->record(&(InterpEvent){op, machine->block, machine->ops_run, payload ? (uint32_t)*payload : 0},
                   launch->record_data);
  return TILE_OK;
}

// Program order already gives all that tokens and fences ask for.
static TileStatus run_ordering(Machine *machine, const Op *op) {
  (void)machine;
  (void)op;
  return TILE_OK;
}

static TileStatus run_grid_query(Machine *machine, const Op *op) {
  const uint32_t *answer = op->kind == OP_GET_TILE_BLOCK_ID ? machine->block : machine->launch->grid;
  for (size_t axis = 0; axis < 3; axis++)
    *result_words(machine, op, axis) = answer[axis];
  return TILE_OK;
}

// With their marks, if they have any.
static void copy_words(uint64_t *to, const uint64_t *from, const Value *value) {
  size_t count = tile_interp_word_count(value->type);
  memcpy(to, from, (count + 1 + (from[count] ? count : 0)) * sizeof *to);
}

// Gives the operands of `op` from `first_operand` on to `targets` from `first_target` on, all at once.
static void pass_values(Machine *machine, const Op *op, size_t first_operand, Values targets, size_t first_target) {
  for (size_t i = first_target; i < targets.count; i++)
    copy_words(spare_words_of(machine, targets.items[i]), operand_words(machine, op, first_operand + i - first_target),
               targets.items[i]);
  for (size_t i = first_target; i < targets.count; i++)
    copy_words(tile_interp_words(machine, targets.items[i]), spare_words_of(machine, targets.items[i]),
               targets.items[i]);
}

// Acts on the terminator if it is of that kind; any other is for an op further out.
static bool take_exit(Machine *machine, OpKind kind, Values targets, size_t first_target) {
  if (!machine->leaving || machine->leaving->kind != kind)
    return false;
  pass_values(machine, machine->leaving, 0, targets, first_target);
  machine->leaving = NULL;
  return true;
}

static TileStatus run_if(Machine *machine, const Op *op) {
  TILE_TRY(tile_interp_block(machine, tile_region(op, *operand_words(machine, op, 0) ? 0 : 1)));
  take_exit(machine, OP_YIELD, op->results, 0);
  return TILE_OK;
}

static bool continues_unchanged(Machine *machine, const Block *body) {
  bool is_unchanged = machine->leaving && machine->leaving->kind == OP_CONTINUE;
  for (size_t i = 0; is_unchanged && i < body->arguments.count; i++)
    is_unchanged =
        memcmp(operand_words(machine, machine->leaving, i), tile_interp_words(machine, tile_argument(body, i)),
               tile_interp_word_count(tile_argument(body, i)->type) * sizeof(uint64_t)) == 0;
  return is_unchanged;
}

static TileStatus run_loop(Machine *machine, const Op *op) {
  const Block *body = tile_region(op, 0);
  if (!machine->resuming)
    pass_values(machine, op, 0, body->arguments, 0);
  if (machine->resuming == op)
    machine->resuming = NULL;
  for (int idle_polls = 0;;) {
    bool is_whole = !machine->resuming;
    uint64_t changes = machine->changes;
    uint64_t polls = machine->polls;
    TILE_TRY(tile_interp_block(machine, body));
    bool is_idle = is_whole && changes == machine->changes;
    bool is_stuck = is_idle && continues_unchanged(machine, body);
    if (!take_exit(machine, OP_CONTINUE, body->arguments, 0))
      break;
    idle_polls += is_idle && polls != machine->polls;
    if (is_stuck || idle_polls == POLLS_IN_A_TURN) {
      machine->leaving = op;
      machine->is_stuck = is_stuck;
      return TILE_OK;
    }
  }
  take_exit(machine, OP_BREAK, op->results, 0);
  return TILE_OK;
}

// Counting the iterations first keeps a last step past the type's range from wrapping around.
static TileStatus count_iterations(Machine *machine, const Op *op, uint64_t *iterations) {
  int bits = tile_type_bits(tile_operand(op, 0)->type->element);
  uint64_t sign = tile_op_integer(op, ATTR_UNSIGNED) ? 0 : (uint64_t)1 << (bits - 1);
  uint64_t lower = *operand_words(machine, op, 0) ^ sign;
  uint64_t upper = *operand_words(machine, op, 1) ^ sign;
  uint64_t step = *operand_words(machine, op, 2);
  *iterations = 0;
  if (lower >= upper)
    return TILE_OK;
  if (step == 0 || (step & sign))
    return tile_interp_fault(machine, op, NULL, 0, "expected a positive step, but it is %" PRId64,
                             sign_extend(step, bits));
  *iterations = (upper - lower - 1) / step + 1;
  return TILE_OK;
}

static TileStatus run_for(Machine *machine, const Op *op) {
  const Block *body = tile_region(op, 0);
  uint64_t iterations = 0;
  TILE_TRY(count_iterations(machine, op, &iterations));
  uint64_t mask = low_mask(tile_type_bits(tile_operand(op, 0)->type->element));
  uint64_t lower = *operand_words(machine, op, 0);
  uint64_t step = *operand_words(machine, op, 2);
  uint64_t *index = tile_interp_words(machine, tile_argument(body, 0));
  uint64_t first = machine->resuming ? ((*index - lower) & mask) / step : 0;
  if (!machine->resuming)
    pass_values(machine, op, 3, body->arguments, 1);
  for (uint64_t iteration = first; iteration < iterations; iteration++) {
    *index = (lower + iteration * step) & mask;
    TILE_TRY(tile_interp_block(machine, body));
    if (!take_exit(machine, OP_CONTINUE, body->arguments, 1))
      return TILE_OK;
  }
  for (size_t i = 0; i < op->results.count; i++)
    copy_words(result_words(machine, op, i), tile_interp_words(machine, tile_argument(body, i + 1)),
               tile_result(op, i));
  return TILE_OK;
}

// Elementwise ops and terminators are known by their traits.
static Execute *const executors[OP_KIND_COUNT] = {
    [OP_ALLOCA] = tile_interp_alloca,
    [OP_ASSERT] = tile_interp_assert,
    [OP_ASSUME] = tile_interp_assume,
    [OP_ATOMIC_CAS] = tile_interp_atomic_cas,
    [OP_ATOMIC_RED_VIEW] = tile_interp_atomic_view,
    [OP_ATOMIC_RMW] = tile_interp_atomic_rmw,
    [OP_BROADCAST] = tile_interp_broadcast,
    [OP_CAT] = tile_interp_cat,
    [OP_CONSTANT] = tile_interp_constant,
    [OP_EXTRACT] = tile_interp_extract,
    [OP_FOR] = run_for,
    [OP_GDC_LAUNCH_DEPENDENTS] = run_ordering,
    [OP_GDC_WAIT] = run_ordering,
    [OP_GET_GLOBAL] = tile_interp_get_global,
    [OP_GET_INDEX_SPACE_SHAPE] = tile_interp_view_shape,
    [OP_GET_NUM_TILE_BLOCKS] = run_grid_query,
    [OP_GET_TENSOR_SHAPE] = tile_interp_view_shape,
    [OP_GET_TILE_BLOCK_ID] = run_grid_query,
    [OP_IF] = run_if,
    [OP_INSERT] = tile_interp_insert,
    [OP_IOTA] = tile_interp_iota,
    [OP_JOIN_TOKENS] = run_ordering,
    [OP_LOAD_PTR] = tile_interp_load_pointers,
    [OP_LOAD_VIEW] = tile_interp_load_view,
    [OP_LOOP] = run_loop,
    [OP_MAKE_GATHER_SCATTER_VIEW] = tile_interp_copy,
    [OP_MAKE_PARTITION_VIEW] = tile_interp_copy,
    [OP_MAKE_STRIDED_VIEW] = tile_interp_copy,
    [OP_MAKE_TENSOR_VIEW] = tile_interp_make_tensor_view,
    [OP_MAKE_TOKEN] = run_ordering,
    [OP_MEMORY_FENCE_ALIAS] = run_ordering,
    [OP_MMAF] = tile_interp_float_product,
    [OP_MMAF_SCALED] = tile_interp_float_product,
    [OP_MMAI] = tile_interp_integer_product,
    [OP_MULTIMEM_LOAD_REDUCE] = tile_interp_multimem,
    [OP_MULTIMEM_REDUCE] = tile_interp_multimem,
    [OP_MULTIMEM_STORE] = tile_interp_multimem,
    [OP_PACK] = tile_interp_repack,
    [OP_PERMUTE] = tile_interp_permute,
    [OP_PRINT] = tile_interp_print,
    [OP_REDUCE] = tile_interp_reduce,
    [OP_RESHAPE] = tile_interp_copy,
    [OP_SCAN] = tile_interp_scan,
    [OP_STORE_PTR] = tile_interp_store_pointers,
    [OP_STORE_VIEW] = tile_interp_store_view,
    [OP_TRACE_BEGIN] = run_event,
    [OP_TRACE_END] = run_event,
    [OP_TRACE_MARK] = run_event,
    [OP_UNPACK] = tile_interp_repack,
};

bool tile_interp_has_meaning(const Op *op) {
  return executors[op->kind] || tile_op_has_trait(op, TRAIT_ELEMENTWISE | TRAIT_TERMINATOR);
}

TileStatus tile_interp_execute(Machine *machine, const Op *op) {
  if (executors[op->kind])
    return executors[op->kind](machine, op);
  if (tile_op_has_trait(op, TRAIT_ELEMENTWISE))
    return run_elementwise(machine, op);
  machine->leaving = op;
  return TILE_OK;
}

static TileStatus run_op(Machine *machine, const Op *op) {
  machine->ops_run++;
  machine->work += 1 + (op->results.count ? tile_interp_word_count(tile_result(op, 0)->type) : 0);
  if (machine->work >= WORK_BETWEEN_CHECK_INS)
    TILE_TRY(tile_interp_check_in(machine));
  if (machine->launch->checks)
    TILE_TRY(tile_interp_track_undefined(machine, op));
  return tile_interp_execute(machine, op);
}

void tile_interp_free_allocas(Machine *machine, const Block *block) {
  while (machine->allocas.count && (!block || machine->allocas.items[machine->allocas.count - 1].owner == block))
    tile_memory_free(machine->program->memory, machine->allocas.items[--machine->allocas.count].address);
}

TileStatus tile_interp_block(Machine *machine, const Block *block) {
  const Op *op = machine->resuming ? tile_op_ancestor_in(block, (Op *)machine->resuming) : block->first;
  TileStatus status = TILE_OK;
  for (; op && !machine->leaving && status == TILE_OK; op = op->next)
    status = run_op(machine, op);
  bool waits = status == TILE_OK && machine->leaving && machine->leaving->kind == OP_LOOP;
  if (!waits)
    tile_interp_free_allocas(machine, block);
  return status;
}
