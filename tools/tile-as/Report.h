// Errors and remarks in the forms that tileiras's clients parse.
#pragma once

#include "Common/Tool.h"

typedef enum { REMARK_PASSED, REMARK_MISSED, REMARK_ANALYSIS, REMARK_KIND_COUNT } RemarkKind;

// Sets of categories, in the order of REMARK_CATEGORIES.
typedef enum { CATEGORY_NONE, CATEGORY_MEMORY, CATEGORY_TENSOR_CORE, CATEGORY_ALL } Categories;
#define REMARK_CATEGORIES "none|memory|tensorcore|all"

typedef struct {
  unsigned wanted[REMARK_KIND_COUNT]; // Categories
  bool as_yaml;
  Text yaml;
} Report;

// A TileDiagnosticHandler whose data is a Report. Only remarks use it, as it is gone when memory has run out.
void tile_report_for_client(const TileDiagnostic *diagnostic, void *data);
