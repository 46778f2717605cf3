// Given a stride, the pass applies wherever that is legal.
// RUN: tile-opt %s --verify-diagnostics --remarks --passes='raise-accesses,make-persistent{stride=3}' | FileCheck %s
cuda_tile.module @m {
  // A return ends one tile block only. An atomic whose result is unused cannot wait for anything.
  // CHECK-LABEL: @persistent
  // CHECK: %[[STRIDE:.*]] = constant <i64: 3>
  // CHECK: %[[BUSY:.*]] = mini %[[STRIDE]]
  // CHECK: cmpi greater_than_or_equal %[[FIRST:.*]], %[[BUSY]]
  // CHECK-NEXT: if
  // CHECK-NEXT: return
  // CHECK: for {{.*}} in (%[[FIRST]] to {{.*}}, step %[[STRIDE]])
  // CHECK-NOT: get_tile_block_id
  // CHECK: if %flag
  // CHECK-NEXT: continue
  // CHECK: tile.atomic
  // expected-remark @below {{each resident block runs many tile blocks}}
  entry @persistent(%p: tile<ptr<i32>>, %flag: tile<i1>) {
    %x, %y, %z = get_tile_block_id : tile<i32>
    if %flag {
      return
    }
    %old, %t = atomic_rmw_tko relaxed device %p, add, %x : tile<ptr<i32>>, tile<i32> -> tile<i32>, token
  }

  // CHECK-LABEL: @used_atomic
  // CHECK-NOT: get_num_tile_blocks
  entry @used_atomic(%p: tile<ptr<i32>>, %x: tile<i32>) {
    // expected-remark @below {{'tile.atomic': it may synchronise with other blocks}}
    %old, %t = atomic_rmw_tko relaxed device %p, add, %x : tile<ptr<i32>>, tile<i32> -> tile<i32>, token
    store_ptr_tko weak %p, %old : tile<ptr<i32>>, tile<i32> -> token
  }

  entry @strong_load(%p: tile<ptr<i32>>) {
    // expected-remark @below {{'tile.load': it may synchronise with other blocks}}
    %x, %t = load_ptr_tko relaxed device %p : tile<ptr<i32>> -> tile<i32>, token
  }

  entry @strong_store(%p: tile<ptr<i32>>, %x: tile<i32>) {
    // expected-remark @below {{'tile.store': it may synchronise with other blocks}}
    store_ptr_tko release device %p, %x : tile<ptr<i32>>, tile<i32> -> token
  }

  // Waiting again for the grid before is harmless.
  // CHECK-LABEL: @waits_for_a_grid
  // CHECK: for
  // CHECK: gdc_wait_tko
  // expected-remark @below {{each resident block runs many tile blocks}}
  entry @waits_for_a_grid() {
    %t = gdc_wait_tko -> token
  }

  // CHECK-LABEL: @launches_a_grid
  // CHECK-NOT: get_num_tile_blocks
  entry @launches_a_grid() {
    // expected-remark @below {{'gdc_launch_dependents_tko': it belongs to one block}}
    %t = gdc_launch_dependents_tko -> token
  }

  entry @allocates() {
    // expected-remark @below {{'alloca': it belongs to one block}}
    %p = alloca num_elem = 4, alignment = 16 : tile<ptr<i32>>
  }

  entry @returns_from_a_loop(%flag: tile<i1>) {
    loop {
      if %flag {
        // expected-remark @below {{'return': it leaves a loop}}
        return
      }
    }
  }
}
