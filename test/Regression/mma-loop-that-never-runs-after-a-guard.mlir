// launch: seed=1100284 target=sm_90 level=3 grid=1,2,1 fallbacks=0 shared=40
// number: 4
// number: 8
// buffer: count=56 skip=0 bound=0 ulps=0 signed-zeros=0
// number: 128
// number: 16
// number: 16
// buffer: count=2304 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=2048 skip=0 bound=0 ulps=0 signed-zeros=1
// number: 64
// number: 80
// number: 64
// buffer: count=5104 skip=0 bound=0 ulps=0 signed-zeros=1
// number: 16
// number: 36
// number: 32
// buffer: count=572 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<i32>, %arg1: tile<i32>, %arg2: tile<ptr<i8>>, %arg3: tile<i32>, %arg4: tile<i32>, %arg5: tile<i32>, %arg6: tile<ptr<i8>>, %arg7: tile<ptr<i8>>, %arg8: tile<i32>, %arg9: tile<i32>, %arg10: tile<i32>, %arg11: tile<ptr<i8>>, %arg12: tile<i64>, %arg13: tile<i64>, %arg14: tile<i64>, %arg15: tile<ptr<i32>>) {
    %0 = assume bounded<0, ?>, %arg0 : tile<i32>
    %1 = assume div_by<4>, %0 : tile<i32>
    %2 = assume bounded<0, ?>, %arg1 : tile<i32>
    %3 = assume div_by<8>, %2 : tile<i32>
    %4 = assume div_by<16>, %arg2 : tile<ptr<i8>>
    %5 = assume bounded<0, ?>, %arg3 : tile<i32>
    %6 = assume div_by<16>, %5 : tile<i32>
    %7 = assume bounded<0, ?>, %arg4 : tile<i32>
    %8 = assume div_by<16>, %7 : tile<i32>
    %9 = assume bounded<0, ?>, %arg5 : tile<i32>
    %10 = assume div_by<16>, %9 : tile<i32>
    %11 = assume div_by<16>, %arg6 : tile<ptr<i8>>
    %12 = assume div_by<16>, %arg7 : tile<ptr<i8>>
    %13 = make_tensor_view %12, shape = [32, 64], strides = [64, 1] : tensor_view<32x64xi8, strides=[64,1]>
    %14 = make_partition_view %13 : partition_view<tile=(32x32), padding_value = zero, tensor_view<32x64xi8, strides=[64,1]>>
    %15 = assume bounded<0, ?>, %arg8 : tile<i32>
    %16 = assume div_by<16>, %15 : tile<i32>
    %17 = assume bounded<0, ?>, %arg9 : tile<i32>
    %18 = assume div_by<16>, %17 : tile<i32>
    %19 = assume bounded<0, ?>, %arg10 : tile<i32>
    %20 = assume div_by<16>, %19 : tile<i32>
    %21 = assume div_by<16>, %arg11 : tile<ptr<i8>>
    %22 = assume bounded<0, ?>, %arg12 : tile<i64>
    %23 = assume div_by<16>, %22 : tile<i64>
    %24 = assume bounded<0, ?>, %arg13 : tile<i64>
    %25 = assume div_by<4>, %24 : tile<i64>
    %26 = assume bounded<0, ?>, %arg14 : tile<i64>
    %27 = assume div_by<16>, %26 : tile<i64>
    %28 = assume div_by<16>, %arg15 : tile<ptr<i32>>
    %29 = make_tensor_view %28, shape = [%23, %27], strides = [%25, 1] : tile<i64> -> tensor_view<?x?xi32, strides=[?,1]>
    %30 = make_partition_view %29 : partition_view<tile=(64x16), tensor_view<?x?xi32, strides=[?,1]>>
    %31 = make_token : token
    %32, %33, %34 = get_tile_block_id : tile<i32>
    %35 = constant <i32: 0> : tile<i32>
    %36 = cmpi less_than %33, %35, signed : tile<i32> -> tile<i1>
    if %36 {
      return
    }
    %37 = constant <i32: 1> : tile<64x16xi32>
    %38 = constant <i32: 6> : tile<i32>
    %39 = make_tensor_view %4, shape = [%1, %3], strides = [16, 1] : tile<i32> -> tensor_view<?x?xi8, strides=[16,1]>
    %40 = make_partition_view %39 : partition_view<tile=(4x4), tensor_view<?x?xi8, strides=[16,1]>>
    %41 = constant <i32: 0> : tile<i32>
    %42, %43 = get_index_space_shape %40 : partition_view<tile=(4x4), tensor_view<?x?xi8, strides=[16,1]>> -> tile<i32>
    %44 = mini %38, %42 unsigned : tile<i32>
    %45 = constant <i32: -2147483648> : tile<i32>
    %46 = andi %44, %45 : tile<i32>
    %47 = constant <i32: 5> : tile<i32>
    %48 = remi %46, %47 unsigned : tile<i32>
    %49 = constant <i32: 4> : tile<i32>
    %50 = addi %48, %49 : tile<i32>
    %51 = constant <i32: 4> : tile<i32>
    %52 = constant <i32: 1> : tile<i32>
    %53 = iota : tile<64xi32>
    %54 = constant <i32: 64> : tile<i32>
    %55 = muli %33, %54 : tile<i32>
    %56 = reshape %55 : tile<i32> -> tile<1xi32>
    %57 = broadcast %56 : tile<1xi32> -> tile<64xi32>
    %58 = addi %57, %53 : tile<64xi32>
    %59 = reshape %58 : tile<64xi32> -> tile<64x1xi32>
    %60 = exti %59 signed : tile<64x1xi32> -> tile<64x1xi64>
    %61 = broadcast %60 : tile<64x1xi64> -> tile<64x32xi64>
    %62 = exti %8 signed : tile<i32> -> tile<i64>
    %63 = reshape %62 : tile<i64> -> tile<1x1xi64>
    %64 = broadcast %63 : tile<1x1xi64> -> tile<64x32xi64>
    %65 = muli %61, %64 : tile<64x32xi64>
    %66 = iota : tile<32xi32>
    %67 = reshape %66 : tile<32xi32> -> tile<1x32xi32>
    %68 = exti %67 signed : tile<1x32xi32> -> tile<1x32xi64>
    %69 = broadcast %68 : tile<1x32xi64> -> tile<64x32xi64>
    %70 = exti %10 signed : tile<i32> -> tile<i64>
    %71 = reshape %70 : tile<i64> -> tile<1x1xi64>
    %72 = broadcast %71 : tile<1x1xi64> -> tile<64x32xi64>
    %73 = cmpi less_than %69, %72, unsigned : tile<64x32xi64> -> tile<64x32xi1>
    %74 = constant <i64: 1> : tile<64x32xi64>
    %75 = muli %69, %74 : tile<64x32xi64>
    %76 = addi %65, %75 : tile<64x32xi64>
    %77 = reshape %11 : tile<ptr<i8>> -> tile<1x1xptr<i8>>
    %78 = broadcast %77 : tile<1x1xptr<i8>> -> tile<64x32xptr<i8>>
    %79 = offset %78, %76 : tile<64x32xptr<i8>>, tile<64x32xi64> -> tile<64x32xptr<i8>>
    %80 = constant <i32: 0> : tile<i32>
    %81 = exti %80 signed : tile<i32> -> tile<i64>
    %82 = exti %33 signed : tile<i32> -> tile<i64>
    %83, %84 = load_view_tko weak %14[%81, %82] : partition_view<tile=(32x32), padding_value = zero, tensor_view<32x64xi8, strides=[64,1]>>, tile<i64> -> tile<32x32xi8>, token
    %85 = permute %83 [1, 0] : tile<32x32xi8> -> tile<32x32xi8>
    %86, %87 = for %arg16 in (%51 to %50, step %52) : tile<i32> iter_values(%arg17 = %37, %arg18 = %79) -> (tile<64x16xi32>, tile<64x32xptr<i8>>) {
      %88 = constant <i32: 64> : tile<64x32xi32>
      %89 = offset %arg18, %88 : tile<64x32xptr<i8>>, tile<64x32xi32> -> tile<64x32xptr<i8>>
      %90 = constant <i32: 4> : tile<i32>
      %91 = subi %arg16, %90 : tile<i32>
      %92 = constant <i32: 2047> : tile<64x32xi32>
      %93 = reshape %37 : tile<64x16xi32> -> tile<1024x1xi32>
      %94 = broadcast %93 : tile<1024x1xi32> -> tile<1024x2xi32>
      %95 = reshape %94 : tile<1024x2xi32> -> tile<512x4xi32>
      %96 = trunci %95 : tile<512x4xi32> -> tile<512x4xi8>
      %97 = reshape %96 : tile<512x4xi8> -> tile<64x32xi8>
      %98, %99 = load_ptr_tko weak %arg18, %73, %97 token=%31 : tile<64x32xptr<i8>>, tile<64x32xi1>, tile<64x32xi8> -> tile<64x32xi8>, token
      %100 = constant <i32: 1> : tile<64x32xi32>
      %101 = shri %92, %100 signed : tile<64x32xi32>
      %102 = mmai %98, %85, %101 signed unsigned : tile<64x32xi8>, tile<32x32xi8>, tile<64x32xi32>
      %103 = trunci %102 : tile<64x32xi32> -> tile<64x32xi8>
      %104 = make_tensor_view %21, shape = [%16, %20], strides = [%18, 1] : tile<i32> -> tensor_view<?x?xi8, strides=[?,1]>
      %105 = make_partition_view %104 : partition_view<tile=(32x16), padding_value = zero, tensor_view<?x?xi8, strides=[?,1]>>
      %106, %107 = load_view_tko weak %105[%33, %91] token = %31 optimization_hints = <sm_80 = {latency = 3}> : partition_view<tile=(32x16), padding_value = zero, tensor_view<?x?xi8, strides=[?,1]>>, tile<i32> -> tile<32x16xi8>, token
      %108 = mmai %103, %106, %arg17 unsigned unsigned : tile<64x32xi8>, tile<32x16xi8>, tile<64x16xi32>
      continue %108, %89 : tile<64x16xi32>, tile<64x32xptr<i8>>
    }
    %109 = constant <i32: 0> : tile<i32>
    %110 = exti %109 signed : tile<i32> -> tile<i64>
    %111 = exti %33 signed : tile<i32> -> tile<i64>
    %112 = store_view_tko weak %86, %30[%110, %111] : tile<64x16xi32>, partition_view<tile=(64x16), tensor_view<?x?xi32, strides=[?,1]>>, tile<i64> -> token
    return
  }
}
