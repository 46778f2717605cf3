// launch: seed=308 target=sm_90 level=3 grid=1,2,1
// buffer: count=4 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<f4E2M1FN>>) {
    %0 = make_token : token
    %1, %2, %3 = get_tile_block_id : tile<i32>
    %4 = constant <f4E2M1FN: -6.000000e+00> : tile<2xf4E2M1FN>
    %5 = make_tensor_view %arg0, shape = [4], strides = [1] : tensor_view<4xf4E2M1FN, strides=[1]>
    %6 = make_partition_view %5 : partition_view<tile=(2), tensor_view<4xf4E2M1FN, strides=[1]>>
    %7 = store_view_tko weak %4, %6[%2] : tile<2xf4E2M1FN>, partition_view<tile=(2), tensor_view<4xf4E2M1FN, strides=[1]>>, tile<i32> -> token
    return
  }
}
