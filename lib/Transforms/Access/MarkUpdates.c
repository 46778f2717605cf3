// Finds updates in place: a load that feeds a write through the same pointer. cutile-rs gives such a write no token
// from the load, and counts on the data to order them. That is enough only while each element is loaded once, by one
// thread.
//
// So the load and the write are marked with a number for their pointer. No later pass puts off or repeats a marked
// load, and insert-barriers keeps it before the writes with its number.
#include "Analysis/Access.h"
#include "Analysis/Effects.h"
#include "Analysis/Slice.h"
#include "Transforms/Pass.h"

// The pointers that derive from one parameter, global or alloca, through integers too, or that meet in a choice.
typedef struct Family {
  struct Family *merged_into;
  Ops loads, writes;
} Family;

static bool has_elements(const Value *value, TypeKind kind) {
  return value && value->type->kind == TYPE_TILE && value->type->element->kind == kind;
}

static Family *family_of(Arena *arena, Map *families, const Value *pointer) {
  Family *family = tile_map_get(families, pointer);
  if (!family) {
    family = NEW(arena, Family);
    tile_map_put(arena, families, pointer, family);
  }
  for (; family->merged_into; family = family->merged_into)
    if (family->merged_into->merged_into)
      family->merged_into = family->merged_into->merged_into;
  return family;
}

static void unite(Arena *arena, Map *families, const Value *source, const Value *derived) {
  Family *kept = family_of(arena, families, source);
  Family *merged = family_of(arena, families, derived);
  if (merged != kept)
    merged->merged_into = kept;
}

static void follow_pointers(Arena *arena, Map *families, const Op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    if (!has_elements(tile_operand(op, i), TYPE_POINTER) && !tile_map_get(families, tile_operand(op, i)))
      continue;
    Value *targets[2];
    for (int j = tile_forwarded_to(op->operands.items[i], targets); j-- > 0;)
      unite(arena, families, tile_operand(op, i), targets[j]);
    if (tile_op_has_trait(op, TRAIT_PURE) &&
        (has_elements(tile_result(op, 0), TYPE_POINTER) || has_elements(tile_result(op, 0), TYPE_I64)))
      unite(arena, families, tile_operand(op, i), tile_result(op, 0));
  }
}

static void mark_family(Pass *pass, const Family *family, int64_t number) {
  Slice feeding = {tile_arena_create(pass->module->context)};
  for (size_t i = 0; i < family->writes.count; i++)
    tile_slice_add(&feeding, family->writes.items[i]);
  bool is_updated = false;
  for (size_t i = 0; i < family->loads.count; i++) {
    if (tile_slice_has(&feeding, family->loads.items[i])) {
      tile_op_set_integer(family->loads.items[i], ATTR_UPDATE, number);
      is_updated = true;
    }
  }
  for (size_t i = 0; is_updated && i < family->writes.count; i++)
    tile_op_set_integer(family->writes.items[i], ATTR_UPDATE, number);
  tile_arena_destroy(feeding.arena);
}

TileStatus tile_pass_mark_updates(Pass *pass) {
  Map families = {0};
  FOR_EACH_NESTED_OP (op, pass->entry)
    follow_pointers(pass->arena, &families, op);
  VECTOR(Family *) written = {0};
  FOR_EACH_NESTED_OP (op, pass->entry) {
    if (!tile_is_access(op))
      continue;
    Family *family = family_of(pass->arena, &families, tile_operand(op, ACCESS_BASE));
    if (op->kind != OP_LOAD && !family->writes.count)
      VECTOR_PUSH(pass->arena, &written, family);
    VECTOR_PUSH(pass->arena, op->kind == OP_LOAD ? &family->loads : &family->writes, op);
  }
  for (size_t i = 0; i < written.count; i++)
    if (written.items[i]->loads.count)
      mark_family(pass, written.items[i], (int64_t)i + 1);
  return TILE_OK;
}
