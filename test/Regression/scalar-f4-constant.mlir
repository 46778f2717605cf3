// launch: seed=185 target=sm_90 level=3 grid=1,1,1
// buffer: count=2 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<i32>>) {
    %0 = make_token : token
    %1 = constant <f4E2M1FN: 3.000000e+00> : tile<2xf4E2M1FN>
    %2 = ftoi %1 signed : tile<2xf4E2M1FN> -> tile<2xi32>
    %3 = make_tensor_view %arg0, shape = [2], strides = [1] : tensor_view<2xi32, strides=[1]>
    %4 = make_partition_view %3 : partition_view<tile=(2), tensor_view<2xi32, strides=[1]>>
    %5 = constant <i32: 0> : tile<i32>
    %6 = store_view_tko weak %2, %4[%5] : tile<2xi32>, partition_view<tile=(2), tensor_view<2xi32, strides=[1]>>, tile<i32> -> token
    return
  }
}
