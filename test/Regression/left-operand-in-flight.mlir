// launch: seed=2006207 target=sm_90 level=3 grid=1,1,2 fallbacks=0
// number: 1
// buffer: count=512 skip=0 bound=16 ulps=0 signed-zeros=1
// buffer: count=512 skip=0 bound=16 ulps=0 signed-zeros=1
// buffer: count=1024 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=128 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=1024 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=128 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=4096 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=128 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=1024 skip=0 bound=0 ulps=0 signed-zeros=0
// buffer: count=1024 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<i1>, %arg1: tile<ptr<f32>>, %arg2: tile<ptr<f32>>, %arg3: tile<ptr<tf32>>, %arg4: tile<ptr<tf32>>, %arg5: tile<ptr<tf32>>, %arg6: tile<ptr<tf32>>, %arg7: tile<ptr<tf32>>, %arg8: tile<ptr<tf32>>, %arg9: tile<ptr<f32>>, %arg10: tile<ptr<f32>>) {
    %0 = assume div_by<16>, %arg3 : tile<ptr<tf32>>
    %1 = assume div_by<16>, %arg4 : tile<ptr<tf32>>
    %2 = assume div_by<16>, %arg7 : tile<ptr<tf32>>
    %3 = assume div_by<16>, %arg8 : tile<ptr<tf32>>
    %4 = assume div_by<16>, %arg9 : tile<ptr<f32>>
    %5 = assume div_by<16>, %arg10 : tile<ptr<f32>>
    %6, %7, %8 = get_tile_block_id : tile<i32>
    %9 = constant <f32: -1.500000e+01> : tile<64x8xf32>
    %10 = constant <i32: 1> : tile<i32>
    %11 = addi %8, %10 : tile<i32>
    %12 = constant <i32: 2> : tile<i32>
    %13 = mini %11, %12 unsigned : tile<i32>
    %14 = muli %13, %12 : tile<i32>
    %15 = constant <i32: 0> : tile<i32>
    %16, %17 = for %arg11 in (%15 to %14, step %12) : tile<i32> iter_values(%arg12 = %9, %arg13 = %9) -> (tile<64x8xf32>, tile<64x8xf32>) {
      %18 = divi %arg11, %12 unsigned : tile<i32>
      %19 = make_tensor_view %0, shape = [64, 16], strides = [16, 1] : tensor_view<64x16xtf32, strides=[16,1]>
      %20 = make_partition_view %19 : partition_view<tile=(64x16), tensor_view<64x16xtf32, strides=[16,1]>>
      %21, %22 = load_view_tko weak %20[%15, %15] : partition_view<tile=(64x16), tensor_view<64x16xtf32, strides=[16,1]>>, tile<i32> -> tile<64x16xtf32>, token
      %23 = make_tensor_view %1, shape = [16, 8], strides = [8, 1] : tensor_view<16x8xtf32, strides=[8,1]>
      %24 = make_partition_view %23 : partition_view<tile=(16x8), tensor_view<16x8xtf32, strides=[8,1]>>
      %25, %26 = load_view_tko weak %24[%15, %15] : partition_view<tile=(16x8), tensor_view<16x8xtf32, strides=[8,1]>>, tile<i32> -> tile<16x8xtf32>, token
      %27 = mmaf %21, %25, %arg12 : tile<64x16xtf32>, tile<16x8xtf32>, tile<64x8xf32>
      %28 = make_tensor_view %2, shape = [32, 128], strides = [128, 1] : tensor_view<32x128xtf32, strides=[128,1]>
      %29 = make_partition_view %28 : partition_view<tile=(16x64), tensor_view<32x128xtf32, strides=[128,1]>>
      %30, %31 = load_view_tko weak %29[%18, %8] : partition_view<tile=(16x64), tensor_view<32x128xtf32, strides=[128,1]>>, tile<i32> -> tile<16x64xtf32>, token
      %32 = permute %30 [1, 0] : tile<16x64xtf32> -> tile<64x16xtf32>
      %33 = make_tensor_view %3, shape = [16, 8], strides = [8, 1] : tensor_view<16x8xtf32, strides=[8,1]>
      %34 = make_partition_view %33 : partition_view<tile=(16x8), tensor_view<16x8xtf32, strides=[8,1]>>
      %35, %36 = load_view_tko weak %34[%15, %15] : partition_view<tile=(16x8), tensor_view<16x8xtf32, strides=[8,1]>>, tile<i32> -> tile<16x8xtf32>, token
      %37 = mmaf %32, %35, %arg13 : tile<64x16xtf32>, tile<16x8xtf32>, tile<64x8xf32>
      continue %27, %37 : tile<64x8xf32>, tile<64x8xf32>
    }
    %38 = constant <i32: 512> : tile<i32>
    %39 = muli %8, %38 : tile<i32>
    %40 = offset %4, %39 : tile<ptr<f32>>, tile<i32> -> tile<ptr<f32>>
    %41 = make_tensor_view %40, shape = [64, 8], strides = [8, 1] : tensor_view<64x8xf32, strides=[8,1]>
    %42 = make_partition_view %41 : partition_view<tile=(64x8), tensor_view<64x8xf32, strides=[8,1]>>
    %43 = store_view_tko weak %17, %42[%15, %15] : tile<64x8xf32>, partition_view<tile=(64x8), tensor_view<64x8xf32, strides=[8,1]>>, tile<i32> -> token
    %44 = offset %5, %39 : tile<ptr<f32>>, tile<i32> -> tile<ptr<f32>>
    %45 = make_tensor_view %44, shape = [64, 8], strides = [8, 1] : tensor_view<64x8xf32, strides=[8,1]>
    %46 = make_partition_view %45 : partition_view<tile=(64x8), tensor_view<64x8xf32, strides=[8,1]>>
    %47 = store_view_tko weak %16, %46[%15, %15] : tile<64x8xf32>, partition_view<tile=(64x8), tensor_view<64x8xf32, strides=[8,1]>>, tile<i32> -> token
    return
  }
}
