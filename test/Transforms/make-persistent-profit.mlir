// Left to itself, the pass persists only wide loops of MMAs that do not deal work out themselves.
// DEFINE: %{persist} = --passes=raise-accesses,make-persistent
// RUN: tile-opt %s %{persist} --remarks --verify-diagnostics | FileCheck %s --implicit-check-not=tile.resident_blocks
// RUN: tile-opt %s %{persist} --mcpu sm_80 | FileCheck %s --check-prefix NEVER
// RUN: tile-opt %s %{persist} -O1 | FileCheck %s --check-prefix NEVER
// NEVER-NOT: get_num_tile_blocks

// With mma.sync it needs TMA, and sums that leave no room for a second block.
// DEFINE: %{large} = sed 's/64x64/256x256/g; s/64x16/256x16/g' %s | tile-opt - %{persist}
// RUN: tile-opt %s %{persist} --mcpu sm_120 | FileCheck %s --check-prefix NEVER
// RUN: %{large} --mcpu sm_80 | FileCheck %s --check-prefix NEVER
// RUN: %{large} --mcpu sm_120 | FileCheck %s --check-prefix LARGE
// LARGE: @equal_work
// LARGE-NOT: entry
// LARGE: tile.resident_blocks
!tensor = tensor_view<256x256xf16, strides=[256,1]>
!tiles = partition_view<tile=(64x64), !tensor>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
cuda_tile.module @m {
  // CHECK-LABEL: @equal_work
  // CHECK: tile.resident_blocks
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
  // CHECK: tile.resident_blocks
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

  // Any other unequal work is dealt out in the grid's order.
  // CHECK-LABEL: @unequal_work
  // CHECK: tile.resident_blocks
  // CHECK-NOT: select
  // CHECK: for %k
  // expected-remark @below {{each resident block runs many tile blocks}}
  entry @unequal_work() {
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %a = constant <f16: 1.0> : !half
    %x, %y, %z = get_tile_block_id : tile<i32>
    %n = muli %x, %y : tile<i32>
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %next = mmaf %a, %a, %sum : !half, !half, !sum
      continue %next : !sum
    }
  }

  // CHECK-LABEL: @carries_its_place
  entry @carries_its_place(%n: tile<i32>) {
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %a = constant <f16: 1.0> : !half
    %x, %y, %z = get_tile_block_id : tile<i32>
    // expected-remark @below {{it already deals work out to blocks}}
    %last = for %group in (%c0 to %n, step %c1) : tile<i32> iter_values(%place = %x) -> (tile<i32>) {
      %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
        %next = mmaf %a, %a, %sum : !half, !half, !sum
        continue %next : !sum
      }
      %later = addi %place, %n : tile<i32>
      continue %later : tile<i32>
    }
  }

  entry @narrow(%n: tile<i32>) {
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : tile<64x16xf32>
    %a = constant <f16: 1.0> : !half
    %b = constant <f16: 1.0> : tile<64x16xf16>
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (tile<64x16xf32>) {
      %next = mmaf %a, %b, %sum : !half, tile<64x16xf16>, tile<64x16xf32>
      continue %next : tile<64x16xf32>
    }
  }

  entry @no_mma(%p: tile<ptr<i32>>, %x: tile<i32>) {
    store_ptr_tko weak %p, %x : tile<ptr<i32>>, tile<i32> -> token
  }
}
