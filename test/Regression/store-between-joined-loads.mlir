// launch: seed=1009899 target=sm_90 level=3 grid=1,1,1 fallbacks=0
// number: 3
// buffer: count=1024 skip=0 bound=2 ulps=0 signed-zeros=1
// buffer: count=1544 skip=0 bound=2 ulps=0 signed-zeros=0
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=2048 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=6144 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=2048 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<i32>, %arg1: tile<ptr<f16>>, %arg2: tile<ptr<bf16>>, %arg3: tile<ptr<i32>>, %arg4: tile<ptr<i32>>, %arg5: tile<ptr<bf16>>, %arg6: tile<ptr<bf16>>, %arg7: tile<ptr<f32>>) optimization_hints=<sm_80 = {num_worker_warps_per_cta = 1}> {
    %0 = assume div_by<16>, %arg1 : tile<ptr<f16>>
    %1 = assume div_by<16>, %arg2 : tile<ptr<bf16>>
    %2 = assume div_by<16>, %arg3 : tile<ptr<i32>>
    %3 = assume div_by<16>, %arg4 : tile<ptr<i32>>
    %4 = assume div_by<16>, %arg5 : tile<ptr<bf16>>
    %5 = assume div_by<16>, %arg6 : tile<ptr<bf16>>
    %6 = assume div_by<16>, %arg7 : tile<ptr<f32>>
    %7 = make_token : token
    %8 = constant <f32: -1.500000e+01> : tile<64x32xf32>
    %9 = constant <i32: 2> : tile<i32>
    %10 = muli %arg0, %9 : tile<i32>
    %11 = constant <i32: 0> : tile<i32>
    %12 = for %arg8 in (%11 to %10, step %9) : tile<i32> iter_values(%arg9 = %8) -> (tile<64x32xf32>) {
      %13 = divi %arg8, %9 unsigned : tile<i32>
      %14 = make_tensor_view %0, shape = [64, 16], strides = [16, 1] : tensor_view<64x16xf16, strides=[16,1]>
      %15 = make_partition_view %14 : partition_view<tile=(64x16), tensor_view<64x16xf16, strides=[16,1]>>
      %16, %17 = load_view_tko weak %15[%11, %11] : partition_view<tile=(64x16), tensor_view<64x16xf16, strides=[16,1]>>, tile<i32> -> tile<64x16xf16>, token
      %18 = ftof %16 : tile<64x16xf16> -> tile<64x16xbf16>
      %19 = make_tensor_view %1, shape = [2, 24, 32], strides = [776, 32, 1] : tensor_view<2x24x32xbf16, strides=[776,32,1]>
      %20 = make_partition_view %19 : partition_view<tile=(1x8x32), padding_value = zero, tensor_view<2x24x32xbf16, strides=[776,32,1]>>
      %21 = make_tensor_view %2, shape = [1], strides = [1] : tensor_view<1xi32, strides=[1]>
      %22 = make_partition_view %21 : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>
      %23, %24 = load_view_tko weak %22[%11] : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>, tile<i32> -> tile<1xi32>, token
      %25 = reshape %23 : tile<1xi32> -> tile<i32>
      %26 = remi %25, %9 unsigned : tile<i32>
      %27, %28 = load_view_tko weak %20[%26, %13, %11] token = %7 : partition_view<tile=(1x8x32), padding_value = zero, tensor_view<2x24x32xbf16, strides=[776,32,1]>>, tile<i32> -> tile<1x8x32xbf16>, token
      %29 = reshape %27 : tile<1x8x32xbf16> -> tile<8x32xbf16>
      %30 = make_tensor_view %3, shape = [1], strides = [1] : tensor_view<1xi32, strides=[1]>
      %31 = make_partition_view %30 : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>
      %32, %33 = load_view_tko weak %31[%11] : partition_view<tile=(1), tensor_view<1xi32, strides=[1]>>, tile<i32> -> tile<1xi32>, token
      %34 = reshape %32 : tile<1xi32> -> tile<i32>
      %35 = remi %34, %9 unsigned : tile<i32>
      %36, %37 = load_view_tko weak %20[%35, %13, %11] token = %7 : partition_view<tile=(1x8x32), padding_value = zero, tensor_view<2x24x32xbf16, strides=[776,32,1]>>, tile<i32> -> tile<1x8x32xbf16>, token
      %38 = reshape %36 : tile<1x8x32xbf16> -> tile<8x32xbf16>
      %39 = cat %29, %38 dim = 0 : tile<8x32xbf16>, tile<8x32xbf16> -> tile<16x32xbf16>
      %40 = mmaf %18, %39, %arg9 : tile<64x16xbf16>, tile<16x32xbf16>, tile<64x32xf32>
      %41 = make_tensor_view %4, shape = [32, 1, 64], strides = [64, 64, 1] : tensor_view<32x1x64xbf16, strides=[64,64,1]>
      %42 = make_partition_view %41 : partition_view<tile=(32x1x64), tensor_view<32x1x64xbf16, strides=[64,64,1]>>
      %43, %44 = load_view_tko weak %42[%11, %11, %11] : partition_view<tile=(32x1x64), tensor_view<32x1x64xbf16, strides=[64,64,1]>>, tile<i32> -> tile<32x1x64xbf16>, token
      %45 = constant <i32: 2048> : tile<i32>
      %46 = muli %13, %45 : tile<i32>
      %47 = offset %5, %46 : tile<ptr<bf16>>, tile<i32> -> tile<ptr<bf16>>
      %48 = make_tensor_view %47, shape = [32, 1, 64], strides = [64, 64, 1] : tensor_view<32x1x64xbf16, strides=[64,64,1]>
      %49 = make_partition_view %48 : partition_view<tile=(32x1x64), tensor_view<32x1x64xbf16, strides=[64,64,1]>>
      %50 = store_view_tko weak %43, %49[%11, %11, %11] : tile<32x1x64xbf16>, partition_view<tile=(32x1x64), tensor_view<32x1x64xbf16, strides=[64,64,1]>>, tile<i32> -> token
      continue %40 : tile<64x32xf32>
    }
    %51 = make_tensor_view %6, shape = [64, 32], strides = [32, 1] : tensor_view<64x32xf32, strides=[32,1]>
    %52 = make_partition_view %51 : partition_view<tile=(64x32), tensor_view<64x32xf32, strides=[32,1]>>
    %53 = store_view_tko weak %12, %52[%11, %11] : tile<64x32xf32>, partition_view<tile=(64x32), tensor_view<64x32xf32, strides=[32,1]>>, tile<i32> -> token
    return
  }
}
