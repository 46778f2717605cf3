// Records trace events, as Trace/Format.h lays them out.
//
// Every thread runs the same few instructions, so no warp diverges; only the role's first thread stores. Room is
// reserved for a whole straight run of events at its first, which keeps branches, and the registers that a claim needs,
// out of the middle of an iteration. Where there is no chunk the cursor counts from zero, and so counts the events
// dropped.
#include "IR/Trace.h"
#include "Analysis/ControlFlow.h"
#include "Lowering/Lowering.h"
#include "Trace/Format.h"

#include <stddef.h>

enum { CHUNK_RECORDS = 256, FIRST_CHUNK_RECORDS_OF_LOOP = 64, ENDLESS_ROOM = INT32_MAX };

typedef struct Recorder {
  TileTraceRole role;
  // Variables: an address, the events that still fit before the closing anchor, and whether this thread has a chunk.
  Reg cursor, room, stores;
} Recorder;

static Reg control_field(Emitter *e, size_t offset) {
  Reg control = LLVMGetNamedGlobal(e->module, TRACE_CONTROL_NAME);
  if (!control) {
    control = emit_array(e, TRACE_CONTROL_NAME, ADDRESS_SPACE_GLOBAL, sizeof(TraceControl), sizeof(TraceControl), NULL);
    LLVMSetLinkage(control, LLVMExternalLinkage);
  }
  return emit_with(e, LLVMAdd, LLVMConstPtrToInt(control, e->i64), (int64_t)offset);
}

static Reg read_variable(Emitter *e, Reg variable) {
  return LLVMBuildLoad2(e->builder, LLVMGetAllocatedType(variable), variable, "");
}

static void set_state(Lowering *l, Reg cursor, Reg room, Reg stores) {
  LLVMBuildStore(l->e->builder, cursor, l->role.recorder->cursor);
  LLVMBuildStore(l->e->builder, room, l->role.recorder->room);
  LLVMBuildStore(l->e->builder, stores, l->role.recorder->stores);
}

static Regs halves_of(Emitter *e, Reg wide) {
  Regs halves = emit_new_regs(e, 2);
  halves.items[0] = emit_resize(e, wide, e->i32, false);
  halves.items[1] = emit_resize(e, emit_with(e, LLVMLShr, wide, 32), e->i32, false);
  return halves;
}

static Regs stamp(Emitter *e, Reg event, Reg payload) {
  Regs record = emit_new_regs(e, 4);
  record.items[0] = event;
  record.items[1] = payload;
  Regs clock = halves_of(e, emit_ptx(e, e->i64, NO_REGS, "mov.u64 $0, %%clock64;"));
  record.items[2] = clock.items[0];
  record.items[3] = clock.items[1];
  return record;
}

static Regs anchor(Emitter *e) {
  Regs time = halves_of(e, emit_ptx(e, e->i64, NO_REGS, "mov.u64 $0, %%globaltimer;"));
  return stamp(e, emit_with(e, LLVMOr, time.items[1], TRACE_ANCHOR), time.items[0]);
}

static void store_record(Emitter *e, Reg stores, Reg address, int index, Regs words) {
  emit_ptx(e, NULL, REGS(stores, address, words.items[0], words.items[1], words.items[2], words.items[3]),
           "@$0 st.global.v4.b32 [$1+%d], {$2, $3, $4, $5};", index * TRACE_RECORD_BYTES);
}

static Reg pack_field(Emitter *e, Reg word, Reg field, size_t offset, int shift) {
  return emit_binary(e, LLVMOr, word, emit_with(e, LLVMShl, field, (int64_t)(offset % sizeof(uint32_t) * 8) + shift));
}

static void store_header(Lowering *l, Reg stores, Reg chunk, Reg size) {
  Emitter *e = l->e;
  Reg x = lower_grid_place(l, 0, false);
  Reg y = lower_grid_place(l, 1, false);
  Reg rest = pack_field(e, y, lower_grid_place(l, 2, false), offsetof(TraceHeader, z), 0);
  Reg place = emit_special_register(e, "smid");
  place = pack_field(e, place, emit_with(e, LLVMUDiv, emit_special_register(e, "tid.x"), WARP_SIZE),
                     offsetof(TraceHeader, warp), 0);
  place = pack_field(e, place, emit_i32(e, l->role.recorder->role), offsetof(TraceHeader, role_and_rank), 0);
  place = pack_field(e, place, lower_cluster_rank(l), offsetof(TraceHeader, role_and_rank), TRACE_ROLE_BITS);
  store_record(e, stores, chunk, 0, REGS(size, x, rest, place));
}

static Reg read_control(Emitter *e, size_t offset) {
  return emit_ptx(e, e->i64, REGS(control_field(e, offset)), "ld.global.b64 $0, [$1];");
}

// The first warp runs this, as a whole. It closes the chunk in hand, if any. The last chunk of the buffer is cut short,
// and left empty if it has no room for `events`.
static void claim_chunk(Lowering *l, int64_t records, int64_t events) {
  Emitter *e = l->e;
  const Recorder *recorder = l->role.recorder;
  Regs now = anchor(e);
  Reg had_chunk = read_variable(e, recorder->stores);
  store_record(e, had_chunk, read_variable(e, recorder->cursor), 0, now);
  Reg is_first = lower_is_first_thread(l);
  Reg buffer = read_control(e, offsetof(TraceControl, buffer));
  Reg capacity = read_control(e, offsetof(TraceControl, capacity));
  Reg first = emit_ptx(e, e->i64, REGS(is_first, control_field(e, offsetof(TraceControl, claimed))),
                       "mov.b64 $0, 0; @$1 atom.relaxed.gpu.global.add.u64 $0, [$2], %lld;", (long long)records);
  first = emit_intrinsic(e, "llvm.umin", REGS(lower_shuffle(l, "idx", first, emit_i32(e, 0)), capacity));
  Reg size = emit_intrinsic(e, "llvm.umin", REGS(emit_binary(e, LLVMSub, capacity, first), emit_i64(e, records)));
  size = emit_resize(e, size, e->i32, false);
  Reg chunk = emit_add(e, buffer, emit_with(e, LLVMMul, first, TRACE_RECORD_BYTES));
  Reg opens = emit_both(e, is_first, emit_compare_with(e, LLVMIntUGT, size, TRACE_OPENING_RECORDS));
  store_header(l, opens, chunk, size);
  store_record(e, opens, chunk, 1, now);
  store_record(e, opens, chunk, TRACE_OPENING_RECORDS, now);

  Reg room = emit_with(e, LLVMSub, size, TRACE_OPENING_RECORDS + 1);
  Reg is_granted = emit_compare_with(e, LLVMIntSGE, room, events);
  Reg cursor = emit_with(e, LLVMAdd, chunk, (int64_t)TRACE_OPENING_RECORDS * TRACE_RECORD_BYTES);
  cursor = emit_select(e, is_granted, cursor, emit_i64(e, 0));
  room = emit_select(e, is_granted, room, emit_i32(e, ENDLESS_ROOM));
  set_state(l, cursor, room, emit_both(e, is_first, is_granted));
}

static void reserve(Lowering *l, int64_t events) {
  Emitter *e = l->e;
  Reg room = l->role.recorder->room;
  LLVMBasicBlockRef has_room = emit_unlikely_if(e, emit_compare_with(e, LLVMIntSLT, read_variable(e, room), events));
  claim_chunk(l, larger(CHUNK_RECORDS, TRACE_OPENING_RECORDS + events + 1), events);
  emit_end_if(e, has_room);
  LLVMBuildStore(e->builder, emit_with(e, LLVMSub, read_variable(e, room), events), room);
}

static bool holds_event(const Op *root) {
  for (const Op *op = root; op; op = tile_op_walk(op, root))
    if (tile_is_event(op))
      return true;
  return false;
}

// The events from this one up to the next region that has some; zero unless it is the first of those.
static int64_t run_length(const Op *event) {
  const Op *earlier = event->previous;
  while (earlier && !holds_event(earlier))
    earlier = earlier->previous;
  if (earlier && tile_is_event(earlier))
    return 0;
  int64_t length = 0;
  for (const Op *op = event; op && (tile_is_event(op) || !holds_event(op)); op = op->next)
    length += tile_is_event(op);
  return length;
}

// Without loops it is exact, so that a grid of many short blocks wastes little. Zero if there is no event.
static int64_t first_chunk_records(const Block *body) {
  int64_t events = 0;
  bool repeats = false;
  FOR_EACH_OP (root, body) {
    for (const Op *op = root; op && root->kind != OP_WARP_ROLES; op = tile_op_walk(op, root)) {
      events += tile_is_event(op);
      repeats |= tile_is_event(op) && tile_enclosing_loop(op);
    }
  }
  return events ? larger(TRACE_OPENING_RECORDS + events + 1, repeats ? FIRST_CHUNK_RECORDS_OF_LOOP : 0) : 0;
}

void lower_open_recorder(Lowering *l, const Block *body, TileTraceRole role) {
  Emitter *e = l->e;
  int64_t records = first_chunk_records(body);
  l->role.recorder = records ? NEW(e->arena, Recorder) : NULL;
  if (!records)
    return;
  l->role.recorder->role = role;
  l->role.recorder->cursor = emit_variable(e, e->i64);
  l->role.recorder->room = emit_variable(e, e->i32);
  l->role.recorder->stores = emit_variable(e, e->i1);
  set_state(l, emit_i64(e, 0), emit_i32(e, ENDLESS_ROOM), emit_integer(e->i1, 0));
  LLVMBasicBlockRef opened = lower_if_first_warp(l);
  claim_chunk(l, records, 1);
  emit_end_if(e, opened);
}

void lower_event(Lowering *l, const Op *op) {
  Emitter *e = l->e;
  Reg payload = tile_operand(op, 0) ? emit_as_integer(e, lower_scalar(l, tile_operand(op, 0))) : emit_i32(e, 0);
  Regs record = stamp(e, emit_i32(e, tile_op_integer(op, ATTR_EVENT)), payload);
  int64_t events = run_length(op);
  if (events)
    reserve(l, events);
  Reg cursor = read_variable(e, l->role.recorder->cursor);
  store_record(e, read_variable(e, l->role.recorder->stores), cursor, 0, record);
  LLVMBuildStore(e->builder, emit_with(e, LLVMAdd, cursor, TRACE_RECORD_BYTES), l->role.recorder->cursor);
}

void lower_close_recorder(Lowering *l) {
  Emitter *e = l->e;
  const Recorder *recorder = l->role.recorder;
  if (!recorder)
    return;
  Reg stores = read_variable(e, recorder->stores);
  Reg cursor = read_variable(e, recorder->cursor);
  store_record(e, stores, cursor, 0, anchor(e));
  Reg has_no_chunk = LLVMBuildNot(e->builder, stores, "");
  Reg has_dropped = emit_both(e, has_no_chunk, lower_is_first_thread(l));
  Reg dropped = emit_with(e, LLVMUDiv, cursor, TRACE_RECORD_BYTES);
  emit_ptx(e, NULL, REGS(has_dropped, control_field(e, offsetof(TraceControl, dropped)), dropped),
           "@$0 red.relaxed.gpu.global.add.u64 [$1], $2;");
}
