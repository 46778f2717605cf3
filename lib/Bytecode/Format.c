#include "Bytecode/Format.h"

#include "Bytecode/Bytecode.h"

TileStatus tile_check_bytecode_version(const Module *module, int major, int minor) {
  if (major == BYTECODE_MAJOR && minor >= BYTECODE_OLDEST_MINOR && minor <= BYTECODE_NEWEST_MINOR)
    return TILE_OK;
  return tile_error(module->context, module->location, "unsupported bytecode version %d.%d; expected %d.%d to %d.%d",
                    major, minor, BYTECODE_MAJOR, BYTECODE_OLDEST_MINOR, BYTECODE_MAJOR, BYTECODE_NEWEST_MINOR);
}

TypeEncoding tile_type_encoding(TypeKind kind) {
  static const TypeEncoding encodings[] = {
      [TYPE_I1] = {0, 1},
      [TYPE_I8] = {1, 1},
      [TYPE_I16] = {2, 1},
      [TYPE_I32] = {3, 1},
      [TYPE_I64] = {4, 1},
      [TYPE_F16] = {5, 1},
      [TYPE_BF16] = {6, 1},
      [TYPE_F32] = {7, 1},
      [TYPE_TF32] = {8, 1},
      [TYPE_F64] = {9, 1},
      [TYPE_F8E4M3FN] = {10, 1},
      [TYPE_F8E5M2] = {11, 1},
      [TYPE_POINTER] = {12, 1},
      [TYPE_TILE] = {13, 1},
      [TYPE_TENSOR_VIEW] = {14, 1},
      [TYPE_PARTITION_VIEW] = {15, 1},
      [TYPE_TOKEN] = {17, 1},
      [TYPE_F8E8M0FNU] = {18, 2},
      [TYPE_F4E2M1FN] = {19, 3},
      [TYPE_GATHER_SCATTER_VIEW] = {20, 3},
      [TYPE_STRIDED_VIEW] = {21, 3},
      [TYPE_I4] = {22, 3},
      [TYPE_F8E5M3FNU] = {130, 4},
  };
  return kind < COUNT_OF(encodings) ? encodings[kind] : (TypeEncoding){0};
}

bool tile_attr_slot_has_flag(const AttrSlot *slot) {
  return slot->form == FORM_FLAG || slot->form == FORM_OPTIONAL_ENUM || slot->form == FORM_HINTS;
}

bool tile_encodes_flags(OpKind kind, int version) {
  const OpInfo *info = tile_op_info(kind);
  for (const AttrSlot *slot = info->attrs; slot->form; slot++)
    if (tile_attr_slot_has_flag(slot) && slot->since <= version)
      return true;
  return tile_count_slots(info->operands, SLOT_OPTIONAL) && !tile_encodes_without_tokens(kind, version);
}

bool tile_encodes_result_count(const OpInfo *info) {
  return tile_count_slots(info->results, SLOT_VARIADIC) || tile_count_slots(info->operands, SLOT_VARIADIC);
}

bool tile_encodes_operand_total(const OpInfo *info) {
  return tile_count_slots(info->operands, SLOT_VARIADIC) == 1 && !tile_count_slots(info->operands, SLOT_OPTIONAL);
}
