#include "tile-run/Trace.h"

#include "Support/File.h"
#include "tile-run/Arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TileStatus tile_prepare_tracing(Tool *tool, Tracing *tracing) {
  if (!tracing->path && (tracing->ranges || tracing->bytes))
    return tile_usage_error(tool, "option '--trace-%s' needs --trace", tracing->ranges ? "ranges" : "bytes");
  if (!tracing->path)
    return TILE_OK;
  int ranges = TILE_TRACE_DEFAULT;
  TILE_TRY(tile_parse_choice(tool, "--trace-ranges", tracing->ranges ? tracing->ranges : "auto", "auto|always|never",
                             &ranges));
  const char *rest = tracing->bytes;
  uint32_t bytes = 0;
  if (rest && (!tile_take_count(&rest, UINT32_MAX, &bytes) || *rest || !bytes))
    return tile_usage_error(tool, "option '--trace-bytes' takes a number from 1 to %u, but got '%s'", UINT32_MAX,
                            tracing->bytes);
  if (strcmp(tracing->path, "-") != 0)
    TILE_TRY(tile_check_writable(tool->arena, tracing->path));
  TileTraceOptions options = {sizeof options, bytes, (TileTraceChoice)ranges};
  return tile_trace_session_create(tool->context, &options, &tracing->session);
}

TileStatus tile_trace_kernel(Tool *tool, Tracing *tracing, Device *device, DeviceKernel *kernel, const char *name,
                             const Image *image) {
  if (!tracing->session)
    return TILE_OK;
  Recording *recording = &tracing->recording;
  recording->kernel = name;
  if (device->options.kind == DEVICE_INTERP)
    TILE_TRY(tile_instrument_for_interpreter(tool->arena, (Module *)image->module, &recording->table));
  else
    TILE_TRY(tile_trace_table_parse(tool->arena, image->ptx.data, &recording->table));
  if (!recording->table)
    return tile_error(tool->context, NO_LOCATION, "'%s' has no events to trace%s", name,
                      image->module ? "" : "; make its PTX with tile-llc --trace");
  return tile_open_trace_buffer(device, kernel, tile_trace_capacity(tool->context), &tracing->buffer);
}

TileStatus tile_trace_next_launch(const Tracing *tracing) {
  return tracing->buffer.device ? tile_rewind_trace_buffer(&tracing->buffer, NULL) : TILE_OK;
}

static TileStatus collect(Tool *tool, Tracing *tracing) {
  TileStatus status = tile_close_trace_buffer(&tracing->buffer, TILE_OK, &tracing->recording);
  if (status == TILE_OK)
    status = tile_trace_deliver(tool->context, &tracing->recording);
  free(tracing->recording.records);
  return status;
}

TileStatus tile_write_trace(Tool *tool, Tracing *tracing) {
  if (!tracing->session)
    return TILE_OK;
  if (tracing->buffer.device)
    TILE_TRY(collect(tool, tracing));
  Bytes json;
  const char *summary = NULL;
  TILE_TRY(tile_trace_json(tracing->session, &json.data, &json.size));
  TILE_TRY(tile_trace_summary(tracing->session, &summary));
  TILE_TRY(tile_tool_write(tool, tracing->path, json));
  if (strcmp(tracing->path, "-") != 0)
    return tile_tool_write(tool, NULL, (Bytes){summary, strlen(summary)});
  (void)fputs(summary, stderr);
  return TILE_OK;
}
