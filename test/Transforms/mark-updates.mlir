// RUN: tile-opt %s --passes=raise-accesses,mark-updates | FileCheck %s --implicit-check-not "update ="
!pointer = tile<ptr<i32>>
cuda_tile.module @m {
  // CHECK-LABEL: @in_place
  // CHECK: tile.load %p{{.*}}update = 1
  // CHECK: tile.load %q
  // CHECK: tile.store %p{{.*}}update = 1
  entry @in_place(%p: !pointer, %q: !pointer) {
    %x, %first = load_ptr_tko weak %p : !pointer -> tile<i32>, token
    %y, %second = load_ptr_tko weak %q : !pointer -> tile<i32>, token
    %sum = addi %x, %y : tile<i32>
    store_ptr_tko weak %p, %sum : !pointer, tile<i32> -> token
  }

  // CHECK-LABEL: @independent
  entry @independent(%p: !pointer, %q: !pointer, %y: tile<i32>) {
    %x, %loaded = load_ptr_tko weak %p : !pointer -> tile<i32>, token
    store_ptr_tko weak %q, %x : !pointer, tile<i32> -> token
    store_ptr_tko weak %p, %y : !pointer, tile<i32> -> token
  }

  // The load decides whether the write happens, and the pointer has been an integer.
  // CHECK-LABEL: @by_control
  // CHECK: tile.load {{.*}}update = 1
  // CHECK: tile.atomic {{.*}}update = 1
  entry @by_control(%p: !pointer, %y: tile<i32>, %distance: tile<i64>) {
    %x, %loaded = load_ptr_tko weak %p : !pointer -> tile<i32>, token
    %is_odd = trunci %x : tile<i32> -> tile<i1>
    %address = ptr_to_int %p : !pointer -> tile<i64>
    %moved = addi %address, %distance : tile<i64>
    %q = int_to_ptr %moved : tile<i64> -> !pointer
    if %is_odd {
      %old, %added = atomic_rmw_tko relaxed device %q, add, %y : !pointer, tile<i32> -> tile<i32>, token
    }
  }
}
