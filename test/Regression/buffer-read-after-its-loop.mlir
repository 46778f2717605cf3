// launch: seed=2025935 target=sm_90 level=3 grid=2,1,1 fallbacks=0
// buffer: count=128 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=4096 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=32760 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=1024 skip=0 bound=0 ulps=0 signed-zeros=0
// buffer: count=1024 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<f16>>, %arg1: tile<ptr<i8>>, %arg2: tile<ptr<i8>>, %arg3: tile<ptr<i32>>, %arg4: tile<ptr<f32>>) {
    %0 = assume div_by<16>, %arg0 : tile<ptr<f16>>
    %1 = assume div_by<16>, %arg1 : tile<ptr<i8>>
    %2 = assume div_by<16>, %arg2 : tile<ptr<i8>>
    %3 = assume div_by<16>, %arg3 : tile<ptr<i32>>
    %4 = assume div_by<16>, %arg4 : tile<ptr<f32>>
    %5, %6, %7 = get_tile_block_id : tile<i32>
    %8 = constant <f32: -1.500000e+01> : tile<64x8xf32>
    %9 = constant <i32: 32767> : tile<64x1x8xi32>
    %10 = constant <i32: 1> : tile<i32>
    %11 = addi %5, %10 : tile<i32>
    %12 = constant <i32: 2> : tile<i32>
    %13 = mini %11, %12 unsigned : tile<i32>
    %14 = constant <i32: 0> : tile<i32>
    %15, %16 = for %arg5 in (%14 to %13, step %10) : tile<i32> iter_values(%arg6 = %8, %arg7 = %9) -> (tile<64x8xf32>, tile<64x1x8xi32>) {
      %17 = constant <f16: 3.000000e+00> : tile<64x16xf16>
      %18 = make_tensor_view %0, shape = [16, 8], strides = [8, 1] : tensor_view<16x8xf16, strides=[8,1]>
      %19 = make_partition_view %18 : partition_view<tile=(16x8), tensor_view<16x8xf16, strides=[8,1]>>
      %20, %21 = load_view_tko weak %19[%14, %14] : partition_view<tile=(16x8), tensor_view<16x8xf16, strides=[8,1]>>, tile<i32> -> tile<16x8xf16>, token
      %22 = mmaf %17, %20, %arg6 : tile<64x16xf16>, tile<16x8xf16>, tile<64x8xf32>
      %23 = make_tensor_view %1, shape = [128, 2, 16], strides = [32, 16, 1] : tensor_view<128x2x16xi8, strides=[32,16,1]>
      %24 = make_partition_view %23 : partition_view<tile=(64x1x16), tensor_view<128x2x16xi8, strides=[32,16,1]>>
      %25, %26 = load_view_tko relaxed tl_blk %24[%arg5, %5, %14] : partition_view<tile=(64x1x16), tensor_view<128x2x16xi8, strides=[32,16,1]>>, tile<i32> -> tile<64x1x16xi8>, token
      %27 = make_tensor_view %2, shape = [128, 16, 8], strides = [256, 16, 1] : tensor_view<128x16x8xi8, strides=[256,16,1]>
      %28 = make_partition_view %27 : partition_view<tile=(64x16x8), tensor_view<128x16x8xi8, strides=[256,16,1]>>
      %29, %30 = load_view_tko weak %28[%5, %14, %14] : partition_view<tile=(64x16x8), tensor_view<128x16x8xi8, strides=[256,16,1]>>, tile<i32> -> tile<64x16x8xi8>, token
      %31 = mmai %25, %29, %arg7 unsigned unsigned : tile<64x1x16xi8>, tile<64x16x8xi8>, tile<64x1x8xi32>
      continue %22, %31 : tile<64x8xf32>, tile<64x1x8xi32>
    }
    %32 = constant <i32: 512> : tile<i32>
    %33 = muli %5, %32 : tile<i32>
    %34 = offset %3, %33 : tile<ptr<i32>>, tile<i32> -> tile<ptr<i32>>
    %35 = make_tensor_view %34, shape = [64, 1, 8], strides = [8, 8, 1] : tensor_view<64x1x8xi32, strides=[8,8,1]>
    %36 = make_partition_view %35 : partition_view<tile=(64x1x8), tensor_view<64x1x8xi32, strides=[8,8,1]>>
    %37 = store_view_tko weak %16, %36[%14, %14, %14] : tile<64x1x8xi32>, partition_view<tile=(64x1x8), tensor_view<64x1x8xi32, strides=[8,8,1]>>, tile<i32> -> token
    %38 = make_tensor_view %4, shape = [128, 8], strides = [8, 1] : tensor_view<128x8xf32, strides=[8,1]>
    %39 = make_partition_view %38 : partition_view<tile=(64x8), tensor_view<128x8xf32, strides=[8,1]>>
    %40 = store_view_tko weak %15, %39[%5, %14] : tile<64x8xf32>, partition_view<tile=(64x8), tensor_view<128x8xf32, strides=[8,1]>>, tile<i32> -> token
    return
  }
}
