// launch: seed=1405 target=sm_90 level=3 grid=2,1,1 fallbacks=11
// buffer: count=181 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<i32>>) {
    %0, %1, %2 = get_tile_block_id : tile<i32>
    %3 = constant <i32: 32767> : tile<16x32xi32>
    %4 = make_tensor_view %arg0, shape = [1, 61], strides = [183, 3] : tensor_view<1x61xi32, strides=[183,3]>
    %5 = make_partition_view %4 : partition_view<tile=(16x32), tensor_view<1x61xi32, strides=[183,3]>>
    %6 = constant <i32: 0> : tile<i32>
    %7 = store_view_tko weak %3, %5[%6, %0] : tile<16x32xi32>, partition_view<tile=(16x32), tensor_view<1x61xi32, strides=[183,3]>>, tile<i32> -> token
    return
  }
}
