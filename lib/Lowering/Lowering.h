// The state of lowering one entry, and what its files share.
//
// A tile is one LLVM value for each register of its layout. Pointers are i64, shared-memory addresses i32, and tokens
// nothing. All memory is reached through inline PTX, so LLVM keeps the order that insert-barriers relied on.
#pragma once

#include "Analysis/Access.h"
#include "Layout/Layout.h"
#include "Lowering/Ptx/Emit.h"
#include "Target/Target.h"
#include "tile/Trace.h"

// From TURN_BARRIERS on, there is one for each of two warpgroups.
enum { BLOCK_BARRIER, CONSUMERS_BARRIER, PRODUCER_BARRIER, HAND_OVER_BARRIER, TURN_BARRIERS };

// The threads that run the code being lowered.
typedef struct {
  int warps;
  int barrier;
  Reg thread;      // from 0 within the role
  Reg warp_thread; // that of the warp's first lane, in a form that ptxas knows to be uniform
  LLVMBasicBlockRef exit;
  struct Recorder *recorder;      // NULL unless it has trace events
  Reg bit_tests[LINEAR_MAP_BITS]; // the latest of each bit of `thread`
} Role;

// A slot of a module-level array that a block holds while it runs, so that concurrent launches stay apart.
typedef struct {
  Reg lock, bytes;
  Reg turnover; // counts the pool's releases; NULL unless blocks may wait for each other
} Slot;

typedef struct {
  const char *name;
  int64_t slot_bytes, slots; // the second is a power of two
  const char *fence;         // the order of the fence that acquires a slot from its last holder
} Pool;

// A first attempt on a slot, whose answer may still be on its way.
typedef struct {
  Pool pool;
  Reg asks, locks, bytes, number, was_taken, turnover;
} Lease;

typedef struct {
  const Op *op; // that allocated it, or NULL
  Reg address;
  Reg barriers; // one for each group of MMAs in flight
  Reg groups;   // the variable that counts those issued
} TensorMemory;

typedef struct CarriedStep CarriedStep;

typedef struct Lowering {
  Emitter *e;
  const Target *target;
  const Op *entry;
  FactTable facts;
  Regs *values; // by id
  Role role;
  Reg shared;                 // the address of the block's shared memory
  Map joins;                  // where `continue`, `break` and `yield` go, by their target
  Map cursors;                // the role's place in each ring
  VECTOR(Regs) in_flight;     // the registers that each asynchronous MMA so far reads its left operand from
  size_t landed;              // how many of those have been waited for
  VECTOR(const Op *) put_off; // copies that the next MMA issues among its own instructions
  CarriedStep *carried_step;  // of the loop being lowered, or NULL
  bool has_bulk_reduction;
  int64_t hidden_values; // from ptxas, so far
  TensorMemory tensor_memory;
  Slot frame;       // holds the allocas
  Slot descriptors; // holds the producer's tensor maps
  Lease descriptors_lease;
  Map built_tensors; // what each descriptor in a loop was last built from
  Map remarked;      // by place and text
  Reg zeros;         // in global memory, for boxes that lie outside their tensors
  int64_t frame_used, descriptors_used;
  int lowered[OP_KIND_COUNT]; // how many ops of each kind so far
  const Op *exchanged;        // the op whose scratch space was last read
  int registers;              // that each thread starts with
  int threads;                // that the kernel launches
  struct LineInfo *lines;
  Map *globals;
} Lowering;

typedef void LowerOp(Lowering *l, const Op *op);

// Kernel.c
void lower_block_body(Lowering *l, const Block *block); // all but the terminator
void lower_region(Lowering *l, const Block *block);
void lower_op(Lowering *l, const Op *op);
LLVMTypeRef lower_element_type(Lowering *l, const Type *element);
Regs lower_value(const Lowering *l, const Value *value);
Regs lower_operand(const Lowering *l, const Op *op, size_t index);
Reg lower_scalar(const Lowering *l, const Value *value);
void lower_bind(Lowering *l, const Value *value, Regs regs);
void lower_bind_scalar(Lowering *l, const Value *value, Reg reg);
// The register that holds the element whose index has these register bits.
Reg lower_element(const Lowering *l, const Value *value, uint32_t index);
// A zero that ptxas cannot know, nor tell from one with another number. Branches take the numbers from 0 up.
Reg lower_hidden_zero(Emitter *e, int64_t number);

// Threads.c
Reg lower_linear(Lowering *l, const LinearMap *map, Reg input);
// The thread's part of the index, with only the bits in `mask`, packed.
Reg lower_thread_bits(Lowering *l, const Layout *layout, uint32_t mask);
// The bits of the thread number along which a layout repeats itself.
uint32_t lower_replica_bits(const Lowering *l, const Layout *layout);
Reg lower_is_first_replica(Lowering *l, const Layout *layout); // NULL if every thread is
Reg lower_thread_has(Lowering *l, uint32_t bit);               // whether that bit of its number is set
// The block's index in the launch's grid, or the grid's size.
Reg lower_grid_place(Lowering *l, size_t axis, bool is_size);
Reg lower_cluster_rank(Lowering *l); // 0 on a target without clusters
Reg lower_is_first_thread(Lowering *l);
LLVMBasicBlockRef lower_if_first_warp(Lowering *l); // as emit_if
void lower_synchronise(Lowering *l);
void lower_synchronise_warp(Lowering *l);
Reg lower_shuffle(Lowering *l, const char *mode, Reg value, Reg lane);
Reg lower_allocation(Lowering *l, const Op *op); // the address of the op's shared memory
// Each value as the thread holds it whose `crossing` bits are `owner`. Threads differ only in `distinct` bits.
Regs lower_fetch_from(Lowering *l, const Op *op, Regs values, uint32_t distinct, uint32_t crossing, Reg owner);
// The same for every setting of the `crossing` bits: all of the first value, then all of the second, and so on.
Regs lower_fetch_from_all(Lowering *l, const Op *op, Regs values, uint32_t distinct, uint32_t crossing);

// Shared.c
typedef struct {
  Reg address;
  const LinearMap *offsets;
  LLVMTypeRef element;
  uint32_t fixed_bits, fixed_index; // only registers whose index agrees with this are moved
  uint32_t running_bits;            // index bits that `running_index` gives at run time
  Reg running_index;
  Reg predicate;     // of a store
  uint32_t words[2]; // as in Movable
} SharedTile;

// Where threads touch a buffer.
typedef struct {
  Reg address, offset;
  LinearMap inverse;
  uint32_t reach; // the offset bits that vary between threads
  int element_bytes;
} SharedCursor;

SharedTile lower_shared_tile(Lowering *l, const Value *shared);
SharedCursor lower_shared_cursor(Lowering *l, const SharedTile *tile, const LinearMap *threads);
// The address of an element is the result plus `*constant`.
Reg lower_shared_address(Lowering *l, const SharedCursor *cursor, uint32_t index, int64_t *constant);
void lower_read_shared(Lowering *l, const SharedTile *tile, const Layout *layout, Regs registers);
void lower_write_shared(Lowering *l, const SharedTile *tile, const Layout *layout, Regs registers);

// Shapes.c and Memory.c. `store` is the one that the conversion is fused with, or NULL.
void lower_convert_for(Lowering *l, const Op *conversion, const Op *store);
// Stores the elements whose index has these values in these bits.
void lower_store_part(Lowering *l, const Op *store, uint32_t fixed_bits, uint32_t fixed_index);

// Casts.c. The computing type of every float but f64 is f32.
Reg lower_widen_float(Lowering *l, Reg value, const Type *element);
Reg lower_narrow_float(Lowering *l, Reg value, const Type *element, Rounding rounding);
Reg lower_round_to_fp8_pair(Emitter *e, Reg low, Reg high, TypeKind kind); // two f32, to nearest, into an i16
const char *lower_rounding_suffix(Rounding rounding);                      // NULL for a mode that PTX lacks

// Pools.c. A warp's first lane asks and releases, and only that warp knows the slot.
// A pool has `fewest` slots unless its blocks may wait for each other.
int64_t lower_pool_slots(const Lowering *l, int64_t slot_bytes, int64_t fewest);
Lease lower_begin_lease(Lowering *l, Pool pool, Reg asks);
Slot lower_finish_lease(Lowering *l, const Lease *lease);
void lower_release_slot(Lowering *l, Slot slot, Reg releases);
void lower_open_frame(Lowering *l);
void lower_close_frame(Lowering *l);

// Rings.c and TensorMaps.c
void lower_await_phase(Lowering *l, Reg barrier, Reg parity, const char *ordering); // such as ".relaxed.cluster"
Reg lower_full_barrier(Lowering *l, const Value *ring, Reg slot);
void lower_await_rings(Lowering *l); // until every thread that uses them can see them set up
void lower_open_rings(Lowering *l);
void lower_drain_rings(Lowering *l);
void lower_await_fills(Lowering *l, const Value *ring);           // until every copy so far has landed
void lower_ask_for_descriptors(Lowering *l, const Op *roles);     // before the roles part
void lower_draft_first_descriptors(Lowering *l, const Op *roles); // with which the producer starts
void lower_open_descriptors(Lowering *l, const Op *roles);
void lower_close_descriptors(Lowering *l, const Op *roles);

// Mma/MmaSync.c. False unless the op is a copy, or a commit of copies, that the next MMA will lower.
bool lower_put_off_copy(Lowering *l, const Op *op);
// These go around a `for`. The second is needed only if the first has set `carried_step`.
void lower_open_carried_step(Lowering *l, const Op *loop);
void lower_close_carried_step(Lowering *l, const Op *loop, Reg has_run);

// Mma/TensorMemory.c. It does nothing if none was allocated, or if it has been called before.
void lower_close_tensor_memory(Lowering *l);

// BulkReduction.c. It does nothing if there has been none since the last call.
void lower_close_bulk_reductions(Lowering *l);

// Print.c. `arguments` may be NULL.
void lower_call_printf(Emitter *e, const char *format, Reg arguments);

// Trace.c. These go around the code of a role, or of an entry without roles.
void lower_open_recorder(Lowering *l, const Block *body, TileTraceRole role);
void lower_close_recorder(Lowering *l);

// Keeps ptxas from moving the next wait for a wgmma up past this place.
void lower_hold_wait(Lowering *l);

// Elementwise ops compute one element from one of each operand.
Reg lower_integer_element(Lowering *l, const Op *op, const Reg *x);
Reg lower_float_element(Lowering *l, const Op *op, const Reg *x);
Reg lower_cast_element(Lowering *l, const Op *op, Reg x);
// These lower the whole op, and return false where they do not apply.
bool lower_in_pairs(Lowering *l, const Op *op);
bool lower_packed_cast(Lowering *l, const Op *op);
bool lower_shared_division(Lowering *l, const Op *op);

LowerOp lower_constant, lower_iota, lower_identity, lower_broadcast, lower_permute, lower_cat, lower_extract,
    lower_convert_layout, lower_reduce, lower_scan;
LowerOp lower_for, lower_loop, lower_if, lower_jump, lower_warp_roles;
LowerOp lower_load, lower_store, lower_atomic, lower_bulk_reduction, lower_copy, lower_alloca;
LowerOp lower_buffer, lower_slot, lower_part, lower_store_shared, lower_load_shared;
LowerOp lower_any, lower_barrier, lower_hand_over, lower_pass_turn, lower_await_turn;
LowerOp lower_mma, lower_in_flight, lower_wait, lower_tensor_memory;
LowerOp lower_ring, lower_claim, lower_publish, lower_take, lower_release, lower_descriptor, lower_prefetch,
    lower_tensor_copy;
LowerOp lower_print, lower_event;
