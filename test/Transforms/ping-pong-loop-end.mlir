// The first warpgroup runs a GEMM's last three iterations before the second does.
// RUN: tile-opt %s --passes=default | FileCheck %s
// CHECK: for %k in {{.*}} schedule {turn = 1}
// CHECK-NEXT: %[[IS_TURN:.*]] = cmpi equal %k,
// CHECK-NEXT: tile.hand_over %[[IS_TURN]] {warpgroup = 1}
// CHECK: tile.mma_async
// CHECK: tile.hand_over %{{.*}}, %{{.*}} {warpgroup = 0}
// CHECK-NEXT: tile.wait

// With two slots, it is one iteration.
// RUN: sed 's/ : !tiles, tile<i32> -> !half/ optimization_hints=<sm_90 = {latency = 1}>&/' %s > %t.shallow.mlir
// RUN: tile-opt %t.shallow.mlir --passes=default | FileCheck %s --check-prefix SHALLOW
// SHALLOW: tile.ring {depth = 2
// SHALLOW: %[[ONE:.*]] = constant <i32: 1>
// SHALLOW-NEXT: subi %upper, %[[ONE]]

// A step that is not 1 might pass over the turn.
// RUN: sed 's/step %%c1/step %%c2/' %s > %t.strided.mlir
// RUN: tile-opt %t.strided.mlir --passes=default | FileCheck %s --check-prefix NONE --implicit-check-not 'hand_over %'
// NONE: tile.mma_async

// They meet once or not at all, whatever the bounds, in blocks that run many tiles and in clusters.
// RUN: %npy %t.npy "(arange(640 * 640) ** 2 %% 1009 %% 5 - 2).astype(float16)"
// RUN: sed 's/%%upper: tile<i32>)/& optimization_hints=<sm_90 = {num_cta_in_cga = 2}>/' %s > %t.cluster.mlir
// RUN: tile-opt %t.cluster.mlir --passes=default | grep 'cluster = 2'
// DEFINE: %{kernel} = %s
// DEFINE: %{bounds} = 0 0
// DEFINE: %{run} = tile-run %{kernel} --grid 4,2 --save 1=%t.got
// DEFINE: %{agree} = %{run} --device interp -- %t.npy %t.npy %{bounds} && mv %t.got %t.want \
// DEFINE:   && %{run} --device sim -- %t.npy %t.npy %{bounds} && cmp %t.got %t.want && not cmp %t.npy %t.want
// RUN: %{agree}
// REDEFINE: %{bounds} = 7 2
// RUN: %{agree}
// REDEFINE: %{bounds} = 1 3
// RUN: %{agree}
// REDEFINE: %{bounds} = 1 4
// RUN: %{agree}
// REDEFINE: %{bounds} = 2 9
// RUN: %{agree}
// REDEFINE: %{kernel} = %t.shallow.mlir
// RUN: %{agree}
// REDEFINE: %{kernel} = %t.cluster.mlir
// RUN: %{agree}
!tensor = tensor_view<640x640xf16, strides=[640,1]>
!tiles = partition_view<tile=(128x64), !tensor>
!results = partition_view<tile=(128x128), !tensor>
!half = tile<128x64xf16>
!sum = tile<128x128xf32>
cuda_tile.module @m {
  entry @gram(%base: tile<ptr<f16>>, %out: tile<ptr<f16>>, %lower: tile<i32>, %upper: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %q = assume div_by<16>, %out : tile<ptr<f16>>
    %source = make_tensor_view %p, shape = [640, 640], strides = [640, 1] : !tensor
    %target = make_tensor_view %q, shape = [640, 640], strides = [640, 1] : !tensor
    %tiles = make_partition_view %source : !tiles
    %results = make_partition_view %target : !results
    %i, %j, %z = get_tile_block_id : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %c2 = constant <i32: 2> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%lower to %upper, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %a, %t = load_view_tko weak %tiles[%i, %k] : !tiles, tile<i32> -> !half, token
      %b, %u = load_view_tko weak %tiles[%j, %k] : !tiles, tile<i32> -> !half, token
      %right = permute %b [1, 0] : !half -> tile<64x128xf16>
      %next = mmaf %a, %right, %sum : !half, tile<64x128xf16>, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> tile<128x128xf16>
    store_view_tko weak %result, %results[%i, %j] : tile<128x128xf16>, !results, tile<i32> -> token
  }
}
