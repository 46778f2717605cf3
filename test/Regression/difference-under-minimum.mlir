// launch: seed=900716 target=sm_90 level=3 grid=3,1,1 fallbacks=11
// number: 2
// buffer: count=2571 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<i32>, %arg1: tile<ptr<f32>>) {
    %0 = assume bounded<0, ?>, %arg0 : tile<i32>
    %1, %2, %3 = get_tile_block_id : tile<i32>
    %4 = iota : tile<16xi32>
    %5 = reshape %4 : tile<16xi32> -> tile<1x16x1x1xi32>
    %6 = broadcast %5 : tile<1x16x1x1xi32> -> tile<4x16x2x4xi32>
    %7 = itof %6 signed : tile<4x16x2x4xi32> -> tile<4x16x2x4xf32>
    %8 = constant <i32: 0> : tile<i32>
    %9 = constant <i32: 1> : tile<i32>
    %10 = make_tensor_view %arg1, shape = [4, 23, %0, 11], strides = [644, 28, 12, 1] : tile<i32> -> tensor_view<4x23x?x11xf32, strides=[644,28,12,1]>
    %11 = make_partition_view %10 : partition_view<tile=(4x16x2x4), tensor_view<4x23x?x11xf32, strides=[644,28,12,1]>>
    %12 = store_view_tko weak %7, %11[%8, %9, %8, %1] : tile<4x16x2x4xf32>, partition_view<tile=(4x16x2x4), tensor_view<4x23x?x11xf32, strides=[644,28,12,1]>>, tile<i32> -> token
    return
  }
}
