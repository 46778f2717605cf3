#include "Common/Report.h"

#include "Driver/Toolchain.h"
#include "Layout/Layout.h"
#include "Support/Bits.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BLOCKS = 32 };

// The remarks that a report shows, the costliest first. The rest are about choices that users cannot change.
static const char *const losses[] = {"RegisterSpill", "SerializedMMAs", "NoTensorCores", "Fallback",
                                     "SlowMMA",       "NotPipelined",   "NoProducer",    "NoTMA",
                                     "NarrowAccess",  "NotOverlapped",  "SplitTile",     "HintNotMet"};
static const char *const facts[] = {"LoopBound", "MMA", "Access"};

typedef struct {
  Tool *tool;
  VECTOR(TileDiagnostic) remarks;
  Map said; // lines and advice
  Text text;
} Reporter;

static void keep_remark(const TileDiagnostic *diagnostic, void *data) {
  Reporter *reporter = data;
  Arena *arena = reporter->tool->arena;
  if (diagnostic->severity < TILE_SEVERITY_MISSED) {
    tile_tool_print_diagnostic(reporter->tool, diagnostic);
  } else if (diagnostic->name) {
    TileDiagnostic copy = *diagnostic;
    copy.message = tile_format(arena, "%s", diagnostic->message);
    copy.file = diagnostic->file ? tile_format(arena, "%s", diagnostic->file) : NULL;
    VECTOR_PUSH(arena, &reporter->remarks, copy);
  }
}

static bool is_news(Reporter *reporter, const char *words) {
  if (tile_map_get_bytes(&reporter->said, words, strlen(words)))
    return false;
  tile_map_put_bytes(reporter->tool->arena, &reporter->said, words, strlen(words), words);
  return true;
}

static const char *place_of(Arena *arena, const TileDiagnostic *remark) {
  if (!remark->file || !remark->line)
    return "";
  const char *slash = strrchr(remark->file, '/');
  return tile_format(arena, "%s:%u: ", slash ? slash + 1 : remark->file, remark->line);
}

// A remark ends with its advice, after a semicolon. One change often mends several losses, and is given once.
static void put_remarks(Reporter *reporter, const char *name, const char *label) {
  for (size_t i = 0; i < reporter->remarks.count; i++) {
    const TileDiagnostic *remark = &reporter->remarks.items[i];
    if (strcmp(remark->name, name) != 0)
      continue;
    const char *advice = strstr(remark->message, "; ");
    const char *line =
        tile_format(reporter->tool->arena, "%s%s", place_of(reporter->tool->arena, remark), remark->message);
    if (is_news(reporter, advice ? advice : line))
      tile_text_printf(&reporter->text, "  %s%s\n", label, line);
  }
}

static int64_t blocks_on_an_sm(const Target *target, const KernelInfo *kernel, int64_t registers) {
  int64_t threads = round_up(kernel->threads, WARP_SIZE);
  int64_t by_registers = SM_REGISTERS / (threads * round_up(larger(registers, 1), REGISTER_STEP));
  int64_t by_memory = target->sm_shared_bytes / (kernel->shared_bytes + RESERVED_SHARED_BYTES);
  return smaller(smaller(by_registers, by_memory), smaller(target->sm_threads / threads, MOST_BLOCKS));
}

static void put_resources(Reporter *reporter, const Target *target, const KernelInfo *kernel, const char *log) {
  const char *used = log ? strstr(log, ": Used ") : NULL;
  tile_text_printf(&reporter->text, "%s, for %s: %d threads, %.1f KiB of shared memory", kernel->name, target->name,
                   kernel->threads, kernel->shared_bytes / 1024.0);
  if (!used) {
    tile_text_put(&reporter->text, "; registers are not known without ptxas\n");
    return;
  }
  long registers = strtol(used + strlen(": Used "), NULL, 10);
  int blocks = (int)blocks_on_an_sm(target, kernel, registers);
  bool spills = false;
  for (size_t i = 0; i < reporter->remarks.count; i++)
    spills |= strcmp(reporter->remarks.items[i].name, "RegisterSpill") == 0;
  tile_text_printf(&reporter->text, ", %ld registers%s, %d block%s to an SM\n", registers, spills ? "" : ", no spills",
                   blocks, blocks == 1 ? "" : "s");
}

// Remarks do not say whose they are, so each entry is compiled alone.
static TileStatus report_on_entry(Reporter *reporter, Module *alone, const Op *entry, const Compiler *compiler) {
  Arena *arena = reporter->tool->arena;
  const CompileOptions *options = &compiler->options;
  for (Op *op = alone->body.first, *next = NULL; op; op = next) {
    next = op->next;
    if (op->kind == OP_ENTRY && strcmp(tile_op_string(op, ATTR_NAME), tile_op_string(entry, ATTR_NAME)) != 0)
      tile_op_erase(op);
  }
  Compiled compiled;
  Assembled assembled = {0};
  TILE_TRY(tile_compile_to_ptx(alone, options, arena, &compiled));
  TileStatus status =
      tile_run_ptxas(arena, compiled.ptx, &(AssembleOptions){options->target, .ptxas = compiler->ptxas}, &assembled);
  if (status != TILE_OK && status != TILE_ERROR_NOT_FOUND)
    return status;
  if (status == TILE_OK)
    tile_report_assembler_log(reporter->tool->context, assembled.log);
  put_resources(reporter, options->target, &compiled.kernels.items[0], status == TILE_OK ? assembled.log : NULL);
  for (size_t i = 0; i < COUNT_OF(losses); i++)
    put_remarks(reporter, losses[i], "slow: ");
  for (size_t i = 0; i < COUNT_OF(facts); i++)
    put_remarks(reporter, facts[i], "");
  return TILE_OK;
}

TileStatus tile_report_on_kernels(Tool *tool, const Module *module, const Compiler *compiler, Bytes *report) {
  Reporter reporter = {tool, .text = {tool->arena}};
  tool->handler = keep_remark;
  tool->handler_data = &reporter;
  TileStatus status = TILE_OK;
  for (const Op *op = module->body.first; op && status == TILE_OK; op = op->next) {
    if (op->kind != OP_ENTRY)
      continue;
    reporter.remarks.count = 0;
    reporter.said = (Map){0};
    Module *alone = tile_module_clone(module);
    status = report_on_entry(&reporter, alone, op, compiler);
    tile_module_destroy(alone);
  }
  tool->handler = NULL;
  *report = (Bytes){reporter.text.data, reporter.text.size};
  return status;
}
