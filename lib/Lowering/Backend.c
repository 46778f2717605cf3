// LLVM's part: libdevice, a short pipeline of clean-ups, and NVPTX. The passes have made the decisions that matter and
// ptxas will schedule, so LLVM's own optimiser would only cost time.
#include "Lowering/Module.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <string.h>

#define TRIPLE "nvptx64-nvidia-cuda"

// A longer library function is called, not copied for each element.
enum { MOST_INLINED_INSTRUCTIONS = 4096, SHORT_FUNCTION = 96, MOST_INTERNAL_CALLS = 256 };

static void initialise_llvm(void) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
}

static TileContext *context_of(const LoweredModule *lowered) {
  return tile_arena_context(lowered->e->arena);
}

// Takes LLVM's message, and frees it.
static TileStatus fail(const LoweredModule *lowered, const char *stage, char *message) {
  tile_report(context_of(lowered), TILE_SEVERITY_ERROR, NO_LOCATION, "internal error: %s: %s", stage,
              message ? message : "");
  LLVMDisposeMessage(message);
  return TILE_ERROR_INTERNAL;
}

// Without a handler, LLVM prints an error and exits.
static void report_from_llvm(LLVMDiagnosticInfoRef info, void *context) {
  if (LLVMGetDiagInfoSeverity(info) != LLVMDSError)
    return;
  char *message = LLVMGetDiagInfoDescription(info);
  tile_report(context, TILE_SEVERITY_ERROR, NO_LOCATION, "LLVM: %s", message);
  LLVMDisposeMessage(message);
}

static void dispose_machine(void *machine) {
  LLVMDisposeTargetMachine(machine);
}

TileStatus lower_create_machine(LoweredModule *lowered) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, initialise_llvm);
  LLVMTargetRef nvptx = NULL;
  char *message = NULL;
  if (LLVMGetTargetFromTriple(TRIPLE, &nvptx, &message))
    return fail(lowered, "LLVM has no NVPTX target", message);
  const Target *target = lowered->target;
  const char *cpu = target->llvm_stand_in ? target->llvm_stand_in : target->ptx_name;
  // At no optimisation, NVPTX would copy the registers of products in flight.
  lowered->machine = LLVMCreateTargetMachine(nvptx, TRIPLE, cpu, "+ptx90", LLVMCodeGenLevelLess, LLVMRelocDefault,
                                             LLVMCodeModelDefault);
  tile_arena_defer(lowered->e->arena, dispose_machine, lowered->machine);
  LLVMSetTargetMachineAsmVerbosity(lowered->machine, false);
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(lowered->machine);
  LLVMSetModuleDataLayout(lowered->e->module, layout);
  LLVMDisposeTargetData(layout);
  LLVMSetTarget(lowered->e->module, TRIPLE);
  LLVMContextSetDiagnosticHandler(lowered->e->context, report_from_llvm, context_of(lowered));
  return TILE_OK;
}

static bool is_from_libdevice(Reg function) {
  size_t size = 0;
  return strncmp(LLVMGetValueName2(function, &size), "__nv_", strlen("__nv_")) == 0;
}

bool tile_lowered_needs_libdevice(const LoweredModule *lowered) {
  for (Reg function = LLVMGetFirstFunction(lowered->e->module); function; function = LLVMGetNextFunction(function))
    if (is_from_libdevice(function) && LLVMIsDeclaration(function))
      return true;
  return false;
}

static TileStatus run_pipeline(LoweredModule *lowered, const char *pipeline) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(lowered->e->module, pipeline, lowered->machine, options);
  LLVMDisposePassBuilderOptions(options);
  if (!error)
    return TILE_OK;
  char *message = LLVMGetErrorMessage(error);
  char *copy = LLVMCreateMessage(message);
  LLVMDisposeErrorMessage(message);
  return fail(lowered, "LLVM's passes", copy);
}

static bool is_library_body(Reg function) {
  return !LLVMIsDeclaration(function) && LLVMGetFunctionCallConv(function) != LLVMPTXKernelCallConv;
}

static void choose_inlining(Emitter *e, Reg function) {
  size_t size = lower_function_size(function);
  size_t calls = 0;
  for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
    calls++;
  if (size * calls <= (size <= SHORT_FUNCTION ? MOST_INSTRUCTIONS / 4 : MOST_INLINED_INSTRUCTIONS))
    return;
  emit_never_inline(e, function);
  // At each call of an internal function, NVPTX visits all the others.
  if (calls > MOST_INTERNAL_CALLS)
    LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
}

// The library is read lazily and its functions are made discardable, so only those that are called are parsed.
TileStatus tile_link_libdevice(LoweredModule *lowered, const char *path, Bytes bitcode) {
  Emitter *e = lowered->e;
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode.data, bitcode.size, path, false);
  LLVMModuleRef library = NULL;
  if (LLVMGetBitcodeModuleInContext2(e->context, buffer, &library)) {
    LLVMDisposeMemoryBuffer(buffer);
    return tile_error(context_of(lowered), NO_LOCATION, "'%s' is not libdevice's bitcode", path);
  }
  LLVMSetTarget(library, TRIPLE);
  LLVMSetModuleDataLayout(library, LLVMGetModuleDataLayout(e->module));
  for (Reg function = LLVMGetFirstFunction(library); function; function = LLVMGetNextFunction(function))
    if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage)
      LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
  if (LLVMLinkModules2(e->module, library) || tile_lowered_needs_libdevice(lowered))
    return tile_error(context_of(lowered), NO_LOCATION, "'%s' does not supply the functions of libdevice", path);

  for (Reg function = LLVMGetFirstFunction(e->module); function; function = LLVMGetNextFunction(function))
    if (is_library_body(function))
      LLVMSetLinkage(function, LLVMInternalLinkage);
  TILE_TRY(run_pipeline(
      lowered, "nvvm-reflect,function(sroa,instsimplify,simplifycfg<no-simplify-cond-branch;no-speculate-blocks>)"));
  for (Reg function = LLVMGetFirstFunction(e->module); function; function = LLVMGetNextFunction(function))
    if (is_library_body(function))
      choose_inlining(e, function);
  return run_pipeline(lowered, "always-inline,globaldce");
}

TileStatus tile_optimize_lowered(LoweredModule *lowered, int opt_level) {
  char *message = NULL;
  if (LLVMVerifyModule(lowered->e->module, LLVMReturnStatusAction, &message))
    return fail(lowered, "the lowering made invalid LLVM IR", message);
  LLVMDisposeMessage(message);
  // Even -O0 merges equal instructions: NVPTX's strength reduction can take seconds over a few hundred repeats.
  TILE_TRY(run_pipeline(lowered, opt_level ? "function(mem2reg,early-cse,adce)" : "function(mem2reg,early-cse)"));
  for (Reg function = LLVMGetFirstFunction(lowered->e->module); function; function = LLVMGetNextFunction(function))
    lower_ease_long_code(lowered->e, function);
  return TILE_OK;
}

static void dispose_message(void *message) {
  LLVMDisposeMessage(message);
}

Bytes tile_print_lowered(const LoweredModule *lowered, Arena *arena) {
  char *text = LLVMPrintModuleToString(lowered->e->module);
  tile_arena_defer(lowered->e->arena, dispose_message, text);
  return (Bytes){tile_duplicate_string(arena, text, strlen(text)), strlen(text)};
}

static void dispose_buffer(void *buffer) {
  LLVMDisposeMemoryBuffer(buffer);
}

// LLVM's header ends with the line that names the stand-in.
static const char *with_own_header(const LoweredModule *lowered, const char *ptx) {
  const Target *target = lowered->target;
  const char *body = strchr(strstr(ptx, ".target "), '\n');
  return tile_format(lowered->e->arena, ".version 9.%d\n.target %s%s", target->ptx_minor, target->ptx_name, body);
}

TileStatus tile_emit_ptx(LoweredModule *lowered, Arena *arena, Bytes *ptx) {
  char *message = NULL;
  LLVMMemoryBufferRef buffer = NULL;
  if (LLVMTargetMachineEmitToMemoryBuffer(lowered->machine, lowered->e->module, LLVMAssemblyFile, &message, &buffer))
    return fail(lowered, "NVPTX", message);
  tile_arena_defer(lowered->e->arena, dispose_buffer, buffer);
  const char *text = LLVMGetBufferStart(buffer); // LLVM terminates its buffers
  if (lowered->target->llvm_stand_in)
    text = with_own_header(lowered, text);
  *ptx = lower_rewrite_ptx(lowered->e->arena, arena, text);
  return TILE_OK;
}
