// launch: seed=4105073 target=sm_90 level=3 grid=1,1,2 fallbacks=0 shared=0
// buffer: count=2048 skip=0 bound=2 ulps=0 signed-zeros=1
// buffer: count=4096 skip=0 bound=2 ulps=0 signed-zeros=0
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=16384 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<f16>>, %arg1: tile<ptr<f16>>, %arg2: tile<ptr<i32>>, %arg3: tile<ptr<i32>>, %arg4: tile<ptr<i32>>, %arg5: tile<ptr<i32>>, %arg6: tile<ptr<i32>>, %arg7: tile<ptr<i32>>, %arg8: tile<ptr<i32>>, %arg9: tile<ptr<i32>>, %arg10: tile<ptr<f32>>) optimization_hints=<sm_90 = {num_cta_in_cga = 2}> {
    %0 = assume div_by<16>, %arg0 : tile<ptr<f16>>
    %1 = assume div_by<16>, %arg1 : tile<ptr<f16>>
    %2 = assume div_by<16>, %arg2 : tile<ptr<i32>>
    %3 = assume div_by<16>, %arg3 : tile<ptr<i32>>
    %4 = assume div_by<16>, %arg4 : tile<ptr<i32>>
    %5 = assume div_by<16>, %arg5 : tile<ptr<i32>>
    %6 = assume div_by<16>, %arg6 : tile<ptr<i32>>
    %7 = assume div_by<16>, %arg7 : tile<ptr<i32>>
    %8 = assume div_by<16>, %arg8 : tile<ptr<i32>>
    %9 = assume div_by<16>, %arg9 : tile<ptr<i32>>
    %10 = assume div_by<16>, %arg10 : tile<ptr<f32>>
    %11 = make_token : token
    %12, %13, %14 = get_tile_block_id : tile<i32>
    %15 = constant <f32: -1.500000e+01> : tile<64x128xf32>
    %16 = constant <i32: 2> : tile<i32>
    %17 = constant <i32: 0> : tile<i32>
    %18 = constant <i32: 1> : tile<i32>
    %19 = for %arg11 in (%17 to %16, step %18) : tile<i32> iter_values(%arg12 = %15) -> (tile<64x128xf32>) {
      %20 = make_tensor_view %0, shape = [64, 32], strides = [32, 1] : tensor_view<64x32xf16, strides=[32,1]>
      %21 = make_partition_view %20 : partition_view<tile=(64x32), tensor_view<64x32xf16, strides=[32,1]>>
      %22, %23 = load_view_tko weak %21[%17, %17] : partition_view<tile=(64x32), tensor_view<64x32xf16, strides=[32,1]>>, tile<i32> -> tile<64x32xf16>, token
      %24 = make_tensor_view %1, shape = [32, 128], strides = [128, 1] : tensor_view<32x128xf16, strides=[128,1]>
      %25 = make_partition_view %24 : partition_view<tile=(4x128), padding_value = zero, tensor_view<32x128xf16, strides=[128,1]>>
      %26 = make_tensor_view %2, shape = [1], strides = [1] : tensor_view<1xi32, strides=[1]>
      %27 = make_partition_view %26 : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>
      %28, %29 = load_view_tko weak %27[%17] : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>, tile<i32> -> tile<1xi32>, token
      %30 = reshape %28 : tile<1xi32> -> tile<i32>
      %31 = constant <i32: 8> : tile<i32>
      %32 = remi %30, %31 unsigned : tile<i32>
      %33, %34 = load_view_tko weak %25[%32, %17] token = %11 : partition_view<tile=(4x128), padding_value = zero, tensor_view<32x128xf16, strides=[128,1]>>, tile<i32> -> tile<4x128xf16>, token
      %35 = make_tensor_view %3, shape = [1], strides = [1] : tensor_view<1xi32, strides=[1]>
      %36 = make_partition_view %35 : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>
      %37, %38 = load_view_tko weak %36[%17] : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>, tile<i32> -> tile<1xi32>, token
      %39 = reshape %37 : tile<1xi32> -> tile<i32>
      %40 = remi %39, %31 unsigned : tile<i32>
      %41, %42 = load_view_tko weak %25[%40, %17] token = %11 : partition_view<tile=(4x128), padding_value = zero, tensor_view<32x128xf16, strides=[128,1]>>, tile<i32> -> tile<4x128xf16>, token
      %43 = make_tensor_view %4, shape = [1], strides = [1] : tensor_view<1xi32, strides=[1]>
      %44 = make_partition_view %43 : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>
      %45, %46 = load_view_tko weak %44[%17] : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>, tile<i32> -> tile<1xi32>, token
      %47 = reshape %45 : tile<1xi32> -> tile<i32>
      %48 = remi %47, %31 unsigned : tile<i32>
      %49, %50 = load_view_tko weak %25[%48, %17] token = %11 : partition_view<tile=(4x128), padding_value = zero, tensor_view<32x128xf16, strides=[128,1]>>, tile<i32> -> tile<4x128xf16>, token
      %51 = make_tensor_view %5, shape = [1], strides = [1] : tensor_view<1xi32, strides=[1]>
      %52 = make_partition_view %51 : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>
      %53, %54 = load_view_tko weak %52[%17] : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>, tile<i32> -> tile<1xi32>, token
      %55 = reshape %53 : tile<1xi32> -> tile<i32>
      %56 = remi %55, %31 unsigned : tile<i32>
      %57, %58 = load_view_tko weak %25[%56, %17] token = %11 : partition_view<tile=(4x128), padding_value = zero, tensor_view<32x128xf16, strides=[128,1]>>, tile<i32> -> tile<4x128xf16>, token
      %59 = make_tensor_view %6, shape = [1], strides = [1] : tensor_view<1xi32, strides=[1]>
      %60 = make_partition_view %59 : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>
      %61, %62 = load_view_tko weak %60[%17] : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>, tile<i32> -> tile<1xi32>, token
      %63 = reshape %61 : tile<1xi32> -> tile<i32>
      %64 = remi %63, %31 unsigned : tile<i32>
      %65, %66 = load_view_tko weak %25[%64, %17] token = %11 : partition_view<tile=(4x128), padding_value = zero, tensor_view<32x128xf16, strides=[128,1]>>, tile<i32> -> tile<4x128xf16>, token
      %67 = make_tensor_view %7, shape = [1], strides = [1] : tensor_view<1xi32, strides=[1]>
      %68 = make_partition_view %67 : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>
      %69, %70 = load_view_tko weak %68[%17] : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>, tile<i32> -> tile<1xi32>, token
      %71 = reshape %69 : tile<1xi32> -> tile<i32>
      %72 = remi %71, %31 unsigned : tile<i32>
      %73, %74 = load_view_tko weak %25[%72, %17] token = %11 : partition_view<tile=(4x128), padding_value = zero, tensor_view<32x128xf16, strides=[128,1]>>, tile<i32> -> tile<4x128xf16>, token
      %75 = make_tensor_view %8, shape = [1], strides = [1] : tensor_view<1xi32, strides=[1]>
      %76 = make_partition_view %75 : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>
      %77, %78 = load_view_tko weak %76[%17] : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>, tile<i32> -> tile<1xi32>, token
      %79 = reshape %77 : tile<1xi32> -> tile<i32>
      %80 = remi %79, %31 unsigned : tile<i32>
      %81, %82 = load_view_tko weak %25[%80, %17] token = %11 : partition_view<tile=(4x128), padding_value = zero, tensor_view<32x128xf16, strides=[128,1]>>, tile<i32> -> tile<4x128xf16>, token
      %83 = make_tensor_view %9, shape = [1], strides = [1] : tensor_view<1xi32, strides=[1]>
      %84 = make_partition_view %83 : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>
      %85, %86 = load_view_tko weak %84[%17] : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>, tile<i32> -> tile<1xi32>, token
      %87 = reshape %85 : tile<1xi32> -> tile<i32>
      %88 = remi %87, %31 unsigned : tile<i32>
      %89, %90 = load_view_tko weak %25[%88, %17] token = %11 : partition_view<tile=(4x128), padding_value = zero, tensor_view<32x128xf16, strides=[128,1]>>, tile<i32> -> tile<4x128xf16>, token
      %91 = cat %33, %41 dim = 0 : tile<4x128xf16>, tile<4x128xf16> -> tile<8x128xf16>
      %92 = cat %49, %57 dim = 0 : tile<4x128xf16>, tile<4x128xf16> -> tile<8x128xf16>
      %93 = cat %91, %92 dim = 0 : tile<8x128xf16>, tile<8x128xf16> -> tile<16x128xf16>
      %94 = cat %65, %73 dim = 0 : tile<4x128xf16>, tile<4x128xf16> -> tile<8x128xf16>
      %95 = cat %81, %89 dim = 0 : tile<4x128xf16>, tile<4x128xf16> -> tile<8x128xf16>
      %96 = cat %94, %95 dim = 0 : tile<8x128xf16>, tile<8x128xf16> -> tile<16x128xf16>
      %97 = cat %93, %96 dim = 0 : tile<16x128xf16>, tile<16x128xf16> -> tile<32x128xf16>
      %98 = mmaf %22, %97, %arg12 : tile<64x32xf16>, tile<32x128xf16>, tile<64x128xf32>
      continue %98 : tile<64x128xf32>
    }
    %99 = constant <i32: 8192> : tile<i32>
    %100 = muli %14, %99 : tile<i32>
    %101 = offset %10, %100 : tile<ptr<f32>>, tile<i32> -> tile<ptr<f32>>
    %102 = make_tensor_view %101, shape = [64, 128], strides = [128, 1] : tensor_view<64x128xf32, strides=[128,1]>
    %103 = make_partition_view %102 : partition_view<tile=(64x128), tensor_view<64x128xf32, strides=[128,1]>>
    %104 = store_view_tko weak %19, %103[%17, %17] : tile<64x128xf32>, partition_view<tile=(64x128), tensor_view<64x128xf32, strides=[128,1]>>, tile<i32> -> token
    return
  }
}
// Failed while running: the simulator does not support more than 256 mbarriers (thread 64 of CTA 1 of block 0,0,0) (line 182)
