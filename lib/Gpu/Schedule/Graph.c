#include "Gpu/Schedule/Graph.h"

#include "Analysis/Effects.h"
#include "Analysis/Mmas.h"
#include "IR/Trace.h"
#include "Layout/Conversion.h"

enum { EXCHANGE_CYCLES = 64, LARGEST_LAZY_TILE = 512 };

typedef struct {
  const Scheduler *scheduler;
  Graph graph;
  Map nodes;  // by op; for a buffer that has been filled, the store's
  Map costed; // floating ops
  Node *last_effect, *last_event, *last_exit;
  Nodes loads;    // since the last effect
  Nodes readers;  // of buffers that threads fill, so far
  Map last_parts; // by StagedLoad
} Grapher;

// ---- Costs

static bool uses_sfu(OpKind kind) {
  static const OpKind kinds[] = {OP_ATAN2, OP_COS,  OP_COSH,  OP_DIVF, OP_EXP,  OP_EXP2, OP_FPOWF, OP_LOG,
                                 OP_LOG2,  OP_REMF, OP_RSQRT, OP_SIN,  OP_SINH, OP_SQRT, OP_TAN,   OP_TANH};
  for (size_t i = 0; i < COUNT_OF(kinds); i++)
    if (kinds[i] == kind)
      return true;
  return false;
}

static void add_work(const Grapher *grapher, Node *node, Unit unit, int64_t work) {
  node->cycles[unit] += work / grapher->scheduler->pass->target->rates[unit];
}

// Each slab of rows reads the whole right operand.
static void add_mma_work(const Grapher *grapher, Node *node, const Op *mma) {
  const MmaInstruction *instruction = tile_instruction_of(mma);
  const Type *left = tile_operand(mma, MMA_LEFT)->type;
  int64_t terms = tile_type_count(tile_result(mma, 0)->type) * left->shape[left->rank - 1];
  add_work(grapher, node, instruction->unit,
           instruction->unit == UNIT_TENSOR_CORES ? terms * tile_type_bytes(left->element) / 2 >> instruction->speedup
                                                  : terms);
  int64_t slabs = larger(1, left->shape[left->rank - 2] / larger(instruction->rows, 64));
  add_work(grapher, node, UNIT_SHARED_MEMORY,
           slabs * tile_shared_bytes(tile_operand(mma, MMA_RIGHT)->type) +
               (left->kind == TYPE_SHARED ? tile_shared_bytes(left) : 0));
}

static void add_cost(const Grapher *grapher, Node *node, const Op *op) {
  bool is_staged = tile_map_get(&grapher->scheduler->staged, op) != NULL;
  if (op->kind == OP_MMA) {
    add_mma_work(grapher, node, op);
  } else if (tile_is_access(op)) {
    add_work(grapher, node, UNIT_COPY, tile_shared_bytes(tile_access_of(op).type));
    if ((is_staged && tile_words_of(&grapher->scheduler->resources, tile_result(op, 0))) || tile_is_bulk_reduction(op))
      add_work(grapher, node, UNIT_SHARED_MEMORY, tile_shared_bytes(tile_access_of(op).type));
  } else if (op->kind == OP_STORE_SHARED && !is_staged) {
    add_work(grapher, node, UNIT_SHARED_MEMORY, tile_shared_bytes(tile_operand(op, 0)->type));
    node->cycles[UNIT_ALU] += EXCHANGE_CYCLES;
  } else if (op->kind == OP_REDUCE || op->kind == OP_SCAN) {
    add_work(grapher, node, UNIT_ALU, tile_type_count(tile_operand(op, 0)->type));
    node->cycles[UNIT_ALU] += EXCHANGE_CYCLES;
  } else if (tile_op_has_trait(op, TRAIT_ELEMENTWISE)) {
    add_work(grapher, node, uses_sfu(op->kind) ? UNIT_SFU : UNIT_ALU, tile_type_count(tile_result(op, 0)->type));
  }
}

int64_t tile_thread_cycles(const Node *node) {
  if (node->is_async)
    return 0;
  return node->cycles[UNIT_ALU] + node->cycles[UNIT_SFU] +
         larger(node->cycles[UNIT_TENSOR_CORES], node->cycles[UNIT_SHARED_MEMORY]);
}

// ---- Edges

static void add_edge(const Grapher *grapher, Node *node, Edge edge) {
  if (edge.from)
    VECTOR_PUSH(grapher->scheduler->pass->arena, &node->inputs, edge);
}

// Finds the nodes behind a value, through floating ops and from one iteration to the next.
static void add_sources(Grapher *grapher, Node *node, const Value *value, bool is_carried, Map seen[2]) {
  const Block *block = grapher->graph.block;
  if (!value || tile_value_block(value) != block || tile_map_get(&seen[is_carried], value))
    return;
  Arena *arena = grapher->scheduler->pass->arena;
  tile_map_put(arena, &seen[is_carried], value, value);
  if (!value->op) {
    if (!is_carried && block->parent->kind == OP_FOR && value->index > 0)
      add_sources(grapher, node, tile_operand(block->last, (size_t)value->index - 1), true, seen);
    return;
  }
  Node *from = tile_map_get(&grapher->nodes, value->op);
  add_edge(grapher, node, (Edge){from, value->type->kind == TYPE_SHARED ? NEEDS_BUFFER : NEEDS_RESULT, is_carried});
  if (from)
    return;
  tile_check_chain(value->op);
  if (!is_carried && !tile_map_get(&grapher->costed, value->op)) {
    tile_map_put(arena, &grapher->costed, value->op, node);
    add_cost(grapher, node, value->op);
  }
  for (size_t i = 0; i < value->op->operands.count; i++)
    add_sources(grapher, node, tile_operand(value->op, i), is_carried, seen);
}

static void add_value_edges(Grapher *grapher, Node *node) {
  Map seen[2] = {0};
  for (const Op *op = node->op; op; op = tile_op_walk(op, node->op)) {
    add_cost(grapher, node, op);
    for (size_t i = 0; i < op->operands.count; i++) {
      const Value *operand = tile_operand(op, i);
      Node *from = operand && operand->op ? tile_map_get(&grapher->nodes, operand->op) : NULL;
      if (node->is_async && i == MMA_ACCUMULATOR && from && from->is_async && tile_only_use(operand))
        add_edge(grapher, node, (Edge){from, NEEDS_ACCUMULATOR});
      else
        add_sources(grapher, node, operand, false, seen);
    }
  }
}

// A buffer may take the bytes of one that the program has finished with, so it stays behind that one's readers.
static void add_buffer_edges(Grapher *grapher, Node *node) {
  const Scheduler *scheduler = grapher->scheduler;
  for (size_t i = 0; i < node->inputs.count; i++) {
    Edge edge = node->inputs.items[i];
    if (edge.need == NEEDS_BUFFER && edge.from->op->kind == OP_STORE_SHARED && !edge.from->depth)
      VECTOR_PUSH(scheduler->pass->arena, &grapher->readers, node);
  }
  if (node->op->kind != OP_STORE_SHARED)
    return;
  Node *buffer = tile_map_get(&grapher->nodes, tile_operand(node->op, 1)->op);
  for (size_t i = 0; buffer && !node->depth && i < grapher->readers.count; i++)
    if (grapher->readers.items[i]->index < buffer->index)
      add_edge(grapher, buffer, (Edge){grapher->readers.items[i], NEEDS_COMPLETION});
  if (buffer)
    tile_map_put(scheduler->pass->arena, &grapher->nodes, tile_operand(node->op, 1)->op, node);
}

static bool has_outer_effect(const Op *root) {
  for (const Op *op = root; op; op = tile_op_walk(op, root))
    if ((tile_has_effect(op) && op->kind != OP_STORE_SHARED) || op->kind == OP_ALLOCA)
      return true;
  return false;
}

// The load of a tile in parts lasts until they are joined.
static bool joins_loads(const Grapher *grapher, const Op *op) {
  const StagedLoad *staged = tile_map_get(&grapher->scheduler->staged, op);
  return staged && staged->parts.count > 1;
}

// Programs without tokens count on the order in which they are written, so that is kept too.
static void add_effect_edges(Grapher *grapher, Node *node) {
  bool may_exit = tile_may_jump_out(node->op);
  add_edge(grapher, node, (Edge){grapher->last_exit, NEEDS_ISSUE});
  if (tile_is_event(node->op)) {
    add_edge(grapher, node, (Edge){grapher->last_event, NEEDS_ISSUE});
    add_edge(grapher, node, (Edge){node->index ? grapher->graph.nodes.items[node->index - 1] : NULL, PREFERS_ISSUE});
    grapher->last_event = node;
  } else if (may_exit || has_outer_effect(node->op)) {
    add_edge(grapher, node, (Edge){grapher->last_effect, NEEDS_ISSUE});
    while (grapher->loads.count)
      add_edge(grapher, node, (Edge){grapher->loads.items[--grapher->loads.count], NEEDS_ISSUE});
    grapher->last_effect = node;
  } else if (node->op->kind == OP_LOAD || tile_contains_kind(node->op, OP_LOAD) || joins_loads(grapher, node->op)) {
    add_edge(grapher, node, (Edge){grapher->last_effect, NEEDS_ISSUE});
    VECTOR_PUSH(grapher->scheduler->pass->arena, &grapher->loads, node);
  } else {
    return;
  }
  node->is_pinned = true;
  for (size_t i = 0; may_exit && i < node->index; i++)
    add_edge(grapher, node, (Edge){grapher->graph.nodes.items[i], NEEDS_COMPLETION});
  grapher->last_exit = may_exit ? node : grapher->last_exit;
}

// The expander finds a staged load from the first of its parts, so they keep their order.
static void add_part_edge(Grapher *grapher, Node *node) {
  const StagedLoad *staged = node->op->kind == OP_LOAD ? tile_map_get(&grapher->scheduler->staged, node->op) : NULL;
  if (!staged)
    return;
  add_edge(grapher, node, (Edge){tile_map_get(&grapher->last_parts, staged), NEEDS_ISSUE});
  tile_map_put(grapher->scheduler->pass->arena, &grapher->last_parts, staged, node);
}

// ---- Nodes

static bool is_node(const Resources *resources, const Op *op) {
  if (!tile_op_has_trait(op, TRAIT_PURE) || op->regions.count || op->kind == OP_EXTRACT)
    return true;
  return (tile_op_has_trait(op, TRAIT_ELEMENTWISE) || op->kind == OP_CAT) &&
         tile_words_of(resources, tile_result(op, 0));
}

static bool is_lazy(const Scheduler *scheduler, const Node *node) {
  if (node->op->kind == OP_BUFFER || tile_map_get(&scheduler->staged, node->op))
    return true;
  bool is_small =
      (tile_op_has_trait(node->op, TRAIT_ELEMENTWISE) || (node->op->kind == OP_LOAD && !tile_has_effect(node->op))) &&
      tile_type_count(tile_result(node->op, 0)->type) <= LARGEST_LAZY_TILE;
  for (size_t i = 0; is_small && i < node->inputs.count; i++)
    is_small = node->inputs.items[i].from->is_lazy && !node->inputs.items[i].is_carried;
  return is_small;
}

Graph tile_build_graph(const Scheduler *scheduler, const Block *block) {
  Arena *arena = scheduler->pass->arena;
  Grapher grapher = {scheduler, {block}};
  FOR_EACH_OP (op, block) {
    if (op == block->last || !is_node(&scheduler->resources, op))
      continue;
    const StagedLoad *staged = op->kind == OP_STORE_SHARED ? tile_map_get(&scheduler->staged, op) : NULL;
    Node *node = NEW(arena, Node);
    *node = (Node){op, grapher.graph.nodes.count, .is_async = tile_is_async_mma(op),
                   .depth = staged ? tile_op_integer(tile_first_load(staged), ATTR_DEPTH) : 0};
    VECTOR_PUSH(arena, &grapher.graph.nodes, node);
    tile_map_put(arena, &grapher.nodes, op, node);
  }
  for (size_t i = 0; i < grapher.graph.nodes.count; i++) {
    Node *node = grapher.graph.nodes.items[i];
    add_value_edges(&grapher, node);
    add_buffer_edges(&grapher, node);
    add_effect_edges(&grapher, node);
    add_part_edge(&grapher, node);
    node->is_lazy = is_lazy(scheduler, node);
  }
  return grapher.graph;
}
