// Left to itself, the pass absorbs only loops of wgmma whose work it can deal out evenly.
// DEFINE: %{absorb} = --passes=raise-accesses,plan-block,make-persistent
// RUN: tile-opt %s %{absorb} --remarks --verify-diagnostics | FileCheck %s --implicit-check-not=tile.multiprocessors
// RUN: tile-opt %s %{absorb} --mcpu sm_80 | FileCheck %s --check-prefix NEVER
// RUN: tile-opt %s %{absorb} -O1 | FileCheck %s --check-prefix NEVER
// NEVER-NOT: get_num_tile_blocks
!tensor = tensor_view<256x256xf16, strides=[256,1]>
!tiles = partition_view<tile=(64x64), !tensor>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
cuda_tile.module @m {
  // CHECK-LABEL: @equal_work
  // CHECK: tile.multiprocessors
  // expected-remark @below {{each resident block runs many tile blocks}}
  entry @equal_work(%n: tile<i32>) {
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %a = constant <f16: 1.0> : !half
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %next = mmaf %a, %a, %sum : !half, !half, !sum
      continue %next : !sum
    }
  }

  // Work that grows along one axis is taken in pairs from its two ends.
  // CHECK-LABEL: @growing_work
  // CHECK: tile.multiprocessors
  // CHECK: for
  // CHECK: for
  // CHECK: select
  // CHECK: for %k
  // expected-remark @below {{each resident block runs many tile blocks}}
  entry @growing_work() {
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %a = constant <f16: 1.0> : !half
    %n, %y, %z = get_tile_block_id : tile<i32>
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %next = mmaf %a, %a, %sum : !half, !half, !sum
      continue %next : !sum
    }
  }

  // CHECK-LABEL: @unequal_work
  entry @unequal_work() {
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %a = constant <f16: 1.0> : !half
    %x, %y, %z = get_tile_block_id : tile<i32>
    %n = muli %x, %y : tile<i32>
    // expected-remark @below {{blocks may do unequal work}}
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %next = mmaf %a, %a, %sum : !half, !half, !sum
      continue %next : !sum
    }
  }

  entry @no_product(%p: tile<ptr<i32>>, %x: tile<i32>) {
    store_ptr_tko weak %p, %x : tile<ptr<i32>>, tile<i32> -> token
  }
}
