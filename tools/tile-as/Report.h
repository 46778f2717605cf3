// Warnings and remarks as the options of tileiras ask for them.
#pragma once

#include "Common/Tool.h"

typedef enum { REMARK_PASSED, REMARK_MISSED, REMARK_ANALYSIS, REMARK_KIND_COUNT } RemarkKind;

// Sets of categories, in the order of REMARK_CATEGORIES.
typedef enum { CATEGORY_NONE, CATEGORY_MEMORY, CATEGORY_TENSOR_CORE, CATEGORY_ALL } Categories;
#define REMARK_CATEGORIES "none|memory|tensorcore|all"

typedef struct {
  const Tool *tool;
  bool hides_warnings, warnings_are_errors;
  bool has_failed;                    // by such a warning
  unsigned wanted[REMARK_KIND_COUNT]; // Categories
  bool as_yaml;
  Text yaml;
} Report;

// A TileDiagnosticHandler whose data is a Report. That must outlive the arenas, which go when memory runs out.
void tile_report_for_client(const TileDiagnostic *diagnostic, void *data);
