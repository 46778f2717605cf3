// launch: seed=109164 target=sm_90 level=3 grid=2,1,1 fallbacks=11
// buffer: count=2047 skip=0 bound=0 ulps=0 signed-zeros=0
// number: 1024
// number: 2
// buffer: count=2047 skip=0 bound=0 ulps=0 signed-zeros=1
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<i32>>, %arg1: tile<i32>, %arg2: tile<i32>, %arg3: tile<ptr<i32>>) {
    %0, %1, %2 = get_tile_block_id : tile<i32>
    %3 = iota : tile<512xi32>
    %4 = constant <i32: 221> : tile<512xi32>
    %5 = xori %3, %4 : tile<512xi32>
    %6 = constant <i32: 512> : tile<i32>
    %7 = muli %0, %6 : tile<i32>
    %8 = reshape %7 : tile<i32> -> tile<1xi32>
    %9 = broadcast %8 : tile<1xi32> -> tile<512xi32>
    %10 = addi %9, %5 : tile<512xi32>
    %11 = make_tensor_view %arg0, shape = [1024], strides = [2] : tensor_view<1024xi32, strides=[2]>
    %12 = make_gather_scatter_view %11 : gather_scatter_view<tile=(512), tensor_view<1024xi32, strides=[2]>, sparse_dim=0>
    %13, %14 = load_view_tko weak %12[%10] : gather_scatter_view<tile=(512), tensor_view<1024xi32, strides=[2]>, sparse_dim=0>, tile<512xi32> -> tile<512xi32>, token
    %15 = addi %9, %3 : tile<512xi32>
    %16 = reshape %arg2 : tile<i32> -> tile<1xi32>
    %17 = broadcast %16 : tile<1xi32> -> tile<512xi32>
    %18 = muli %15, %17 : tile<512xi32>
    %19 = reshape %arg3 : tile<ptr<i32>> -> tile<1xptr<i32>>
    %20 = broadcast %19 : tile<1xptr<i32>> -> tile<512xptr<i32>>
    %21 = offset %20, %18 : tile<512xptr<i32>>, tile<512xi32> -> tile<512xptr<i32>>
    %22, %23 = load_ptr_tko weak %21 : tile<512xptr<i32>> -> tile<512xi32>, token
    %24 = addi %13, %22 : tile<512xi32>
    %25 = constant <i32: 2> : tile<512xi32>
    %26 = muli %10, %25 : tile<512xi32>
    %27 = reshape %arg0 : tile<ptr<i32>> -> tile<1xptr<i32>>
    %28 = broadcast %27 : tile<1xptr<i32>> -> tile<512xptr<i32>>
    %29 = offset %28, %26 : tile<512xptr<i32>>, tile<512xi32> -> tile<512xptr<i32>>
    %30 = store_ptr_tko weak %29, %24 : tile<512xptr<i32>>, tile<512xi32> -> token
    return
  }
}
