// Rules of memory accesses, views, tokens and printing.
#include "IR/VerifierOps.h"

#include "IR/Verifier.h"
#include "IR/ViewAccess.h"
#include "Support/Bits.h"

#include <inttypes.h>
#include <string.h>

static TileStatus verify_scope(Verifier *verifier, const Op *op) {
  int64_t order = tile_op_integer(op, ATTR_ORDER);
  bool has_scope = tile_op_attr(op, ATTR_SCOPE);
  REQUIRE(verifier, op, has_scope == (order != ORDER_WEAK), "%s scope when it is %s",
          has_scope ? "takes no" : "needs a", tile_enumerator_name(ATTR_ORDER, order));
  return TILE_OK;
}

static TileStatus verify_multicast(Verifier *verifier, const Op *op, const Type *place) {
  bool is_multicast = tile_pointer_attribute(place) == POINTER_MULTICAST;
  REQUIRE(verifier, op, is_multicast || !tile_is_multimem(op), "expects a view of a multicast tensor, found %s",
          spelled(verifier, place));
  REQUIRE(verifier, op, !is_multicast || tile_is_multimem(op),
          "cannot access multicast memory, which is for the multimem ops, found %s", spelled(verifier, place));
  return TILE_OK;
}

static TileStatus verify_pointed(Verifier *verifier, const Op *op, const Type *data, const Value *mask) {
  const Type *pointers = operand_type(op, 0);
  TILE_TRY(verify_multicast(verifier, op, pointers));
  TILE_TRY(tile_require_tile(verifier, op, "its data", data, pointers->element->element, pointers));
  return mask ? tile_require_shape(verifier, op, "its mask", mask->type, pointers) : TILE_OK;
}

TileStatus tile_rule_load_ptr(Verifier *verifier, const Op *op) {
  TILE_TRY(verify_pointed(verifier, op, result_type(op, 0), tile_operand(op, 1)));
  return verify_scope(verifier, op);
}

TileStatus tile_rule_store_ptr(Verifier *verifier, const Op *op) {
  TILE_TRY(verify_pointed(verifier, op, operand_type(op, 1), tile_operand(op, 2)));
  return verify_scope(verifier, op);
}

static TileStatus verify_view_access(Verifier *verifier, const Op *op) {
  ViewAccess access = tile_view_access(op);
  const Type *view = access.view->type;
  TILE_TRY(verify_multicast(verifier, op, view));
  TILE_TRY(tile_require_tile(verifier, op, "its data", access.tile->type, view->element, view));
  Span indices = access.indices;
  REQUIRE(verifier, op, indices.count == (size_t)view->rank, "expects an index for each of %d dimensions, found %zu",
          view->rank, indices.count);
  const Type *scalar = NULL;
  for (int dim = 0; dim < view->rank; dim++) {
    const Type *index = operand_type(op, indices.first + (size_t)dim);
    if (view->kind == TYPE_GATHER_SCATTER_VIEW && dim == view->sparse_dim) {
      Type line = {TYPE_TILE, 1, .shape = {view->shape[dim]}};
      TILE_TRY(tile_require_tile(verifier, op, "the sparse index", index, index->element, &line));
      continue;
    }
    REQUIRE(verifier, op, index->rank == 0, "expects an index of rank 0, found %s", spelled(verifier, index));
    scalar = scalar ? scalar : index;
    TILE_TRY(tile_require_type(verifier, op, "each index", index, scalar));
  }
  const Attr *in_bounds = tile_op_attr(op, ATTR_IN_BOUNDS);
  REQUIRE(verifier, op, !in_bounds || in_bounds->count == indices.count,
          "expects inbounds for each of %d dimensions, found %zu", view->rank, in_bounds->count);
  return TILE_OK;
}

TileStatus tile_rule_plain_view(Verifier *verifier, const Op *op) {
  TILE_TRY(verify_view_access(verifier, op));
  return verify_scope(verifier, op);
}

static TileStatus verify_multimem_element(Verifier *verifier, const Op *op, TypeKind element) {
  int64_t kind = tile_op_integer(op, ATTR_REDUCTION);
  bool takes_halves = kind == REDUCTION_ADD || (kind <= REDUCTION_MAX && op->kind == OP_MULTIMEM_LOAD_REDUCE);
  bool fits = element == TYPE_I32 || element == TYPE_I64 ||
              (takes_halves && (element == TYPE_F16 || element == TYPE_BF16)) ||
              (kind == REDUCTION_ADD && (element == TYPE_F32 || element == TYPE_F64));
  const char *found = tile_type_kind_name(element);
  REQUIRE(verifier, op, fits || kind != REDUCTION_ADD, "expects i32, i64, f16, bf16, f32 or f64, found %s", found);
  REQUIRE(verifier, op, fits, "with %s expects %s, found %s", tile_enumerator_name(ATTR_REDUCTION, kind),
          takes_halves ? "i32, i64, f16 or bf16" : "i32 or i64", found);
  return TILE_OK;
}

// The instructions move 4 bytes at least. The rest of what that asks of a tensor is a promise: see tile_paired_dim.
static TileStatus verify_pairs(Verifier *verifier, const Op *op, const Type *view) {
  int unit_strides = 0;
  for (int dim = 0; dim < view->rank; dim++)
    unit_strides += view->tensor->strides[dim] == 1;
  REQUIRE(verifier, op, unit_strides == 1 && tile_type_count(view) > 1,
          "moves %s in pairs, and so expects two elements or more and exactly one fixed stride of 1, found %s",
          spelled(verifier, view->element), spelled(verifier, view));
  return TILE_OK;
}

TileStatus tile_rule_multimem(Verifier *verifier, const Op *op) {
  const Type *view = operand_type(op, 0);
  REQUIRE(verifier, op, view->kind == TYPE_PARTITION_VIEW, "expects a partition_view, found %s",
          spelled(verifier, view));
  TILE_TRY(tile_rule_plain_view(verifier, op));
  TILE_TRY(verify_multimem_element(verifier, op, view->element->kind));
  return tile_type_bits(view->element) == 16 ? verify_pairs(verifier, op, view) : TILE_OK;
}

static TileStatus verify_atomic_element(Verifier *verifier, const Op *op, const Type *element) {
  int64_t mode = op->kind == OP_ATOMIC_CAS ? ATOMIC_XCHG : tile_op_integer(op, ATTR_MODE);
  TypeKind kind = element->kind;
  bool is_wide_integer = kind == TYPE_I32 || kind == TYPE_I64;
  bool is_wide_float = kind == TYPE_F32 || kind == TYPE_F64;
  const char *found = tile_type_kind_name(kind);
  if (mode == ATOMIC_ADDF)
    REQUIRE(verifier, op, is_wide_float || kind == TYPE_F16 || kind == TYPE_BF16,
            "with addf expects f16, bf16, f32 or f64, found %s", found);
  else if (mode == ATOMIC_XCHG)
    REQUIRE(verifier, op, is_wide_integer || is_wide_float, "exchanges only i32, i64, f32 or f64, found %s", found);
  else
    REQUIRE(verifier, op, is_wide_integer, "with %s expects i32 or i64, found %s",
            tile_enumerator_name(ATTR_MODE, mode), found);
  return TILE_OK;
}

TileStatus tile_rule_atomic(Verifier *verifier, const Op *op) {
  TILE_TRY(verify_pointed(verifier, op, result_type(op, 0), tile_operand(op, op->operands.count - 2)));
  return verify_atomic_element(verifier, op, result_type(op, 0)->element);
}

TileStatus tile_rule_atomic_view(Verifier *verifier, const Op *op) {
  const Type *view = operand_type(op, 0);
  REQUIRE(verifier, op, view->kind != TYPE_GATHER_SCATTER_VIEW, "expects a partition or strided view, found %s",
          spelled(verifier, view));
  TILE_TRY(verify_view_access(verifier, op));
  REQUIRE(verifier, op, tile_op_integer(op, ATTR_SCOPE) != SCOPE_SYSTEM,
          "expects memory_scope to be tl_blk or device, found sys");
  REQUIRE(verifier, op, tile_op_integer(op, ATTR_MODE) != ATOMIC_XCHG, "expects a mode that reduces, found xchg");
  return verify_atomic_element(verifier, op, view->element);
}

TileStatus tile_rule_make_tensor_view(Verifier *verifier, const Op *op) {
  const Type *view = result_type(op, 0);
  const Type *base = operand_type(op, 0);
  REQUIRE(verifier, op, base->element->element == view->element, "expects a pointer to %s, found %s",
          spelled(verifier, view->element), spelled(verifier, base));
  REQUIRE(verifier, op, tile_pointer_attribute(base) == tile_pointer_attribute(view),
          "expects one pointer attribute on its base and its result, found %s and %s", spelled(verifier, base),
          spelled(verifier, view));
  size_t dynamic = tile_count_dynamic(view->shape, view->rank) + tile_count_dynamic(view->strides, view->rank);
  REQUIRE(verifier, op, op->operands.count == 1 + dynamic, "expects an operand for each '?' of %s, found %zu",
          spelled(verifier, view), op->operands.count - 1);
  for (size_t i = 2; i < op->operands.count; i++)
    TILE_TRY(tile_require_type(verifier, op, "each size and stride", operand_type(op, i), operand_type(op, 1)));
  return TILE_OK;
}

TileStatus tile_rule_make_tiled_view(Verifier *verifier, const Op *op) {
  const Type *view = result_type(op, 0);
  TypeKind kind = op->kind == OP_MAKE_PARTITION_VIEW ? TYPE_PARTITION_VIEW
                  : op->kind == OP_MAKE_STRIDED_VIEW ? TYPE_STRIDED_VIEW
                                                     : TYPE_GATHER_SCATTER_VIEW;
  REQUIRE(verifier, op, view->kind == kind, "expects to give a %s, found %s", tile_type_kind_name(kind),
          spelled(verifier, view));
  return tile_require_type(verifier, op, "its operand", operand_type(op, 0), view->tensor);
}

TileStatus tile_rule_get_shape(Verifier *verifier, const Op *op) {
  int rank = operand_type(op, 0)->rank;
  REQUIRE(verifier, op, op->results.count == (size_t)rank, "expects a result for each of %d dimensions, found %zu",
          rank, op->results.count);
  for (size_t i = 1; i < op->results.count; i++)
    TILE_TRY(tile_require_type(verifier, op, "each result", result_type(op, i), result_type(op, 0)));
  return TILE_OK;
}

static TileStatus limit_alignment(Verifier *verifier, const Op *op) {
  REQUIRE(verifier, op, tile_op_integer(op, ATTR_ALIGNMENT) <= MAX_ALIGNMENT, "has an alignment above the limit of %d",
          MAX_ALIGNMENT);
  return TILE_OK;
}

TileStatus tile_rule_alloca(Verifier *verifier, const Op *op) {
  int64_t count = tile_op_integer(op, ATTR_COUNT);
  REQUIRE(verifier, op, count >= 0, "expects num_elem not to be negative, found %" PRId64, count);
  REQUIRE(verifier, op, count <= MAX_ALLOCA_ELEMENTS, "has more elements than the limit of %" PRId64,
          MAX_ALLOCA_ELEMENTS);
  int64_t alignment = tile_op_integer(op, ATTR_ALIGNMENT);
  int natural = tile_type_bytes(result_type(op, 0)->element->element);
  REQUIRE(verifier, op, alignment >= natural && is_power_of_two((uint64_t)alignment),
          "expects an alignment that is a power of two and at least %d, found %" PRId64, natural, alignment);
  return limit_alignment(verifier, op);
}

TileStatus tile_rule_global(Verifier *verifier, const Op *op) {
  const Type *type = tile_op_attr(op, ATTR_VALUE)->type;
  REQUIRE(verifier, op, type->rank == 1, "expects a tile of rank 1, found %s", spelled(verifier, type));
  int64_t alignment = tile_op_integer(op, ATTR_ALIGNMENT);
  REQUIRE(verifier, op, alignment == 0 || (alignment > 0 && is_power_of_two((uint64_t)alignment)),
          "expects an alignment that is a power of two, found %" PRId64, alignment);
  return limit_alignment(verifier, op);
}

TileStatus tile_rule_get_global(Verifier *verifier, const Op *op) {
  const Attr *name = tile_op_attr(op, ATTR_NAME);
  const Op *global = tile_map_get_bytes(&verifier->symbols, name->string, name->count);
  const Attr *value = global && global->kind == OP_GLOBAL ? tile_op_attr(global, ATTR_VALUE) : NULL;
  REQUIRE(verifier, op, value, "expects the name of a global, found @%s", name->string);
  REQUIRE(verifier, op, result_type(op, 0)->element->element == value->type->element,
          "expects to give a pointer to %s, found %s", spelled(verifier, value->type->element),
          spelled(verifier, result_type(op, 0)));
  return TILE_OK;
}

TileStatus tile_rule_join_tokens(Verifier *verifier, const Op *op) {
  REQUIRE(verifier, op, op->operands.count >= 2, "expects at least 2 tokens, found %zu", op->operands.count);
  return TILE_OK;
}

TileStatus tile_rule_print(Verifier *verifier, const Op *op) {
  size_t conversions = 0;
  for (const char *at = tile_op_string(op, ATTR_TEXT); (at = strchr(at, '%')); at++) {
    if (*++at == '%')
      continue;
    at = strpbrk(at, "diuoxXeEfFgGaAcspn");
    REQUIRE(verifier, op, at, "has a format that ends inside a conversion");
    conversions++;
  }
  REQUIRE(verifier, op, conversions == op->operands.count - 1,
          "expects a value for each of the format's %zu conversions, found %zu", conversions, op->operands.count - 1);
  return TILE_OK;
}
