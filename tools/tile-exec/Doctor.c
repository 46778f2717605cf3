#include "tile-exec/Doctor.h"

#include "Cache/DiskStore.h"
#include "Cache/Store.h"
#include "Common/Options.h"
#include "Driver/Toolchain.h"
#include "Driver/Version.h"
#include "Runtime/CudaDriver.h"
#include "Support/Api.h"
#include "Support/Process.h"
#include "Support/System.h"
#include "tile-exec/Clients.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_CUDA = 13 };

void tile_put_row(Text *report, const char *label, const char *format, ...) {
  tile_text_printf(report, "%-12s ", label);
  va_list arguments;
  va_start(arguments, format);
  tile_text_vprintf(report, format, arguments);
  va_end(arguments);
  tile_text_put(report, "\n");
}

static bool examine_gpu(Text *report) {
  const char *reason = NULL;
  const Cuda *cuda = tile_cuda_open(report->arena, &reason);
  if (!cuda) {
    tile_put_row(report, "driver", "%s", reason);
    tile_put_row(report, "GPU", "none: kernels can run on the interpreter and the simulator");
    return false;
  }
  char resolved[PATH_MAX]; // the file's real name ends in the driver's version
  const char *driver = tile_cuda_library_path(cuda);
  tile_put_row(report, "driver", "%s", driver && realpath(driver, resolved) ? resolved : "loaded");
  size_t count = 0;
  const Target *targets = tile_targets(&count);
  while (count && targets[count - 1].compute_capability != cuda->compute_capability)
    count--;
  tile_put_row(report, "GPU", "%s, sm_%d%s", cuda->gpu_name, cuda->compute_capability,
               count ? "" : ", which is none of the targets");
  return true;
}

static bool examine_ptxas(Text *report) {
  for (const char *const *path = tile_list_ptxas(report->arena, NULL); *path; path++) {
    ProcessResult result;
    bool has_run =
        tile_run_process(report->arena, (const char *[]){*path, "--version", NULL}, NULL, &result) == TILE_OK;
    const char *release = has_run ? strstr(result.output.data, "release ") : NULL;
    bool serves = release && strtol(release + strlen("release "), NULL, 10) >= OLDEST_CUDA;
    release = release ? release : "of no known release";
    tile_put_row(report, "ptxas", "%s, %.*s%s", *path, (int)strcspn(release, ",\n"), release,
                 serves ? "" : ", which will not do");
    if (serves)
      return true;
  }
  tile_put_row(report, "ptxas", "none of CUDA %d or later: run 'pip install nvidia-cuda-nvcc', or set CUDA_HOME",
               OLDEST_CUDA);
  return false;
}

static bool examine_libdevice(Text *report) {
  const char *path = tile_search_libdevice(report->arena);
  tile_put_row(report, "libdevice", "%s", path ? path : "not found: run 'pip install nvidia-nvvm', or set CUDA_HOME");
  return path != NULL;
}

static TileStatus describe_store(Arena *scratch, void *report) {
  TileStore *store = NULL;
  TILE_TRY(
      tile_store_open_in(scratch, tile_environment("TILE_CACHE_DIR"), (TileStoreOptions){.read_only = true}, &store));
  if (!tile_is_disk_store(store)) {
    tile_put_row(report, "cache", "%s", tile_store_name(store));
    return TILE_OK;
  }
  DiskListing listing;
  int error = tile_disk_store_list(scratch, store, &listing);
  if (error)
    return tile_fail_file(scratch, "list", tile_store_name(store), error);
  tile_put_row(report, "cache", "%s, %zu entries, %" PRIu64 " bytes", tile_store_name(store), listing.count,
               listing.bytes);
  return TILE_OK;
}

static void examine_cache(Tool *tool, Text *report) {
  char error[QUIET_ERROR_SIZE];
  if (tile_tool_cache_is_off())
    tile_put_row(report, "cache", "off, by TILE_CACHE");
  else if (tile_quietly(tool->context, describe_store, report, error) != TILE_OK)
    tile_put_row(report, "cache", "%s", error);
}

static void name_build(Text *report) {
  tile_put_row(report, "TileCodegen", "%s, build %s", tile_version(), tile_build_identity(report->arena));
}

void tile_describe_setup(Text *report, bool uses_gpu) {
  name_build(report);
  if (!uses_gpu)
    return;
  examine_gpu(report);
  examine_ptxas(report);
}

TileStatus tile_run_doctor(Tool *tool, const char *tileiras, const char *program) {
  Text report = {tool->arena};
  name_build(&report);
  tile_put_row(&report, "tileiras", "%s", tileiras);
  bool has_driver = examine_gpu(&report);
  bool has_ptxas = examine_ptxas(&report);
  bool has_libdevice = examine_libdevice(&report);
  examine_cache(tool, &report);
  TargetChanges changes;
  TILE_TRY(tile_parse_changes(tool, NULL, NULL, &changes));
  const char *switches = tile_describe_target_changes(tool->arena, &changes);
  if (*switches)
    tile_put_row(&report, "switches", "%s", switches + 1);
  const char *python = NULL;
  tile_point_python_at(tool, tileiras);
  bool python_is_ours = tile_describe_python(tool, tileiras, program, &python);
  tile_put_row(&report, "Python", "%s", python);
  TILE_TRY(tile_tool_write(tool, NULL, (Bytes){report.data, report.size}));
  const char *fault = NULL;
  if (!has_ptxas && !has_driver)
    fault = "no cubin can be made without ptxas or a GPU";
  else if (!has_libdevice)
    fault = "kernels that call mathematical functions cannot be compiled without libdevice";
  else if (!python_is_ours)
    fault = "cuTile Python would not use TileCodegen";
  return fault ? tile_fail(tool->context, TILE_ERROR_NOT_FOUND, NO_LOCATION, "%s", fault) : TILE_OK;
}
