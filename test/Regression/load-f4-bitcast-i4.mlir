// launch: seed=138 target=sm_90 level=3 grid=1,2,1
// buffer: count=4 skip=0 bound=4 ulps=0 signed-zeros=1
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<f4E2M1FN>>) {
    %0 = make_token : token
    %1, %2, %3 = get_tile_block_id : tile<i32>
    %4 = make_tensor_view %arg0, shape = [4], strides = [1] : tensor_view<4xf4E2M1FN, strides=[1]>
    %5 = make_partition_view %4 : partition_view<tile=(2), tensor_view<4xf4E2M1FN, strides=[1]>>
    %6, %7 = load_view_tko weak %5[%2] : partition_view<tile=(2), tensor_view<4xf4E2M1FN, strides=[1]>>, tile<i32> -> tile<2xf4E2M1FN>, token
    %8 = ftof %6 : tile<2xf4E2M1FN> -> tile<2xf32>
    %9 = print_tko "%.1f\0A", %8 : tile<2xf32> -> token
    return
  }
}
