// launch: seed=51616 target=sm_90 level=3 grid=1,1,2 fallbacks=0
// buffer: count=64 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=1024 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=512 skip=0 bound=4096 ulps=0 signed-zeros=1
// buffer: count=4096 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<i32>>, %arg1: tile<ptr<tf32>>, %arg2: tile<ptr<f32>>, %arg3: tile<ptr<f32>>) {
    %0 = assume div_by<16>, %arg0 : tile<ptr<i32>>
    %1 = assume div_by<16>, %arg2 : tile<ptr<f32>>
    %2 = assume div_by<16>, %arg3 : tile<ptr<f32>>
    %3, %4, %5 = get_tile_block_id : tile<i32>
    %6 = constant <f32: -1.500000e+01> : tile<64x32xf32>
    %7 = constant <i32: 1> : tile<i32>
    %8 = addi %5, %7 : tile<i32>
    %9 = constant <i32: 3> : tile<i32>
    %10 = remi %8, %9 unsigned : tile<i32>
    %11 = constant <i32: 0> : tile<i32>
    %12 = for %arg4 in (%11 to %10, step %7) : tile<i32> iter_values(%arg5 = %6) -> (tile<64x32xf32>) {
      %13 = make_tensor_view %0, shape = [64], strides = [1] : tensor_view<64xi32, strides=[1]>
      %14 = make_partition_view %13 : partition_view<tile=(64), tensor_view<64xi32, strides=[1]>>
      %15, %16 = load_view_tko weak %14[%11] : partition_view<tile=(64), tensor_view<64xi32, strides=[1]>>, tile<i32> -> tile<64xi32>, token
      %17 = constant <i32: 63> : tile<64xi32>
      %18 = andi %15, %17 : tile<64xi32>
      %19 = make_tensor_view %arg1, shape = [64, 16], strides = [16, 1] : tensor_view<64x16xtf32, strides=[16,1]>
      %20 = make_gather_scatter_view %19 : gather_scatter_view<tile=(64x16), tensor_view<64x16xtf32, strides=[16,1]>, sparse_dim=0>
      %21, %22 = load_view_tko weak %20[%18, %11] : gather_scatter_view<tile=(64x16), tensor_view<64x16xtf32, strides=[16,1]>, sparse_dim=0>, tile<64xi32>, tile<i32> -> tile<64x16xtf32>, token
      %23 = make_tensor_view %1, shape = [16, 32], strides = [32, 1] : tensor_view<16x32xf32, strides=[32,1]>
      %24 = make_partition_view %23 : partition_view<tile=(16x32), tensor_view<16x32xf32, strides=[32,1]>>
      %25, %26 = load_view_tko weak %24[%11, %11] : partition_view<tile=(16x32), tensor_view<16x32xf32, strides=[32,1]>>, tile<i32> -> tile<16x32xf32>, token
      %27 = ftof %25 : tile<16x32xf32> -> tile<16x32xtf32>
      %28 = mmaf %21, %27, %arg5 : tile<64x16xtf32>, tile<16x32xtf32>, tile<64x32xf32>
      continue %28 : tile<64x32xf32>
    }
    %29 = constant <i32: 2048> : tile<i32>
    %30 = muli %5, %29 : tile<i32>
    %31 = offset %2, %30 : tile<ptr<f32>>, tile<i32> -> tile<ptr<f32>>
    %32 = make_tensor_view %31, shape = [64, 32], strides = [32, 1] : tensor_view<64x32xf32, strides=[32,1]>
    %33 = make_partition_view %32 : partition_view<tile=(64x32), tensor_view<64x32xf32, strides=[32,1]>>
    %34 = store_view_tko weak %12, %33[%11, %11] : tile<64x32xf32>, partition_view<tile=(64x32), tensor_view<64x32xf32, strides=[32,1]>>, tile<i32> -> token
    return
  }
}
