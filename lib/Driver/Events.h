// The events that the instrument pass has numbered.
#pragma once

#include "IR/Trace.h"
#include "Trace/Table.h"

// NULL if there are none. The table copies the names into `arena`.
const TraceTable *tile_tabulate_events(Arena *arena, const Module *module);
