// Loops that run in turn do not add up, and a chain of MMAs on 64 rows takes one warpgroup and two blocks.
// RUN: tile-opt %s --passes=raise-accesses,select-mmas,schedule | FileCheck %s
// CHECK: schedule {warps = 4, {{.*}}occupancy = 2,
!tensor = tensor_view<4096x4096xf16, strides=[4096,1]>
!keys = partition_view<tile=(128x64), !tensor>
!values = partition_view<tile=(64x128), !tensor>
cuda_tile.module @m {
  entry @two_loops(%p: tile<ptr<f16>>, %n: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [4096, 4096], strides = [4096, 1] : !tensor
    %keys = make_partition_view %tensor : !keys
    %values = make_partition_view %tensor : !values
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %no_scores = constant <f32: 0.0> : tile<64x64xf32>
    %no_sum = constant <f32: 0.0> : tile<64x128xf32>
    %q, %qt = load_view_tko weak %values[%zero, %zero] : !values, tile<i32> -> tile<64x128xf16>, token
    for %i in (%zero to %n, step %one) : tile<i32> {
      %k, %kt = load_view_tko weak %keys[%zero, %i] : !keys, tile<i32> -> tile<128x64xf16>, token
      %scores = mmaf %q, %k, %no_scores : tile<64x128xf16>, tile<128x64xf16>, tile<64x64xf32>
      %weights = ftof %scores : tile<64x64xf32> -> tile<64x64xf16>
      %v, %vt = load_view_tko weak %values[%i, %zero] : !values, tile<i32> -> tile<64x128xf16>, token
      %sum = mmaf %weights, %v, %no_sum : tile<64x64xf16>, tile<64x128xf16>, tile<64x128xf32>
    }
    for %i in (%zero to %n, step %one) : tile<i32> {
      %k, %kt = load_view_tko weak %keys[%zero, %i] : !keys, tile<i32> -> tile<128x64xf16>, token
      %scores = mmaf %q, %k, %no_scores : tile<64x128xf16>, tile<128x64xf16>, tile<64x64xf32>
      %weights = ftof %scores : tile<64x64xf32> -> tile<64x64xf16>
      %v, %vt = load_view_tko weak %values[%i, %zero] : !values, tile<i32> -> tile<64x128xf16>, token
      %sum = mmaf %weights, %v, %no_sum : tile<64x64xf16>, tile<64x128xf16>, tile<64x128xf32>
    }
  }
}
