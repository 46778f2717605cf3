// launch: seed=700305 target=sm_90 level=3 grid=1,1,1 fallbacks=0
// buffer: count=32 skip=0 bound=4 ulps=0 signed-zeros=0
// number: 32
// buffer: count=16 skip=0 bound=0 ulps=0 signed-zeros=1
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<f32>>, %arg1: tile<i32>, %arg2: tile<ptr<f32>>) optimization_hints=<sm_90 = {num_cta_in_cga = 2}> {
    %0 = assume div_by<16>, %arg0 : tile<ptr<f32>>
    %1 = assume bounded<0, ?>, %arg1 : tile<i32>
    %2 = assume div_by<16>, %1 : tile<i32>
    %3 = make_token : token
    %4 = constant <i32: 0> : tile<i32>
    %5 = muli %4, %2 : tile<i32>
    %6 = offset %0, %5 : tile<ptr<f32>>, tile<i32> -> tile<ptr<f32>>
    %7 = make_tensor_view %arg2, shape = [1, 4, 1, 4], strides = [16, 4, 4, 1] : tensor_view<1x4x1x4xf32, strides=[16,4,4,1]>
    %8 = make_partition_view %7 : partition_view<tile=(1x4x1x4), tensor_view<1x4x1x4xf32, strides=[16,4,4,1]>>
    %9, %10 = load_view_tko weak %8[%4, %4, %4, %4] : partition_view<tile=(1x4x1x4), tensor_view<1x4x1x4xf32, strides=[16,4,4,1]>>, tile<i32> -> tile<1x4x1x4xf32>, token
    %11 = sqrt %9 : tile<1x4x1x4xf32>
    %12 = floor %11 : tile<1x4x1x4xf32>
    %13 = constant <f32: 1.000000e+00> : tile<1x4x1x4xf32>
    %14 = minf %12, %13 : tile<1x4x1x4xf32>
    %15 = constant <f32: -1.000000e+00> : tile<1x4x1x4xf32>
    %16 = maxf %14, %15 : tile<1x4x1x4xf32>
    %17 = constant <f32: 0.000000e+00> : tile<1x4x1x4xf32>
    %18 = maxf %16, %17 : tile<1x4x1x4xf32>
    %19 = reduce %18 dim=1 identities=[0.000000e+00 : f32] : tile<1x4x1x4xf32> -> tile<1x1x4xf32>
    (%arg3: tile<f32>, %arg4: tile<f32>) {
      %20 = addf %arg3, %arg4 : tile<f32>
      yield %20 : tile<f32>
    }
    %21 = reshape %19 : tile<1x1x4xf32> -> tile<1x1x1x4xf32>
    %22 = broadcast %21 : tile<1x1x1x4xf32> -> tile<1x4x1x4xf32>
    %23 = make_tensor_view %6, shape = [1, 4, 1, 4], strides = [16, 4, 4, 1] : tensor_view<1x4x1x4xf32, strides=[16,4,4,1]>
    %24 = make_partition_view %23 : partition_view<tile=(1x4x1x4), tensor_view<1x4x1x4xf32, strides=[16,4,4,1]>>
    %25 = store_view_tko weak %22, %24[%4, %4, %4, %4] token = %3 : tile<1x4x1x4xf32>, partition_view<tile=(1x4x1x4), tensor_view<1x4x1x4xf32, strides=[16,4,4,1]>>, tile<i32> -> token
    return
  }
}
