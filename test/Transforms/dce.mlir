// RUN: tile-opt %s --passes=dce | FileCheck %s
cuda_tile.module @m {
  // CHECK-LABEL: @unused
  // CHECK-NEXT: return
  entry @unused(%p: tile<ptr<i32>>, %flag: tile<i1>) {
    %x, %t = load_ptr_tko weak %p : tile<ptr<i32>> -> tile<i32>, token
    if %flag {
      %y = negi %x : tile<i32>
    }
  }

  // CHECK-LABEL: @effects
  // CHECK-NEXT: load_ptr_tko acquire
  // CHECK-NEXT: atomic_rmw_tko
  // CHECK-NEXT: assert
  // CHECK-NEXT: if %flag
  // CHECK-NEXT: return
  // CHECK: store_ptr_tko
  entry @effects(%p: tile<ptr<i32>>, %x: tile<i32>, %flag: tile<i1>) {
    %a, %ta = load_ptr_tko acquire device %p : tile<ptr<i32>> -> tile<i32>, token
    %b, %tb = atomic_rmw_tko relaxed device %p, add, %x : tile<ptr<i32>>, tile<i32> -> tile<i32>, token
    assert %flag, "no" : tile<i1>
    if %flag {
      return
    }
    store_ptr_tko weak %p, %x : tile<ptr<i32>>, tile<i32> -> token
  }

  // CHECK-LABEL: @dead_cycle
  // CHECK-NEXT: %kept = for {{.*}} iter_values(%live = %n) -> (tile<i32>)
  // CHECK-NEXT: addi %live, %i
  // CHECK-NEXT: continue
  entry @dead_cycle(%p: tile<ptr<i32>>, %n: tile<i32>) {
    %dropped, %kept = for %i in (%n to %n, step %n) : tile<i32>
        iter_values(%dead = %n, %live = %n) -> (tile<i32>, tile<i32>) {
      %a = muli %dead, %live : tile<i32>
      %b = addi %live, %i : tile<i32>
      continue %a, %b : tile<i32>, tile<i32>
    }
    store_ptr_tko weak %p, %kept : tile<ptr<i32>>, tile<i32> -> token
  }

  // The count is needed only to leave the loop.
  // CHECK-LABEL: @exit_condition
  // CHECK: iter_values(%count = %n)
  // CHECK: break
  // CHECK: addi %count, %n
  entry @exit_condition(%p: tile<ptr<i32>>, %n: tile<i32>, %end: tile<i32>) {
    loop iter_values(%count = %n) : tile<i32> {
      %done = cmpi equal %count, %end, signed : tile<i32> -> tile<i1>
      if %done {
        break
      }
      store_ptr_tko weak %p, %n : tile<ptr<i32>>, tile<i32> -> token
      %next = addi %count, %n : tile<i32>
      continue %next : tile<i32>
    }
  }
}
