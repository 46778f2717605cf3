// A short report on each kernel, for people: what it uses, what it loses, and which instructions it got.
#pragma once

#include "Common/Tool.h"
#include "Runtime/Code.h"

TILE_CHECKED TileStatus tile_report_on_kernels(Tool *tool, const Module *module, const Compiler *compiler,
                                               Bytes *report);
