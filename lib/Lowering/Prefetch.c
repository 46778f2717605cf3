// A tile that is prefetched into L2: the threads of a role share out its cache lines.
#include "Layout/Hardware.h"
#include "Lowering/Addresses.h"

void lower_prefetch(Lowering *l, const Op *op) {
  Access access = tile_access_of(op);
  const Axis *row = tile_contiguous_axis(&access);
  uint32_t along = row ? tile_axis_bits(&access, row) : 0;
  uint32_t in_line = scatter_bits((uint32_t)(CACHE_LINE_BYTES / tile_type_bytes(access.type->element) - 1), along);
  uint32_t lines = (uint32_t)low_mask(tile_index_bits(access.type)) & ~in_line;
  LinearMap threads = {LANE_BITS + log2_floor((uint64_t)l->role.warps)};
  for (int bit = 0; bit < threads.count; bit++, lines &= lines - 1)
    threads.columns[bit] = lines & -lines;
  const Layout *layout = tile_layout_distribute(op->module, &threads, tile_index_bits(access.type));
  Addresses addresses = lower_addresses(l, op, layout);
  for (uint32_t i = 0; i < 1U << count_bits(lines); i++) {
    int64_t constant = 0;
    Reg address = lower_address(&addresses, scatter_bits(i, lines), &constant);
    Reg asks = emit_both(l->e, lower_is_valid(&addresses, scatter_bits(i, lines)), lower_is_first_replica(l, layout));
    emit_ptx(l->e, NULL, REGS(asks ? asks : emit_integer(l->e->i1, 1), address), "@$0 prefetch.global.L2 [$1+%lld];",
             (long long)constant);
  }
}
