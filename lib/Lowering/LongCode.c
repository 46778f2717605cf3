// Keeps NVPTX's time in proportion to a kernel's length. Some of its passes take quadratic or cubic time over unrolled
// code, and ptxas repeats their work anyway. Kernels of ordinary length are left as they are.
#include "Lowering/Module.h"

enum { MOST_OPTIMISED_INSTRUCTIONS = 20000 };
// Strength reduction compares each sum or product with all before it, slowly where they share a variable. Attention
// has up to about 550, and spills if it is not optimised.
enum { MOST_ARITHMETIC = 1024, MOST_SHARING_PAIRS = 4096 };
// The coalescer visits every use of a register for each piece of assembly that reads it.
enum { MOST_READS = 512, MOST_READS_IF_LONG = 32 };
// To bound a loop's counter, scalar evolution studies the condition of every loop before it.
enum { MOST_COUNTERS = 32 };

#define FOR_EACH_INSTRUCTION(instruction, function)                                                                    \
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))        \
    for (Reg instruction = LLVMGetFirstInstruction(block); (instruction);                                              \
         (instruction) = LLVMGetNextInstruction(instruction))

typedef struct {
  size_t count;
  Reg copy;
} Reads;

static Reads *reads_of(Emitter *e, Map *reads, Reg value) {
  Reads *found = tile_map_get(reads, value);
  if (!found) {
    found = NEW(e->arena, Reads);
    tile_map_put(e->arena, reads, value, found);
  }
  return found;
}

size_t lower_function_size(Reg function) {
  size_t size = 0;
  FOR_EACH_INSTRUCTION (instruction, function)
    size++;
  return size;
}

static bool is_slow_to_optimise(Emitter *e, Reg function) {
  Map reads = {0};
  size_t arithmetic = 0;
  size_t pairs = 0;
  FOR_EACH_INSTRUCTION (instruction, function) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode != LLVMAdd && opcode != LLVMMul)
      continue;
    Reg left = LLVMGetOperand(instruction, 0);
    Reg right = LLVMGetOperand(instruction, 1);
    if (!LLVMIsConstant(left) && !LLVMIsConstant(right)) {
      pairs += reads_of(e, &reads, left)->count++;
      pairs += reads_of(e, &reads, right)->count++;
    }
    if (++arithmetic > MOST_ARITHMETIC || pairs > MOST_SHARING_PAIRS)
      return true;
  }
  return lower_function_size(function) > MOST_OPTIMISED_INSTRUCTIONS;
}

// Without LLVM's combiner, an index would be extended and then scaled in 64 bits: three instructions for one.
static void scale_indices_in_one_step(Emitter *e, Reg function) {
  FOR_EACH_INSTRUCTION (product, function) {
    if (LLVMGetInstructionOpcode(product) != LLVMMul || LLVMTypeOf(product) != e->i64)
      continue;
    Reg index = LLVMGetOperand(product, 0);
    Reg scale = LLVMIsAConstantInt(LLVMGetOperand(product, 1));
    bool is_narrow = LLVMIsASExtInst(index) && LLVMTypeOf(LLVMGetOperand(index, 0)) == e->i32;
    if (!is_narrow || !scale || LLVMConstIntGetZExtValue(scale) > INT32_MAX)
      continue;
    LLVMPositionBuilderBefore(e->builder, product);
    LLVMReplaceAllUsesWith(product, emit_pure_ptx(e, e->i64, REGS(LLVMGetOperand(index, 0)), "mul.wide.s32 $0, $1, %d;",
                                                  (int)LLVMConstIntGetZExtValue(scale)));
  }
}

// Past its first reads, a value is read through copies. Made far from their reads, they would cost registers.
static void spread_read(Emitter *e, Map *all_reads, size_t most, Reg call, unsigned position) {
  Reg value = LLVMGetOperand(call, position);
  Reads *reads = reads_of(e, all_reads, value);
  if (++reads->count < most || LLVMIsUndef(value))
    return;
  if (reads->count % most == 0 || LLVMGetInstructionParent(reads->copy) != LLVMGetInstructionParent(call)) {
    LLVMPositionBuilderBefore(e->builder, call);
    reads->copy = emit_opaque_copy(e, value);
  }
  LLVMSetOperand(call, position, reads->copy);
}

static void spread_reads(Emitter *e, Reg function, size_t most) {
  Map reads = {0};
  FOR_EACH_INSTRUCTION (instruction, function)
    if (LLVMIsACallInst(instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
      for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction); i++)
        spread_read(e, &reads, most, instruction, i);
}

static bool is_counter_step(Reg sum) {
  Reg counter = LLVMGetInstructionOpcode(sum) == LLVMAdd ? LLVMIsAPHINode(LLVMGetOperand(sum, 0)) : NULL;
  for (unsigned i = 0; counter && i < LLVMCountIncoming(counter); i++)
    if (LLVMGetIncomingValue(counter, i) == sum)
      return true;
  return false;
}

static void hide_later_counters(Emitter *e, Reg function) {
  size_t counters = 0;
  FOR_EACH_INSTRUCTION (sum, function) {
    if (is_counter_step(sum) && ++counters > MOST_COUNTERS) {
      LLVMPositionBuilderBefore(e->builder, sum);
      LLVMSetOperand(sum, 0, emit_opaque_copy(e, LLVMGetOperand(sum, 0)));
    }
  }
}

void lower_ease_long_code(Emitter *e, Reg function) {
  bool is_long = is_slow_to_optimise(e, function);
  if (is_long) {
    emit_never_inline(e, function);
    emit_attribute(e, function, "optnone");
    scale_indices_in_one_step(e, function);
  }
  hide_later_counters(e, function);
  spread_reads(e, function, is_long ? MOST_READS_IF_LONG : MOST_READS);
}
