// The public builder. It reads types and attributes with the parser, and leaves the rest of the checking to the
// verifier.
#include "Driver/ModuleBuilder.h"

#include "Asm/ParserHost.h"
#include "IR/Trace.h"
#include "IR/Verifier.h"
#include "Support/Api.h"
#include "tile/Trace.h"

// It lives in its module's arena.
struct TileBuilder {
  Module *module;
  TileArgument values;
  Block *block;
  HostBlock *host_block; // the innermost that is open, or NULL
  int depth;
  size_t op_count;
  Location location;
  TileStatus status;
};

// The arguments of one call, and what it made.
typedef struct {
  TileBuilder *builder;
  const char *name, *types, *attributes;
  const TileArgument *values;
  Value *const *operands;
  size_t count;
  Location location;
  Op *op;
  Block *region;
  const char *event_name;
} Step;

static void take_step(TileStatus (*work)(Arena *scratch, void *data), Step *step) {
  TileBuilder *builder = step->builder;
  if (builder->status == TILE_OK)
    builder->status = tile_with_scratch(builder->module->context, work, step);
}

#define builder_error(builder, ...) tile_error((builder)->module->context, (builder)->location, __VA_ARGS__)

static TileStatus create(Arena *scratch, void *data) {
  Step *step = data;
  Match match;
  TileArgument values;
  TILE_TRY(tile_match_arguments(scratch, &(Declarations){0}, step->values, step->count, false, &match));
  TILE_TRY(tile_complete_values(scratch, &(Declarations){0}, &match, &values));
  Module *module = tile_module_new(tile_arena_context(scratch), step->name);
  TileBuilder *builder = NEW(module->arena, TileBuilder);
  *builder = (TileBuilder){module, tile_copy_value(module->arena, &values), &module->body};
  step->builder = builder;
  return TILE_OK;
}

TileStatus tile_builder_create(TileContext *context, const char *name, const TileArgument *values, size_t count,
                               TileBuilder **builder) {
  Step step = {.name = name ? name : "kernels", .values = values, .count = count};
  TileStatus status = tile_with_scratch(context, create, &step);
  *builder = step.builder;
  return status;
}

const TileArgument *tile_builder_values(const TileBuilder *builder) {
  return &builder->values;
}

static TileStatus locate(Arena *scratch, void *data) {
  (void)scratch;
  const Step *step = data;
  TileBuilder *builder = step->builder;
  Arena *arena = builder->module->arena;
  const SourceFile *file = builder->location.file;
  if (step->name && (!file || strcmp(file->name, step->name) != 0))
    file = tile_duplicate(arena, &(SourceFile){tile_format(arena, "%s", step->name)}, sizeof *file);
  builder->location = step->name ? (Location){file, step->location.line, step->location.column} : NO_LOCATION;
  return TILE_OK;
}

void tile_builder_locate(TileBuilder *builder, const char *file, unsigned line, unsigned column) {
  take_step(locate, &(Step){builder, file, .location = {NULL, line, column}});
}

static TileStatus open_text(Arena *scratch, const TileBuilder *builder, const char *text, Parser *parser) {
  SourceFile file = {"<builder>", {text, strlen(text)}};
  Substituted substituted;
  TILE_TRY(tile_substitute(scratch, &file, &builder->values, &substituted));
  *parser =
      tile_open_fragment(scratch, builder->module, file.name, (Bytes){substituted.text.data, substituted.text.size});
  return TILE_OK;
}

static TileStatus add_results(Arena *scratch, const Step *step, Op *op) {
  Parser parser;
  TILE_TRY(open_text(scratch, step->builder, step->types ? step->types : "", &parser));
  Types types = tile_peek_character(&parser) ? tile_parse_types(&parser) : NO_TYPES;
  for (size_t i = 0; i < types.count; i++)
    tile_op_add_result(op, types.items[i]);
  return tile_close_fragment(&parser);
}

static TileStatus add_attributes(Arena *scratch, const Step *step, Op *op) {
  const AttrSlot *slots = tile_op_info(op->kind)->attrs;
  for (const AttrSlot *slot = slots; slot->form; slot++)
    if (tile_slot_has_default(slot))
      tile_slot_set_integer(op, slot, slot->fallback);
  Parser parser;
  TILE_TRY(open_text(scratch, step->builder, tile_format(scratch, "{%s}", step->attributes ? step->attributes : ""),
                     &parser));
  tile_parse_optional_attributes(&parser, op, NULL);
  tile_require_enumerators(&parser, op);
  return tile_close_fragment(&parser);
}

static TileStatus name_event(const Step *step, Op *op) {
  if (step->event_name)
    tile_op_set_string(op, ATTR_TEXT, step->event_name, strlen(step->event_name));
  const Attr *name = tile_op_attr(op, ATTR_TEXT);
  return tile_check_event_name(op->module->context, op->location,
                               name ? (Bytes){name->string, name->count} : (Bytes){0});
}

static TileStatus append_op(Arena *scratch, void *data) {
  Step *step = data;
  TileBuilder *builder = step->builder;
  OpKind kind = 0;
  while (!tile_op_kind_is_schedule(kind) && strcmp(tile_op_info(kind)->mnemonic, step->name) != 0)
    kind++;
  if (tile_op_kind_is_schedule(kind) || kind == OP_TESTING_FUNC || kind == OP_MODULE)
    return builder_error(builder, "unknown op '%s'", step->name);
  if (builder->host_block)
    return builder_error(builder, "'%s' cannot be inside a host function", step->name);
  if (!builder->depth && !(tile_op_info(kind)->traits & TRAIT_SYMBOL))
    return builder_error(builder, "'%s' must be inside an entry", step->name);
  if (++builder->op_count > MAX_OPS || builder->module->value_count > MAX_VALUES)
    return builder_error(builder, "the module is above the limit of %d ops or %d values", MAX_OPS, MAX_VALUES);
  Op *op = tile_op_create(builder->module, kind, builder->location);
  op->origin = builder->location;
  for (size_t i = 0; i < step->count; i++) {
    const Value *operand = step->operands[i];
    if (operand && (operand->op ? operand->op : operand->block->parent)->module != builder->module)
      return builder_error(builder, "operand %zu of '%s' is from another builder", i, step->name);
    tile_op_add_operand(op, step->operands[i]);
  }
  TILE_TRY(add_results(scratch, step, op));
  TILE_TRY(add_attributes(scratch, step, op));
  if (tile_is_event(op))
    TILE_TRY(name_event(step, op));
  tile_op_place(op, builder->block, NULL);
  step->op = op;
  return TILE_OK;
}

TileOp *tile_builder_op(TileBuilder *builder, const char *mnemonic, TileValue *const *operands, size_t operand_count,
                        const char *result_types, const char *attributes) {
  Step step = {builder,    mnemonic ? mnemonic : "", result_types,
               attributes, .operands = operands,     .count = operand_count};
  take_step(append_op, &step);
  return step.op;
}

TileOp *tile_trace_build_event(TileBuilder *builder, TileTraceEventKind kind, const char *name, TileValue *payload,
                               int is_unsigned) {
  const char *mnemonic = (unsigned)kind <= TILE_TRACE_END ? tile_op_info(OP_TRACE_MARK + kind)->mnemonic : "trace";
  Step step = {
      builder,   mnemonic, .attributes = is_unsigned ? "unsigned" : NULL, .event_name = name, .operands = &payload,
      .count = 1};
  take_step(append_op, &step);
  return step.op;
}

static TileStatus begin_region(Arena *scratch, void *data) {
  Step *step = data;
  TileBuilder *builder = step->builder;
  if (!step->op || step->op != builder->block->last || builder->host_block)
    return builder_error(builder, "only the op that was added last can get a region");
  if (builder->depth >= MAX_NESTING)
    return builder_error(builder, "nesting is deeper than the limit of %d", MAX_NESTING);
  Parser parser;
  TILE_TRY(open_text(scratch, builder, tile_format(scratch, "(%s)", step->types ? step->types : ""), &parser));
  Block *region = tile_op_add_region(step->op);
  WrittenNames names = tile_parse_arguments(&parser, region);
  TILE_TRY(tile_close_fragment(&parser));
  for (size_t i = 0; i < names.count; i++)
    tile_argument(region, i)->name =
        tile_duplicate_string(builder->module->arena, names.items[i].name.data, names.items[i].name.size);
  builder->depth++;
  builder->block = step->region = region;
  return TILE_OK;
}

TileBlock *tile_builder_begin_region(TileBuilder *builder, TileOp *op, const char *arguments) {
  Step step = {builder, .types = arguments, .op = op};
  take_step(begin_region, &step);
  return step.region;
}

static TileStatus append_host_line(Arena *scratch, void *data) {
  const Step *step = data;
  TileBuilder *builder = step->builder;
  if (builder->depth && !builder->host_block)
    return builder_error(builder, "host code cannot be inside '%s'", tile_op_name(builder->block->parent));
  if (builder->depth >= MAX_NESTING)
    return builder_error(builder, "nesting is deeper than the limit of %d", MAX_NESTING);
  Parser parser;
  TILE_TRY(open_text(scratch, builder, step->name, &parser));
  parser.op_count = builder->op_count++;
  HostBlock *opened = tile_parse_host_line(&(HostParser){&parser, builder->host_block, &builder->location});
  builder->host_block = opened ? opened : builder->host_block;
  builder->depth += opened != NULL;
  return tile_close_fragment(&parser);
}

void tile_builder_host(TileBuilder *builder, const char *line) {
  take_step(append_host_line, &(Step){builder, line ? line : ""});
}

static TileStatus end_region(Arena *scratch, void *data) {
  (void)scratch;
  TileBuilder *builder = ((const Step *)data)->builder;
  if (!builder->depth)
    return builder_error(builder, "there is no open region to end");
  builder->depth--;
  if (builder->host_block) {
    builder->host_block = builder->host_block->outer;
    return TILE_OK;
  }
  tile_add_implicit_terminator(builder->block);
  builder->block = builder->block->parent->parent;
  return TILE_OK;
}

void tile_builder_end_region(TileBuilder *builder) {
  take_step(end_region, &(Step){builder});
}

static Value *pick(TileBuilder *builder, Values values, size_t index, const char *what) {
  if (builder->status == TILE_OK && index >= values.count)
    builder->status = builder_error(builder, "there is no %s %zu among %zu", what, index, values.count);
  return builder->status == TILE_OK ? values.items[index] : NULL;
}

TileValue *tile_builder_result(TileBuilder *builder, const TileOp *op, size_t index) {
  return pick(builder, op ? op->results : NO_VALUES, index, "result");
}

TileValue *tile_builder_argument(TileBuilder *builder, const TileBlock *region, size_t index) {
  return pick(builder, region ? region->arguments : NO_VALUES, index, "argument");
}

static TileStatus verify(Arena *scratch, void *data) {
  (void)scratch;
  const TileBuilder *builder = ((const Step *)data)->builder;
  if (builder->host_block)
    return builder_error(builder, "a region of @%s is still open", builder->host_block->function->name);
  if (builder->depth)
    return builder_error(builder, "a region of '%s' is still open", tile_op_name(builder->block->parent));
  return tile_verify_module(builder->module);
}

TileStatus tile_builder_finish(TileBuilder *builder, TileModule **module) {
  if (module)
    take_step(verify, &(Step){builder});
  TileStatus status = builder->status;
  if (module)
    *module = status == TILE_OK ? builder->module : NULL;
  if (!module || !*module)
    tile_module_destroy(builder->module);
  return status;
}

TileStatus tile_build_module(TileContext *context, TileStatus (*build)(void *data, TileBuilder *builder), void *data,
                             const TileArgument *values, TileModule **module) {
  TileBuilder *builder = NULL;
  TILE_TRY(tile_builder_create(context, NULL, values->as.items, values->count, &builder));
  TileStatus status = build(data, builder);
  if (status != TILE_OK && builder->status == TILE_OK)
    builder->status = tile_fail(context, status, builder->location, "the builder callback failed");
  return tile_builder_finish(builder, module);
}
