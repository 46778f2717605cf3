// Branches, calls and the end of a thread.
#include "Sim/Decoder.h"
#include "Sim/Machine.h"

#include <string.h>

static void execute_branch(Warp *warp, const Instruction *instruction, Lanes lanes) {
  tile_sim_jump(warp, lanes, instruction->target);
}

// The target is the head of a table of branches.
static void execute_indexed_branch(Warp *warp, const Instruction *instruction, Lanes lanes) {
  const Instruction *head = &warp->block->kernel->instructions.items[instruction->target];
  uint32_t count = head->execute == execute_branch ? (uint32_t)head->count : 0;
  FOR_EACH_LANE (lane, lanes) {
    uint32_t index = (uint32_t)row_of(warp, instruction, 0)[lane];
    if (index < count)
      tile_sim_jump(warp, 1U << lane, instruction->target + 1 + index);
    else
      tile_sim_fault(warp, lane, "expected an index below %u, found %u", count, index);
  }
}

static char *frame_of(const Warp *warp, uint32_t lane) {
  return warp->local + lane * warp->block->kernel->local_size;
}

static void copy_values(char *frame, const Extents *to, const Extents *from) {
  for (size_t i = 0; i < to->count && i < from->count; i++)
    memmove(frame + to->items[i].address, frame + from->items[i].address,
            smaller(to->items[i].size, from->items[i].size));
}

static uint64_t argument_of(const Warp *warp, uint32_t lane, const Call *call, size_t index) {
  uint64_t value = 0;
  if (index < call->arguments.count) {
    Extent extent = call->arguments.items[index];
    memcpy(&value, frame_of(warp, lane) + extent.address, smaller(extent.size, sizeof value));
  }
  return value;
}

static void fail_assertion(Warp *warp, uint32_t lane, const Call *call) {
  Arena *arena = warp->block->arena;
  const char *message = tile_sim_read_string(warp, lane, arena, argument_of(warp, lane, call, 0));
  const char *file = tile_sim_read_string(warp, lane, arena, argument_of(warp, lane, call, 1));
  tile_sim_fault(warp, lane, "assertion failed at %s:%u: %s", file, (uint32_t)argument_of(warp, lane, call, 2),
                 message);
}

static void enter(Warp *warp, uint32_t lane, const Call *call) {
  uint64_t *return_address = &warp->rows[call->callee->return_row][lane];
  if (*return_address)
    tile_sim_fault(warp, lane, "the simulator does not support recursion, as in this call of '%s'", call->callee->name);
  *return_address = warp->running.next;
  copy_values(frame_of(warp, lane), &call->callee->parameters, &call->arguments);
}

static void execute_call(Warp *warp, const Instruction *instruction, Lanes lanes) {
  const Call *call = instruction->call;
  FOR_EACH_LANE (lane, lanes) {
    if (call->callee->kind == CALLEE_DEFINED)
      enter(warp, lane, call);
    else if (call->callee->kind == CALLEE_PRINT)
      tile_sim_print(warp, lane, argument_of(warp, lane, call, 0), argument_of(warp, lane, call, 1));
    else if (call->callee->kind == CALLEE_ASSERT)
      fail_assertion(warp, lane, call);
    else
      tile_sim_fault(warp, lane, "the simulator does not support the external function '%s'", call->callee->name);
  }
  if (call->callee->kind == CALLEE_DEFINED)
    tile_sim_jump(warp, lanes, call->callee->start);
}

static void execute_exit(Warp *warp, const Instruction *instruction, Lanes lanes) {
  (void)instruction;
  tile_sim_exit(warp, lanes);
}

static void execute_return(Warp *warp, const Instruction *instruction, Lanes lanes) {
  uint64_t *return_addresses = warp->rows[instruction->owner->return_row];
  FOR_EACH_LANE (lane, lanes) {
    uint32_t next = (uint32_t)return_addresses[lane];
    const Call *call = warp->block->kernel->instructions.items[next - 1].call;
    copy_values(frame_of(warp, lane), &call->results, &instruction->owner->results);
    return_addresses[lane] = 0;
    tile_sim_jump(warp, 1U << lane, next);
  }
}

static void execute_trap(Warp *warp, const Instruction *instruction, Lanes lanes) {
  (void)instruction;
  tile_sim_fault(warp, first_lane(lanes), "the kernel traps");
}

static void execute_sleep(Warp *warp, const Instruction *instruction, Lanes lanes) {
  (void)instruction;
  (void)lanes;
  tile_sim_poll(warp);
}

static bool decode_transfer(Decoder *decoder, Instruction *instruction) {
  if (!instruction->call)
    instruction->flags |= FLAG_LEAVES;
  tile_sim_take(decoder, "uni");
  return true;
}

static bool decode_return(Decoder *decoder, Instruction *instruction) {
  instruction->execute = instruction->owner ? execute_return : execute_exit;
  return decode_transfer(decoder, instruction);
}

const Opcode tile_sim_control_opcodes[] = {
    {"bra", decode_transfer, "l", .execute = execute_branch},
    {"brx.idx", decode_transfer, "vl", .execute = execute_indexed_branch},
    {"call", decode_transfer, "", .execute = execute_call},
    {"ret", decode_return, ""},
    {"exit", decode_transfer, "", .execute = execute_exit},
    {"trap", decode_transfer, "", .execute = execute_trap},
    {"nanosleep", tile_sim_decode_plain, "v", "u32", .execute = execute_sleep},
    // Launches do not overlap.
    {"griddepcontrol.wait", tile_sim_decode_plain, "", .execute = tile_sim_do_nothing},
    {"griddepcontrol.launch_dependents", tile_sim_decode_plain, "", .execute = tile_sim_do_nothing},
    {0},
};
