// A small operand is prefetched even where there is no room to prefetch the large one.
// RUN: tile-opt %s --mattr=-tma --max-shared=96 --passes=raise-accesses,select-mmas,dce,schedule --verify-diagnostics \
// RUN:   | FileCheck %s
// CHECK: tile.load {{.*}} via = cp_async} : tile<128x256xf16>
// CHECK: tile.load {{.*}} via = cp_async, stage = -1} : tile<256x16xf16>
!tensor = tensor_view<4096x4096xf16, strides=[4096,1]>
!large = partition_view<tile=(128x256), !tensor>
!small = partition_view<tile=(256x16), !tensor>
!sums = partition_view<tile=(128x16), !tensor>
!sum = tile<128x16xf32>
cuda_tile.module @m {
  entry @thin(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [4096, 4096], strides = [4096, 1] : !tensor
    %large = make_partition_view %tensor : !large
    %small = make_partition_view %tensor : !small
    %sums = make_partition_view %tensor : !sums
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      // expected-remark @below {{not pipelined because two slots do not fit shared memory}}
      %a, %ta = load_view_tko weak %large[%c0, %k] : !large, tile<i32> -> tile<128x256xf16>, token
      // expected-remark @below {{this load runs 1 iteration ahead}}
      %b, %tb = load_view_tko weak %small[%k, %c0] : !small, tile<i32> -> tile<256x16xf16>, token
      %next = mmaf %a, %b, %sum : tile<128x256xf16>, tile<256x16xf16>, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> tile<128x16xf16>
    store_view_tko weak %result, %sums[%c1, %c0] : tile<128x16xf16>, !sums, tile<i32> -> token
  }
}
