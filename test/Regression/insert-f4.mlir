// launch: seed=11780 target=sm_90 level=3 grid=1,1,1 fallbacks=11
// buffer: count=2 skip=1 bound=0 ulps=4 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<f32>>) {
    %0 = constant <f4E2M1FN: -6.000000e+00> : tile<1x2xf4E2M1FN>
    %1 = constant <i32: 0> : tile<i32>
    %2 = insert %0, %0[%1, %1] : tile<1x2xf4E2M1FN>, tile<1x2xf4E2M1FN>
    %3 = permute %2 [1, 0] : tile<1x2xf4E2M1FN> -> tile<2x1xf4E2M1FN>
    %4 = ftof %3 : tile<2x1xf4E2M1FN> -> tile<2x1xf32>
    %5 = cos %4 : tile<2x1xf32>
    %6 = make_tensor_view %arg0, shape = [2, 1], strides = [1, 1] : tensor_view<2x1xf32, strides=[1,1]>
    %7 = make_partition_view %6 : partition_view<tile=(2x1), tensor_view<2x1xf32, strides=[1,1]>>
    %8 = store_view_tko weak %5, %7[%1, %1] : tile<2x1xf32>, partition_view<tile=(2x1), tensor_view<2x1xf32, strides=[1,1]>>, tile<i32> -> token
    return
  }
}
