// Keeps Blackwell's instructions to the forms of CheckedForms.def, and notes which of them a launch uses.
#include "Sim/Machine.h"

#include <stdio.h>
#include <string.h>

static bool is_checked(const char *name) {
  static const char *const names[] = {
#define FORM(name) name,
#include "Sim/CheckedForms.def"
#undef FORM
  };
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (!strcmp(name, names[i]))
      return true;
  return false;
}

bool tile_sim_use_form(Warp *warp, uint32_t lane, const char *format, ...) {
  Machine *machine = warp->block->machine;
  char name[128];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(name, sizeof name, format, arguments);
  va_end(arguments);
  if (tile_map_get_bytes(&machine->used_forms, name, strlen(name)))
    return true;
  if (!is_checked(name) && machine->launch->waiver != SIM_WAIVE_CHECKED_FORMS) {
    tile_sim_fault(warp, lane, "unchecked form: '%s' is not among those that were checked on Triton's PTX", name);
    return false;
  }
  tile_map_put_bytes(machine->arena, &machine->used_forms, name, strlen(name), machine);
  if (machine->stats)
    tile_text_printf(&machine->stats->forms, "form: %s\n", name);
  return true;
}
