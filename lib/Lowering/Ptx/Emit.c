#include "Lowering/Ptx/Emit.h"

#include <string.h>

static void dispose(void *data) {
  Emitter *e = data;
  LLVMDisposeBuilder(e->builder);
  LLVMContextDispose(e->context); // and the modules in it
}

Emitter *emitter_create(Arena *arena, const char *module_name) {
  Emitter *e = NEW(arena, Emitter);
  LLVMContextRef context = LLVMContextCreate();
  *e = (Emitter){.arena = arena,
                 .context = context,
                 .module = LLVMModuleCreateWithNameInContext(module_name, context),
                 .builder = LLVMCreateBuilderInContext(context),
                 .i1 = LLVMInt1TypeInContext(context),
                 .i8 = LLVMInt8TypeInContext(context),
                 .i16 = LLVMInt16TypeInContext(context),
                 .i32 = LLVMInt32TypeInContext(context),
                 .i64 = LLVMInt64TypeInContext(context),
                 .f16 = LLVMHalfTypeInContext(context),
                 .bf16 = LLVMBFloatTypeInContext(context),
                 .f32 = LLVMFloatTypeInContext(context),
                 .f64 = LLVMDoubleTypeInContext(context)};
  tile_arena_defer(arena, dispose, e);
  return e;
}

Regs emit_new_regs(Emitter *e, size_t count) {
  return (Regs){NEW_ARRAY(e->arena, Reg, count), count, count};
}

// Code is added only at the end of the last block, so the count goes on from where it stopped.
size_t emit_instruction_count(Emitter *e) {
  Reg last = e->last_counted;
  LLVMBasicBlockRef block = last ? LLVMGetInstructionParent(last) : LLVMGetFirstBasicBlock(e->function);
  Reg next = last ? LLVMGetNextInstruction(last) : LLVMGetFirstInstruction(block);
  while (block) {
    for (; next; next = LLVMGetNextInstruction(next)) {
      e->last_counted = next;
      e->instructions++;
    }
    block = LLVMGetNextBasicBlock(block);
    next = block ? LLVMGetFirstInstruction(block) : NULL;
  }
  return e->instructions;
}

Reg emit_integer(LLVMTypeRef type, int64_t value) {
  return LLVMConstInt(type, (uint64_t)value & low_mask((int)LLVMGetIntTypeWidth(type)), false);
}

Reg emit_like(Reg like, int64_t value) {
  return emit_integer(LLVMTypeOf(like), value);
}

Reg emit_i32(Emitter *e, int64_t value) {
  return emit_integer(e->i32, value);
}

Reg emit_i64(Emitter *e, int64_t value) {
  return emit_integer(e->i64, value);
}

static int width_of(LLVMTypeRef type) {
  switch (LLVMGetTypeKind(type)) {
  case LLVMIntegerTypeKind:
    return (int)LLVMGetIntTypeWidth(type);
  case LLVMHalfTypeKind:
  case LLVMBFloatTypeKind:
    return 16;
  case LLVMFloatTypeKind:
    return 32;
  default:
    return 64;
  }
}

int emit_width(Reg value) {
  return width_of(LLVMTypeOf(value));
}

static bool is_zero(Reg value) {
  return LLVMIsAConstantInt(value) && LLVMIsNull(value);
}

Reg emit_binary(Emitter *e, LLVMOpcode opcode, Reg lhs, Reg rhs) {
  bool zero_is_neutral = opcode == LLVMAdd || opcode == LLVMXor || opcode == LLVMOr;
  if (zero_is_neutral && is_zero(lhs))
    return rhs;
  if ((zero_is_neutral || opcode == LLVMSub || opcode == LLVMShl || opcode == LLVMLShr) && is_zero(rhs))
    return lhs;
  return LLVMBuildBinOp(e->builder, opcode, lhs, rhs, "");
}

Reg emit_with(Emitter *e, LLVMOpcode opcode, Reg lhs, int64_t rhs) {
  if ((opcode == LLVMMul || opcode == LLVMAnd) && rhs == 0)
    return emit_like(lhs, 0);
  return opcode == LLVMMul && rhs == 1 ? lhs : emit_binary(e, opcode, lhs, emit_like(lhs, rhs));
}

Reg emit_add(Emitter *e, Reg lhs, Reg rhs) {
  return emit_binary(e, LLVMAdd, lhs, rhs);
}

Reg emit_compare(Emitter *e, LLVMIntPredicate predicate, Reg lhs, Reg rhs) {
  return LLVMBuildICmp(e->builder, predicate, lhs, rhs, "");
}

Reg emit_compare_with(Emitter *e, LLVMIntPredicate predicate, Reg lhs, int64_t rhs) {
  return emit_compare(e, predicate, lhs, emit_like(lhs, rhs));
}

Reg emit_select(Emitter *e, Reg condition, Reg if_true, Reg if_false) {
  if (LLVMIsAConstantInt(condition) || if_true == if_false)
    return is_zero(condition) ? if_false : if_true;
  return LLVMBuildSelect(e->builder, condition, if_true, if_false, "");
}

Reg emit_both(Emitter *e, Reg a, Reg b) {
  if (!a || (LLVMIsAConstantInt(a) && !is_zero(a)))
    return b;
  return !b || (LLVMIsAConstantInt(b) && !is_zero(b)) ? a : emit_binary(e, LLVMAnd, a, b);
}

Reg emit_clamp(Emitter *e, Reg value, int64_t least, int64_t most) {
  value = emit_intrinsic(e, "llvm.smax", REGS(value, emit_like(value, least)));
  return emit_intrinsic(e, "llvm.smin", REGS(value, emit_like(value, most)));
}

Reg emit_resize(Emitter *e, Reg value, LLVMTypeRef type, bool is_signed) {
  return LLVMBuildIntCast2(e->builder, value, type, is_signed, "");
}

Reg emit_bitcast(Emitter *e, Reg value, LLVMTypeRef type) {
  if (LLVMIsABitCastInst(value) && LLVMTypeOf(LLVMGetOperand(value, 0)) == type)
    return LLVMGetOperand(value, 0);
  return LLVMBuildBitCast(e->builder, value, type, "");
}

Reg emit_as_integer(Emitter *e, Reg value) {
  return emit_bitcast(e, value, LLVMIntTypeInContext(e->context, (unsigned)emit_width(value)));
}

// The vector of which these are all the elements in order, or NULL.
static Reg common_source(Regs elements) {
  Reg source = LLVMIsAExtractElementInst(elements.items[0]) ? LLVMGetOperand(elements.items[0], 0) : NULL;
  for (size_t i = 0; source && i < elements.count; i++)
    if (!LLVMIsAExtractElementInst(elements.items[i]) || LLVMGetOperand(elements.items[i], 0) != source ||
        LLVMConstIntGetZExtValue(LLVMGetOperand(elements.items[i], 1)) != i)
      return NULL;
  return source && LLVMGetVectorSize(LLVMTypeOf(source)) == elements.count ? source : NULL;
}

Reg emit_vector(Emitter *e, Regs elements) {
  Reg vector = common_source(elements);
  if (vector)
    return vector;
  vector = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(elements.items[0]), (unsigned)elements.count));
  for (size_t i = 0; i < elements.count; i++)
    vector = LLVMBuildInsertElement(e->builder, vector, elements.items[i], emit_i32(e, (int64_t)i), "");
  return vector;
}

Reg emit_element(Emitter *e, Reg vector, size_t index) {
  return LLVMBuildExtractElement(e->builder, vector, emit_i32(e, (int64_t)index), "");
}

static LLVMTypeRef signature(Emitter *e, LLVMTypeRef result, Regs arguments) {
  LLVMTypeRef *types = NEW_ARRAY(e->arena, LLVMTypeRef, arguments.count);
  for (size_t i = 0; i < arguments.count; i++)
    types[i] = LLVMTypeOf(arguments.items[i]);
  return LLVMFunctionType(result ? result : LLVMVoidTypeInContext(e->context), types, (unsigned)arguments.count, false);
}

static Reg call(Emitter *e, Reg callee, Regs arguments) {
  return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(callee), callee, arguments.items, (unsigned)arguments.count,
                        "");
}

Reg emit_intrinsic(Emitter *e, const char *name, Regs arguments) {
  LLVMTypeRef type = LLVMTypeOf(arguments.items[0]);
  return call(e, LLVMGetIntrinsicDeclaration(e->module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1),
              arguments);
}

Reg emit_call(Emitter *e, const char *name, LLVMTypeRef result, Regs arguments) {
  Reg callee = LLVMGetNamedFunction(e->module, name);
  return call(e, callee ? callee : LLVMAddFunction(e->module, name, signature(e, result, arguments)), arguments);
}

Reg emit_special_register(Emitter *e, const char *name) {
  return emit_call(e, tile_format(e->arena, "llvm.nvvm.read.ptx.sreg.%s", name), e->i32, NO_REGS);
}

Reg emit_variable(Emitter *e, LLVMTypeRef type) {
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(e->function);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(e->context);
  LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
  Reg variable = LLVMBuildAlloca(builder, type, "");
  LLVMDisposeBuilder(builder);
  return variable;
}

Reg emit_array(Emitter *e, const char *name, unsigned address_space, uint64_t bytes, unsigned alignment, Reg initial) {
  LLVMTypeRef type = LLVMArrayType2(e->i8, bytes);
  Reg array = LLVMAddGlobalInAddressSpace(e->module, type, name, address_space);
  if (!initial)
    initial = address_space == ADDRESS_SPACE_SHARED ? LLVMGetUndef(type) : LLVMConstNull(type);
  LLVMSetInitializer(array, initial);
  LLVMSetLinkage(array, LLVMInternalLinkage);
  LLVMSetAlignment(array, alignment);
  return array;
}

LLVMBasicBlockRef emit_new_block(Emitter *e) {
  return LLVMAppendBasicBlockInContext(e->context, e->function, "");
}

void emit_continue_in(Emitter *e, LLVMBasicBlockRef block) {
  LLVMMoveBasicBlockAfter(block, LLVMGetLastBasicBlock(e->function));
  LLVMPositionBuilderAtEnd(e->builder, block);
}

LLVMBasicBlockRef emit_if(Emitter *e, Reg condition) {
  LLVMBasicBlockRef taken = emit_new_block(e);
  LLVMBasicBlockRef end = emit_new_block(e);
  LLVMBuildCondBr(e->builder, condition, taken, end);
  emit_continue_in(e, taken);
  return end;
}

enum { ODDS = 1000 };

static LLVMBasicBlockRef emit_weighted_if(Emitter *e, Reg condition, int taken, int not_taken) {
  LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
  LLVMBasicBlockRef end = emit_if(e, condition);
  LLVMMetadataRef weights[] = {LLVMMDStringInContext2(e->context, "branch_weights", strlen("branch_weights")),
                               LLVMValueAsMetadata(emit_i32(e, taken)), LLVMValueAsMetadata(emit_i32(e, not_taken))};
  LLVMSetMetadata(LLVMGetBasicBlockTerminator(here), LLVMGetMDKindIDInContext(e->context, "prof", strlen("prof")),
                  LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, weights, COUNT_OF(weights))));
  return end;
}

LLVMBasicBlockRef emit_unlikely_if(Emitter *e, Reg condition) {
  return emit_weighted_if(e, condition, 1, ODDS);
}

void emit_end_if(Emitter *e, LLVMBasicBlockRef end) {
  LLVMBuildBr(e->builder, end);
  emit_continue_in(e, end);
}

void emit_incoming(Emitter *e, Reg phi, Reg value) {
  LLVMBasicBlockRef from = LLVMGetInsertBlock(e->builder);
  LLVMAddIncoming(phi, &value, &from, 1);
}

Choice emit_choice(Emitter *e, Reg condition) {
  LLVMBasicBlockRef otherwise = emit_if(e, condition);
  return (Choice){otherwise, emit_new_block(e)};
}

Choice emit_likely_choice(Emitter *e, Reg condition) {
  LLVMBasicBlockRef otherwise = emit_weighted_if(e, condition, ODDS, 1);
  return (Choice){otherwise, emit_new_block(e)};
}

void emit_else(Emitter *e, Choice *choice, Regs first) {
  choice->first = first;
  choice->first_exit = LLVMGetInsertBlock(e->builder);
  LLVMBuildBr(e->builder, choice->end);
  emit_continue_in(e, choice->otherwise);
}

Regs emit_end_choice(Emitter *e, const Choice *choice, Regs second) {
  LLVMBasicBlockRef exits[] = {choice->first_exit, LLVMGetInsertBlock(e->builder)};
  emit_end_if(e, choice->end);
  Regs merged = emit_new_regs(e, second.count);
  for (size_t i = 0; i < merged.count; i++) {
    merged.items[i] = LLVMBuildPhi(e->builder, LLVMTypeOf(second.items[i]), "");
    LLVMAddIncoming(merged.items[i], (Reg[]){choice->first.items[i], second.items[i]}, exits, 2);
  }
  return merged;
}

Reg emit_carried(Emitter *e, const CountedLoop *loop, Reg initial) {
  Reg phi = LLVMBuildPhi(e->builder, LLVMTypeOf(initial), "");
  LLVMAddIncoming(phi, &initial, (LLVMBasicBlockRef[]){loop->before}, 1);
  return phi;
}

CountedLoop emit_counted_loop(Emitter *e) {
  CountedLoop loop = {LLVMGetInsertBlock(e->builder), emit_new_block(e)};
  emit_end_if(e, loop.body);
  loop.counter = emit_carried(e, &loop, emit_i32(e, 0));
  return loop;
}

void emit_end_counted_loop(Emitter *e, const CountedLoop *loop, int64_t step, int64_t end) {
  Reg next = emit_with(e, LLVMAdd, loop->counter, step);
  emit_incoming(e, loop->counter, next);
  LLVMBasicBlockRef after = emit_new_block(e);
  LLVMBuildCondBr(e->builder, emit_compare_with(e, LLVMIntULT, next, end), loop->body, after);
  emit_continue_in(e, after);
}

static char constraint_of(Emitter *e, LLVMTypeRef type) {
  if (type == e->f32 || type == e->f64)
    return type == e->f32 ? 'f' : 'd';
  int width = width_of(type);
  if (width <= 16)
    return width == 1 ? 'b' : 'h';
  return width == 32 ? 'r' : 'l';
}

static Text constraints_of(Emitter *e, const Assembly *assembly) {
  Text text = {e->arena};
  // With several instructions, an output may be written before the last input is read.
  const char *early = strchr(assembly->code, ';') != strrchr(assembly->code, ';') ? "&" : "";
  for (size_t i = 0; i < assembly->output_count; i++)
    tile_text_printf(&text, "=%s%c,", early, constraint_of(e, assembly->output_type));
  for (size_t i = 0; i < assembly->inputs.count; i++) {
    if (assembly->is_tied && i < assembly->output_count)
      tile_text_printf(&text, "%zu,", i);
    else
      tile_text_append(&text, (char[]){constraint_of(e, LLVMTypeOf(assembly->inputs.items[i])), ','}, 2);
  }
  text.size -= text.size > 0;
  return text;
}

static unsigned attribute_kind(const char *name) {
  return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void emit_attribute(Emitter *e, Reg function_or_call, const char *name) {
  LLVMAttributeRef attribute = LLVMCreateEnumAttribute(e->context, attribute_kind(name), 0);
  if (LLVMIsAFunction(function_or_call))
    LLVMAddAttributeAtIndex(function_or_call, LLVMAttributeFunctionIndex, attribute);
  else
    LLVMAddCallSiteAttribute(function_or_call, LLVMAttributeFunctionIndex, attribute);
}

void emit_never_inline(Emitter *e, Reg function) {
  LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind("alwaysinline"));
  emit_attribute(e, function, "noinline");
}

Regs emit_assembly(Emitter *e, Assembly assembly) {
  LLVMTypeRef result = assembly.output_count ? assembly.output_type : NULL;
  if (assembly.output_count > 1) {
    LLVMTypeRef *fields = NEW_ARRAY(e->arena, LLVMTypeRef, assembly.output_count);
    for (size_t i = 0; i < assembly.output_count; i++)
      fields[i] = assembly.output_type;
    result = LLVMStructTypeInContext(e->context, fields, (unsigned)assembly.output_count, false);
  }
  LLVMTypeRef type = signature(e, result, assembly.inputs);
  Text constraints = constraints_of(e, &assembly);
  Reg code = LLVMGetInlineAsm(type, assembly.code, strlen(assembly.code), tile_text_string(&constraints),
                              constraints.size, !assembly.is_pure, false, LLVMInlineAsmDialectATT, false);
  Reg made = LLVMBuildCall2(e->builder, type, code, assembly.inputs.items, (unsigned)assembly.inputs.count, "");
  emit_attribute(e, made, "nounwind");
  emit_attribute(e, made, assembly.is_pure ? "memory" : "convergent"); // memory(0) is none
  if (assembly.is_pure)
    emit_attribute(e, made, "willreturn");
  Regs outputs = emit_new_regs(e, assembly.output_count);
  for (size_t i = 0; i < outputs.count; i++)
    outputs.items[i] = outputs.count > 1 ? LLVMBuildExtractValue(e->builder, made, (unsigned)i, "") : made;
  return outputs;
}

static Reg emit_formatted(Emitter *e, Assembly assembly, const char *format, va_list arguments) {
  Text code = {e->arena};
  tile_text_vprintf(&code, format, arguments);
  assembly.code = code.data;
  assembly.output_count = assembly.output_type != NULL;
  Regs outputs = emit_assembly(e, assembly);
  return outputs.count ? outputs.items[0] : NULL;
}

Reg emit_ptx(Emitter *e, LLVMTypeRef result, Regs inputs, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Reg output = emit_formatted(e, (Assembly){.inputs = inputs, result}, format, arguments);
  va_end(arguments);
  return output;
}

Reg emit_pure_ptx(Emitter *e, LLVMTypeRef result, Regs inputs, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Reg output = emit_formatted(e, (Assembly){.inputs = inputs, result, .is_pure = true}, format, arguments);
  va_end(arguments);
  return output;
}

Reg emit_opaque_copy(Emitter *e, Reg value) {
  if (emit_width(value) == 1)
    return emit_ptx(e, e->i1, REGS(value), "mov.pred $0, $1;");
  if (emit_width(value) >= 16)
    return emit_ptx(e, LLVMTypeOf(value), REGS(value), "mov.b%d $0, $1;", emit_width(value));
  return emit_resize(e, emit_opaque_copy(e, emit_resize(e, value, e->i32, false)), LLVMTypeOf(value), false);
}

const char *emit_operand_list(Emitter *e, size_t first, size_t count, bool always_braced) {
  Text list = {e->arena};
  bool braced = always_braced || count > 1;
  for (size_t i = 0; i < count; i++)
    tile_text_printf(&list, "%s$%zu", i ? ", " : (braced ? "{" : ""), first + i);
  tile_text_put(&list, braced ? "}" : "");
  return list.data;
}

int emit_element_bytes(LLVMTypeRef element) {
  return (width_of(element) + 7) / 8;
}

static size_t elements_per_word(LLVMTypeRef element, size_t count) {
  return (size_t)larger(1, smaller((int64_t)count, 4 / emit_element_bytes(element)));
}

Regs emit_pack(Emitter *e, Regs elements) {
  if (!elements.count)
    return elements;
  LLVMTypeRef element = LLVMTypeOf(elements.items[0]);
  size_t per_word = elements_per_word(element, elements.count);
  LLVMTypeRef exact = LLVMIntTypeInContext(e->context, 8U * (unsigned)(per_word * (size_t)emit_element_bytes(element)));
  Regs words = emit_new_regs(e, elements.count / per_word);
  for (size_t word = 0; word < words.count; word++) {
    Reg parts[4] = {0};
    for (size_t i = 0; i < per_word; i++) {
      Reg part = elements.items[word * per_word + i];
      parts[i] = width_of(element) < 8 ? emit_resize(e, part, e->i8, false) : part;
    }
    Reg bits = emit_bitcast(e, per_word > 1 ? emit_vector(e, (Regs){parts, per_word}) : parts[0], exact);
    words.items[word] = exact == e->i64 ? bits : emit_resize(e, bits, e->i32, false);
  }
  return words;
}

Regs emit_unpack(Emitter *e, Regs words, LLVMTypeRef element, size_t count) {
  LLVMTypeRef stored = width_of(element) < 8 ? e->i8 : element;
  size_t per_word = elements_per_word(element, count);
  LLVMTypeRef exact = LLVMIntTypeInContext(e->context, (unsigned)per_word * (unsigned)width_of(stored));
  Regs elements = emit_new_regs(e, count);
  for (size_t word = 0; word < words.count; word++) {
    Reg whole = emit_bitcast(e, emit_resize(e, words.items[word], exact, false),
                             per_word > 1 ? LLVMVectorType(stored, (unsigned)per_word) : stored);
    for (size_t i = 0; i < per_word; i++) {
      Reg part = per_word > 1 ? emit_element(e, whole, i) : whole;
      if (stored != element)
        part = element == e->i1 ? emit_compare_with(e, LLVMIntNE, part, 0) : emit_resize(e, part, element, false);
      elements.items[word * per_word + i] = part;
    }
  }
  return elements;
}

const char *emit_move_suffix(Emitter *e, LLVMTypeRef element, size_t count) {
  size_t per_word = elements_per_word(element, count);
  size_t bits = 8 * per_word * (size_t)emit_element_bytes(element);
  return count > per_word ? tile_format(e->arena, ".v%zu.b%zu", count / per_word, bits)
                          : tile_format(e->arena, ".b%zu", bits);
}
