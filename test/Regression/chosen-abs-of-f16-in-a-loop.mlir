// launch: seed=4405972 target=sm_90 level=3 grid=1,1,1 fallbacks=0 shared=0
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=0
// number: 0
// number: 1
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=0
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=16 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=121 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<i32>>, %arg1: tile<i32>, %arg2: tile<i32>, %arg3: tile<ptr<f16>>, %arg4: tile<ptr<i1>>, %arg5: tile<ptr<f16>>, %arg6: tile<ptr<f16>>, %arg7: tile<ptr<f16>>, %arg8: tile<ptr<f16>>, %arg9: tile<ptr<f32>>) {
    %0 = assume div_by<16>, %arg3 : tile<ptr<f16>>
    %1 = assume div_by<16>, %arg4 : tile<ptr<i1>>
    %2 = assume div_by<16>, %arg5 : tile<ptr<f16>>
    %3 = assume div_by<16>, %arg6 : tile<ptr<f16>>
    %4 = assume div_by<16>, %arg7 : tile<ptr<f16>>
    %5 = assume div_by<16>, %arg8 : tile<ptr<f16>>
    %6 = assume div_by<16>, %arg9 : tile<ptr<f32>>
    %7 = make_token : token
    %8 = constant <i32: 0> : tile<i32>
    %9 = constant <i32: 1> : tile<i32>
    for %arg10 in (%8 to %arg2, step %9) : tile<i32> {
      %10 = ptr_to_ptr %0 : tile<ptr<f16>> -> tile<ptr<i8>>
      %11 = ptr_to_ptr %10 : tile<ptr<i8>> -> tile<ptr<f16>>
      %12, %13 = load_ptr_tko weak %11 : tile<ptr<f16>> -> tile<f16>, token
      %14, %15 = load_ptr_tko weak %1 : tile<ptr<i1>> -> tile<i1>, token
      %16, %17 = load_ptr_tko weak %2 token=%7 : tile<ptr<f16>> -> tile<f16>, token
      %18 = absf %16 : tile<f16>
      %19, %20 = load_ptr_tko weak %3 : tile<ptr<f16>> -> tile<f16>, token
      %21 = select %14, %18, %19 : tile<i1>, tile<f16>
      %22 = maxf %12, %21 : tile<f16>
      %23 = store_ptr_tko weak %0, %22 : tile<ptr<f16>>, tile<f16> -> token
      continue
    }
    %24 = constant <f32: -1.500000e+01> : tile<1x1xf32>
    %25 = make_tensor_view %4, shape = [1, 16], strides = [16, 1] : tensor_view<1x16xf16, strides=[16,1]>
    %26 = make_partition_view %25 : partition_view<tile=(1x16), tensor_view<1x16xf16, strides=[16,1]>>
    %27, %28 = load_view_tko weak %26[%8, %8] : partition_view<tile=(1x16), tensor_view<1x16xf16, strides=[16,1]>>, tile<i32> -> tile<1x16xf16>, token
    %29 = make_tensor_view %5, shape = [16, 1], strides = [8, 1] : tensor_view<16x1xf16, strides=[8,1]>
    %30 = make_partition_view %29 : partition_view<tile=(16x1), tensor_view<16x1xf16, strides=[8,1]>>
    %31, %32 = load_view_tko weak %30[%8, %8] : partition_view<tile=(16x1), tensor_view<16x1xf16, strides=[8,1]>>, tile<i32> -> tile<16x1xf16>, token
    %33 = mmaf %27, %31, %24 : tile<1x16xf16>, tile<16x1xf16>, tile<1x1xf32>
    %34 = make_tensor_view %6, shape = [1, 1], strides = [4, 1] : tensor_view<1x1xf32, strides=[4,1]>
    %35 = make_partition_view %34 : partition_view<tile=(1x1), tensor_view<1x1xf32, strides=[4,1]>>
    %36 = store_view_tko weak %33, %35[%8, %8] : tile<1x1xf32>, partition_view<tile=(1x1), tensor_view<1x1xf32, strides=[4,1]>>, tile<i32> -> token
    return
  }
}
// Failed while comparing: wrong answer: 1 of 1 elements of parameter 3 differ; at 0 the interpreter has 7.3828125 (0x4762), and the compiled code 4.36328125 (0x445d)
