// Lowers a module's globals and entries, after checking what LLVM would end the process for.
#include "Lowering/Module.h"

#include <ctype.h>
#include <string.h>

static bool is_ptx_name(const char *name) {
  size_t size = strlen(name);
  for (size_t i = 0; i < size; i++)
    if (!isascii(name[i]) || !(isalnum(name[i]) || name[i] == '_' || name[i] == '$'))
      return false;
  bool is_taken = strcmp(name, "vprintf") == 0 || strcmp(name, "WARP_SZ") == 0 || strncmp(name, "__nv", 4) == 0;
  return size > 0 && !isdigit(name[0]) && (size > 1 || isalpha(name[0])) && !is_taken;
}

static Reg initial_bytes(Emitter *e, const Attr *dense, size_t size) {
  if (dense->count == 1 && dense->elements[0] == 0)
    return NULL;
  int bits = tile_type_bits(dense->type->element);
  size_t element_bytes = (size_t)tile_type_bytes(dense->type->element);
  char *bytes = tile_allocate(e->arena, size, 1);
  for (size_t i = 0; i < (size_t)tile_type_count(dense->type); i++) {
    uint64_t element = dense->elements[dense->count > 1 ? i : 0];
    if (bits == 4)
      bytes[i / 2] = (char)((uint8_t)bytes[i / 2] | element << i % 2 * 4);
    else
      memcpy(bytes + i * element_bytes, &element, element_bytes);
  }
  return LLVMConstStringInContext2(e->context, bytes, size, true);
}

static void lower_global(LoweredModule *lowered, const Op *op) {
  Emitter *e = lowered->e;
  const Attr *dense = tile_op_attr(op, ATTR_VALUE);
  const char *name = tile_op_string(op, ATTR_NAME);
  int64_t count = tile_type_count(dense->type);
  int64_t size =
      tile_type_bits(dense->type->element) == 4 ? (count + 1) / 2 : count * tile_type_bytes(dense->type->element);
  unsigned alignment = (unsigned)larger(VECTOR_BYTES, tile_op_integer(op, ATTR_ALIGNMENT));
  Reg array = emit_array(e, is_ptx_name(name) ? name : "__tile_global", ADDRESS_SPACE_GLOBAL, (uint64_t)size, alignment,
                         initial_bytes(e, dense, (size_t)size));
  if (!tile_op_integer(op, ATTR_PRIVATE) && is_ptx_name(name))
    LLVMSetLinkage(array, LLVMExternalLinkage);
  tile_map_put_bytes(e->arena, &lowered->globals, name, strlen(name), array);
}

static const char *targets_with_multimem(Arena *arena) {
  size_t count = 0;
  const Target *targets = tile_targets(&count);
  Text text = {arena};
  for (size_t i = 0; i < count; i++)
    if (tile_target_has(&targets[i], FEATURE_MULTIMEM) && tile_target_is_exclusive(&targets[i]))
      tile_text_printf(&text, "%s%s", text.size ? ", " : "", targets[i].name);
  return tile_text_string(&text);
}

static TileStatus check_pointers(const LoweredModule *lowered, const Op *op) {
  if (tile_target_has(lowered->target, FEATURE_MULTIMEM) || !(tile_is_access(op) || op->kind == OP_DESCRIPTOR))
    return TILE_OK;
  PointerAttribute attribute = tile_pointer_attribute(tile_operand(op, ACCESS_BASE)->type);
  if (attribute == POINTER_NONE)
    return TILE_OK;
  return tile_fail(op->module->context, TILE_ERROR_UNSUPPORTED, op->location,
                   "%s has no %s pointers; the targets that have them are %s", lowered->target->name,
                   tile_pointer_attribute_name(attribute), targets_with_multimem(lowered->e->arena));
}

static TileStatus check_entry(const LoweredModule *lowered, const Op *entry) {
  TileContext *context = entry->module->context;
  if (entry->kind != OP_ENTRY)
    return tile_fail(context, TILE_ERROR_UNSUPPORTED, entry->location, "'%s' cannot be compiled", tile_op_name(entry));
  if (!is_ptx_name(tile_op_string(entry, ATTR_NAME)))
    return tile_fail(context, TILE_ERROR_UNSUPPORTED, entry->location,
                     "'%s' cannot name a kernel in PTX: use ASCII letters, digits, '_' and '$', and no reserved name",
                     tile_op_string(entry, ATTR_NAME));
  const Block *body = tile_region(entry, 0);
  for (size_t i = 0; i < body->arguments.count; i++)
    if (!tile_is_uniform(tile_argument(body, i)->type))
      return tile_fail(context, TILE_ERROR_UNSUPPORTED, entry->location,
                       "parameter %zu of '%s' is no scalar, so no launch can pass it", i,
                       tile_op_string(entry, ATTR_NAME));
  FOR_EACH_NESTED_OP (op, entry) {
    if (!lower_knows(op->kind))
      return tile_fail(context, TILE_ERROR_UNSUPPORTED, op->location, "'%s' is not supported here", tile_op_name(op));
    TILE_TRY(check_pointers(lowered, op));
  }
  return TILE_OK;
}

TileStatus tile_lower_module(Arena *arena, const Module *module, const Target *target, bool line_info,
                             LoweredModule **lowered) {
  LoweredModule *made = NEW(arena, LoweredModule);
  *made = (LoweredModule){emitter_create(arena, "tile"), target};
  TILE_TRY(lower_create_machine(made));
  made->lines = line_info ? lower_open_line_info(made->e) : NULL;
  // Entries take their names first: LLVM renames whatever comes later.
  FOR_EACH_OP (op, &module->body) {
    if (op->kind != OP_GLOBAL) {
      TILE_TRY(check_entry(made, op));
      LLVMAddFunction(made->e->module, tile_op_string(op, ATTR_NAME), LLVMFunctionType(made->e->i1, NULL, 0, false));
    }
  }
  FOR_EACH_OP (op, &module->body)
    if (op->kind == OP_GLOBAL)
      lower_global(made, op);
  FOR_EACH_OP (op, &module->body)
    if (op->kind == OP_ENTRY)
      lower_entry(made, op);
  if (made->lines)
    lower_close_line_info(made->lines);
  *lowered = made;
  return TILE_OK;
}

int tile_lowered_threads(const LoweredModule *lowered, const Op *entry) {
  const Lowering *kernel = tile_map_get(&lowered->kernels, entry);
  return kernel->threads;
}
