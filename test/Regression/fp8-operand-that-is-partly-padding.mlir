// launch: seed=1203455 target=sm_90 level=3 grid=1,2,1 fallbacks=0 shared=0
// buffer: count=28 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=1024 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=497 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=5 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<f8E4M3FN>>, %arg1: tile<ptr<f8E4M3FN>>, %arg2: tile<ptr<f8E4M3FN>>, %arg3: tile<ptr<f32>>) {
    %0 = assume div_by<16>, %arg0 : tile<ptr<f8E4M3FN>>
    %1 = assume div_by<16>, %arg1 : tile<ptr<f8E4M3FN>>
    %2 = assume div_by<16>, %arg2 : tile<ptr<f8E4M3FN>>
    %3 = assume div_by<16>, %arg3 : tile<ptr<f32>>
    %4, %5, %6 = get_tile_block_id : tile<i32>
    %7 = constant <f32: -1.500000e+01> : tile<1x1xf32>
    %8 = constant <f32: -1.500000e+01> : tile<1x32xf32>
    %9 = make_tensor_view %0, shape = [2, 12], strides = [16, 1] : tensor_view<2x12xf8E4M3FN, strides=[16,1]>
    %10 = make_partition_view %9 : partition_view<tile=(1x32), padding_value = zero, tensor_view<2x12xf8E4M3FN, strides=[16,1]>>
    %11 = constant <i32: 0> : tile<i32>
    %12, %13 = load_view_tko weak %10[%5, %11] : partition_view<tile=(1x32), padding_value = zero, tensor_view<2x12xf8E4M3FN, strides=[16,1]>>, tile<i32> -> tile<1x32xf8E4M3FN>, token
    %14 = make_tensor_view %1, shape = [32, 32], strides = [32, 1] : tensor_view<32x32xf8E4M3FN, strides=[32,1]>
    %15 = make_partition_view %14 : partition_view<tile=(32x32), tensor_view<32x32xf8E4M3FN, strides=[32,1]>>
    %16, %17 = load_view_tko weak %15[%11, %11] : partition_view<tile=(32x32), tensor_view<32x32xf8E4M3FN, strides=[32,1]>>, tile<i32> -> tile<32x32xf8E4M3FN>, token
    %18 = mmaf %12, %16, %8 : tile<1x32xf8E4M3FN>, tile<32x32xf8E4M3FN>, tile<1x32xf32>
    %19 = ftoi %18 signed : tile<1x32xf32> -> tile<1x32xi32>
    %20 = constant <i32: 7> : tile<1x32xi32>
    %21 = andi %19, %20 : tile<1x32xi32>
    %22 = constant <i32: 4> : tile<1x32xi32>
    %23 = subi %21, %22 : tile<1x32xi32>
    %24 = itof %23 signed : tile<1x32xi32> -> tile<1x32xf32>
    %25 = ftof %24 : tile<1x32xf32> -> tile<1x32xf8E4M3FN>
    %26 = make_tensor_view %2, shape = [32, 1], strides = [16, 1] : tensor_view<32x1xf8E4M3FN, strides=[16,1]>
    %27 = make_partition_view %26 : partition_view<tile=(32x1), tensor_view<32x1xf8E4M3FN, strides=[16,1]>>
    %28, %29 = load_view_tko weak %27[%11, %11] : partition_view<tile=(32x1), tensor_view<32x1xf8E4M3FN, strides=[16,1]>>, tile<i32> -> tile<32x1xf8E4M3FN>, token
    %30 = mmaf %25, %28, %7 : tile<1x32xf8E4M3FN>, tile<32x1xf8E4M3FN>, tile<1x1xf32>
    %31 = constant <i32: 4> : tile<i32>
    %32 = muli %5, %31 : tile<i32>
    %33 = offset %3, %32 : tile<ptr<f32>>, tile<i32> -> tile<ptr<f32>>
    %34 = make_tensor_view %33, shape = [1, 1], strides = [4, 1] : tensor_view<1x1xf32, strides=[4,1]>
    %35 = make_partition_view %34 : partition_view<tile=(1x1), tensor_view<1x1xf32, strides=[4,1]>>
    %36 = store_view_tko weak %30, %35[%11, %11] : tile<1x1xf32>, partition_view<tile=(1x1), tensor_view<1x1xf32, strides=[4,1]>>, tile<i32> -> token
    return
  }
}
