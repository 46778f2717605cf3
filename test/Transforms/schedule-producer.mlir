// DEFINE: %{roles} = tile-opt %s --passes=raise-accesses,canonicalize,licm,dce,select-mmas,dce,schedule,expand-schedule,synchronize
// RUN: %{roles} --verify-diagnostics | FileCheck %s
// RUN: %{roles} --mcpu sm_80 | FileCheck %s --check-prefix NEVER
// RUN: %{roles} -O1 | FileCheck %s --check-prefix NEVER
// NEVER-NOT: tile.warp_roles
!tensor = tensor_view<256x256xf16, strides=[256,1]>
!tiles = partition_view<tile=(64x64), !tensor>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
cuda_tile.module @m {
  // CHECK-LABEL: @by_tma
  // CHECK: %[[RING:.*]] = tile.ring
  // CHECK-NOT: tile.ring
  // CHECK: tile.warp_roles
  // CHECK-NOT: tile.load
  // CHECK: %[[FULL:.*]] = tile.take %[[RING]]
  // CHECK: tile.mma_async
  // CHECK-NEXT: tile.wait
  // CHECK-NEXT: tile.release %[[RING]], %[[FULL]]
  // CHECK: tile.store
  // CHECK: } {
  // CHECK-COUNT-2: tile.descriptor
  // CHECK: for {{.*}} : tile<i32> {
  // CHECK: tile.claim %[[RING]]
  // CHECK-COUNT-2: tile.tensor_copy
  // CHECK-NOT: {{tile.mma_async|tile.store}}
  entry @by_tma(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %a, %ta = load_view_tko weak %tiles[%c0, %k] : !tiles, tile<i32> -> !half, token
      // expected-remark @below {{a producer warp makes this load}}
      %b, %tb = load_view_tko weak %tiles[%k, %c1] : !tiles, tile<i32> -> !half, token
      %next = mmaf %a, %b, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }

  // CHECK-LABEL: @by_cp_async
  // CHECK: tile.take {{.*}} {proxy_fence = 1}
  // CHECK: tile.claim
  // CHECK: tile.copy
  // CHECK: tile.publish {{.*}} {async = 1}
  entry @by_cp_async(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<8>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      // expected-remark @below {{does not use TMA because its base is not known to be aligned to 16 bytes}}
      %a, %ta = load_view_tko weak %tiles[%c0, %k] : !tiles, tile<i32> -> !half, token
      %next = mmaf %a, %a, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }

  // CHECK-LABEL: @by_threads
  // CHECK: tile.claim
  // CHECK: tile.store_shared
  // CHECK: tile.publish {{.*}} {proxy_fence = 1}
  entry @by_threads(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %tensor = make_tensor_view %base, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %a, %ta = load_view_tko weak %tiles[%c0, %k] : !tiles, tile<i32> -> !half, token
      %next = mmaf %a, %a, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }

  // CHECK-LABEL: @after_a_store
  // CHECK-NOT: tile.warp_roles
  entry @after_a_store(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %ones = constant <f16: 1.0> : !half
    %stored = store_view_tko weak %ones, %tiles[%c0, %c0] : !half, !tiles, tile<i32> -> token
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      // expected-remark @below {{no producer warp makes this load because a token orders it}}
      %a, %ta = load_view_tko weak %tiles[%c0, %k] token = %stored : !tiles, tile<i32> -> !half, token
      %next = mmaf %a, %a, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }

  // The producer would have to repeat the atomic.
  // CHECK-LABEL: @address_from_an_atomic
  // CHECK-NOT: tile.warp_roles
  entry @address_from_an_atomic(%base: tile<ptr<f16>>, %n: tile<i32>, %counter: tile<ptr<i32>>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %row, %t = atomic_rmw_tko relaxed device %counter, add, %c1 : tile<ptr<i32>>, tile<i32> -> tile<i32>, token
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      // expected-remark @below {{its address or its loop depends on an MMA or an atomic}}
      %a, %ta = load_view_tko weak %tiles[%row, %k] : !tiles, tile<i32> -> !half, token
      %next = mmaf %a, %a, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }

  // CHECK-LABEL: @no_loop
  // CHECK-NOT: tile.warp_roles
  entry @no_loop(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %a, %ta = load_view_tko weak %tiles[%n, %n] : !tiles, tile<i32> -> !half, token
    %total = mmaf %a, %a, %zeros : !half, !half, !sum
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }
}
