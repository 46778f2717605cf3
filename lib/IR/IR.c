#include "IR/IR.h"

#include <string.h>

Module *tile_module_new(TileContext *context, const char *name) {
  Arena *arena = tile_arena_create(context);
  Module *module = NEW(arena, Module);
  *module = (Module){context, arena, tile_duplicate_string(arena, name, strlen(name))};
  return module;
}

void tile_module_destroy(Module *module) {
  if (module)
    tile_arena_destroy(module->arena);
}

Module *tile_module_clone(const Module *module) {
  Module *copy = tile_module_new(module->context, module->name);
  copy->producer = module->producer;
  copy->location = module->location;
  copy->types = tile_map_copy(copy->arena, &module->types);
  copy->layouts = tile_map_copy(copy->arena, &module->layouts);
  Arena *scratch = tile_arena_create(module->context);
  Map mapping = {0};
  FOR_EACH_OP (op, &module->body)
    tile_op_place(tile_op_clone(copy, op, scratch, &mapping), &copy->body, NULL);
  for (size_t i = 0; i < module->host_functions.count; i++)
    VECTOR_PUSH(copy->arena, &copy->host_functions, module->host_functions.items[i]);
  tile_arena_destroy(scratch);
  return copy;
}

Op *tile_module_find_symbol(const Module *module, const char *name) {
  FOR_EACH_OP (op, &module->body)
    if (tile_op_has_trait(op, TRAIT_SYMBOL) && strcmp(tile_op_string(op, ATTR_NAME), name) == 0)
      return op;
  return NULL;
}

const Layout *tile_layout_intern(Module *module, const Layout *layout) {
  const Layout *interned = tile_map_get_bytes(&module->layouts, layout, sizeof *layout);
  if (!interned) {
    interned = tile_duplicate(module->arena, layout, sizeof *layout);
    tile_map_put_bytes(module->arena, &module->layouts, layout, sizeof *layout, interned);
  }
  return interned;
}

Op *tile_op_create(Module *module, OpKind kind, Location location) {
  Op *op = NEW(module->arena, Op);
  *op = (Op){kind, module, .location = location};
  return op;
}

void tile_use_set(Use *use, Value *value) {
  if (use->value) {
    *use->link = use->next;
    if (use->next)
      use->next->link = use->link;
  }
  use->value = value;
  if (!value)
    return;
  use->next = value->uses;
  use->link = &value->uses;
  if (use->next)
    use->next->link = &use->next;
  value->uses = use;
}

void tile_value_replace(Value *old, Value *replacement) {
  FOR_EACH_USE (use, old)
    tile_use_set(use, replacement);
}

void tile_op_add_operand(Op *op, Value *value) {
  Use *use = NEW(op->module->arena, Use);
  *use = (Use){.user = op, .index = op->operands.count};
  VECTOR_PUSH(op->module->arena, &op->operands, use);
  tile_use_set(use, value);
}

void tile_op_set_operand(Op *op, size_t index, Value *value) {
  tile_use_set(op->operands.items[index], value);
}

void tile_op_remove_operand(Op *op, size_t index) {
  tile_op_set_operand(op, index, NULL);
  for (op->operands.count--; index < op->operands.count; index++) {
    op->operands.items[index] = op->operands.items[index + 1];
    op->operands.items[index]->index = index;
  }
}

static Value *add_value(Module *module, Values *values, const Type *type) {
  Value *value = NEW(module->arena, Value);
  *value = (Value){type, .index = (int)values->count, .id = module->value_count++};
  VECTOR_PUSH(module->arena, values, value);
  return value;
}

Value *tile_op_add_result(Op *op, const Type *type) {
  Value *value = add_value(op->module, &op->results, type);
  value->op = op;
  return value;
}

Value *tile_block_add_argument(Module *module, Block *block, const Type *type) {
  Value *value = add_value(module, &block->arguments, type);
  value->block = block;
  return value;
}

void tile_values_remove(Values *results_or_arguments, size_t index) {
  Values *values = results_or_arguments;
  for (values->count--; index < values->count; index++) {
    values->items[index] = values->items[index + 1];
    values->items[index]->index = (int)index;
  }
}

Block *tile_op_add_region(Op *op) {
  Block *block = NEW(op->module->arena, Block);
  block->parent = op;
  VECTOR_PUSH(op->module->arena, &op->regions, block);
  return block;
}

static void unlink_op(Op *op) {
  if (!op->parent)
    return;
  *(op->previous ? &op->previous->next : &op->parent->first) = op->next;
  *(op->next ? &op->next->previous : &op->parent->last) = op->previous;
  op->parent = NULL;
  op->previous = op->next = NULL;
}

void tile_op_place(Op *op, Block *block, Op *before) {
  if (op == before)
    return;
  unlink_op(op);
  op->parent = block;
  op->next = before;
  op->previous = before ? before->previous : block->last;
  *(op->previous ? &op->previous->next : &block->first) = op;
  *(before ? &before->previous : &block->last) = op;
}

void tile_op_erase(Op *op) {
  for (size_t i = 0; i < op->regions.count; i++)
    FOR_EACH_OP_REVERSED (inner, tile_region(op, i))
      tile_op_erase(inner);
  for (size_t i = 0; i < op->operands.count; i++)
    tile_op_set_operand(op, i, NULL);
  unlink_op(op);
}

Value *tile_mapped(const Map *mapping, Value *value) {
  Value *mapped = tile_map_get(mapping, value);
  return mapped ? mapped : value;
}

static void map_copy(const Value *value, Value *copy, Arena *scratch, Map *mapping) {
  copy->layout = value->layout;
  copy->name = value->name;
  tile_map_put(scratch, mapping, value, copy);
}

Op *tile_op_clone(Module *module, const Op *op, Arena *scratch, Map *mapping) {
  Op *copy = tile_op_create(module, op->kind, op->location);
  copy->origin = op->origin;
  copy->calls = op->calls;
  tile_op_copy_attrs(copy, op);
  for (size_t i = 0; i < op->operands.count; i++)
    tile_op_add_operand(copy, tile_mapped(mapping, tile_operand(op, i)));
  for (size_t i = 0; i < op->regions.count; i++) {
    const Block *block = tile_region(op, i);
    Block *block_copy = tile_op_add_region(copy);
    for (size_t j = 0; j < block->arguments.count; j++) {
      const Value *argument = tile_argument(block, j);
      map_copy(argument, tile_block_add_argument(module, block_copy, argument->type), scratch, mapping);
    }
    FOR_EACH_OP (inner, block)
      tile_op_place(tile_op_clone(module, inner, scratch, mapping), block_copy, NULL);
  }
  for (size_t i = 0; i < op->results.count; i++)
    map_copy(tile_result(op, i), tile_op_add_result(copy, tile_result(op, i)->type), scratch, mapping);
  return copy;
}

static Op *first_op_from_region(const Op *op, size_t region) {
  for (; region < op->regions.count; region++)
    if (tile_region(op, region)->first)
      return tile_region(op, region)->first;
  return NULL;
}

Op *tile_op_walk(const Op *op, const Op *root) {
  Op *next = first_op_from_region(op, 0);
  while (!next && op != root) {
    if (op->next)
      return op->next;
    const Op *parent = op->parent->parent;
    size_t region = 0;
    while (tile_region(parent, region) != op->parent)
      region++;
    next = first_op_from_region(parent, region + 1);
    op = parent;
  }
  return next;
}

bool tile_op_contains(const Op *ancestor, const Op *op) {
  while (op && op != ancestor)
    op = tile_op_parent(op);
  return op != NULL;
}

bool tile_op_precedes(const Op *first, const Op *second) {
  while (first && first != second)
    first = first->next;
  return first != NULL;
}

Op *tile_op_ancestor_in(const Block *block, Op *op) {
  while (op && op->parent != block)
    op = tile_op_parent(op);
  return op;
}

Block *tile_value_block(const Value *value) {
  return value->op ? value->op->parent : value->block;
}

const Layout *tile_value_layout(const Value *value) {
  const Op *loop = value->block ? value->block->parent : NULL;
  if (loop && loop->kind == OP_LOOP)
    return tile_value_layout(tile_operand(loop, (size_t)value->index));
  if (loop && loop->kind == OP_FOR && value->index > 0)
    return tile_value_layout(tile_operand(loop, (size_t)value->index + 2));
  return value->layout;
}

const Attr *tile_op_attr(const Op *op, AttrKey key) {
  for (size_t i = 0; i < op->attrs.count; i++)
    if (op->attrs.items[i].key == key)
      return &op->attrs.items[i].value;
  return NULL;
}

int64_t tile_op_integer(const Op *op, AttrKey key) {
  const Attr *attr = tile_op_attr(op, key);
  return attr ? attr->integer : 0;
}

const char *tile_op_string(const Op *op, AttrKey key) {
  const Attr *attr = tile_op_attr(op, key);
  return attr ? attr->string : "";
}

void tile_op_set_attr(Op *op, AttrKey key, Attr value) {
  Attr *present = (Attr *)tile_op_attr(op, key);
  if (present)
    *present = value;
  else
    VECTOR_PUSH(op->module->arena, &op->attrs, (KeyedAttr){key, value});
}

void tile_op_set_integer(Op *op, AttrKey key, int64_t value) {
  tile_op_set_attr(op, key, (Attr){ATTR_KIND_INTEGER, value});
}

void tile_op_set_integers(Op *op, AttrKey key, const int64_t *values, size_t count) {
  const int64_t *copy = tile_duplicate(op->module->arena, values, count * sizeof *values);
  tile_op_set_attr(op, key, (Attr){ATTR_KIND_INTEGERS, .count = count, .integers = copy});
}

void tile_op_set_string(Op *op, AttrKey key, const char *text, size_t size) {
  const char *copy = tile_duplicate_string(op->module->arena, text, size);
  tile_op_set_attr(op, key, (Attr){ATTR_KIND_STRING, .count = size, .string = copy});
}

void tile_op_remove_attr(Op *op, AttrKey key) {
  size_t kept = 0;
  for (size_t i = 0; i < op->attrs.count; i++)
    if (op->attrs.items[i].key != key)
      op->attrs.items[kept++] = op->attrs.items[i];
  op->attrs.count = kept;
}

void tile_op_copy_attrs(Op *op, const Op *from) {
  for (size_t i = 0; i < from->attrs.count; i++)
    tile_op_set_attr(op, from->attrs.items[i].key, from->attrs.items[i].value);
}
