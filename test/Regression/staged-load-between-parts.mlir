// launch: seed=4500610 target=sm_90 level=3 grid=2,1,1 fallbacks=0 shared=0
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=1024 skip=0 bound=2 ulps=0 signed-zeros=0
// buffer: count=2 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=2 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=2 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=32 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=497 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=512 skip=0 bound=2 ulps=0 signed-zeros=1
// buffer: count=4096 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<i32>>, %arg1: tile<ptr<f16>>, %arg2: tile<ptr<i32>>, %arg3: tile<ptr<i32>>, %arg4: tile<ptr<i32>>, %arg5: tile<ptr<i32>>, %arg6: tile<ptr<i8>>, %arg7: tile<ptr<i8>>, %arg8: tile<ptr<f16>>, %arg9: tile<ptr<f16>>) {
    %0 = assume div_by<16>, %arg0 : tile<ptr<i32>>
    %1 = assume div_by<16>, %arg1 : tile<ptr<f16>>
    %2 = assume div_by<16>, %arg2 : tile<ptr<i32>>
    %3 = assume div_by<16>, %arg3 : tile<ptr<i32>>
    %4 = assume div_by<16>, %arg4 : tile<ptr<i32>>
    %5 = assume div_by<16>, %arg5 : tile<ptr<i32>>
    %6 = assume div_by<16>, %arg6 : tile<ptr<i8>>
    %7 = assume div_by<16>, %arg7 : tile<ptr<i8>>
    %8 = assume div_by<16>, %arg8 : tile<ptr<f16>>
    %9 = assume div_by<16>, %arg9 : tile<ptr<f16>>
    %10 = make_token : token
    %11, %12, %13 = get_tile_block_id : tile<i32>
    %14 = constant <i32: 32767> : tile<i32>
    %15 = constant <i32: 1> : tile<i32>
    %16 = cmpi less_than %14, %15, unsigned : tile<i32> -> tile<i1>
    if %16 {
      return
    }
    %17 = constant <f16: -1.500000e+01> : tile<64x32xf16>
    %18, %19 = load_ptr_tko weak %0 : tile<ptr<i32>> -> tile<i32>, token
    %20 = andi %18, %15 : tile<i32>
    %21 = constant <i32: 0> : tile<i32>
    %22 = for %arg10 in (%21 to %20, step %15) : tile<i32> iter_values(%arg11 = %17) -> (tile<64x32xf16>) {
      %23 = make_tensor_view %1, shape = [64, 16], strides = [16, 1] : tensor_view<64x16xf16, strides=[16,1]>
      %24 = make_partition_view %23 : partition_view<tile=(16x16), padding_value = zero, tensor_view<64x16xf16, strides=[16,1]>>
      %25 = make_tensor_view %2, shape = [2], strides = [1] : tensor_view<2xi32, strides=[1]>
      %26 = make_partition_view %25 : partition_view<tile=(1), tensor_view<2xi32, strides=[1]>>
      %27, %28 = load_view_tko weak %26[%11] : partition_view<tile=(1), tensor_view<2xi32, strides=[1]>>, tile<i32> -> tile<1xi32>, token
      %29 = reshape %27 : tile<1xi32> -> tile<i32>
      %30 = constant <i32: 4> : tile<i32>
      %31 = remi %29, %30 unsigned : tile<i32>
      %32, %33 = load_view_tko weak %24[%31, %21] token = %10 : partition_view<tile=(16x16), padding_value = zero, tensor_view<64x16xf16, strides=[16,1]>>, tile<i32> -> tile<16x16xf16>, token
      %34 = make_tensor_view %3, shape = [2], strides = [1] : tensor_view<2xi32, strides=[1]>
      %35 = make_partition_view %34 : partition_view<tile=(1), tensor_view<2xi32, strides=[1]>>
      %36, %37 = load_view_tko weak %35[%11] : partition_view<tile=(1), tensor_view<2xi32, strides=[1]>>, tile<i32> -> tile<1xi32>, token
      %38 = reshape %36 : tile<1xi32> -> tile<i32>
      %39 = remi %38, %30 unsigned : tile<i32>
      %40, %41 = load_view_tko weak %24[%39, %21] token = %10 : partition_view<tile=(16x16), padding_value = zero, tensor_view<64x16xf16, strides=[16,1]>>, tile<i32> -> tile<16x16xf16>, token
      %42 = make_tensor_view %4, shape = [2], strides = [1] : tensor_view<2xi32, strides=[1]>
      %43 = make_partition_view %42 : partition_view<tile=(1), tensor_view<2xi32, strides=[1]>>
      %44, %45 = load_view_tko weak %43[%11] : partition_view<tile=(1), tensor_view<2xi32, strides=[1]>>, tile<i32> -> tile<1xi32>, token
      %46 = reshape %44 : tile<1xi32> -> tile<i32>
      %47 = remi %46, %30 unsigned : tile<i32>
      %48, %49 = load_view_tko weak %24[%47, %21] token = %10 : partition_view<tile=(16x16), padding_value = zero, tensor_view<64x16xf16, strides=[16,1]>>, tile<i32> -> tile<16x16xf16>, token
      %50 = iota : tile<1xi32>
      %51 = exti %50 signed : tile<1xi32> -> tile<1xi64>
      %52 = constant <i64: 1> : tile<1xi64>
      %53 = muli %51, %52 : tile<1xi64>
      %54 = reshape %5 : tile<ptr<i32>> -> tile<1xptr<i32>>
      %55 = offset %54, %53 : tile<1xptr<i32>>, tile<1xi64> -> tile<1xptr<i32>>
      %56 = constant <i32: 32767> : tile<1x1xi32>
      %57 = make_tensor_view %6, shape = [1, 32], strides = [32, 1] : tensor_view<1x32xi8, strides=[32,1]>
      %58 = make_partition_view %57 : partition_view<tile=(1x32), tensor_view<1x32xi8, strides=[32,1]>>
      %59, %60 = load_view_tko weak %58[%21, %21] : partition_view<tile=(1x32), tensor_view<1x32xi8, strides=[32,1]>>, tile<i32> -> tile<1x32xi8>, token
      %61 = make_tensor_view %7, shape = [32, 1], strides = [16, 1] : tensor_view<32x1xi8, strides=[16,1]>
      %62 = make_partition_view %61 : partition_view<tile=(32x1), tensor_view<32x1xi8, strides=[16,1]>>
      %63, %64 = load_view_tko weak %62[%21, %21] : partition_view<tile=(32x1), tensor_view<32x1xi8, strides=[16,1]>>, tile<i32> -> tile<32x1xi8>, token
      %65 = mmai %59, %63, %56 unsigned unsigned : tile<1x32xi8>, tile<32x1xi8>, tile<1x1xi32>
      %66 = reduce %65 dim=0 identities=[0 : i32] : tile<1x1xi32> -> tile<1xi32>
      (%arg12: tile<i32>, %arg13: tile<i32>) {
        %67 = addi %arg12, %arg13 : tile<i32>
        yield %67 : tile<i32>
      }
      %68 = constant <i32: 1> : tile<1xi32>
      %69 = cmpi less_than %66, %68, unsigned : tile<1xi32> -> tile<1xi1>
      %70 = constant <i32: 0> : tile<1xi32>
      %71, %72 = load_ptr_tko weak %55, %69, %70 : tile<1xptr<i32>>, tile<1xi1>, tile<1xi32> -> tile<1xi32>, token
      %73 = reshape %71 : tile<1xi32> -> tile<i32>
      %74 = remi %73, %30 unsigned : tile<i32>
      %75, %76 = load_view_tko weak %24[%74, %21] token = %10 : partition_view<tile=(16x16), padding_value = zero, tensor_view<64x16xf16, strides=[16,1]>>, tile<i32> -> tile<16x16xf16>, token
      %77 = cat %32, %40 dim = 0 : tile<16x16xf16>, tile<16x16xf16> -> tile<32x16xf16>
      %78 = cat %48, %75 dim = 0 : tile<16x16xf16>, tile<16x16xf16> -> tile<32x16xf16>
      %79 = cat %77, %78 dim = 0 : tile<32x16xf16>, tile<32x16xf16> -> tile<64x16xf16>
      %80 = make_tensor_view %8, shape = [16, 32], strides = [32, 1] : tensor_view<16x32xf16, strides=[32,1]>
      %81 = make_partition_view %80 : partition_view<tile=(16x32), tensor_view<16x32xf16, strides=[32,1]>>
      %82, %83 = load_view_tko weak %81[%21, %21] : partition_view<tile=(16x32), tensor_view<16x32xf16, strides=[32,1]>>, tile<i32> -> tile<16x32xf16>, token
      %84 = mmaf %79, %82, %arg11 : tile<64x16xf16>, tile<16x32xf16>, tile<64x32xf16>
      continue %84 : tile<64x32xf16>
    }
    %85 = make_tensor_view %9, shape = [128, 32], strides = [32, 1] : tensor_view<128x32xf16, strides=[32,1]>
    %86 = make_partition_view %85 : partition_view<tile=(64x32), tensor_view<128x32xf16, strides=[32,1]>>
    %87 = store_view_tko weak %22, %86[%11, %21] : tile<64x32xf16>, partition_view<tile=(64x32), tensor_view<128x32xf16, strides=[32,1]>>, tile<i32> -> token
    return
  }
}
// Failed while compiling: cp.async cannot copy this load in place (line 45)
