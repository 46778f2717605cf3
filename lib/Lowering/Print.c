// A print of scalars, made by the role's first thread through vprintf.
#include "IR/PrintFormat.h"
#include "Lowering/Lowering.h"

#include <string.h>

static Reg printf_argument(Lowering *l, const Value *value, PrintArgument kind) {
  Reg scalar = lower_scalar(l, value);
  if (kind == PRINT_AS_DOUBLE)
    return emit_as_integer(
        l->e, LLVMBuildFPCast(l->e->builder, lower_widen_float(l, scalar, value->type->element), l->e->f64, ""));
  return emit_resize(l->e, emit_as_integer(l->e, scalar), l->e->i64, kind == PRINT_AS_SIGNED && emit_width(scalar) > 1);
}

void lower_call_printf(Emitter *e, const char *format, Reg arguments) {
  LLVMTypeRef pointer = LLVMPointerTypeInContext(e->context, 0);
  Reg text = emit_array(e, "__tile_format", ADDRESS_SPACE_GLOBAL, strlen(format) + 1, 1,
                        LLVMConstStringInContext2(e->context, format, strlen(format), false));
  emit_call(e, "vprintf", e->i32,
            REGS(LLVMConstAddrSpaceCast(text, pointer), arguments ? arguments : LLVMConstNull(pointer)));
}

void lower_print(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  PrintFormat pieces = tile_print_format(e->arena, op);
  LLVMBasicBlockRef end = emit_if(e, emit_compare_with(e, LLVMIntEQ, l->role.thread, 0));
  Reg arguments = emit_variable(e, LLVMArrayType2(e->i64, pieces.count));
  LLVMSetAlignment(arguments, sizeof(int64_t));
  Text format = {e->arena};
  int64_t used = 0;
  for (size_t i = 0; i < pieces.count; i++) {
    tile_print_escape(&format, pieces.items[i].text);
    if (!pieces.items[i].conversion)
      continue;
    tile_text_put(&format, pieces.items[i].conversion);
    Reg argument = printf_argument(l, tile_operand(op, i), pieces.items[i].argument);
    argument = pieces.items[i].is_int ? emit_resize(e, argument, e->i32, false) : argument;
    int64_t size = emit_width(argument) / 8;
    used = round_up(used, size);
    LLVMBuildStore(e->builder, argument,
                   LLVMBuildGEP2(e->builder, e->i8, arguments, (Reg[]){emit_i32(e, used)}, 1, ""));
    used += size;
  }
  lower_call_printf(e, tile_text_string(&format), arguments);
  emit_end_if(e, end);
}
