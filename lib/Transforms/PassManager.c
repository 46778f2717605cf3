#include "Transforms/PassManager.h"

#include "IR/Verifier.h"
#include "Support/System.h"
#include "Transforms/Pass.h"
#include "Transforms/Phases.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 2 };

typedef struct {
  PassInfo info;
  TileStatus (*run)(Pass *pass);
  Phases after, before;
  bool is_for_module, checks_own_options;
  const char *options[MOST_OPTIONS + 1];
} Registered;

static const Registered passes[] = {
#define TILE_PASS(function, name, after, before, summary, ...)                                                         \
  {{name, summary}, tile_pass_##function, after, before, __VA_ARGS__},
#include "Transforms/Passes.def"
};

// Passes that only add speed return at once at -O0.
static const char default_pipeline[] =
    "expand-ops,canonicalize,cse,dce,raise-accesses,unroll-rereads,canonicalize,cse,dce,"
    "merge-loads,mark-updates,split-mmas,split-tiles,licm,skip-masks,make-persistent,licm,"
    "select-mmas,canonicalize,cse,dce,unroll-mmas,canonicalize,dce,"
    "schedule,expand-schedule,form-clusters,synchronize,canonicalize,licm,cse,dce,"
    "assign-layouts,dce,allocate-tensor-memory,allocate-shared,insert-barriers,ping-pong,prefetch-first-tiles";

const PassInfo *tile_pass_info(size_t index) {
  return index < COUNT_OF(passes) ? &passes[index].info : NULL;
}

int64_t tile_pass_option(const Pass *pass, const char *key, int64_t fallback) {
  size_t size = strlen(key);
  const char *text = pass->options.data;
  for (size_t at = 0; at + size < pass->options.size; at++)
    if ((at == 0 || strchr(", ", text[at - 1])) && memcmp(text + at, key, size) == 0 && text[at + size] == '=')
      return strtoll(text + at + size + 1, NULL, 10);
  return fallback;
}

void tile_remark(const Op *op, TileSeverity severity, const char *name, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tile_report_list(op->module->context, severity, name, tile_op_source(op), format, arguments);
  va_end(arguments);
}

static TileStatus run_once(const Registered *registered, Pass pass) {
  pass.arena = tile_arena_create(pass.module->context);
  TileStatus status = registered->run(&pass);
  tile_arena_destroy(pass.arena);
  return status;
}

static TileStatus refuse_option(Module *module, const char *pass, const char *const *keys, Bytes key) {
  Text known = {module->arena};
  for (const char *const *each = keys; *each; each++)
    tile_text_printf(&known, "%s%s", known.size ? ", " : "", *each);
  return tile_error(module->context, NO_LOCATION, "the pass '%s' has no option '%.*s'; it takes %s", pass,
                    (int)key.size, key.data, known.size ? known.data : "none");
}

// `text` is followed by its closing brace.
static TileStatus check_options(Module *module, const char *pass, const char *const *keys, Bytes text) {
  for (size_t at = 0; at < text.size && (at += strspn(text.data + at, ", ")) < text.size;) {
    Bytes key = {text.data + at, strcspn(text.data + at, "=, }")};
    const char *const *known = keys;
    while (*known && !tile_bytes_equal(key, *known))
      known++;
    if (!*known)
      return refuse_option(module, pass, keys, key);
    const char *number = key.data + key.size;
    number += strncmp(number, "=-", 2) == 0 ? 2 : *number == '=';
    size_t digits = strspn(number, "0123456789");
    if (!digits || !strchr(", }", number[digits]))
      return tile_error(module->context, NO_LOCATION, "expected '%s=' and an integer in the options of the pass '%s'",
                        *known, pass);
    at = (size_t)(number + digits - text.data);
  }
  return TILE_OK;
}

static TileStatus run_pass(Module *module, const Registered *registered, Bytes options, const PassSettings *settings) {
  if (!registered->checks_own_options)
    TILE_TRY(check_options(module, registered->info.name, registered->options, options));
  double start = tile_monotonic_seconds();
  if (registered->is_for_module)
    TILE_TRY(run_once(registered, (Pass){module, NULL, NULL, settings->target, settings, options}));
  FOR_EACH_OP (entry, &module->body) {
    if (!entry->regions.count || registered->is_for_module)
      continue;
    Target target = *settings->target;
    if (tile_op_integer(entry, ATTR_FALLBACK) >= FALLBACK_ONE_SLOT)
      target.features &= ~(Features)FEATURE_TCGEN05;
    if (settings->verify_each)
      TILE_TRY(tile_check_phase(&target, entry, registered->info.name, registered->after, registered->before));
    TILE_TRY(run_once(registered, (Pass){module, entry, NULL, &target, settings, options}));
  }
  if (settings->after_pass)
    settings->after_pass(registered->info.name, module, tile_monotonic_seconds() - start, settings->data);
  if (settings->verify_each && tile_verify_module(module) != TILE_OK)
    return tile_fail(module->context, TILE_ERROR_INTERNAL, module->location,
                     "internal error: the pass '%s' made invalid IR", registered->info.name);
  return TILE_OK;
}

static TileStatus run_default(Module *module, const PassSettings *settings) {
  bool is_traced = module->context->settings.session;
  TILE_TRY(tile_run_passes(module, is_traced ? "" : "strip-trace", settings));
  TILE_TRY(tile_run_passes(module, default_pipeline, settings));
  return tile_run_passes(module, is_traced ? "instrument" : "", settings);
}

static TileStatus run_named(Module *module, Bytes name, Bytes options, const PassSettings *settings) {
  if (tile_bytes_equal(name, "default")) {
    TILE_TRY(check_options(module, "default", (const char *[]){NULL}, options));
    return run_default(module, settings);
  }
  for (size_t i = 0; i < COUNT_OF(passes); i++)
    if (tile_bytes_equal(name, passes[i].info.name))
      return run_pass(module, &passes[i], options, settings);
  return tile_error(module->context, NO_LOCATION, "unknown pass '%.*s'", (int)name.size, name.data);
}

TileStatus tile_run_passes(Module *module, const char *pipeline, const PassSettings *settings) {
  while (*pipeline) {
    Bytes name = {pipeline, strcspn(pipeline, ",{")};
    Bytes options = {0};
    pipeline += name.size;
    if (*pipeline == '{') {
      options = (Bytes){pipeline + 1, strcspn(pipeline + 1, "}")};
      if (!options.data[options.size])
        return tile_error(module->context, NO_LOCATION, "expected '}' after the options of the pass '%.*s'",
                          (int)name.size, name.data);
      pipeline += options.size + 2;
    }
    TILE_TRY(run_named(module, name, options, settings));
    pipeline += *pipeline == ',';
  }
  return TILE_OK;
}
