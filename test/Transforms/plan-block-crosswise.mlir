// wgmma reads tf32 only along K, so a row-major B passes through registers. Two blocks would then spill.
// RUN: tile-opt %s --passes=raise-accesses,plan-block | FileCheck %s --check-prefix ROWS
// ROWS: plan {warps = 8, occupancy = 1,
// RUN: sed 's/^!b = \(.*\)4096,1/!b = \11,4096/; s/4096, 1\] : !b/1, 4096] : !b/' %s \
// RUN:   | tile-opt - --passes=raise-accesses,plan-block | FileCheck %s --check-prefix COLUMNS
// COLUMNS: plan {warps = 8, occupancy = 2,
!a = tensor_view<4096x4096xtf32, strides=[4096,1]>
!b = tensor_view<4096x4096xtf32, strides=[4096,1]>
!lefts = partition_view<tile=(128x32), !a>
!rights = partition_view<tile=(32x128), !b>
entry @k(%p: tile<ptr<tf32>>, %i: tile<i32>) optimization_hints=<default = {occupancy = 2}> {
  %a = make_tensor_view %p, shape = [4096, 4096], strides = [4096, 1] : !a
  %b = make_tensor_view %p, shape = [4096, 4096], strides = [4096, 1] : !b
  %lefts = make_partition_view %a : !lefts
  %rights = make_partition_view %b : !rights
  %left, %left_token = load_view_tko weak %lefts[%i, %i] : !lefts, tile<i32> -> tile<128x32xtf32>, token
  %right, %right_token = load_view_tko weak %rights[%i, %i] : !rights, tile<i32> -> tile<32x128xtf32>, token
  %zero = constant <f32: 0.0> : tile<128x128xf32>
  %sum = mmaf %left, %right, %zero : tile<128x32xtf32>, tile<32x128xtf32>, tile<128x128xf32>
}
