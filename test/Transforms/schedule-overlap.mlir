// DEFINE: %{before} = raise-accesses,canonicalize,licm,dce,select-mmas,dce,schedule,expand-schedule,synchronize
// RUN: tile-opt %s --passes=%{before} --verify-diagnostics | FileCheck %s
!tensor = tensor_view<256x256xf16, strides=[256,1]>
!tiles = partition_view<tile=(64x64), !tensor>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
cuda_tile.module @m {
  // A slot is released one iteration late, once its MMA is known to be done.
  // CHECK-LABEL: @carried_in_flight
  // CHECK: %[[START:.*]] = tile.in_flight %zeros
  // CHECK: %total = for {{.*}} iter_values(%sum = %[[START]])
  // CHECK: %[[SLOT:.*]] = tile.take %[[RING:[0-9]+]]
  // CHECK: %[[RUNNING:.*]] = tile.mma_async {{.*}}, %sum
  // CHECK-NEXT: tile.wait {pending = 1}
  // CHECK-NEXT: tile.release %[[RING]], %[[SLOT]] {late = 1}
  // CHECK-NEXT: continue %[[RUNNING]] :
  // CHECK: tile.wait %total
  // CHECK: tile.release %[[RING]]
  entry @carried_in_flight(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    // expected-remark @below {{MMAs stay in flight across iterations}}
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %a, %ta = load_view_tko weak %tiles[%c0, %k] : !tiles, tile<i32> -> !half, token
      %b, %tb = load_view_tko weak %tiles[%k, %c1] : !tiles, tile<i32> -> !half, token
      %next = mmaf %a, %b, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }

  // CHECK-LABEL: @rotated
  // CHECK: if {{.*}} -> (tile<64x64xf32>)
  // CHECK: tile.mma_async
  // CHECK: exp2
  // CHECK: for
  // CHECK: %[[FIRST:.*]] = tile.mma_async
  // CHECK: %[[SECOND:.*]] = tile.mma_async
  // CHECK-NEXT: tile.wait %[[FIRST]] {pending = 1}
  // CHECK: exp2
  // CHECK: tile.wait %[[SECOND]] :
  // CHECK: continue
  // CHECK: tile.mma_async
  // CHECK: else
  // CHECK-NEXT: yield %zeros
  entry @rotated(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    // expected-remark @below {{the end of each iteration runs beside the next one's start}}
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %a, %ta = load_view_tko weak %tiles[%c0, %k] : !tiles, tile<i32> -> !half, token
      %scores = mmaf %a, %a, %zeros : !half, !half, !sum
      %weights = exp2 %scores : !sum
      %narrow = ftof %weights : !sum -> !half
      %b, %tb = load_view_tko weak %tiles[%k, %c1] : !tiles, tile<i32> -> !half, token
      %next = mmaf %narrow, %b, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }

  // CHECK-LABEL: @read_every_iteration
  // CHECK-NOT: {{pending|in_flight %}}
  entry @read_every_iteration(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    // expected-remark @below {{this loop waits after each MMA because each MMA's result is needed before any other work can start}}
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %a, %ta = load_view_tko weak %tiles[%c0, %k] : !tiles, tile<i32> -> !half, token
      %product = mmaf %a, %a, %sum : !half, !half, !sum
      %next = absf %product : !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }
}
