// Weak loads, stores and copies, as predicated vectors.
#include "Layout/Conversion.h"
#include "Lowering/Addresses.h"

// Adds the predicate to the inputs, and returns the guard of an instruction with that many outputs.
static const char *guard(Emitter *e, Regs *inputs, size_t outputs, Reg predicate) {
  if (!predicate)
    return "";
  VECTOR_PUSH(e->arena, inputs, predicate);
  return tile_format(e->arena, "@$%zu ", outputs + inputs->count - 1);
}

// Instructions that give the outputs these values, or NULL unless all are constants.
static const char *presets(Emitter *e, Regs words) {
  Text code = {e->arena};
  for (size_t i = 0; i < words.count; i++) {
    if (!LLVMIsAConstantInt(words.items[i]))
      return NULL;
    tile_text_printf(&code, "mov.b%d $%zu, 0x%llx;\n\t", emit_width(words.items[i]), i,
                     LLVMConstIntGetZExtValue(words.items[i]));
  }
  return code.data;
}

// Constant padding is set inside the assembly. As tied inputs, each word would be a copy that LLVM tries to remove
// again in every later block.
static Regs load_vector(const Addresses *addresses, const Vectors *vectors, size_t vector) {
  Emitter *e = addresses->l->e;
  Regs padding = lower_data_words(addresses, vectors, vector);
  Reg valid = lower_is_valid(addresses, lower_vector_index(vectors, vector, 0));
  const char *preset = valid ? presets(e, padding) : "";
  Regs inputs = preset ? NO_REGS : padding;
  int64_t constant = 0;
  VECTOR_PUSH(e->arena, &inputs, lower_address(addresses, lower_vector_index(vectors, vector, 0), &constant));
  size_t address = padding.count + inputs.count - 1;
  const char *guarded = guard(e, &inputs, padding.count, valid);
  const char *code = tile_format(e->arena, "%s%sld.global%s %s, [$%zu+%lld];", preset ? preset : "", guarded,
                                 emit_move_suffix(e, addresses->element, vectors->size),
                                 emit_operand_list(e, 0, padding.count, false), address, (long long)constant);
  Regs words = emit_assembly(e, (Assembly){code, inputs, LLVMTypeOf(padding.items[0]), padding.count, !preset});
  return emit_unpack(e, words, addresses->element, vectors->size);
}

// The index bits along which a gather reads the same again, as when a group of elements shares one scale.
static uint32_t repeating_bits(const Addresses *addresses) {
  const Access *access = &addresses->access;
  const Value *sides[] = {access->base, access->mask, access->data};
  uint32_t bits = UINT32_MAX;
  for (int i = 0; i < access->axis_count; i++)
    bits &= ~tile_axis_bits(access, &access->axes[i]);
  for (size_t i = 0; i < COUNT_OF(sides) && bits; i++) {
    if (!sides[i] || tile_is_uniform(sides[i]->type))
      continue;
    Facts facts = tile_facts(&addresses->l->facts, sides[i]);
    facts = tile_facts_broadcast(&facts, sides[i]->type, access->type);
    bits &= tile_facts_constant_bits(&facts);
  }
  return bits;
}

static Regs load_vectors(const Addresses *addresses, const Vectors *vectors) {
  uint32_t held = tile_layout_register_bits(addresses->layout);
  uint32_t repeating = gather_bits(repeating_bits(addresses), vectors->apart);
  Regs results = emit_new_regs(addresses->l->e, vectors->count * vectors->size);
  Regs *loaded = NEW_ARRAY(addresses->l->e->arena, Regs, vectors->count);
  for (size_t vector = 0; vector < vectors->count; vector++) {
    loaded[vector] = vector & repeating ? loaded[vector & ~repeating] : load_vector(addresses, vectors, vector);
    for (size_t i = 0; i < vectors->size; i++)
      results.items[gather_bits(lower_vector_index(vectors, vector, i), held)] = loaded[vector].items[i];
  }
  return results;
}

static Regs store_vectors(const Addresses *addresses, const Vectors *vectors) {
  Emitter *e = addresses->l->e;
  Reg is_first = lower_is_first_replica(addresses->l, addresses->layout);
  for (size_t vector = 0; vector < vectors->count; vector++) {
    Regs inputs = lower_data_words(addresses, vectors, vector);
    size_t words = inputs.count;
    int64_t constant = 0;
    VECTOR_PUSH(e->arena, &inputs, lower_address(addresses, lower_vector_index(vectors, vector, 0), &constant));
    const char *guarded =
        guard(e, &inputs, 0, emit_both(e, is_first, lower_is_valid(addresses, lower_vector_index(vectors, vector, 0))));
    emit_ptx(e, NULL, inputs, "%sst.global%s [$%zu+%lld], %s;", guarded,
             emit_move_suffix(e, addresses->element, vectors->size), words, (long long)constant,
             emit_operand_list(e, 0, words, false));
  }
  return NO_REGS;
}

void lower_load(Lowering *l, const Op *op) {
  if (tile_op_integer(op, ATTR_ORDER) != ORDER_WEAK) {
    lower_atomic(l, op);
    return;
  }
  Addresses addresses = lower_addresses(l, op, tile_result(op, 0)->layout);
  lower_bind(l, tile_result(op, 0), lower_move_widely(&addresses, load_vectors));
}

void lower_store_part(Lowering *l, const Op *store, uint32_t fixed_bits, uint32_t fixed_index) {
  Addresses addresses = lower_addresses(l, store, tile_value_layout(tile_operand(store, ACCESS_DATA)));
  addresses.fixed_bits = fixed_bits;
  addresses.fixed_index = fixed_index;
  lower_move_widely(&addresses, store_vectors);
}

void lower_store(Lowering *l, const Op *op) {
  const Op *source = tile_operand(op, ACCESS_DATA)->op;
  if (tile_op_integer(op, ATTR_ORDER) != ORDER_WEAK)
    lower_atomic(l, op);
  else if (source && tile_is_fused_with_store(source))
    lower_convert_for(l, source, op);
  else
    lower_store_part(l, op, 0, 0);
}

// cp.async fills with zeros whatever it is told not to read. Its last operand says how many bytes to read, or where no
// bound can cut a vector, whether to read none.
static Reg extent_of_copy(const Addresses *addresses, const Vectors *vectors, uint32_t index) {
  Emitter *e = addresses->l->e;
  if (vectors->together.count > addresses->width.bounded)
    return lower_bytes_in_bounds(addresses, vectors, index);
  Reg valid = lower_is_valid(addresses, index);
  return valid ? LLVMBuildNot(e->builder, valid, "")
               : emit_i32(e, (int64_t)vectors->size * emit_element_bytes(addresses->element));
}

void lower_copy(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  const Layout *layout = tile_result(op, 0)->layout;
  Addresses addresses = lower_addresses(l, op, layout);
  SharedTile tile = lower_shared_tile(l, addresses.access.data);
  Vectors vectors = lower_vectors(&addresses, tile_common_vector_bits(&addresses.width, tile.offsets));
  lower_remark_on_access(l, op, "cp.async", vectors.size);
  SharedCursor cursor = lower_shared_cursor(l, &tile, &layout->threads);
  Reg is_first = lower_is_first_replica(l, layout);
  int size = (int)vectors.size * emit_element_bytes(addresses.element);
  for (size_t vector = 0; vector < vectors.count; vector++) {
    uint32_t index = lower_vector_index(&vectors, vector, 0);
    int64_t constants[2] = {0};
    Regs inputs = {0};
    VECTOR_PUSH(e->arena, &inputs, lower_shared_address(l, &cursor, index, &constants[0]));
    VECTOR_PUSH(e->arena, &inputs, lower_address(&addresses, index, &constants[1]));
    VECTOR_PUSH(e->arena, &inputs, extent_of_copy(&addresses, &vectors, index));
    const char *guarded = guard(e, &inputs, 0, is_first);
    emit_ptx(e, NULL, inputs, "%scp.async.%s.shared.global [$0+%lld], [$1+%lld], %d, $2;", guarded,
             size == VECTOR_BYTES ? "cg" : "ca", (long long)constants[0], (long long)constants[1], size);
  }
}
