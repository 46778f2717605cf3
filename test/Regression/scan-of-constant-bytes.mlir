// launch: seed=4503715 target=sm_75 level=3 grid=1,1,1 fallbacks=0 shared=0
// buffer: count=4 skip=1 bound=0 ulps=0 signed-zeros=0
// buffer: count=4 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=4 skip=1 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<i32>>, %arg1: tile<ptr<i32>>, %arg2: tile<ptr<i32>>) {
    %0 = constant <i32: -2> : tile<i32>
    %1 = constant <i32: 1> : tile<i32>
    %2 = cmpi less_than %0, %1, signed : tile<i32> -> tile<i1>
    if %2 {
      %3 = constant <i32: 32767> : tile<4xi32>
      %4 = constant <i8: -1> : tile<4xi8>
      %5, %6 = scan %3, %4 dim=0 reverse=false identities=[0 : i32, -128 : i8] : tile<4xi32>, tile<4xi8> -> tile<4xi32>, tile<4xi8>
      (%arg3: tile<i32>, %arg4: tile<i32>, %arg5: tile<i8>, %arg6: tile<i8>) {
        %7 = cmpi equal %arg5, %arg6, unsigned : tile<i8> -> tile<i1>
        %8 = cmpi greater_than %arg5, %arg6, signed : tile<i8> -> tile<i1>
        %9 = if %8 -> (tile<i32>) {
          yield %arg3 : tile<i32>
        } else {
          yield %arg4 : tile<i32>
        }
        %10 = addi %arg3, %arg4 : tile<i32>
        %11 = select %7, %10, %9 : tile<i1>, tile<i32>
        %12 = maxi %arg5, %arg6 signed : tile<i8>
        yield %11, %12 : tile<i32>, tile<i8>
      }
      %13 = make_tensor_view %arg0, shape = [4], strides = [1] : tensor_view<4xi32, strides=[1]>
      %14 = make_partition_view %13 : partition_view<tile=(4), tensor_view<4xi32, strides=[1]>>
      %15 = constant <i32: 0> : tile<i32>
      %16 = store_view_tko weak %5, %14[%15] : tile<4xi32>, partition_view<tile=(4), tensor_view<4xi32, strides=[1]>>, tile<i32> -> token
      %17 = make_tensor_view %arg1, shape = [4], strides = [1] : tensor_view<4xi32, strides=[1]>
      %18 = make_partition_view %17 : partition_view<tile=(4), tensor_view<4xi32, strides=[1]>>
      %19, %20 = load_view_tko weak %18[%15] : partition_view<tile=(4), tensor_view<4xi32, strides=[1]>>, tile<i32> -> tile<4xi32>, token
      %21 = make_tensor_view %arg2, shape = [4], strides = [1] : tensor_view<4xi32, strides=[1]>
      %22 = make_partition_view %21 : partition_view<tile=(4), tensor_view<4xi32, strides=[1]>>
      %23 = store_view_tko weak %19, %22[%15] : tile<4xi32>, partition_view<tile=(4), tensor_view<4xi32, strides=[1]>>, tile<i32> -> token
      yield
    }
    return
  }
}
// Failed while comparing: wrong answer: 1 of 4 elements of parameter 0 differ; at 3 the interpreter has 131068, and the compiled code 65534
