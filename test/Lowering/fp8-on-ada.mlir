// RUN: tile-llc %s -mcpu=sm_89 | FileCheck %s
// RUN: tile-llc %s -mcpu=sm_89 --emit=cubin -o %t

// CHECK-DAG: cvt.rn.satfinite.e4m3x2.f32
// CHECK-DAG: mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32
!view = partition_view<tile=(32x32), tensor_view<32x32xf32, strides=[32,1]>>
entry @square(%p: tile<ptr<f32>>) {
  %zero = constant <i32: 0> : tile<i32>
  %tensor = make_tensor_view %p, shape = [32, 32], strides = [32, 1] : tensor_view<32x32xf32, strides=[32,1]>
  %view = make_partition_view %tensor : !view
  %x, %loaded = load_view_tko weak %view[%zero, %zero] : !view, tile<i32> -> tile<32x32xf32>, token
  %small = ftof %x : tile<32x32xf32> -> tile<32x32xf8E4M3FN>
  %y = mmaf %small, %small, %x : tile<32x32xf8E4M3FN>, tile<32x32xf8E4M3FN>, tile<32x32xf32>
  %stored = store_view_tko weak %y, %view[%zero, %zero] token = %loaded : tile<32x32xf32>, !view, tile<i32> -> token
}
