// launch: seed=2201 target=sm_80 level=3 grid=1,1,3 fallbacks=0
// number: 1
// number: 24
// number: 8
// buffer: count=185 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=24 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<i32>, %arg1: tile<i32>, %arg2: tile<i32>, %arg3: tile<ptr<i16>>, %arg4: tile<ptr<i32>>) {
    %0 = assume bounded<0, ?>, %arg0 : tile<i32>
    %1 = assume bounded<0, ?>, %arg1 : tile<i32>
    %2 = assume div_by<8>, %1 : tile<i32>
    %3 = assume bounded<0, ?>, %arg2 : tile<i32>
    %4 = assume div_by<8>, %3 : tile<i32>
    %5 = assume div_by<16>, %arg3 : tile<ptr<i16>>
    %6 = make_tensor_view %5, shape = [%0, %2], strides = [1, %4] : tile<i32> -> tensor_view<?x?xi16, strides=[1,?]>
    %7 = make_partition_view %6 : partition_view<tile=(1x8), padding_value = zero, tensor_view<?x?xi16, strides=[1,?]>>
    %8 = assume div_by<16>, %arg4 : tile<ptr<i32>>
    %9 = make_tensor_view %8, shape = [1, 24], strides = [28, 1] : tensor_view<1x24xi32, strides=[28,1]>
    %10 = make_partition_view %9 : partition_view<tile=(1x8), tensor_view<1x24xi32, strides=[28,1]>>
    %11 = make_token : token
    %12, %13, %14 = get_tile_block_id : tile<i32>
    %15 = constant <i32: 0> : tile<i32>
    %16, %17 = load_view_tko weak %7[%15, %14] token = %11 optimization_hints = <default = {allow_tma = false}> : partition_view<tile=(1x8), padding_value = zero, tensor_view<?x?xi16, strides=[1,?]>>, tile<i32> -> tile<1x8xi16>, token
    %18 = absi %16 : tile<1x8xi16>
    %19 = exti %18 signed : tile<1x8xi16> -> tile<1x8xi32>
    %20 = reshape %19 : tile<1x8xi32> -> tile<1x8xi32>
    %21 = constant <i32: 0> : tile<i32>
    %22 = store_view_tko weak %20, %10[%21, %14] token = %11 : tile<1x8xi32>, partition_view<tile=(1x8), tensor_view<1x24xi32, strides=[28,1]>>, tile<i32> -> token
    return
  }
}
