// The simulator refused fence.proxy.alias.
// launch: seed=41 target=sm_90 level=3 grid=1,1,1
// buffer: count=1 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=1 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=0
// buffer: count=1 skip=1 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<f16>>, %arg1: tile<ptr<f16>>, %arg2: tile<ptr<f32>>, %arg3: tile<ptr<f32>>) {
    %0 = make_token : token
    %1 = constant <f32: -1.500000e+01> : tile<1x1x1xf32>
    %2 = make_tensor_view %arg0, shape = [1, 1, 1], strides = [1, 1, 1] : tensor_view<1x1x1xf16, strides=[1,1,1]>
    %3 = make_partition_view %2 : partition_view<tile=(1x1x1), tensor_view<1x1x1xf16, strides=[1,1,1]>>
    %4 = constant <i32: 0> : tile<i32>
    %5 = constant <i32: 0> : tile<i32>
    %6 = constant <i32: 0> : tile<i32>
    %7, %8 = load_view_tko weak %3[%4, %5, %6] : partition_view<tile=(1x1x1), tensor_view<1x1x1xf16, strides=[1,1,1]>>, tile<i32> -> tile<1x1x1xf16>, token
    %9 = make_tensor_view %arg1, shape = [1, 1, 1], strides = [1, 1, 1] : tensor_view<1x1x1xf16, strides=[1,1,1]>
    %10 = make_partition_view %9 : partition_view<tile=(1x1x1), tensor_view<1x1x1xf16, strides=[1,1,1]>>
    %11 = constant <i32: 0> : tile<i32>
    %12 = constant <i32: 0> : tile<i32>
    %13 = constant <i32: 0> : tile<i32>
    %14, %15 = load_view_tko weak %10[%11, %12, %13] : partition_view<tile=(1x1x1), tensor_view<1x1x1xf16, strides=[1,1,1]>>, tile<i32> -> tile<1x1x1xf16>, token
    %16 = mmaf %7, %14, %1 : tile<1x1x1xf16>, tile<1x1x1xf16>, tile<1x1x1xf32>
    %17 = constant <f32: -8.500000e+00> : tile<1x1xf32>
    %18 = make_tensor_view %arg2, shape = [1, 1], strides = [1, 1] : tensor_view<1x1xf32, strides=[1,1]>
    %19 = make_partition_view %18 : partition_view<tile=(1x1), tensor_view<1x1xf32, strides=[1,1]>>
    %20 = constant <i32: 0> : tile<i32>
    %21 = constant <i32: 0> : tile<i32>
    %22 = store_view_tko relaxed tl_blk %17, %19[%20, %21] : tile<1x1xf32>, partition_view<tile=(1x1), tensor_view<1x1xf32, strides=[1,1]>>, tile<i32> -> token
    %23 = memory_fence_alias_tko %22
    %24 = make_tensor_view %arg2, shape = [1, 1, 1], strides = [1, 1, 1] : tensor_view<1x1x1xf32, strides=[1,1,1]>
    %25 = make_partition_view %24 : partition_view<tile=(1x1x1), tensor_view<1x1x1xf32, strides=[1,1,1]>>
    %26 = constant <i32: 0> : tile<i32>
    %27 = constant <i32: 0> : tile<i32>
    %28 = constant <i32: 0> : tile<i32>
    %29, %30 = load_view_tko weak %25[%26, %27, %28] token = %23 : partition_view<tile=(1x1x1), tensor_view<1x1x1xf32, strides=[1,1,1]>>, tile<i32> -> tile<1x1x1xf32>, token
    %31 = addf %16, %29 : tile<1x1x1xf32>
    %32 = make_tensor_view %arg3, shape = [1, 1, 1], strides = [1, 1, 1] : tensor_view<1x1x1xf32, strides=[1,1,1]>
    %33 = make_partition_view %32 : partition_view<tile=(1x1x1), tensor_view<1x1x1xf32, strides=[1,1,1]>>
    %34 = constant <i32: 0> : tile<i32>
    %35 = constant <i32: 0> : tile<i32>
    %36 = constant <i32: 0> : tile<i32>
    %37 = store_view_tko weak %31, %33[%34, %35, %36] : tile<1x1x1xf32>, partition_view<tile=(1x1x1), tensor_view<1x1x1xf32, strides=[1,1,1]>>, tile<i32> -> token
    return
  }
}
