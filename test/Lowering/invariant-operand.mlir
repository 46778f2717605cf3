// ptxas may overwrite the registers of an operand that later trips read again, so none is kept there, even where
// shared memory is short. The operand that threads compute on each trip stays in registers.
// RUN: tile-llc %s -D K=64 -o - | FileCheck %s
// RUN: tile-llc %s -D K=512 -o - | FileCheck %s
// CHECK-NOT: wgmma.mma_async{{.*}}m64n128k16{{.*}}}, {
// CHECK: wgmma.mma_async{{.*}}m64n128k16
// CHECK-NOT: wgmma.mma_async{{.*}}m64n128k16{{.*}}}, {
// CHECK: wgmma.mma_async{{.*}}m64n32k16{{.*}}}, {
!tensor = tensor_view<4096x4096xf16, strides=[4096,1]>
!left = tile<128 x $K x f16>
!right = tile<$K x 128 x f16>
!lefts = partition_view<tile=(128 x $K), !tensor>
!rights = partition_view<tile=($K x 128), !tensor>
!values = partition_view<tile=(128x32), !tensor>
!scores = tile<128x128xf32>
!sum = tile<128x32xf32>
cuda_tile.module @m {
  param $K : int
  entry @chain(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [4096, 4096], strides = [4096, 1] : !tensor
    %lefts = make_partition_view %tensor : !lefts
    %rights = make_partition_view %tensor : !rights
    %values = make_partition_view %tensor : !values
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %no_scores = constant <f32: 0.0> : !scores
    %no_sum = constant <f32: 0.0> : !sum
    %loaded, %t0 = load_view_tko weak %lefts[%zero, %zero] : !lefts, tile<i32> -> !left, token
    %left = negf %loaded : !left
    %total = for %k in (%zero to %n, step %one) : tile<i32> iter_values(%sum = %no_sum) -> (!sum) {
      %right, %t1 = load_view_tko weak %rights[%zero, %k] : !rights, tile<i32> -> !right, token
      %scores = mmaf %left, %right, %no_scores : !left, !right, !scores
      %weights = ftof %scores : !scores -> tile<128x128xf16>
      %value, %t2 = load_view_tko weak %values[%k, %zero] : !values, tile<i32> -> tile<128x32xf16>, token
      %next = mmaf %weights, %value, %sum : tile<128x128xf16>, tile<128x32xf16>, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> tile<128x32xf16>
    %t3 = store_view_tko weak %result, %values[%zero, %one] : tile<128x32xf16>, !values, tile<i32> -> token
  }
}
