// A small builder over LLVM-C, so that a lowering reads like its formula. C leaves the order of arguments open, so at
// most one argument of a call may itself emit; constants do not.
#pragma once

#include "Support/Bits.h"
#include "Support/Text.h"

#include <llvm-c/Core.h>

typedef LLVMValueRef Reg;

typedef struct {
  Reg *items;
  size_t count, capacity;
} Regs;

#define REGS(...) ((Regs){(Reg[]){__VA_ARGS__}, sizeof((Reg[]){__VA_ARGS__}) / sizeof(Reg)})
#define NO_REGS ((Regs){0})

typedef struct {
  Arena *arena;
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMBuilderRef builder;
  Reg function;
  LLVMTypeRef i1, i8, i16, i32, i64, f16, bf16, f32, f64;
  Reg last_counted;    // in `function`, or NULL
  size_t instructions; // in the module, up to that one
} Emitter;

// Each op is unrolled over a thread's elements, so a short program can ask for a great deal of code.
enum { MOST_INSTRUCTIONS = 1 << 20 };

enum { ADDRESS_SPACE_GLOBAL = 1, ADDRESS_SPACE_SHARED = 3 };

// The LLVM objects go when the arena does.
Emitter *emitter_create(Arena *arena, const char *module_name);
Regs emit_new_regs(Emitter *e, size_t count);
// How many instructions the module has so far.
size_t emit_instruction_count(Emitter *e);

Reg emit_integer(LLVMTypeRef type, int64_t value);
Reg emit_like(Reg like, int64_t value);
Reg emit_i32(Emitter *e, int64_t value);
Reg emit_i64(Emitter *e, int64_t value);
int emit_width(Reg value);

Reg emit_binary(Emitter *e, LLVMOpcode opcode, Reg lhs, Reg rhs);
Reg emit_with(Emitter *e, LLVMOpcode opcode, Reg lhs, int64_t rhs);
Reg emit_add(Emitter *e, Reg lhs, Reg rhs);
Reg emit_compare(Emitter *e, LLVMIntPredicate predicate, Reg lhs, Reg rhs);
Reg emit_compare_with(Emitter *e, LLVMIntPredicate predicate, Reg lhs, int64_t rhs);
Reg emit_select(Emitter *e, Reg condition, Reg if_true, Reg if_false);
// NULL stands for true.
Reg emit_both(Emitter *e, Reg a, Reg b);
Reg emit_clamp(Emitter *e, Reg value, int64_t least, int64_t most);
Reg emit_resize(Emitter *e, Reg value, LLVMTypeRef type, bool is_signed);
Reg emit_bitcast(Emitter *e, Reg value, LLVMTypeRef type);
Reg emit_as_integer(Emitter *e, Reg value);
Reg emit_vector(Emitter *e, Regs elements);
Reg emit_element(Emitter *e, Reg vector, size_t index);

// An intrinsic that is overloaded on the type of its first argument.
Reg emit_intrinsic(Emitter *e, const char *name, Regs arguments);
Reg emit_call(Emitter *e, const char *name, LLVMTypeRef result, Regs arguments);
Reg emit_special_register(Emitter *e, const char *name);
Reg emit_variable(Emitter *e, LLVMTypeRef type);
// The address of a new array: zeroed if `initial` is NULL, and in shared memory left undefined.
Reg emit_array(Emitter *e, const char *name, unsigned address_space, uint64_t bytes, unsigned alignment, Reg initial);

LLVMBasicBlockRef emit_new_block(Emitter *e);
void emit_continue_in(Emitter *e, LLVMBasicBlockRef block);
// Starts code that runs if `condition` holds, and returns the block for emit_end_if.
LLVMBasicBlockRef emit_if(Emitter *e, Reg condition);
LLVMBasicBlockRef emit_unlikely_if(Emitter *e, Reg condition); // whose code is placed out of the way
void emit_end_if(Emitter *e, LLVMBasicBlockRef end);
void emit_incoming(Emitter *e, Reg phi, Reg value);

// An if-else that makes values: begin it, emit the first arm, call emit_else, emit the second, and end it.
typedef struct {
  LLVMBasicBlockRef otherwise, end, first_exit;
  Regs first;
} Choice;

Choice emit_choice(Emitter *e, Reg condition);
Choice emit_likely_choice(Emitter *e, Reg condition); // whose other arm is placed out of the way
void emit_else(Emitter *e, Choice *choice, Regs first);
Regs emit_end_choice(Emitter *e, const Choice *choice, Regs second);

// A loop that runs at least once, with an i32 counter from zero.
typedef struct {
  LLVMBasicBlockRef before, body;
  Reg counter;
} CountedLoop;

CountedLoop emit_counted_loop(Emitter *e);
// Made straight after the loop begins; give it its next value with emit_incoming just before the end.
Reg emit_carried(Emitter *e, const CountedLoop *loop, Reg initial);
void emit_end_counted_loop(Emitter *e, const CountedLoop *loop, int64_t step, int64_t end);

// Inline PTX. `$0`, `$1`, ... are the outputs and then the inputs. It is convergent and stays in order, unless pure.
typedef struct {
  const char *code;
  Regs inputs;
  LLVMTypeRef output_type;
  size_t output_count;
  bool is_tied; // the first inputs are the outputs' earlier values
  bool is_pure;
} Assembly;

void emit_attribute(Emitter *e, Reg function_or_call, const char *name);
void emit_never_inline(Emitter *e, Reg function);

Regs emit_assembly(Emitter *e, Assembly assembly);
// `result` may be NULL.
PRINTF_LIKE(4) Reg emit_ptx(Emitter *e, LLVMTypeRef result, Regs inputs, const char *format, ...);
PRINTF_LIKE(4) Reg emit_pure_ptx(Emitter *e, LLVMTypeRef result, Regs inputs, const char *format, ...);
// The same bits, as a value of which LLVM knows nothing.
Reg emit_opaque_copy(Emitter *e, Reg value);
// "{$first, ...}", or "$first" alone for one operand that is no vector.
const char *emit_operand_list(Emitter *e, size_t first, size_t count, bool always_braced);

// Elements as PTX moves them: in words of 32 bits, or 64 for elements that wide. An element takes a byte at least.
Regs emit_pack(Emitter *e, Regs elements);
Regs emit_unpack(Emitter *e, Regs words, LLVMTypeRef element, size_t count);
int emit_element_bytes(LLVMTypeRef element);
// The suffix that moves `count` elements at once, such as ".v4.b32".
const char *emit_move_suffix(Emitter *e, LLVMTypeRef element, size_t count);
