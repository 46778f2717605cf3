// Host functions as text, whole or in the pieces that messages quote.
#pragma once

#include "Asm/Printer.h"
#include "IR/Host.h"

void tile_print_host_function(Printer *printer, const HostFunction *function);

// "host.func @f(%x: tensor<f32[N]>)"
const char *tile_host_header_text(Arena *arena, const HostFunction *function);
const char *tile_host_expression_text(Arena *arena, const HostExpression *expression);
