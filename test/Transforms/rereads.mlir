// The branches of a scaled product each read the operands from their stages, which are released only after them.
// RUN: tile-opt %s --passes=default | FileCheck %s
// CHECK: %[[TAKEN:.*]] = tile.take %[[RING:.*]] :
// CHECK: %[[STAGE:.*]] = tile.slot {{.*}}, %[[TAKEN]]
// CHECK-NOT: tile.load_shared
// CHECK: tile.any
// CHECK-NEXT: if
// CHECK: tile.load_shared %[[STAGE]]
// CHECK-NOT: tile.release
// CHECK: for
// CHECK: tile.load_shared %[[STAGE]]
// CHECK: } else {
// CHECK: tile.load_shared %[[STAGE]]
// CHECK: tile.mma_async
// CHECK: tile.release %[[RING]], %[[TAKEN]] {proxy_fence = 1}
!tensor = tensor_view<64x4096xf8E4M3FN, strides=[4096,1]>
!view = partition_view<tile=(64x64), !tensor>
!factor = tile<64x64xf8E4M3FN>
!sum = tile<64x64xf32>
cuda_tile.module @m {
  entry @scaled(%p: tile<ptr<f8E4M3FN>>, %out: tile<ptr<f32>>, %n: tile<i32>, %byte: tile<i8>) {
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %aligned = assume div_by<16>, %p : tile<ptr<f8E4M3FN>>
    %tensor = make_tensor_view %aligned, shape = [64, 4096], strides = [4096, 1] : !tensor
    %view = make_partition_view %tensor : !view
    %scale = bitcast %byte : tile<i8> -> tile<f8E8M0FNU>
    %single = reshape %scale : tile<f8E8M0FNU> -> tile<1x1xf8E8M0FNU>
    %rows = broadcast %single : tile<1x1xf8E8M0FNU> -> tile<64x2xf8E8M0FNU>
    %columns = broadcast %single : tile<1x1xf8E8M0FNU> -> tile<2x64xf8E8M0FNU>
    %ones = constant <f8E4M3FN: 1.0> : !factor
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%zero to %n, step %one) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %x, %t = load_view_tko weak %view[%zero, %k] : !view, tile<i32> -> !factor, token
      %next = mmaf_scaled %x, %ones, %sum, %rows, %columns
          : !factor, !factor, !sum, tile<64x2xf8E8M0FNU>, tile<2x64xf8E8M0FNU>
      continue %next : !sum
    }
    %result = make_tensor_view %out, shape = [64, 64], strides = [64, 1] : tensor_view<64x64xf32, strides=[64,1]>
    %whole = make_partition_view %result : partition_view<tile=(64x64), tensor_view<64x64xf32, strides=[64,1]>>
    %u = store_view_tko weak %total, %whole[%zero, %zero]
        : !sum, partition_view<tile=(64x64), tensor_view<64x64xf32, strides=[64,1]>>, tile<i32> -> token
  }
}
