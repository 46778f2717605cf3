// launch: seed=2375 target=sm_90 level=3 grid=1,1,1
// buffer: count=4 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=4 skip=2 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<f4E2M1FN>>, %arg1: tile<ptr<f4E2M1FN>>) {
    %0 = make_token : token
    %1 = constant <i32: 32767> : tile<2xi32>
    %2 = constant <i32: 1> : tile<2xi32>
    %3 = andi %1, %2 : tile<2xi32>
    %4 = make_tensor_view %arg0, shape = [2, 2], strides = [1, 2] : tensor_view<2x2xf4E2M1FN, strides=[1,2]>
    %5 = make_gather_scatter_view %4 : gather_scatter_view<tile=(2x2), tensor_view<2x2xf4E2M1FN, strides=[1,2]>, sparse_dim=1>
    %6 = constant <i32: 0> : tile<i32>
    %7, %8 = load_view_tko weak %5[%6, %3] : gather_scatter_view<tile=(2x2), tensor_view<2x2xf4E2M1FN, strides=[1,2]>, sparse_dim=1>, tile<i32>, tile<2xi32> -> tile<2x2xf4E2M1FN>, token
    %9 = make_tensor_view %arg1, shape = [2, 2], strides = [2, 1] : tensor_view<2x2xf4E2M1FN, strides=[2,1]>
    %10 = make_partition_view %9 : partition_view<tile=(2x2), tensor_view<2x2xf4E2M1FN, strides=[2,1]>>
    %11 = constant <i32: 0> : tile<i32>
    %12 = constant <i32: 0> : tile<i32>
    %13 = store_view_tko weak %7, %10[%11, %12] : tile<2x2xf4E2M1FN>, partition_view<tile=(2x2), tensor_view<2x2xf4E2M1FN, strides=[2,1]>>, tile<i32> -> token
    return
  }
}
