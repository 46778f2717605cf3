// launch: seed=40839 target=sm_90 level=3 grid=1,2,1 fallbacks=0
// buffer: count=16384 skip=0 bound=0 ulps=0 signed-zeros=0
// number: 8192
// number: 256
// number: 32
// number: 256
// buffer: count=4096 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=512 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=4096 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<i8>>, %arg1: tile<i32>, %arg2: tile<i32>, %arg3: tile<i32>, %arg4: tile<i32>, %arg5: tile<ptr<i8>>, %arg6: tile<ptr<i8>>, %arg7: tile<ptr<i32>>) {
    %0 = assume div_by<16>, %arg0 : tile<ptr<i8>>
    %1 = assume bounded<0, ?>, %arg1 : tile<i32>
    %2 = assume div_by<16>, %1 : tile<i32>
    %3 = assume bounded<0, ?>, %arg2 : tile<i32>
    %4 = assume div_by<16>, %3 : tile<i32>
    %5 = assume bounded<0, ?>, %arg3 : tile<i32>
    %6 = assume div_by<16>, %5 : tile<i32>
    %7 = assume bounded<0, ?>, %arg4 : tile<i32>
    %8 = assume div_by<16>, %7 : tile<i32>
    %9 = assume div_by<16>, %arg7 : tile<ptr<i32>>
    %10 = make_token : token
    %11, %12, %13 = get_tile_block_id : tile<i32>
    %14 = constant <i32: 0> : tile<i32>
    %15 = constant <i32: 2> : tile<i32>
    %16 = muli %14, %15 : tile<i32>
    %17 = addi %16, %12 : tile<i32>
    %18 = muli %17, %2 : tile<i32>
    %19 = offset %0, %18 : tile<ptr<i8>>, tile<i32> -> tile<ptr<i8>>
    %20 = constant <i32: 32767> : tile<128x16xi32>
    %21 = constant <i32: 1> : tile<i32>
    %22, %23 = for %arg8 in (%14 to %21, step %21) : tile<i32> iter_values(%arg9 = %20, %arg10 = %10) -> (tile<128x16xi32>, token) {
      %24 = make_tensor_view %19, shape = [%4, %6], strides = [1, %8] : tile<i32> -> tensor_view<?x?xi8, strides=[1,?]>
      %25 = make_strided_view %24 : strided_view<tile=(128x32), traversal_strides=[128,1], tensor_view<?x?xi8, strides=[1,?]>>
      %26, %27 = load_view_tko weak %25[%12, %14] token = %arg10 : strided_view<tile=(128x32), traversal_strides=[128,1], tensor_view<?x?xi8, strides=[1,?]>>, tile<i32> -> tile<128x32xi8>, token
      %28 = join_tokens %arg10, %27 : token
      %29 = make_tensor_view %19, shape = [32, 16], strides = [16, 1] : tensor_view<32x16xi8, strides=[16,1]>
      %30 = make_partition_view %29 : partition_view<tile=(32x16), tensor_view<32x16xi8, strides=[16,1]>>
      %31, %32 = load_view_tko weak %30[%14, %14] token = %arg10 : partition_view<tile=(32x16), tensor_view<32x16xi8, strides=[16,1]>>, tile<i32> -> tile<32x16xi8>, token
      %33 = join_tokens %28, %32 : token
      %34 = mmai %26, %31, %arg9 unsigned unsigned : tile<128x32xi8>, tile<32x16xi8>, tile<128x16xi32>
      continue %34, %33 : tile<128x16xi32>, token
    }
    %35 = constant <i32: 2048> : tile<i32>
    %36 = muli %12, %35 : tile<i32>
    %37 = offset %9, %36 : tile<ptr<i32>>, tile<i32> -> tile<ptr<i32>>
    %38 = make_tensor_view %37, shape = [128, 16], strides = [16, 1] : tensor_view<128x16xi32, strides=[16,1]>
    %39 = make_partition_view %38 : partition_view<tile=(128x16), tensor_view<128x16xi32, strides=[16,1]>>
    %40 = store_view_tko weak %22, %39[%14, %14] : tile<128x16xi32>, partition_view<tile=(128x16), tensor_view<128x16xi32, strides=[16,1]>>, tile<i32> -> token
    return
  }
}
