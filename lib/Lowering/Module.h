// What the lowering of a module and LLVM's back end share.
#pragma once

#include "Lowering/Lowering.h"
#include "Lowering/Ptx.h"

#include <llvm-c/TargetMachine.h>

struct LoweredModule {
  Emitter *e;
  const Target *target;
  LLVMTargetMachineRef machine;
  Map globals; // by name
  Map kernels; // from an entry to its Lowering
  struct LineInfo *lines;
};

TILE_CHECKED TileStatus lower_create_machine(LoweredModule *lowered);
void lower_entry(LoweredModule *lowered, const Op *entry);
bool lower_knows(OpKind kind);

size_t lower_function_size(Reg function);
void lower_ease_long_code(Emitter *e, Reg function);
Bytes lower_rewrite_ptx(Arena *scratch, Arena *arena, const char *ptx);

struct LineInfo *lower_open_line_info(Emitter *e);
void lower_close_line_info(struct LineInfo *lines);
void lower_begin_function_lines(Lowering *l);
void lower_set_line(Lowering *l, const Op *op);
