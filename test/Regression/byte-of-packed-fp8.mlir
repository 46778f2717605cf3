// launch: seed=863745 target=sm_100 level=3 grid=4,1,3 fallbacks=11 shared=0 mattr=+tcgen05
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=0
// number: 0
// buffer: count=4096 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=1024 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=256 skip=0 bound=4 ulps=0 signed-zeros=1
// buffer: count=1010 skip=0 bound=2 ulps=0 signed-zeros=1
// buffer: count=32 skip=0 bound=2 ulps=0 signed-zeros=1
// buffer: count=12288 skip=0 bound=0 ulps=0 signed-zeros=0
// buffer: count=12288 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<i32>>, %arg1: tile<i32>, %arg2: tile<ptr<f8E5M2>>, %arg3: tile<ptr<bf16>>, %arg4: tile<ptr<bf16>>, %arg5: tile<ptr<f8E8M0FNU>>, %arg6: tile<ptr<f8E8M0FNU>>, %arg7: tile<ptr<f16>>, %arg8: tile<ptr<f32>>) {
    %0 = assume div_by<16>, %arg2 : tile<ptr<f8E5M2>>
    %1 = assume div_by<16>, %arg3 : tile<ptr<bf16>>
    %2 = assume div_by<16>, %arg4 : tile<ptr<bf16>>
    %3 = assume div_by<16>, %arg5 : tile<ptr<f8E8M0FNU>>
    %4 = assume div_by<16>, %arg6 : tile<ptr<f8E8M0FNU>>
    %5 = assume div_by<16>, %arg7 : tile<ptr<f16>>
    %6 = assume div_by<16>, %arg8 : tile<ptr<f32>>
    %7, %8, %9 = get_tile_block_id : tile<i32>
    %10 = constant <i32: 0> : tile<i32>
    %11 = constant <i32: 4> : tile<i32>
    %12 = constant <f32: -1.500000e+01> : tile<64x16xf32>
    %13 = constant <f16: -8.500000e+00> : tile<16x64xf16>
    %14 = constant <i32: 1> : tile<i32>
    %15 = addi %7, %14 : tile<i32>
    %16 = mini %15, %14 unsigned : tile<i32>
    %17, %18 = for %arg9 in (%10 to %16, step %14) : tile<i32> iter_values(%arg10 = %12, %arg11 = %13) -> (tile<64x16xf32>, tile<16x64xf16>) {
      %19 = make_tensor_view %0, shape = [64, 64], strides = [64, 1] : tensor_view<64x64xf8E5M2, strides=[64,1]>
      %20 = make_partition_view %19 : partition_view<tile=(64x64), tensor_view<64x64xf8E5M2, strides=[64,1]>>
      %21, %22 = load_view_tko weak %20[%10, %10] : partition_view<tile=(64x64), tensor_view<64x64xf8E5M2, strides=[64,1]>>, tile<i32> -> tile<64x64xf8E5M2>, token
      %23 = make_tensor_view %1, shape = [64, 16], strides = [16, 1] : tensor_view<64x16xbf16, strides=[16,1]>
      %24 = make_partition_view %23 : partition_view<tile=(64x16), tensor_view<64x16xbf16, strides=[16,1]>>
      %25, %26 = load_view_tko weak %24[%10, %10] : partition_view<tile=(64x16), tensor_view<64x16xbf16, strides=[16,1]>>, tile<i32> -> tile<64x16xbf16>, token
      %27 = make_tensor_view %2, shape = [16, 16], strides = [16, 1] : tensor_view<16x16xbf16, strides=[16,1]>
      %28 = make_partition_view %27 : partition_view<tile=(16x16), tensor_view<16x16xbf16, strides=[16,1]>>
      %29, %30 = load_view_tko weak %28[%10, %10] : partition_view<tile=(16x16), tensor_view<16x16xbf16, strides=[16,1]>>, tile<i32> -> tile<16x16xbf16>, token
      %31 = mmaf %25, %29, %12 : tile<64x16xbf16>, tile<16x16xbf16>, tile<64x16xf32>
      %32 = ftoi %31 signed : tile<64x16xf32> -> tile<64x16xi32>
      %33 = constant <i32: 7> : tile<64x16xi32>
      %34 = andi %32, %33 : tile<64x16xi32>
      %35 = constant <i32: 4> : tile<64x16xi32>
      %36 = subi %34, %35 : tile<64x16xi32>
      %37 = itof %36 signed : tile<64x16xi32> -> tile<64x16xf32>
      %38 = reduce %37 dim=1 identities=[0.000000e+00 : f32] : tile<64x16xf32> -> tile<64xf32>
      (%arg12: tile<f32>, %arg13: tile<f32>) {
        %39 = addf %arg12, %arg13 : tile<f32>
        yield %39 : tile<f32>
      }
      %40 = reshape %38 : tile<64xf32> -> tile<64x1xf32>
      %41 = broadcast %40 : tile<64x1xf32> -> tile<64x16xf32>
      %42 = constant <f32: 4.000000e+00> : tile<64x16xf32>
      %43 = minf %41, %42 : tile<64x16xf32>
      %44 = constant <f32: -4.000000e+00> : tile<64x16xf32>
      %45 = maxf %43, %44 : tile<64x16xf32>
      %46 = minf %37, %45 : tile<64x16xf32>
      %47 = ftof %46 : tile<64x16xf32> -> tile<64x16xf8E5M2>
      %48 = make_tensor_view %3, shape = [64, 2], strides = [16, 1] : tensor_view<64x2xf8E8M0FNU, strides=[16,1]>
      %49 = make_partition_view %48 : partition_view<tile=(64x2), tensor_view<64x2xf8E8M0FNU, strides=[16,1]>>
      %50, %51 = load_view_tko weak %49[%10, %10] : partition_view<tile=(64x2), tensor_view<64x2xf8E8M0FNU, strides=[16,1]>>, tile<i32> -> tile<64x2xf8E8M0FNU>, token
      %52 = make_tensor_view %4, shape = [2, 16], strides = [16, 1] : tensor_view<2x16xf8E8M0FNU, strides=[16,1]>
      %53 = make_partition_view %52 : partition_view<tile=(2x16), tensor_view<2x16xf8E8M0FNU, strides=[16,1]>>
      %54, %55 = load_view_tko weak %53[%10, %10] : partition_view<tile=(2x16), tensor_view<2x16xf8E8M0FNU, strides=[16,1]>>, tile<i32> -> tile<2x16xf8E8M0FNU>, token
      %56 = bitcast %50 : tile<64x2xf8E8M0FNU> -> tile<64x2xi8>
      %57 = constant <i8: 118> : tile<64x2xi8>
      %58 = addi %56, %57 : tile<64x2xi8>
      %59 = bitcast %58 : tile<64x2xi8> -> tile<64x2xf8E8M0FNU>
      %60 = bitcast %54 : tile<2x16xf8E8M0FNU> -> tile<2x16xi8>
      %61 = constant <i8: -118> : tile<2x16xi8>
      %62 = addi %60, %61 : tile<2x16xi8>
      %63 = bitcast %62 : tile<2x16xi8> -> tile<2x16xf8E8M0FNU>
      %64 = mmaf_scaled %21, %47, %arg10, %59, %63 : tile<64x64xf8E5M2>, tile<64x16xf8E5M2>, tile<64x16xf32>, tile<64x2xf8E8M0FNU>, tile<2x16xf8E8M0FNU>
      continue %64, %arg11 : tile<64x16xf32>, tile<16x64xf16>
    }
    %65 = muli %9, %11 : tile<i32>
    %66 = addi %65, %7 : tile<i32>
    %67 = constant <i32: 1024> : tile<i32>
    %68 = muli %66, %67 : tile<i32>
    %69 = offset %5, %68 : tile<ptr<f16>>, tile<i32> -> tile<ptr<f16>>
    %70 = make_tensor_view %69, shape = [16, 64], strides = [64, 1] : tensor_view<16x64xf16, strides=[64,1]>
    %71 = make_partition_view %70 : partition_view<tile=(16x64), tensor_view<16x64xf16, strides=[64,1]>>
    %72 = store_view_tko weak %18, %71[%10, %10] : tile<16x64xf16>, partition_view<tile=(16x64), tensor_view<16x64xf16, strides=[64,1]>>, tile<i32> -> token
    %73 = offset %6, %68 : tile<ptr<f32>>, tile<i32> -> tile<ptr<f32>>
    %74 = make_tensor_view %73, shape = [64, 16], strides = [16, 1] : tensor_view<64x16xf32, strides=[16,1]>
    %75 = make_partition_view %74 : partition_view<tile=(64x16), tensor_view<64x16xf32, strides=[16,1]>>
    %76 = store_view_tko weak %17, %75[%10, %10] : tile<64x16xf32>, partition_view<tile=(64x16), tensor_view<64x16xf32, strides=[16,1]>>, tile<i32> -> token
    return
  }
}
