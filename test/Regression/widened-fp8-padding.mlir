// launch: seed=1110736 target=sm_90 level=3 grid=7,1,1 fallbacks=0
// number: 3
// buffer: count=1024 skip=0 bound=16 ulps=0 signed-zeros=1
// number: 32
// number: 228
// buffer: count=7292 skip=0 bound=0 ulps=0 signed-zeros=1
// number: 2
// number: 512
// number: 4
// number: 128
// number: 128
// number: 8
// number: 8
// buffer: count=2048 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=14336 skip=0 bound=0 ulps=0 signed-zeros=1
// number: 8
// buffer: count=14336 skip=0 bound=0 ulps=0 signed-zeros=1
// number: 8
// number: 8
// buffer: count=224 skip=0 bound=4 ulps=0 signed-zeros=1
// number: 4
// number: 452
// number: 14
// number: 32
// number: 32
// buffer: count=1804 skip=0 bound=134217726 ulps=0 signed-zeros=1
// buffer: count=2020 skip=0 bound=0 ulps=0 signed-zeros=0
// buffer: count=7168 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<i32>, %arg1: tile<ptr<f8E4M3FN>>, %arg2: tile<i32>, %arg3: tile<i32>, %arg4: tile<ptr<i32>>, %arg5: tile<i32>, %arg6: tile<i32>, %arg7: tile<i32>, %arg8: tile<i32>, %arg9: tile<i32>, %arg10: tile<i32>, %arg11: tile<i32>, %arg12: tile<ptr<f64>>, %arg13: tile<ptr<f64>>, %arg14: tile<i32>, %arg15: tile<ptr<f64>>, %arg16: tile<i32>, %arg17: tile<i32>, %arg18: tile<ptr<f64>>, %arg19: tile<i32>, %arg20: tile<i32>, %arg21: tile<i32>, %arg22: tile<i32>, %arg23: tile<i32>, %arg24: tile<ptr<f64>>, %arg25: tile<ptr<f64>>, %arg26: tile<ptr<f16>>) {
    %0 = assume div_by<16>, %arg1 : tile<ptr<f8E4M3FN>>
    %1 = assume bounded<0, ?>, %arg2 : tile<i32>
    %2 = assume div_by<16>, %1 : tile<i32>
    %3 = assume bounded<0, ?>, %arg3 : tile<i32>
    %4 = assume div_by<4>, %3 : tile<i32>
    %5 = assume div_by<16>, %arg4 : tile<ptr<i32>>
    %6 = assume bounded<0, ?>, %arg6 : tile<i32>
    %7 = assume div_by<16>, %6 : tile<i32>
    %8 = assume bounded<0, ?>, %arg8 : tile<i32>
    %9 = assume div_by<16>, %8 : tile<i32>
    %10 = assume bounded<0, ?>, %arg10 : tile<i32>
    %11 = assume div_by<8>, %10 : tile<i32>
    %12 = assume bounded<0, ?>, %arg11 : tile<i32>
    %13 = assume div_by<8>, %12 : tile<i32>
    %14 = assume div_by<16>, %arg12 : tile<ptr<f64>>
    %15 = assume div_by<16>, %arg13 : tile<ptr<f64>>
    %16 = assume bounded<0, ?>, %arg14 : tile<i32>
    %17 = assume div_by<8>, %16 : tile<i32>
    %18 = assume div_by<16>, %arg15 : tile<ptr<f64>>
    %19 = make_tensor_view %18, shape = [1792, 8], strides = [%17, 1] : tile<i32> -> tensor_view<1792x8xf64, strides=[?,1]>
    %20 = make_partition_view %19 : partition_view<tile=(256x8), tensor_view<1792x8xf64, strides=[?,1]>>
    %21 = assume bounded<0, ?>, %arg16 : tile<i32>
    %22 = assume div_by<8>, %21 : tile<i32>
    %23 = assume bounded<0, ?>, %arg17 : tile<i32>
    %24 = assume div_by<8>, %23 : tile<i32>
    %25 = assume div_by<16>, %arg18 : tile<ptr<f64>>
    %26 = assume bounded<0, ?>, %arg19 : tile<i32>
    %27 = assume div_by<4>, %26 : tile<i32>
    %28 = assume bounded<0, ?>, %arg20 : tile<i32>
    %29 = assume div_by<4>, %28 : tile<i32>
    %30 = assume bounded<0, ?>, %arg21 : tile<i32>
    %31 = assume div_by<2>, %30 : tile<i32>
    %32 = assume bounded<0, ?>, %arg22 : tile<i32>
    %33 = assume div_by<16>, %32 : tile<i32>
    %34 = assume bounded<0, ?>, %arg23 : tile<i32>
    %35 = assume div_by<16>, %34 : tile<i32>
    %36 = assume div_by<16>, %arg24 : tile<ptr<f64>>
    %37 = make_tensor_view %36, shape = [%27, %31, %35], strides = [%29, %33, 1] : tile<i32> -> tensor_view<?x?x?xf64, strides=[?,?,1]>
    %38 = assume div_by<16>, %37 : tensor_view<?x?x?xf64, strides=[?,?,1]>
    %39 = make_partition_view %38 : partition_view<tile=(2x2x128), padding_value = zero, tensor_view<?x?x?xf64, strides=[?,?,1]>>
    %40 = assume div_by<16>, %arg25 : tile<ptr<f64>>
    %41 = assume div_by<16>, %arg26 : tile<ptr<f16>>
    %42 = make_token : token
    %43, %44, %45 = get_tile_block_id : tile<i32>
    %46 = constant <i64: 3488209479689788825> : tile<8x128xi64>
    %47 = constant <i32: 4> : tile<i32>
    %48 = muli %arg0, %47 : tile<i32>
    %49 = constant <i32: -2> : tile<i32>
    %50 = addi %48, %49 : tile<i32>
    %51 = constant <i32: 0> : tile<i32>
    %52 = for %arg27 in (%51 to %50, step %47) : tile<i32> iter_values(%arg28 = %46) -> (tile<8x128xi64>) {
      %53 = iota : tile<8xi64>
      %54 = reshape %53 : tile<8xi64> -> tile<8x1xi64>
      %55 = broadcast %54 : tile<8x1xi64> -> tile<8x128xi64>
      %56 = addi %arg28, %55 : tile<8x128xi64>
      continue %56 : tile<8x128xi64>
    }
    %57 = reshape %52 : tile<8x128xi64> -> tile<32x32xi64>
    %58 = constant <i64: 1023> : tile<32x32xi64>
    %59 = andi %57, %58 : tile<32x32xi64>
    %60 = reshape %0 : tile<ptr<f8E4M3FN>> -> tile<1x1xptr<f8E4M3FN>>
    %61 = broadcast %60 : tile<1x1xptr<f8E4M3FN>> -> tile<32x32xptr<f8E4M3FN>>
    %62 = offset %61, %59 : tile<32x32xptr<f8E4M3FN>>, tile<32x32xi64> -> tile<32x32xptr<f8E4M3FN>>
    %63 = iota : tile<32xi32>
    %64 = constant <i32: 32> : tile<i32>
    %65 = muli %43, %64 : tile<i32>
    %66 = reshape %65 : tile<i32> -> tile<1xi32>
    %67 = broadcast %66 : tile<1xi32> -> tile<32xi32>
    %68 = addi %67, %63 : tile<32xi32>
    %69 = reshape %68 : tile<32xi32> -> tile<32x1xi32>
    %70 = exti %69 signed : tile<32x1xi32> -> tile<32x1xi64>
    %71 = broadcast %70 : tile<32x1xi64> -> tile<32x32xi64>
    %72 = constant <i64: 224> : tile<32x32xi64>
    %73 = cmpi less_than %71, %72, unsigned : tile<32x32xi64> -> tile<32x32xi1>
    %74 = constant <i64: 1> : tile<32x32xi64>
    %75 = muli %71, %74 : tile<32x32xi64>
    %76 = reshape %63 : tile<32xi32> -> tile<1x32xi32>
    %77 = exti %76 signed : tile<1x32xi32> -> tile<1x32xi64>
    %78 = broadcast %77 : tile<1x32xi64> -> tile<32x32xi64>
    %79 = exti %2 signed : tile<i32> -> tile<i64>
    %80 = reshape %79 : tile<i64> -> tile<1x1xi64>
    %81 = broadcast %80 : tile<1x1xi64> -> tile<32x32xi64>
    %82 = cmpi less_than %78, %81, unsigned : tile<32x32xi64> -> tile<32x32xi1>
    %83 = andi %73, %82 : tile<32x32xi1>
    %84 = exti %4 signed : tile<i32> -> tile<i64>
    %85 = reshape %84 : tile<i64> -> tile<1x1xi64>
    %86 = broadcast %85 : tile<1x1xi64> -> tile<32x32xi64>
    %87 = muli %78, %86 : tile<32x32xi64>
    %88 = addi %75, %87 : tile<32x32xi64>
    %89 = reshape %5 : tile<ptr<i32>> -> tile<1x1xptr<i32>>
    %90 = broadcast %89 : tile<1x1xptr<i32>> -> tile<32x32xptr<i32>>
    %91 = offset %90, %88 : tile<32x32xptr<i32>>, tile<32x32xi64> -> tile<32x32xptr<i32>>
    %92 = constant <i32: -653328268> : tile<32x32xi32>
    %93, %94 = load_ptr_tko weak %91, %83, %92 : tile<32x32xptr<i32>>, tile<32x32xi1>, tile<32x32xi32> -> tile<32x32xi32>, token
    %95 = absi %93 : tile<32x32xi32>
    %96 = absi %95 : tile<32x32xi32>
    %97 = constant <i32: 8> : tile<32x32xi32>
    %98 = cmpi greater_than %96, %97, signed : tile<32x32xi32> -> tile<32x32xi1>
    %99 = constant <f8E4M3FN: 0.000000e+00> : tile<32x32xf8E4M3FN>
    %100, %101 = load_ptr_tko weak %62, %98, %99 token=%42 : tile<32x32xptr<f8E4M3FN>>, tile<32x32xi1>, tile<32x32xf8E4M3FN> -> tile<32x32xf8E4M3FN>, token
    %102 = iota : tile<1024xi32>
    %103 = constant <i32: 3> : tile<1024xi32>
    %104 = muli %102, %103 : tile<1024xi32>
    %105 = constant <i32: 899> : tile<1024xi32>
    %106 = addi %104, %105 : tile<1024xi32>
    %107 = constant <i32: 1023> : tile<1024xi32>
    %108 = andi %106, %107 : tile<1024xi32>
    %109 = reshape %108 : tile<1024xi32> -> tile<32x32xi32>
    %110 = iota : tile<2xi32>
    %111 = constant <i32: 0> : tile<2xi32>
    %112 = xori %110, %111 : tile<2xi32>
    %113 = alloca num_elem = 1024, alignment = 8 : tile<ptr<f8E4M3FN>>
    %114 = reshape %113 : tile<ptr<f8E4M3FN>> -> tile<1x1xptr<f8E4M3FN>>
    %115 = broadcast %114 : tile<1x1xptr<f8E4M3FN>> -> tile<32x32xptr<f8E4M3FN>>
    %116 = offset %115, %109 : tile<32x32xptr<f8E4M3FN>>, tile<32x32xi32> -> tile<32x32xptr<f8E4M3FN>>
    %117 = store_ptr_tko weak %116, %100 token=%42 : tile<32x32xptr<f8E4M3FN>>, tile<32x32xf8E4M3FN> -> token
    %118 = reshape %112 : tile<2xi32> -> tile<2x1x1xi32>
    %119 = exti %118 signed : tile<2x1x1xi32> -> tile<2x1x1xi64>
    %120 = broadcast %119 : tile<2x1x1xi64> -> tile<2x4x128xi64>
    %121 = exti %7 signed : tile<i32> -> tile<i64>
    %122 = reshape %121 : tile<i64> -> tile<1x1x1xi64>
    %123 = broadcast %122 : tile<1x1x1xi64> -> tile<2x4x128xi64>
    %124 = muli %120, %123 : tile<2x4x128xi64>
    %125 = iota : tile<4xi32>
    %126 = assume div_by<4, every 4 along 0>, %125 : tile<4xi32>
    %127 = reshape %126 : tile<4xi32> -> tile<1x4x1xi32>
    %128 = exti %127 signed : tile<1x4x1xi32> -> tile<1x4x1xi64>
    %129 = broadcast %128 : tile<1x4x1xi64> -> tile<2x4x128xi64>
    %130 = exti %9 signed : tile<i32> -> tile<i64>
    %131 = reshape %130 : tile<i64> -> tile<1x1x1xi64>
    %132 = broadcast %131 : tile<1x1x1xi64> -> tile<2x4x128xi64>
    %133 = muli %129, %132 : tile<2x4x128xi64>
    %134 = addi %124, %133 : tile<2x4x128xi64>
    %135 = iota : tile<128xi32>
    %136 = reshape %135 : tile<128xi32> -> tile<1x1x128xi32>
    %137 = exti %136 signed : tile<1x1x128xi32> -> tile<1x1x128xi64>
    %138 = broadcast %137 : tile<1x1x128xi64> -> tile<2x4x128xi64>
    %139 = constant <i64: 1> : tile<2x4x128xi64>
    %140 = muli %138, %139 : tile<2x4x128xi64>
    %141 = addi %134, %140 : tile<2x4x128xi64>
    %142 = reshape %113 : tile<ptr<f8E4M3FN>> -> tile<1x1x1xptr<f8E4M3FN>>
    %143 = broadcast %142 : tile<1x1x1xptr<f8E4M3FN>> -> tile<2x4x128xptr<f8E4M3FN>>
    %144 = offset %143, %141 : tile<2x4x128xptr<f8E4M3FN>>, tile<2x4x128xi64> -> tile<2x4x128xptr<f8E4M3FN>>
    %145 = constant <i1: false> : tile<2x4x128xi1>
    %146 = ori %145, %145 : tile<2x4x128xi1>
    %147 = constant <f8E4M3FN: -7.000000e+00> : tile<2x4x128xf8E4M3FN>
    %148, %149 = load_ptr_tko weak %144, %146, %147 token=%117 : tile<2x4x128xptr<f8E4M3FN>>, tile<2x4x128xi1>, tile<2x4x128xf8E4M3FN> -> tile<2x4x128xf8E4M3FN>, token
    %150 = ftof %148 : tile<2x4x128xf8E4M3FN> -> tile<2x4x128xf16>
    %151 = make_tensor_view %14, shape = [256, %13], strides = [%11, 1] : tile<i32> -> tensor_view<256x?xf64, strides=[?,1]>
    %152 = make_partition_view %151 : partition_view<tile=(256x8), tensor_view<256x?xf64, strides=[?,1]>>
    %153, %154 = load_view_tko relaxed device %152[%51, %51] token = %42 : partition_view<tile=(256x8), tensor_view<256x?xf64, strides=[?,1]>>, tile<i32> -> tile<256x8xf64>, token
    %155 = make_tensor_view %15, shape = [256, 56], strides = [1, 256] : tensor_view<256x56xf64, strides=[1,256]>
    %156 = make_partition_view %155 : partition_view<tile=(256x8), padding_value = zero, tensor_view<256x56xf64, strides=[1,256]>>
    %157, %158 = load_view_tko weak %156[%51, %43] : partition_view<tile=(256x8), padding_value = zero, tensor_view<256x56xf64, strides=[1,256]>>, tile<i32> -> tile<256x8xf64>, token
    %159 = reshape %43 : tile<i32> -> tile<1x1xi32>
    %160 = broadcast %159 : tile<1x1xi32> -> tile<256x8xi32>
    %161 = itof %160 signed : tile<256x8xi32> -> tile<256x8xf64>
    %162 = fma %153, %157, %161 : tile<256x8xf64>
    %163, %164 = load_view_tko weak %20[%43, %51] : partition_view<tile=(256x8), tensor_view<1792x8xf64, strides=[?,1]>>, tile<i32> -> tile<256x8xf64>, token
    %165 = divf %162, %163 rounding<negative_inf> : tile<256x8xf64>
    %166 = ftoi %165 signed saturating : tile<256x8xf64> -> tile<256x8xi32>
    %167 = constant <i32: 1> : tile<256x8xi32>
    %168 = andi %166, %167 : tile<256x8xi32>
    %169 = subi %168, %167 : tile<256x8xi32>
    %170 = itof %169 signed : tile<256x8xi32> -> tile<256x8xf64>
    %171 = reduce %170 dim=1 identities=[0.000000e+00 : f64] : tile<256x8xf64> -> tile<256xf64>
    (%arg29: tile<f64>, %arg30: tile<f64>) {
      %172 = addf %arg29, %arg30 : tile<f64>
      yield %172 : tile<f64>
    }
    %173 = reshape %171 : tile<256xf64> -> tile<256x1xf64>
    %174 = broadcast %173 : tile<256x1xf64> -> tile<256x8xf64>
    %175 = alloca num_elem = 2048, alignment = 8 : tile<ptr<f64>>
    %176 = make_tensor_view %175, shape = [256, %24], strides = [%22, 1] : tile<i32> -> tensor_view<256x?xf64, strides=[?,1]>
    %177 = make_partition_view %176 : partition_view<tile=(256x8), tensor_view<256x?xf64, strides=[?,1]>>
    %178 = store_view_tko weak %174, %177[%51, %51] token = %42 : tile<256x8xf64>, partition_view<tile=(256x8), tensor_view<256x?xf64, strides=[?,1]>>, tile<i32> -> token
    %179 = gdc_launch_dependents_tko token = %178 -> token
    %180 = reshape %110 : tile<2xi32> -> tile<2x1x1xi32>
    %181 = exti %180 signed : tile<2x1x1xi32> -> tile<2x1x1xi64>
    %182 = broadcast %181 : tile<2x1x1xi64> -> tile<2x8x128xi64>
    %183 = constant <i64: 2> : tile<2x8x128xi64>
    %184 = cmpi less_than %182, %183, unsigned : tile<2x8x128xi64> -> tile<2x8x128xi1>
    %185 = constant <i64: 1024> : tile<2x8x128xi64>
    %186 = muli %182, %185 : tile<2x8x128xi64>
    %187 = iota : tile<8xi32>
    %188 = reshape %187 : tile<8xi32> -> tile<1x8x1xi32>
    %189 = exti %188 signed : tile<1x8x1xi32> -> tile<1x8x1xi64>
    %190 = broadcast %189 : tile<1x8x1xi64> -> tile<2x8x128xi64>
    %191 = constant <i64: 8> : tile<2x8x128xi64>
    %192 = cmpi less_than %190, %191, unsigned : tile<2x8x128xi64> -> tile<2x8x128xi1>
    %193 = andi %184, %192 : tile<2x8x128xi1>
    %194 = constant <i64: 128> : tile<2x8x128xi64>
    %195 = muli %190, %194 : tile<2x8x128xi64>
    %196 = addi %186, %195 : tile<2x8x128xi64>
    %197 = assume div_by<128, every 128 along 0>, %135 : tile<128xi32>
    %198 = reshape %197 : tile<128xi32> -> tile<1x1x128xi32>
    %199 = exti %198 signed : tile<1x1x128xi32> -> tile<1x1x128xi64>
    %200 = broadcast %199 : tile<1x1x128xi64> -> tile<2x8x128xi64>
    %201 = cmpi less_than %200, %194, unsigned : tile<2x8x128xi64> -> tile<2x8x128xi1>
    %202 = andi %193, %201 : tile<2x8x128xi1>
    %203 = constant <i64: 1> : tile<2x8x128xi64>
    %204 = muli %200, %203 : tile<2x8x128xi64>
    %205 = addi %196, %204 : tile<2x8x128xi64>
    %206 = reshape %175 : tile<ptr<f64>> -> tile<1x1x1xptr<f64>>
    %207 = broadcast %206 : tile<1x1x1xptr<f64>> -> tile<2x8x128xptr<f64>>
    %208 = offset %207, %205 : tile<2x8x128xptr<f64>>, tile<2x8x128xi64> -> tile<2x8x128xptr<f64>>
    %209 = ptr_to_int %208 : tile<2x8x128xptr<f64>> -> tile<2x8x128xi64>
    %210 = int_to_ptr %209 : tile<2x8x128xi64> -> tile<2x8x128xptr<f64>>
    %211 = constant <f64: 0.000000e+00> : tile<2x8x128xf64>
    %212, %213 = load_ptr_tko weak %210, %202, %211 token=%179 : tile<2x8x128xptr<f64>>, tile<2x8x128xi1>, tile<2x8x128xf64> -> tile<2x8x128xf64>, token
    %214 = scan %212 dim=0 reverse=false identities=[0.000000e+00 : f64] : tile<2x8x128xf64> -> tile<2x8x128xf64>
    (%arg31: tile<f64>, %arg32: tile<f64>) {
      %215 = addf %arg31, %arg32 : tile<f64>
      yield %215 : tile<f64>
    }
    %216 = iota : tile<1xi32>
    %217 = reshape %216 : tile<1xi32> -> tile<1x1x1x1xi32>
    %218 = constant <i32: 224> : tile<1x1x1x1xi32>
    %219 = muli %217, %218 : tile<1x1x1x1xi32>
    %220 = broadcast %219 : tile<1x1x1x1xi32> -> tile<1x2x8x2xi32>
    %221 = reshape %25 : tile<ptr<f64>> -> tile<1x1x1x1xptr<f64>>
    %222 = broadcast %221 : tile<1x1x1x1xptr<f64>> -> tile<1x2x8x2xptr<f64>>
    %223 = offset %222, %220 : tile<1x2x8x2xptr<f64>>, tile<1x2x8x2xi32> -> tile<1x2x8x2xptr<f64>>
    %224 = reshape %110 : tile<2xi32> -> tile<1x2x1x1xi32>
    %225 = constant <i32: 112> : tile<1x2x1x1xi32>
    %226 = muli %224, %225 : tile<1x2x1x1xi32>
    %227 = broadcast %226 : tile<1x2x1x1xi32> -> tile<1x2x8x2xi32>
    %228 = offset %223, %227 : tile<1x2x8x2xptr<f64>>, tile<1x2x8x2xi32> -> tile<1x2x8x2xptr<f64>>
    %229 = reshape %187 : tile<8xi32> -> tile<1x1x8x1xi32>
    %230 = constant <i32: 14> : tile<1x1x8x1xi32>
    %231 = muli %229, %230 : tile<1x1x8x1xi32>
    %232 = broadcast %231 : tile<1x1x8x1xi32> -> tile<1x2x8x2xi32>
    %233 = offset %228, %232 : tile<1x2x8x2xptr<f64>>, tile<1x2x8x2xi32> -> tile<1x2x8x2xptr<f64>>
    %234 = constant <i32: 2> : tile<i32>
    %235 = muli %43, %234 : tile<i32>
    %236 = reshape %235 : tile<i32> -> tile<1xi32>
    %237 = broadcast %236 : tile<1xi32> -> tile<2xi32>
    %238 = addi %237, %110 : tile<2xi32>
    %239 = reshape %238 : tile<2xi32> -> tile<1x1x1x2xi32>
    %240 = constant <i32: 1> : tile<1x1x1x2xi32>
    %241 = muli %239, %240 : tile<1x1x1x2xi32>
    %242 = broadcast %241 : tile<1x1x1x2xi32> -> tile<1x2x8x2xi32>
    %243 = offset %233, %242 : tile<1x2x8x2xptr<f64>>, tile<1x2x8x2xi32> -> tile<1x2x8x2xptr<f64>>
    %244, %245 = load_ptr_tko weak %243 : tile<1x2x8x2xptr<f64>> -> tile<1x2x8x2xf64>, token
    %246 = reshape %244 : tile<1x2x8x2xf64> -> tile<2x8x2xf64>
    %247 = constant <i32: 1> : tile<i32>
    %248, %249 = load_view_tko weak %39[%247, %43, %51] token = %42 : partition_view<tile=(2x2x128), padding_value = zero, tensor_view<?x?x?xf64, strides=[?,?,1]>>, tile<i32> -> tile<2x2x128xf64>, token
    %250 = mmaf %246, %248, %214 fast_acc : tile<2x8x2xf64>, tile<2x2x128xf64>, tile<2x8x128xf64>
    %251 = constant <f64: 8.388608e+06> : tile<2x8x128xf64>
    %252 = minf %250, %251 : tile<2x8x128xf64>
    %253 = constant <f64: -8.388608e+06> : tile<2x8x128xf64>
    %254 = maxf %252, %253 : tile<2x8x128xf64>
    %255 = extract %254[%51, %51, %51] : tile<2x8x128xf64> -> tile<2x4x128xf64>
    %256 = constant <f64: 4.514613e+06> : tile<2x4x128xf64>
    %257 = maxf %255, %256 : tile<2x4x128xf64>
    %258 = constant <i32: 2> : tile<2x4x128xi32>
    %259, %260, %261 = scan %150, %257, %258 dim=2 reverse=false identities=[0.000000e+00 : f16, 0.000000e+00 : f64, 0 : i32] : tile<2x4x128xf16>, tile<2x4x128xf64>, tile<2x4x128xi32> -> tile<2x4x128xf16>, tile<2x4x128xf64>, tile<2x4x128xi32>
    (%arg33: tile<f16>, %arg34: tile<f16>, %arg35: tile<f64>, %arg36: tile<f64>, %arg37: tile<i32>, %arg38: tile<i32>) {
      %262 = addf %arg33, %arg34 : tile<f16>
      %263 = addf %arg35, %arg36 : tile<f64>
      %264 = maxi %arg37, %arg38 unsigned : tile<i32>
      yield %262, %263, %264 : tile<f16>, tile<f64>, tile<i32>
    }
    %265 = muli %247, %234 : tile<i32>
    %266 = reshape %265 : tile<i32> -> tile<1xi32>
    %267 = broadcast %266 : tile<1xi32> -> tile<2xi32>
    %268 = addi %267, %110 : tile<2xi32>
    %269 = reshape %268 : tile<2xi32> -> tile<2x1x1xi32>
    %270 = exti %269 signed : tile<2x1x1xi32> -> tile<2x1x1xi64>
    %271 = broadcast %270 : tile<2x1x1xi64> -> tile<2x4x128xi64>
    %272 = constant <i64: 506> : tile<2x4x128xi64>
    %273 = muli %271, %272 : tile<2x4x128xi64>
    %274 = muli %43, %47 : tile<i32>
    %275 = reshape %274 : tile<i32> -> tile<1xi32>
    %276 = broadcast %275 : tile<1xi32> -> tile<4xi32>
    %277 = addi %276, %125 : tile<4xi32>
    %278 = reshape %277 : tile<4xi32> -> tile<1x4x1xi32>
    %279 = exti %278 signed : tile<1x4x1xi32> -> tile<1x4x1xi64>
    %280 = broadcast %279 : tile<1x4x1xi64> -> tile<2x4x128xi64>
    %281 = constant <i64: 18> : tile<2x4x128xi64>
    %282 = muli %280, %281 : tile<2x4x128xi64>
    %283 = addi %273, %282 : tile<2x4x128xi64>
    %284 = constant <i64: 16> : tile<2x4x128xi64>
    %285 = cmpi less_than %138, %284, unsigned : tile<2x4x128xi64> -> tile<2x4x128xi1>
    %286 = addi %283, %140 : tile<2x4x128xi64>
    %287 = reshape %40 : tile<ptr<f64>> -> tile<1x1x1xptr<f64>>
    %288 = broadcast %287 : tile<1x1x1xptr<f64>> -> tile<2x4x128xptr<f64>>
    %289 = offset %288, %286 : tile<2x4x128xptr<f64>>, tile<2x4x128xi64> -> tile<2x4x128xptr<f64>>
    %290 = store_ptr_tko relaxed tl_blk %289, %260, %285 token=%42 : tile<2x4x128xptr<f64>>, tile<2x4x128xf64>, tile<2x4x128xi1> -> token
    %291 = constant <i32: 1024> : tile<i32>
    %292 = muli %43, %291 : tile<i32>
    %293 = offset %41, %292 : tile<ptr<f16>>, tile<i32> -> tile<ptr<f16>>
    %294 = make_tensor_view %293, shape = [2, 4, 128], strides = [512, 128, 1] : tensor_view<2x4x128xf16, strides=[512,128,1]>
    %295 = make_partition_view %294 : partition_view<tile=(2x4x128), tensor_view<2x4x128xf16, strides=[512,128,1]>>
    %296 = store_view_tko weak %259, %295[%51, %51, %51] : tile<2x4x128xf16>, partition_view<tile=(2x4x128), tensor_view<2x4x128xf16, strides=[512,128,1]>>, tile<i32> -> token
    return
  }
}
