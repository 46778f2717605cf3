#include "fuzz/Judge.h"

#include "Bytecode/Bytecode.h"
#include "IR/Builder.h"
#include "Support/File.h"
#include "Support/Hash.h"
#include "Support/Process.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Named for what was compiled, so that cubins of another generator's programs are never taken.
static const char *cubin_path(Arena *arena, const char *folder, Bytes bytecode, const Target *target) {
  uint64_t digest = 0;
  tile_hash(bytecode, &digest, sizeof digest);
  return tile_format(arena, "%s/%016" PRIx64 ".%s.cubin", folder, digest, target->name);
}

static TileStatus compile(Arena *arena, const char *tileiras, Bytes bytecode, const Target *target, Bytes *cubin,
                          const char **refusal) {
  const char *folder = NULL;
  TILE_TRY(tile_make_temporary_folder(arena, &folder));
  const char *input = tile_format(arena, "%s/case.tileirbc", folder);
  const char *output = tile_format(arena, "%s/case.cubin", folder);
  TILE_TRY(tile_write_file(arena, input, bytecode));
  ProcessResult result;
  TILE_TRY(tile_run_process(arena, (const char *[]){tileiras, input, "--gpu-name", target->name, "-o", output, NULL},
                            NULL, &result));
  if (!result.failure)
    return tile_read_large_file(arena, output, cubin);
  *refusal = tile_format(arena, "the judge %s: %.*s", result.failure, (int)strcspn(result.output.data, "\n"),
                         result.output.data);
  return TILE_OK;
}

TileStatus fuzz_ask_judge(Arena *arena, const Judge *judge, const Module *module, const Target *target, Bytes *cubin,
                          const char **refusal) {
  Text written = {arena};
  TILE_TRY(tile_write_bytecode(module, BYTECODE_NEWEST_MINOR, &written));
  Bytes bytecode = {written.data, written.size};
  *cubin = (Bytes){0};
  struct stat status;
  if (stat(judge->path, &status) == 0 && S_ISDIR(status.st_mode)) {
    const char *path = cubin_path(arena, judge->path, bytecode, target);
    *refusal = "the judge's folder has no cubin of it";
    return access(path, F_OK) == 0 ? tile_read_large_file(arena, path, cubin) : TILE_OK;
  }
  TILE_TRY(compile(arena, judge->path, bytecode, target, cubin, refusal));
  return cubin->size && judge->saved ? tile_write_file(arena, cubin_path(arena, judge->saved, bytecode, target), *cubin)
                                     : TILE_OK;
}

static Value *without_nan(Builder *builder, Value *floats) {
  floats = floats->type->element->kind < TYPE_F32 ? tile_build_float_cast(builder, floats, TYPE_F32) : floats;
  const Type *mask = tile_type_with_element(builder->module, floats->type, tile_type_simple(builder->module, TYPE_I1));
  Value *is_number = tile_build_value(builder, OP_CMPF, mask, VALUES(floats, floats));
  tile_op_set_integer(is_number->op, ATTR_COMPARISON, COMPARE_EQUAL);
  tile_op_set_integer(is_number->op, ATTR_ORDERED, true);
  return tile_build_value(builder, OP_SELECT, floats->type,
                          VALUES(is_number, floats, tile_build_constant(builder, floats->type, 0)));
}

static bool gives(const Op *op, OpKind kind, TypeKind element) {
  return op->kind == kind && tile_result(op, 0)->type->element->kind == element;
}

void fuzz_avoid_known_differences(Op *entry) {
  const Attr *hints = tile_op_attr(entry, ATTR_HINTS);
  if (hints && hints->count && hints->items[0].count && strcmp(hints->items[0].items[0].name, "num_cta_in_cga") == 0)
    tile_op_set_attr(entry, ATTR_HINTS, (Attr){ATTR_KIND_DICTIONARY});
  FOR_EACH_NESTED_OP (op, entry) {
    Builder builder = tile_builder_before(op);
    if (op->kind == OP_FOR) { // no generated bound is negative
      tile_op_set_integer(op, ATTR_UNSIGNED, false);
    } else if (gives(op, OP_FTOI, TYPE_I1)) {
      tile_op_set_integer(op, ATTR_SATURATING, false);
    } else if (gives(op, OP_FTOF, TYPE_F8E4M3FN)) {
      tile_op_set_operand(op, 0, without_nan(&builder, tile_operand(op, 0)));
    } else if (op->kind == OP_MMAI) {
      Value *halved = tile_build_binary_constant(&builder, OP_SHRI, tile_operand(op, 2), 1);
      tile_op_set_integer(halved->op, ATTR_SIGNED, true);
      tile_op_set_operand(op, 2, halved);
    }
  }
}
