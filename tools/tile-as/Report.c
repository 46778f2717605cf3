#include "tile-as/Report.h"

#include "Support/Utf8.h"

#include <string.h>

// YAML is Unicode, so a byte that is no UTF-8 becomes the character of that number.
static void put_yaml_string(Text *yaml, const char *text) {
  tile_text_put(yaml, "\"");
  for (Bytes rest = {text, strlen(text)}; rest.size;) {
    size_t size = strchr("\"\\", *rest.data) ? 0 : tile_utf8_printable_size(rest);
    if (size)
      tile_text_append(yaml, rest.data, size);
    else
      tile_text_printf(yaml, "\\x%02X", (unsigned char)*rest.data);
    rest = (Bytes){rest.data + size + !size, rest.size - size - !size};
  }
  tile_text_put(yaml, "\"");
}

static void put_yaml(Text *yaml, const TileDiagnostic *remark, RemarkKind kind, Categories category) {
  static const char *const tags[] = {"Passed", "Failure", "Analysis"};
  tile_text_printf(yaml, "--- !%s\nPass:            %s\nName:            %s\n", tags[kind],
                   category == CATEGORY_MEMORY ? "Memory" : "Tensor-core", remark->name ? remark->name : "Remark");
  if (remark->file && remark->line) {
    tile_text_put(yaml, "DebugLoc:        { File: ");
    put_yaml_string(yaml, remark->file);
    tile_text_printf(yaml, ", Line: %u, Column: %u }\n", remark->line, remark->column);
  }
  tile_text_put(yaml, "Args:\n  - Remark:      ");
  put_yaml_string(yaml, remark->message);
  tile_text_put(yaml, "\n...\n");
}

// tileiras has just two categories. Our remarks on MMAs say so in their names, and the rest are about where data
// is.
static Categories category_of(const char *name) {
  bool is_on_mmas = strstr(name, "MMA") || strstr(name, "TensorCore") || strstr(name, "Overlap");
  return is_on_mmas ? CATEGORY_TENSOR_CORE : CATEGORY_MEMORY;
}

static void report_remark(Report *report, const TileDiagnostic *diagnostic) {
  const char *name = diagnostic->name ? diagnostic->name : "";
  RemarkKind kind = diagnostic->severity == TILE_SEVERITY_MISSED ? REMARK_MISSED : REMARK_PASSED;
  if (strcmp(name, "ResourceUse") == 0)
    kind = REMARK_ANALYSIS;
  if (!(report->wanted[kind] & category_of(name)))
    return;
  if (report->as_yaml)
    put_yaml(&report->yaml, diagnostic, kind, category_of(name));
  else
    tile_tool_print_diagnostic(report->tool, diagnostic);
}

static void report_warning(Report *report, TileDiagnostic warning) {
  if (report->hides_warnings)
    return;
  report->has_failed |= report->warnings_are_errors;
  warning.severity = report->warnings_are_errors ? TILE_SEVERITY_ERROR : TILE_SEVERITY_WARNING;
  tile_tool_print_diagnostic(report->tool, &warning);
}

// Errors are not in tileiras's form, `loc("file":line:col): error: text`, since cuTile Python cannot print those.
void tile_report_for_client(const TileDiagnostic *diagnostic, void *data) {
  Report *report = data;
  if (diagnostic->severity >= TILE_SEVERITY_MISSED)
    report_remark(report, diagnostic);
  else if (diagnostic->severity == TILE_SEVERITY_WARNING)
    report_warning(report, *diagnostic);
  else
    tile_tool_print_diagnostic(report->tool, diagnostic);
}
