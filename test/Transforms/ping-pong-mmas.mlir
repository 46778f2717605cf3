// RUN: tile-opt %s --passes=default | FileCheck %s
// CHECK: tile.await_turn {warpgroup = 1}
// CHECK-NEXT: tile.mma_async
// CHECK: tile.mma_async
// CHECK-NEXT: tile.pass_turn
// CHECK: exp2 {{.*}} schedule {holds_wait = 1}
// CHECK: tile.await_turn {warpgroup = 0}
// CHECK-NEXT: continue

// RUN: sed 's/128x128/64x64/g' %s | tile-opt - --passes='default,ping-pong' \
// RUN:   | FileCheck %s --check-prefix SMALL --implicit-check-not _turn --implicit-check-not holds_wait
// SMALL: tile.wait {{.*}} {pending = 1}

// No turn is left over, however few the trips. With whole numbers, the sums are exact.
// RUN: %npy %t.npy "(arange(512 * 512) %% 509 == 0).astype(float16)"
// DEFINE: %{trips} =
// DEFINE: %{run} = tile-run %s --grid 3 --save 1=%t.npy.out
// DEFINE: %{agree} = %{run} --device interp -- %t.npy %t.npy %{trips} && mv %t.npy.out %t.want \
// DEFINE:   && %{run} --device sim -- %t.npy %t.npy %{trips} && cmp %t.npy.out %t.want && not cmp %t.npy %t.want
// REDEFINE: %{trips} = 1
// RUN: %{agree}
// REDEFINE: %{trips} = 4
// RUN: %{agree}
!tensor = tensor_view<512x512xf16, strides=[512,1]>
!tiles = partition_view<tile=(128x128), !tensor>
!half = tile<128x128xf16>
!sum = tile<128x128xf32>
cuda_tile.module @m {
  entry @chain(%base: tile<ptr<f16>>, %out: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [512, 512], strides = [512, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %results = make_tensor_view %out, shape = [512, 512], strides = [512, 1] : !tensor
    %places = make_partition_view %results : !tiles
    %block, %y, %z = get_tile_block_id : tile<i32>
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %a, %ta = load_view_tko weak %tiles[%block, %k] : !tiles, tile<i32> -> !half, token
      %scores = mmaf %a, %a, %zeros : !half, !half, !sum
      %weights = exp2 %scores : !sum
      %narrow = ftof %weights : !sum -> !half
      %b, %tb = load_view_tko weak %tiles[%k, %c1] : !tiles, tile<i32> -> !half, token
      %next = mmaf %narrow, %b, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %places[%block, %c0] : !half, !tiles, tile<i32> -> token
  }
}
