// The race check needs no more memory for a million releases than for a few, and still orders what they order.
// UNSUPPORTED: sanitizers
// RUN: %npy %t.npy "zeros(2, int32)"
// RUN: sh -c 'ulimit -d 250000 && tile-run %s --check --grid 2 --save 0=%t.out.npy -- %t.npy'
// RUN: %npy %t.out.npy | FileCheck %s
// CHECK: [2000002, 2]
!p = tile<ptr<i32>>
!i = tile<i32>
cuda_tile.module @m {
  entry @count(%count: !p) {
    %zero = constant <i32: 0> : !i
    %one = constant <i32: 1> : !i
    %many = constant <i32: 1000000> : !i
    %share = constant <i32: 1000001> : !i
    %block, %y, %z = get_tile_block_id : !i
    %turn = muli %block, %share : !i
    %mine = loop : token {
      %seen, %polled = load_ptr_tko acquire device %count : !p -> !i, token
      %has_come = cmpi equal %seen, %turn, signed : !i -> tile<i1>
      if %has_come { break %polled : token }
      continue
    }
    for %i in (%zero to %many, step %one) : !i {
      %old, %added = atomic_rmw_tko acq_rel device %count, add, %one token=%mine : !p, !i -> !i, token
    }
    %visits = offset %count, %one : !p, !i -> !p
    %before, %loaded = load_ptr_tko weak %visits token=%mine : !p -> !i, token
    %after = addi %before, %one : !i
    %stored = store_ptr_tko weak %visits, %after token=%loaded : !p, !i -> token
    %last, %passed = atomic_rmw_tko release device %count, add, %one token=%stored : !p, !i -> !i, token
  }
}
