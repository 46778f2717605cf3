// RUN: tile-opt %s --passes=schedule,allocate-shared | FileCheck %s
// RUN: %exits 1 tile-opt %s --passes=schedule,allocate-shared --mcpu sm_80 --max-shared=48 | FileCheck %s --check-prefix FULL
#rows = layout<offsets = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512]>
!buffer = shared<1024xi32>
cuda_tile.module @m {
  // CHECK-LABEL: @one_after_another
  // CHECK-SAME: shared_bytes = 4096}
  entry @one_after_another() {
    %x = iota : tile<1024xi32>
    %a = tile.buffer : !buffer in #rows
    tile.store_shared %x, %a
    %b = tile.buffer : !buffer in #rows
    tile.store_shared %x, %b
  }

  // CHECK-LABEL: @live_through_a_view
  // CHECK-SAME: shared_bytes = 8192}
  entry @live_through_a_view() {
    %x = iota : tile<1024xi32>
    %a = tile.buffer : !buffer in #rows
    %view = tile.view %a : shared<32x32xi32> in #rows
    %b = tile.buffer : !buffer in #rows
    tile.store_shared %x, %b
    %y = tile.load_shared %view : tile<32x32xi32>
  }

  // The next trip reads the outer buffer again.
  // CHECK-LABEL: @live_round_a_loop
  // CHECK-SAME: shared_bytes = 8192}
  entry @live_round_a_loop(%n: tile<i32>) {
    %outer = tile.buffer : !buffer in #rows
    for %i in (%n to %n, step %n) : tile<i32> {
      %x = tile.load_shared %outer : tile<1024xi32>
      %inner = tile.buffer : !buffer in #rows
      tile.store_shared %x, %inner
    }
  }

  // CHECK-LABEL: @nothing
  // CHECK-SAME: shared_bytes = 0}
  entry @nothing() {
  }

  // CHECK-LABEL: @stages
  // CHECK-SAME: shared_bytes = 65536}
  // FULL: .mlir:[[#@LINE+1]]:3: error: entry 'stages' uses too much shared data (0x10000 bytes, 0xc000 max)
  entry @stages() {
    %a = tile.buffer {depth = 16} : !buffer in #rows
  }
}
