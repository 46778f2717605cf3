// vprintf: a format, and a buffer with each argument at its natural alignment.
#include "Sim/Machine.h"

#include <string.h>

enum { WIDEST_FIELD = 4096 };

typedef struct {
  Warp *warp;
  uint32_t lane;
  uint64_t next_argument;
  const char *format;
  Text output;
} Printer;

// At most `most` bytes, unless that is negative.
static const char *read_bytes(Warp *warp, uint32_t lane, Arena *arena, uint64_t address, int most) {
  Text text = {arena};
  Accessor accessor = tile_sim_accessor(warp, AGENT_THREAD, lane, 0);
  for (char byte; address && text.size != (size_t)most && tile_sim_read(&accessor, address, &byte, 1, 1) && byte;
       address++)
    tile_text_append(&text, &byte, 1);
  return tile_text_string(&text);
}

const char *tile_sim_read_string(Warp *warp, uint32_t lane, Arena *arena, uint64_t address) {
  return read_bytes(warp, lane, arena, address, -1);
}

static uint64_t take_argument(Printer *printer, uint32_t size) {
  uint64_t address = (printer->next_argument + size - 1) / size * size;
  const char *bytes = tile_sim_locate(printer->warp, printer->lane, address, size, 1);
  uint64_t value = 0;
  if (bytes)
    memcpy(&value, bytes, size);
  printer->next_argument = address + size;
  return value;
}

static int take_field(Printer *printer) {
  int64_t value = 0;
  if (*printer->format == '*') {
    printer->format++;
    return (int)larger(smaller((int32_t)take_argument(printer, 4), WIDEST_FIELD), -WIDEST_FIELD);
  }
  while (*printer->format >= '0' && *printer->format <= '9')
    value = smaller(value * 10 + (*printer->format++ - '0'), WIDEST_FIELD);
  return (int)value;
}

// The host's printf sees only flags and a conversion that have been checked here.
static void print_conversion(Printer *printer) {
  Text *output = &printer->output;
  const char *start = printer->format;
  int flag_count = (int)strspn(start + 1, "-+ #0");
  const char *prefix = tile_format(output->arena, "%.*s*.*", flag_count + 1, start);
  printer->format += flag_count + 1;
  int width = take_field(printer);
  int precision = -1;
  if (*printer->format == '.') {
    printer->format++;
    precision = take_field(printer);
  }
  size_t shorts = strspn(printer->format, "h");
  size_t longs = strspn(printer->format, "lzjt");
  printer->format += shorts + longs;
  int bits = longs ? 64 : 32 >> smaller((int64_t)shorts, 2);
  char conversion = *printer->format;
  printer->format += conversion != 0;
  if (conversion && strchr("diouxX", conversion)) {
    uint64_t value = take_argument(printer, longs ? 8 : 4) & low_mask(bits);
    tile_text_printf(output, tile_format(output->arena, "%sll%c", prefix, conversion), width, precision,
                     strchr("di", conversion) ? (long long)sign_extend(value, bits) : (long long)value);
  } else if (conversion && strchr("aAeEfFgG", conversion)) {
    tile_text_printf(output, tile_format(output->arena, "%s%c", prefix, conversion), width, precision,
                     tile_float_decode(FLOAT_F64, take_argument(printer, 8)));
  } else if (conversion == 'c') {
    tile_text_printf(output, tile_format(output->arena, "%sc", prefix), width, -1, (int)take_argument(printer, 4));
  } else if (conversion == 's' || conversion == 'p') {
    uint64_t value = take_argument(printer, 8);
    const char *string = conversion == 'p' ? tile_format(output->arena, "0x%llx", (unsigned long long)value)
                         : value           ? read_bytes(printer->warp, printer->lane, output->arena, value, precision)
                                           : "(null)";
    tile_text_printf(output, tile_format(output->arena, "%ss", prefix), width, precision, string);
  } else {
    tile_text_append(output, start, conversion == '%' ? 1 : (size_t)(printer->format - start));
  }
}

void tile_sim_print(Warp *warp, uint32_t lane, uint64_t format, uint64_t arguments) {
  const SimLaunch *launch = warp->block->machine->launch;
  Arena *arena = tile_arena_create(warp->block->kernel->context);
  Printer printer = {warp, lane, arguments, tile_sim_read_string(warp, lane, arena, format), {arena}};
  while (*printer.format) {
    if (*printer.format == '%')
      print_conversion(&printer);
    else
      tile_text_append(&printer.output, printer.format++, 1);
  }
  if (launch->print && warp->block->status == TILE_OK)
    launch->print((Bytes){tile_text_string(&printer.output), printer.output.size}, launch->print_data);
  tile_arena_destroy(arena);
}
