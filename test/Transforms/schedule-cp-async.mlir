// DEFINE: %{before} = raise-accesses,canonicalize,licm,dce,select-mmas,dce
// RUN: tile-opt %s --mcpu sm_80 --passes='%{before},schedule{depth=3},expand-schedule,dce' --verify-diagnostics | FileCheck %s
// RUN: tile-opt %s --mcpu sm_80 --passes=%{before},schedule,expand-schedule -O0 | FileCheck %s --check-prefix NEVER
// NEVER-NOT: tile.copy
!tensor = tensor_view<256x256xf16, strides=[256,1]>
!tiles = partition_view<tile=(64x64), !tensor>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
cuda_tile.module @m {
  // CHECK-LABEL: @runs_ahead
  // CHECK: %[[BUFFER:.*]] = tile.buffer {depth = 3}
  // CHECK: for
  // CHECK: if
  // CHECK: tile.copy
  // CHECK: }
  // CHECK: tile.commit_copies
  // CHECK: for %k
  // CHECK-NEXT: tile.wait_copies %[[BUFFER]] {pending = 1}
  // CHECK: %[[EXISTS:.*]] = cmpi
  // CHECK: tile.copy %p, {{.*}}mask = %[[EXISTS]]
  // CHECK-NEXT: tile.commit_copies
  // CHECK: %[[STAGE:.*]] = tile.slot %[[BUFFER]]
  // CHECK: tile.mma %[[STAGE]], %[[STAGE]], %sum
  // CHECK: tile.wait_copies %[[BUFFER]] : token
  entry @runs_ahead(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      // expected-remark @below {{this load runs 2 iterations ahead}}
      %a, %ta = load_view_tko weak %tiles[%c0, %k] : !tiles, tile<i32> -> !half, token
      %next = mmaf %a, %a, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }

  // It is not prefetched, but still copied without passing through registers.
  // CHECK-LABEL: @after_a_store
  // CHECK-NOT: tile.copy
  // CHECK: %[[STORED:.*]] = tile.store %p
  // CHECK: tile.copy {{.*}}, token = %[[STORED]] {axes
  // CHECK-NEXT: tile.commit_copies
  // CHECK: tile.wait_copies %{{[0-9]+}} : token
  // CHECK-NEXT: tile.mma
  entry @after_a_store(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %partial = ftof %sum : !sum -> !half
      %stored = store_view_tko weak %partial, %tiles[%c0, %k] : !half, !tiles, tile<i32> -> token
      // expected-remark @below {{not pipelined because its address or its token depends on the iteration before}}
      %a, %ta = load_view_tko weak %tiles[%c0, %k] token = %stored : !tiles, tile<i32> -> !half, token
      %next = mmaf %a, %a, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }

  // CHECK-LABEL: @early_exit
  // CHECK-NOT: stages
  entry @early_exit(%base: tile<ptr<f16>>, %n: tile<i32>, %skip: tile<i1>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      if %skip {
        continue %sum : !sum
      }
      // expected-remark @below {{not pipelined because its loop has more than one exit}}
      %a, %ta = load_view_tko weak %tiles[%c0, %k] : !tiles, tile<i32> -> !half, token
      %next = mmaf %a, %a, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }

  // CHECK-LABEL: @unaligned
  // CHECK-NOT: tile.copy
  entry @unaligned(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %tensor = make_tensor_view %base, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      // expected-remark @below {{not pipelined because its rows are not known to be contiguous and aligned}}
      %a, %ta = load_view_tko weak %tiles[%c0, %k] : !tiles, tile<i32> -> !half, token
      %next = mmaf %a, %a, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }

  // CHECK-LABEL: @acquired
  // CHECK-NOT: tile.copy
  entry @acquired(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %a, %ta = load_view_tko acquire device %tiles[%c0, %k] : !tiles, tile<i32> -> !half, token
      %next = mmaf %a, %a, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }
}
