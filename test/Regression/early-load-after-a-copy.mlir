// launch: seed=807126 target=sm_80 level=3 grid=2,1,1 fallbacks=0 shared=0
// buffer: count=128 skip=0 bound=4 ulps=0 signed-zeros=0
// number: 64
// buffer: count=16 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=16 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=3 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<f64>>, %arg1: tile<i32>, %arg2: tile<ptr<f64>>, %arg3: tile<ptr<f64>>, %arg4: tile<ptr<f64>>) {
    %0 = assume div_by<16>, %arg0 : tile<ptr<f64>>
    %1 = assume bounded<0, ?>, %arg1 : tile<i32>
    %2 = assume div_by<16>, %1 : tile<i32>
    %3 = assume div_by<16>, %arg2 : tile<ptr<f64>>
    %4 = assume div_by<16>, %arg4 : tile<ptr<f64>>
    %5 = make_token : token
    %6, %7, %8 = get_tile_block_id : tile<i32>
    %9 = constant <i32: 0> : tile<i32>
    %10 = constant <i32: 2> : tile<i32>
    %11 = muli %9, %10 : tile<i32>
    %12 = addi %11, %6 : tile<i32>
    %13 = muli %12, %2 : tile<i32>
    %14 = offset %0, %13 : tile<ptr<f64>>, tile<i32> -> tile<ptr<f64>>
    %15 = constant <f64: -1.500000e+01> : tile<1x1xf64>
    %16 = constant <i32: 1> : tile<i32>
    %17 = addi %6, %16 : tile<i32>
    %18 = mini %17, %16 unsigned : tile<i32>
    %19, %20 = for %arg5 in (%9 to %18, step %16) : tile<i32> iter_values(%arg6 = %15, %arg7 = %5) -> (tile<1x1xf64>, token) {
      %21 = cmpi equal %6, %9, signed : tile<i32> -> tile<i1>
      %22, %23 = if %21 -> (token, tile<1x1xf64>) {
        %24 = make_tensor_view %3, shape = [1, 16], strides = [16, 1] : tensor_view<1x16xf64, strides=[16,1]>
        %25 = make_partition_view %24 : partition_view<tile=(1x16), tensor_view<1x16xf64, strides=[16,1]>>
        %26, %27 = load_view_tko weak %25[%9, %9] : partition_view<tile=(1x16), tensor_view<1x16xf64, strides=[16,1]>>, tile<i32> -> tile<1x16xf64>, token
        %28 = make_tensor_view %14, shape = [17, 1], strides = [2, 1] : tensor_view<17x1xf64, strides=[2,1]>
        %29 = make_strided_view %28 : strided_view<tile=(16x1), traversal_strides=[1,1], tensor_view<17x1xf64, strides=[2,1]>>
        %30, %31 = load_view_tko weak %29[%6, %9] token = %arg7 : strided_view<tile=(16x1), traversal_strides=[1,1], tensor_view<17x1xf64, strides=[2,1]>>, tile<i32> -> tile<16x1xf64>, token
        %32 = join_tokens %arg7, %31 : token
        %33 = mmaf %26, %30, %arg6 : tile<1x16xf64>, tile<16x1xf64>, tile<1x1xf64>
        yield %32, %33 : token, tile<1x1xf64>
      } else {
        yield %arg7, %arg6 : token, tile<1x1xf64>
      }
      %34 = make_tensor_view %14, shape = [16, 1], strides = [1, 1] : tensor_view<16x1xf64, strides=[1,1]>
      %35 = make_partition_view %34 : partition_view<tile=(16x1), tensor_view<16x1xf64, strides=[1,1]>>
      %36, %37 = load_view_tko weak %35[%9, %9] token = %22 : partition_view<tile=(16x1), tensor_view<16x1xf64, strides=[1,1]>>, tile<i32> -> tile<16x1xf64>, token
      %38 = join_tokens %22, %37 : token
      continue %23, %38 : tile<1x1xf64>, token
    }
    %39 = muli %6, %10 : tile<i32>
    %40 = offset %4, %39 : tile<ptr<f64>>, tile<i32> -> tile<ptr<f64>>
    %41 = make_tensor_view %40, shape = [1, 1], strides = [2, 1] : tensor_view<1x1xf64, strides=[2,1]>
    %42 = make_partition_view %41 : partition_view<tile=(1x1), tensor_view<1x1xf64, strides=[2,1]>>
    %43 = store_view_tko weak %19, %42[%9, %9] : tile<1x1xf64>, partition_view<tile=(1x1), tensor_view<1x1xf64, strides=[2,1]>>, tile<i32> -> token
    return
  }
}
