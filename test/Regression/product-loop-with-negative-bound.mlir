// launch: seed=58230 target=sm_90 level=3 grid=8,1,1 fallbacks=0
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// number: 1
// buffer: count=1024 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=512 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=10944 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<i32>>, %arg1: tile<i32>, %arg2: tile<ptr<f16>>, %arg3: tile<ptr<f16>>, %arg4: tile<ptr<f32>>) {
    %0 = assume div_by<16>, %arg0 : tile<ptr<i32>>
    %1 = assume div_by<16>, %arg2 : tile<ptr<f16>>
    %2 = assume div_by<16>, %arg3 : tile<ptr<f16>>
    %3 = assume div_by<16>, %arg4 : tile<ptr<f32>>
    %4 = make_tensor_view %3, shape = [48, 228], strides = [228, 1] : tensor_view<48x228xf32, strides=[228,1]>
    %5 = make_partition_view %4 : partition_view<tile=(64x32), tensor_view<48x228xf32, strides=[228,1]>>
    %6 = make_token : token
    %7, %8, %9 = get_tile_block_id : tile<i32>
    %10 = constant <f32: -1.500000e+01> : tile<64x32xf32>
    %20 = constant <i32: 0> : tile<i32>
    %24 = constant <i32: -3> : tile<i32>
    %25 = for %arg5 in (%20 to %24, step %arg1) : tile<i32> iter_values(%arg6 = %10) -> (tile<64x32xf32>) {
      %26 = make_tensor_view %1, shape = [64, 16], strides = [16, 1] : tensor_view<64x16xf16, strides=[16,1]>
      %27 = make_partition_view %26 : partition_view<tile=(64x16), tensor_view<64x16xf16, strides=[16,1]>>
      %28, %29 = load_view_tko weak %27[%20, %20] : partition_view<tile=(64x16), tensor_view<64x16xf16, strides=[16,1]>>, tile<i32> -> tile<64x16xf16>, token
      %30 = make_tensor_view %2, shape = [16, 32], strides = [32, 1] : tensor_view<16x32xf16, strides=[32,1]>
      %31 = make_partition_view %30 : partition_view<tile=(16x32), tensor_view<16x32xf16, strides=[32,1]>>
      %32, %33 = load_view_tko weak %31[%20, %20] : partition_view<tile=(16x32), tensor_view<16x32xf16, strides=[32,1]>>, tile<i32> -> tile<16x32xf16>, token
      %34 = mmaf %28, %32, %arg6 : tile<64x16xf16>, tile<16x32xf16>, tile<64x32xf32>
      continue %34 : tile<64x32xf32>
    }
    %35 = store_view_tko weak %25, %5[%20, %7] token = %6 optimization_hints = <sm_90 = {latency = 10}> : tile<64x32xf32>, partition_view<tile=(64x32), tensor_view<48x228xf32, strides=[228,1]>>, tile<i32> -> token
    return
  }
}
