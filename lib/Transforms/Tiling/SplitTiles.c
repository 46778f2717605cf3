// Turns work on tiles that exceed the register budget into loops over pieces.
//
// Most large tiles are never held: each op that consumes one computes the pieces it needs (Pieces.h). Those that must
// be held, because they are carried, costly, or about to be overwritten, go to scratch memory from `alloca`.
#include "Analysis/Effects.h"
#include "Analysis/Mmas.h"
#include "IR/Mma.h"
#include "Transforms/Expand/ExpandMmas.h"
#include "Transforms/Pass.h"
#include "Transforms/Rewrite.h"
#include "Transforms/Tiling/Pieces.h"

enum { PIECES_PER_LIMIT = 4, SCRATCH_ALIGNMENT = 16, MMA_PIECE_SIDE = 128, MOST_RECOMPUTED = 16, MOST_ROUTES = 4 };
enum { LARGEST_BATCH = 16384 };

typedef struct {
  Pass *pass;
  int64_t limit;
  Map spilled;
  Map costs; // of the large tiles that are not held
} Splitter;

// What it takes to compute a piece of a large tile from the tiles that are held.
typedef struct {
  int64_t depth;  // of the longest line of ops
  int64_t routes; // the most pieces that it needs of any one tile that has several users
  const Op *turn; // the last op after which pieces lie elsewhere; operands with equal turns need equal pieces
} Cost;

// A loop over the pieces of some dimensions. There is no op when there is one piece.
typedef struct {
  Op *op;
  Builder inside;
  Piece piece;
  Values carried;
} PieceLoop;

static void split_op(Splitter *splitter, Op *op);

static bool is_large(const Splitter *splitter, const Value *value) {
  return value && value->type->kind == TYPE_TILE && tile_type_count(value->type) > splitter->limit;
}

// Halves the first dimensions first, so that pieces stay contiguous; those in `sooner` before them, down to a floor.
static Piece choose_piece(const Splitter *splitter, const Type *type, uint32_t sooner) {
  enum { SHORTEST_RUN = 256 };
  Piece piece = tile_whole_piece(type);
  int64_t excess = tile_type_count(type) / larger(1, splitter->limit / PIECES_PER_LIMIT);
  for (int dim = 0; dim < type->rank; dim++)
    for (; sooner >> dim & 1 && excess > 1 && piece.shape[dim] > (dim == type->rank - 1 ? SHORTEST_RUN : 1);
         excess /= 2)
      piece.shape[dim] /= 2;
  for (int dim = 0; dim < type->rank; dim++)
    for (; excess > 1 && piece.shape[dim] > 1; excess /= 2)
      piece.shape[dim] /= 2;
  return piece;
}

static PieceLoop open_loop(Builder *builder, const Type *whole, Piece piece, uint32_t dims, Values initial) {
  int64_t count = 1;
  for (int dim = 0; dim < whole->rank; dim++)
    count *= dims >> dim & 1 ? whole->shape[dim] / piece.shape[dim] : 1;
  PieceLoop loop = {NULL, *builder, piece, initial};
  if (count == 1)
    return loop;
  Value *zero = tile_build_integer(builder, TYPE_I32, 0);
  Value *one = tile_build_integer(builder, TYPE_I32, 1);
  loop.op = tile_build_for(builder, zero, tile_build_integer(builder, TYPE_I32, count), one, initial);
  Block *body = tile_region(loop.op, 0);
  loop.inside = tile_builder_at_end(body);
  loop.carried = (Values){body->arguments.items + 1, initial.count};
  int shift = 0;
  for (int dim = whole->rank; dim-- > 0;) {
    int64_t pieces = whole->shape[dim] / piece.shape[dim];
    if (!(dims >> dim & 1) || pieces == 1)
      continue;
    Value *number = tile_build_binary_constant(&loop.inside, OP_SHRI, tile_argument(body, 0), shift);
    loop.piece.numbers[dim] = tile_build_binary_constant(&loop.inside, OP_ANDI, number, pieces - 1);
    shift += log2_floor((uint64_t)pieces);
  }
  return loop;
}

static Values close_loop(PieceLoop *loop, Values next) {
  if (!loop->op)
    return next;
  tile_build(&loop->inside, OP_CONTINUE, NO_TYPES, next);
  return loop->op->results;
}

// ---- Scratch memory. Its accesses carry no tokens among themselves; explicit barriers order them.

static Value *allocate_scratch(const Splitter *splitter, const Type *type) {
  Module *module = splitter->pass->module;
  Builder builder = tile_builder_before(tile_region(splitter->pass->entry, 0)->first);
  const Type *bytes = tile_type_tile(module, tile_type_pointer(module, tile_type_simple(module, TYPE_I8)), 0, NULL);
  Value *base = tile_build_value(&builder, OP_ALLOCA, bytes, NO_VALUES);
  tile_op_set_integer(base->op, ATTR_COUNT, tile_type_count(type) * tile_type_bytes(type->element));
  tile_op_set_integer(base->op, ATTR_ALIGNMENT, SCRATCH_ALIGNMENT);
  return base;
}

static Value *barrier(Builder *builder) {
  return tile_build_value(builder, OP_BARRIER, tile_type_simple(builder->module, TYPE_TOKEN), NO_VALUES);
}

static Value *load_scratch(Builder *builder, Value *base, const Type *type) {
  Access access = tile_dense_access(builder, base, type);
  access.token = barrier(builder);
  return tile_result(tile_build_access(builder, OP_LOAD, &access, NULL), 0);
}

static void store_scratch(Builder *builder, Value *base, const Type *whole, const Piece *piece, Value *value) {
  Access access = tile_dense_access(builder, base, whole);
  access.type = value->type;
  access.data = value;
  for (int dim = 0; dim < whole->rank; dim++) {
    if (piece->numbers[dim]) {
      Value *number = tile_build_resize(builder, piece->numbers[dim], TYPE_I64, false);
      access.axes[dim].start = tile_build_binary_constant(builder, OP_MULI, number, piece->shape[dim]);
    }
  }
  tile_build_access(builder, OP_STORE, &access, NULL);
}

static Value *spill(Cutter *cutter, Value *value);

static Cutter cutter_at(Splitter *splitter, Builder *builder) {
  return (Cutter){splitter->pass->arena, builder, splitter->limit, spill, splitter};
}

static void copy_to_scratch(Splitter *splitter, Builder *builder, Value *base, Value *value) {
  barrier(builder);
  PieceLoop loop = open_loop(builder, value->type, choose_piece(splitter, value->type, 0), UINT32_MAX, NO_VALUES);
  Cutter cutter = cutter_at(splitter, &loop.inside);
  store_scratch(&loop.inside, base, value->type, &loop.piece, tile_cut(&cutter, value, &loop.piece));
  close_loop(&loop, NO_VALUES);
}

// Writes `value` to scratch memory of its own, and returns a load of it as `type`.
static Value *through_scratch(Splitter *splitter, Builder *builder, Value *value, const Type *type) {
  Value *base = allocate_scratch(splitter, type);
  copy_to_scratch(splitter, builder, base, value);
  return load_scratch(builder, base, type);
}

// Only a reshape gets here: every other large tile can be cut, or has been replaced by a load of scratch memory.
static Value *spill(Cutter *cutter, Value *value) {
  Splitter *splitter = cutter->data;
  Value *spilled = tile_map_get(&splitter->spilled, value);
  if (!spilled) {
    Builder builder = tile_builder_before(value->op);
    spilled = through_scratch(splitter, &builder, tile_operand(value->op, 0), value->type);
    tile_map_put(splitter->pass->arena, &splitter->spilled, value, spilled);
  }
  return spilled;
}

static Cost cost_of(const Splitter *splitter, const Value *value) {
  const Cost *cost = value ? tile_map_get(&splitter->costs, value) : NULL;
  return cost ? *cost : (Cost){0};
}

static int64_t depth_of(const Splitter *splitter, const Value *value) {
  return cost_of(splitter, value).depth;
}

static Value *deepest_operand(const Splitter *splitter, const Op *op) {
  Value *deepest = NULL;
  for (size_t i = 0; i < op->operands.count; i++)
    if (depth_of(splitter, tile_operand(op, i)) > depth_of(splitter, deepest))
      deepest = tile_operand(op, i);
  return deepest;
}

static void hold(Splitter *splitter, Value *value) {
  Builder builder = tile_builder_after(value->op);
  tile_value_replace(value, through_scratch(splitter, &builder, value, value->type));
}

// The costliest tile behind `consumer` that others use too, or NULL.
static Value *shared_source(const Splitter *splitter, const Op *consumer) {
  Value *value = deepest_operand(splitter, consumer);
  while (value && tile_only_use(value))
    value = deepest_operand(splitter, value->op);
  return value;
}

// Otherwise each of a series of reductions would repeat the work of all before it.
static void hold_if_costly(Splitter *splitter, const Op *consumer) {
  Value *source = shared_source(splitter, consumer);
  if (depth_of(splitter, source) > MOST_RECOMPUTED)
    hold(splitter, source);
}

// A piece of x + transpose(x) needs two of x, and each such step would double the work. So the tile is held instead.
static void note_cost(Splitter *splitter, const Op *op) {
  Cost total = {0};
  for (size_t i = 0; i < op->operands.count; i++) {
    const Value *operand = tile_operand(op, i);
    if (!is_large(splitter, operand))
      continue;
    Cost cost = cost_of(splitter, operand);
    cost.routes = larger(cost.routes, !tile_only_use(operand));
    bool is_apart = total.routes && cost.routes && total.turn != cost.turn;
    total.depth = larger(total.depth, cost.depth);
    total.turn = is_apart ? op : cost.routes ? cost.turn : total.turn;
    total.routes = is_apart ? total.routes + cost.routes : larger(total.routes, cost.routes);
  }
  total.depth++;
  if (!tile_op_has_trait(op, TRAIT_ELEMENTWISE) && op->kind != OP_RESHAPE && op->kind != OP_ASSUME)
    total.turn = op;
  if (total.routes > MOST_ROUTES) {
    Value *source = shared_source(splitter, op);
    if (cost_of(splitter, source).routes > 1) // or its other users would soon come here too
      hold(splitter, source);
    hold(splitter, tile_result(op, 0));
  } else {
    tile_map_put(splitter->pass->arena, &splitter->costs, tile_result(op, 0),
                 tile_duplicate(splitter->pass->arena, &total, sizeof total));
  }
}

// The tile results of an op that is computed piece by piece.
typedef struct {
  const Op *op;
  Values bases; // NULL where a result is unused or comes in one piece
  Values whole;
} Results;

static Results open_results(Splitter *splitter, Builder *builder, const Op *op, bool in_pieces) {
  Results results = {op};
  for (size_t i = 0; i < op->results.count && tile_result(op, i)->type->kind == TYPE_TILE; i++) {
    bool is_held = in_pieces && tile_result(op, i)->uses;
    if (is_held)
      barrier(builder);
    VECTOR_PUSH(splitter->pass->arena, &results.bases,
                is_held ? allocate_scratch(splitter, tile_result(op, i)->type) : NULL);
    VECTOR_PUSH(splitter->pass->arena, &results.whole, NULL);
  }
  return results;
}

static void put_results(Results *results, Builder *builder, const Piece *piece, Values pieces) {
  for (size_t i = 0; i < results->bases.count; i++) {
    if (results->bases.items[i])
      store_scratch(builder, results->bases.items[i], tile_result(results->op, i)->type, piece, pieces.items[i]);
    else
      results->whole.items[i] = pieces.items[i];
  }
}

static void close_results(Results *results, Builder *builder, Op *op) {
  for (size_t i = 0; i < results->bases.count; i++)
    if (results->bases.items[i])
      results->whole.items[i] = load_scratch(builder, results->bases.items[i], tile_result(op, i)->type);
  tile_replace_op(op, results->whole);
}

// ---- The ops that consume large tiles.

static void split_access(Splitter *splitter, Op *op) {
  Builder builder = tile_builder_before(op);
  Access whole = tile_access_of(op);
  Results results = open_results(splitter, &builder, op, true);
  Value *no_token = tile_build_token(&builder);
  PieceLoop loop = open_loop(&builder, whole.type, choose_piece(splitter, whole.type, 0), UINT32_MAX, VALUES(no_token));
  Cutter cutter = cutter_at(splitter, &loop.inside);
  Access access = tile_cut_access(&cutter, op, &loop.piece);
  Op *part = tile_build_access(&loop.inside, op->kind, &access, op);
  put_results(&results, &loop.inside, &loop.piece, part->results);
  Value *joined = tile_build_value(&loop.inside, OP_JOIN_TOKENS, no_token->type,
                                   VALUES(loop.carried.items[0], tile_result(part, part->results.count - 1)));
  tile_value_replace(tile_result(op, op->results.count - 1), close_loop(&loop, VALUES(joined)).items[0]);
  close_results(&results, &builder, op);
}

static Values each(Splitter *splitter, size_t count) {
  return (Values){NEW_ARRAY(splitter->pass->arena, Value *, count), count};
}

// A copy of a reduce or scan on other operands.
static Op *combine(Splitter *splitter, Builder *builder, const Op *like, OpKind kind, Values operands, int dim) {
  Map mapping = {0};
  Op *op = tile_build_clone(builder, like, splitter->pass->arena, &mapping);
  op->kind = kind;
  tile_op_set_integer(op, ATTR_DIM, dim);
  for (size_t i = 0; i < operands.count; i++) {
    const Type *type = operands.items[i]->type;
    tile_op_set_operand(op, i, operands.items[i]);
    tile_result(op, i)->type = kind == OP_REDUCE ? tile_type_without_dim(builder->module, type, dim) : type;
  }
  return op;
}

static Value *slice_along(Builder *builder, Value *value, int dim, int64_t number) {
  Type type = *value->type;
  type.shape[dim] = 1;
  Value *slice = tile_build_value(builder, OP_EXTRACT, tile_type_intern(builder->module, &type), VALUES(value));
  for (int other = 0; other < type.rank; other++) {
    Builder before = tile_builder_before(slice->op);
    tile_op_add_operand(slice->op, tile_build_integer(&before, TYPE_I32, other == dim ? number : 0));
  }
  return slice;
}

// Applies the combiner element by element, as a scan of two.
static Values combine_pair(Splitter *splitter, Builder *builder, const Op *like, Values earlier, Values later) {
  const Type *type = later.items[0]->type;
  const int64_t row[] = {1, tile_type_count(type)};
  const int64_t rows[] = {2, row[1]};
  Values pairs = each(splitter, later.count);
  for (size_t i = 0; i < pairs.count; i++) {
    Value *first = tile_build_reshape(builder, tile_build_broadcast(builder, earlier.items[i], type), 2, row);
    Value *second = tile_build_reshape(builder, later.items[i], 2, row);
    pairs.items[i] = tile_build_value(builder, OP_CAT, tile_type_tile(builder->module, first->type->element, 2, rows),
                                      VALUES(first, second));
    tile_op_set_integer(pairs.items[i]->op, ATTR_DIM, 0);
  }
  Op *scan = combine(splitter, builder, like, OP_SCAN, pairs, 0);
  tile_op_set_integer(scan, ATTR_REVERSE, false);
  for (size_t i = 0; i < pairs.count; i++)
    pairs.items[i] =
        tile_build_reshape(builder, slice_along(builder, tile_result(scan, i), 0, 1), type->rank, type->shape);
  return pairs;
}

static Piece without_dim(Piece piece, int rank, int dim) {
  for (; dim + 1 < rank; dim++) {
    piece.shape[dim] = piece.shape[dim + 1];
    piece.numbers[dim] = piece.numbers[dim + 1];
  }
  return piece;
}

static Values identities(Splitter *splitter, Builder *builder, const Op *op, int rank, const int64_t *shape) {
  Values values = each(splitter, op->results.count);
  for (size_t i = 0; i < values.count; i++) {
    const Type *type = tile_type_tile(builder->module, tile_result(op, i)->type->element, rank, shape);
    values.items[i] = tile_build_constant(builder, type, (uint64_t)tile_op_attr(op, ATTR_IDENTITIES)->items[i].integer);
  }
  return values;
}

// Combines the loop's piece of the operands into the carried values.
static Values combine_piece(Splitter *splitter, PieceLoop *loop, const Op *op) {
  Cutter cutter = cutter_at(splitter, &loop->inside);
  Values operands = each(splitter, op->operands.count);
  for (size_t i = 0; i < operands.count; i++)
    operands.items[i] = tile_cut(&cutter, tile_operand(op, i), &loop->piece);
  Op *part = combine(splitter, &loop->inside, op, op->kind, operands, (int)tile_op_integer(op, ATTR_DIM));
  return loop->op ? combine_pair(splitter, &loop->inside, op, loop->carried, part->results) : part->results;
}

static void split_reduce(Splitter *splitter, Op *op) {
  Builder builder = tile_builder_before(op);
  const Type *whole = tile_operand(op, 0)->type;
  int dim = (int)tile_op_integer(op, ATTR_DIM);
  Piece piece = choose_piece(splitter, whole, 1U << dim);
  Piece kept = without_dim(piece, whole->rank, dim);
  const Type *result = tile_result(op, 0)->type;
  Results results = open_results(splitter, &builder, op, tile_piece_type(op->module, result, &kept) != result);
  PieceLoop across = open_loop(&builder, whole, piece, ~(1U << dim), NO_VALUES);
  Values initial = identities(splitter, &across.inside, op, result->rank, kept.shape);
  PieceLoop along = open_loop(&across.inside, whole, across.piece, 1U << dim, initial);
  Values reduced = close_loop(&along, combine_piece(splitter, &along, op));
  kept = without_dim(across.piece, whole->rank, dim);
  put_results(&results, &across.inside, &kept, reduced);
  close_loop(&across, NO_VALUES);
  close_results(&results, &builder, op);
}

static void split_scan(Splitter *splitter, Op *op) {
  Builder builder = tile_builder_before(op);
  const Type *whole = tile_operand(op, 0)->type;
  int dim = (int)tile_op_integer(op, ATTR_DIM);
  bool reverse = tile_op_integer(op, ATTR_REVERSE);
  Piece piece = choose_piece(splitter, whole, 0);
  Piece edge = piece;
  edge.shape[dim] = 1;
  Results results = open_results(splitter, &builder, op, true);
  PieceLoop across = open_loop(&builder, whole, piece, ~(1U << dim), NO_VALUES);
  Values initial = identities(splitter, &across.inside, op, whole->rank, edge.shape);
  PieceLoop along = open_loop(&across.inside, whole, across.piece, 1U << dim, initial);
  if (along.op && reverse)
    along.piece.numbers[dim] = tile_build_binary_constant(&along.inside, OP_XORI, along.piece.numbers[dim],
                                                          whole->shape[dim] / piece.shape[dim] - 1);
  Values scanned = combine_piece(splitter, &along, op);
  put_results(&results, &along.inside, &along.piece, scanned);
  Values totals = each(splitter, scanned.count);
  for (size_t i = 0; i < totals.count; i++)
    totals.items[i] = slice_along(&along.inside, scanned.items[i], dim, reverse ? 0 : piece.shape[dim] - 1);
  close_loop(&along, totals);
  close_loop(&across, NO_VALUES);
  close_results(&results, &builder, op);
}

static void split_mma(Splitter *splitter, Op *op) {
  Builder builder = tile_builder_before(op);
  const Type *result = tile_result(op, 0)->type;
  const Type *left = tile_operand(op, MMA_LEFT)->type;
  int rows = result->rank - 2;
  int columns = result->rank - 1;
  int64_t side = smaller(MMA_PIECE_SIDE, (int64_t)1 << log2_floor((uint64_t)splitter->limit) / 2);
  Piece piece = {{1, 1, 1}};
  piece.shape[rows] = smaller(result->shape[rows], side);
  piece.shape[columns] = smaller(result->shape[columns], side);
  int64_t depth = smaller(left->shape[columns], larger(side / 2, 1));
  int64_t largest = larger(piece.shape[rows], depth) * larger(piece.shape[columns], depth);
  if (rows) // small matrices go several at a time
    piece.shape[0] = smaller(result->shape[0], larger(1, splitter->limit / PIECES_PER_LIMIT / largest));
  Results results = open_results(splitter, &builder, op, tile_piece_type(op->module, result, &piece) != result);
  PieceLoop across = open_loop(&builder, result, piece, UINT32_MAX, NO_VALUES);
  Cutter outer = cutter_at(splitter, &across.inside);
  Value *initial = tile_cut(&outer, tile_operand(op, MMA_ACCUMULATOR), &across.piece);

  Piece of_left = across.piece;
  of_left.shape[columns] = depth;
  of_left.numbers[columns] = NULL;
  PieceLoop along = open_loop(&across.inside, left, of_left, 1U << columns, VALUES(initial));
  Piece of_right = across.piece;
  of_right.shape[rows] = along.piece.shape[columns];
  of_right.numbers[rows] = along.piece.numbers[columns];
  Cutter inner = cutter_at(splitter, &along.inside);
  Value *left_piece = tile_cut(&inner, tile_operand(op, MMA_LEFT), &along.piece);
  Value *right_piece = tile_cut(&inner, tile_operand(op, MMA_RIGHT), &of_right);
  Op *part = tile_build(&along.inside, op->kind, TYPES(initial->type),
                        VALUES(left_piece, right_piece, along.carried.items[0]));
  tile_op_copy_attrs(part, op);
  put_results(&results, &across.inside, &across.piece, close_loop(&along, part->results));
  close_loop(&across, NO_VALUES);
  close_results(&results, &builder, op);
}

static void split_any(Splitter *splitter, Op *op) {
  Builder builder = tile_builder_before(op);
  for (size_t i = 0; i < op->operands.count; i++) {
    Value *mask = tile_operand(op, i);
    if (!is_large(splitter, mask))
      continue;
    mask = tile_build_reshape(&builder, mask, 1, (int64_t[]){tile_type_count(mask->type)});
    tile_op_set_operand(op, i, tile_build_reduce(&builder, OP_ORI, 0, mask, 0));
    split_reduce(splitter, tile_operand(op, i)->op);
  }
}

static void split_extract(Splitter *splitter, Op *op) {
  if (is_large(splitter, tile_result(op, 0)))
    return;
  Builder builder = tile_builder_before(op);
  Cutter cutter = cutter_at(splitter, &builder);
  Piece piece = tile_whole_piece(tile_result(op, 0)->type);
  for (size_t dim = 0; dim + 1 < op->operands.count; dim++)
    piece.numbers[dim] = tile_build_resize(&builder, tile_operand(op, 1 + dim), TYPE_I32, false);
  tile_replace_op(op, VALUES(tile_cut(&cutter, tile_operand(op, 0), &piece)));
}

// ---- Control flow. Large arguments and results live in scratch memory, which whatever feeds them writes.

static Value *home_of(Splitter *splitter, Value *value) {
  // A `for` keeps its argument where its result will be.
  if (value->block && value->block->parent->kind == OP_FOR)
    value = tile_result(value->block->parent, (size_t)value->index - 1);
  Value *base = tile_map_get(&splitter->spilled, value);
  if (!base) {
    base = allocate_scratch(splitter, value->type);
    tile_map_put(splitter->pass->arena, &splitter->spilled, value, base);
  }
  return base;
}

static void read_from_homes(Splitter *splitter, Builder builder, Values values) {
  for (size_t i = 0; i < values.count; i++)
    if (is_large(splitter, values.items[i]))
      tile_value_replace(values.items[i],
                         load_scratch(&builder, home_of(splitter, values.items[i]), values.items[i]->type));
}

static void write_to_homes(Splitter *splitter, Op *op) {
  Builder builder = tile_builder_before(op);
  Value *targets[2];
  // A `continue` may read the very homes that it writes.
  for (size_t i = 0; i < op->operands.count && op->kind == OP_CONTINUE; i++) {
    Value *value = tile_operand(op, i);
    if (is_large(splitter, value))
      tile_op_set_operand(op, i, through_scratch(splitter, &builder, value, value->type));
  }
  for (size_t i = 0; i < op->operands.count; i++)
    if (is_large(splitter, tile_operand(op, i)) && tile_forwarded_to(op->operands.items[i], targets))
      copy_to_scratch(splitter, &builder, home_of(splitter, targets[0]), tile_operand(op, i));
}

static void split_regions(Splitter *splitter, Op *op) {
  for (size_t i = 0; i < op->regions.count; i++) {
    Block *block = tile_region(op, i);
    read_from_homes(splitter, tile_builder_before(block->first), block->arguments);
    FOR_EACH_OP (inner, block)
      split_op(splitter, inner);
  }
}

static bool touches_large(const Splitter *splitter, const Op *op) {
  bool touches = op->results.count && is_large(splitter, tile_result(op, 0));
  for (size_t i = 0; i < op->operands.count; i++)
    touches |= is_large(splitter, tile_operand(op, i));
  return touches;
}

static void split_op(Splitter *splitter, Op *op) {
  if (tile_op_has_trait(op, TRAIT_CONTROL | TRAIT_TERMINATOR)) {
    write_to_homes(splitter, op);
    split_regions(splitter, op);
    read_from_homes(splitter, tile_builder_after(op), op->results);
    return;
  }
  if (!touches_large(splitter, op))
    return;
  if (op->kind == OP_ANY) {
    split_any(splitter, op);
    return;
  }
  if (op->kind == OP_LOAD && tile_load_can_wait(splitter->pass->arena, op)) {
    tile_value_replace(tile_result(op, 1), tile_token_passed_by(op));
    note_cost(splitter, op);
    return;
  }
  if (tile_has_effect(op) || op->kind == OP_REDUCE || op->kind == OP_SCAN || tile_is_mma(op)) {
    tile_remark(op, TILE_SEVERITY_MISSED, "SplitTile",
                "a tile of more than %lld elements is processed in pieces; use smaller tiles",
                (long long)splitter->limit);
    hold_if_costly(splitter, op);
  } else if (!tile_is_access(op) && is_large(splitter, tile_result(op, 0))) {
    note_cost(splitter, op);
  } else {
    hold_if_costly(splitter, op);
  }
  if (tile_is_access(op))
    split_access(splitter, op);
  else if (tile_is_mma(op))
    split_mma(splitter, op);
  else if (op->kind == OP_REDUCE)
    split_reduce(splitter, op);
  else if (op->kind == OP_SCAN)
    split_scan(splitter, op);
  else if (op->kind == OP_EXTRACT)
    split_extract(splitter, op);
}

// The operands of an MMA are seldom in registers. But a large batch of small MMAs is computed by threads, in code as
// long as the batch, which is slow to assemble and spills.
static int64_t natural_limit(const Pass *pass) {
  int64_t limit = SM_REGISTERS / 2;
  FOR_EACH_NESTED_OP (op, pass->entry) {
    const Type *result = tile_is_mma(op) ? tile_result(op, 0)->type : NULL;
    if (result && result->rank > 2 && result->shape[0] > 1 && tile_type_count(result) > LARGEST_BATCH &&
        tile_best_instruction(pass->target, tile_operand(op, MMA_LEFT)->type, result)->unit != UNIT_TENSOR_CORES)
      return LARGEST_BATCH;
    limit = result || op->kind == OP_MMAF_SCALED ? SM_REGISTERS : limit;
  }
  return limit;
}

// Scales are not cut into pieces, but the ops that stand for them can be.
static void emulate_large_scaled_mmas(Splitter *splitter) {
  Ops mmas = tile_collect(splitter->pass->arena, splitter->pass->entry, OP_MMAF_SCALED);
  for (size_t i = 0; i < mmas.count; i++) {
    Builder builder = tile_builder_before(mmas.items[i]);
    if (touches_large(splitter, mmas.items[i]))
      tile_replace_op(mmas.items[i], VALUES(tile_emulate_scaled_mma(&builder, mmas.items[i])));
  }
}

TileStatus tile_pass_split_tiles(Pass *pass) {
  int64_t limit = larger(1 << LANE_BITS, natural_limit(pass) >> tile_halvings(pass, FALLBACK_SMALLER_PIECES + 2));
  Splitter splitter = {pass, tile_pass_option(pass, "limit", limit)};
  if (splitter.limit < 1 << LANE_BITS || splitter.limit > 1 << MAX_TILE_BITS ||
      !is_power_of_two((uint64_t)splitter.limit))
    return tile_op_error(pass->entry, "split-tiles expects a limit that is a power of two from 32 to 16777216");
  emulate_large_scaled_mmas(&splitter);
  split_regions(&splitter, pass->entry);
  tile_remove_dead_code(pass->arena, pass->entry);
  return TILE_OK;
}
