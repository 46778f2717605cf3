// The rules that Ops.def names. Each may rely on the op's signature, which Verifier.c has checked.
#pragma once

#include "IR/Signature.h"

typedef struct {
  Arena *scratch;
  const Module *module;
  bool *visible;          // by value id
  bool *visible_in_entry; // stands in for `visible` inside an entry
  Map symbols, verified_types;
  int64_t data_bytes;
  const Op *reduction; // the innermost reduce or scan around the current op
} Verifier;

// Reports "'mnemonic' message" at the op.
PRINTF_LIKE(3) void tile_verifier_report(Verifier *verifier, const Op *op, const char *format, ...);

#define REQUIRE(verifier, op, condition, ...)                                                                          \
  do {                                                                                                                 \
    if (!(condition)) {                                                                                                \
      tile_verifier_report(verifier, op, __VA_ARGS__);                                                                 \
      return TILE_ERROR_INPUT;                                                                                         \
    }                                                                                                                  \
  } while (0)

static inline const char *spelled(Verifier *verifier, const Type *type) {
  return tile_type_string(verifier->scratch, type);
}

static inline const Type *operand_type(const Op *op, size_t index) {
  return tile_operand(op, index)->type;
}

static inline const Type *result_type(const Op *op, size_t index) {
  return tile_result(op, index)->type;
}

// `what` names the value for the message.
TILE_CHECKED TileStatus tile_require_type(Verifier *verifier, const Op *op, const char *what, const Type *found,
                                          const Type *expected);
TILE_CHECKED TileStatus tile_require_shape(Verifier *verifier, const Op *op, const char *what, const Type *found,
                                           const Type *shaped);
// For a tile of that element type and shape.
TILE_CHECKED TileStatus tile_require_tile(Verifier *verifier, const Op *op, const char *what, const Type *found,
                                          const Type *element, const Type *shaped);

typedef TileStatus OpRule(Verifier *verifier, const Op *op);

// VerifierArithmetic.c
OpRule tile_rule_float_modes, tile_rule_fpowi, tile_rule_negi, tile_rule_divi, tile_rule_compare, tile_rule_select,
    tile_rule_bitcast, tile_rule_resize, tile_rule_ftof, tile_rule_itof, tile_rule_mmaf, tile_rule_mmai,
    tile_rule_mmaf_scaled, tile_rule_assume;

// VerifierShapes.c
OpRule tile_rule_constant, tile_rule_iota, tile_rule_broadcast, tile_rule_reshape, tile_rule_permute, tile_rule_cat,
    tile_rule_extract, tile_rule_insert, tile_rule_pack;

// VerifierMemory.c
OpRule tile_rule_load_ptr, tile_rule_store_ptr, tile_rule_plain_view, tile_rule_multimem, tile_rule_atomic,
    tile_rule_atomic_view, tile_rule_make_tensor_view, tile_rule_make_tiled_view, tile_rule_get_shape, tile_rule_alloca,
    tile_rule_global, tile_rule_get_global, tile_rule_join_tokens, tile_rule_print;

// VerifierControl.c
OpRule tile_rule_module, tile_rule_entry, tile_rule_for, tile_rule_loop, tile_rule_if, tile_rule_reduction,
    tile_rule_yield, tile_rule_continue, tile_rule_break, tile_rule_return;

// Trace.c
OpRule tile_rule_event;

// VerifierSchedule.c
OpRule tile_rule_access, tile_rule_view, tile_rule_store_shared, tile_rule_load_shared, tile_rule_convert_layout,
    tile_rule_mma, tile_rule_in_flight, tile_rule_part, tile_rule_wait, tile_rule_warp_roles, tile_rule_reinterpret;
// Checks what passes may add to any op: planned attributes, layouts, and values of their own types.
OpRule tile_verify_schedule;

bool tile_has_unpacked_nibbles(const Op *op);
