// A large batch of small MMAs goes several matrices at a time, and not as one long run of code.
// RUN: tile-opt %s --passes=expand-ops,raise-accesses,split-tiles | FileCheck %s --implicit-check-not mmaf
// CHECK: for
// CHECK: mmaf {{.*}} : tile<8x8x8xf32>, tile<8x8x64xf32>, tile<8x8x64xf32>

// RUN: %npy %t.npy "(arange(64 * 8 * 64) ** 2 %% 1009 %% 7 - 3).astype(float32)"
// RUN: tile-run %s --device interp --save 1=%t.want.npy -- %t.npy %t.npy
// RUN: tile-run %s --device sim --save 1=%t.got.npy -- %t.npy %t.npy
// RUN: cmp %t.want.npy %t.got.npy && not cmp %t.npy %t.got.npy
!tensor = tensor_view<64x8x64xf32, strides=[512,64,1]>
!lefts = partition_view<tile=(64x8x8), !tensor>
!whole = partition_view<tile=(64x8x64), !tensor>
!batch = tile<64x8x64xf32>
entry @k(%p: tile<ptr<f32>>, %q: tile<ptr<f32>>) {
  %source = make_tensor_view %p, shape = [64, 8, 64], strides = [512, 64, 1] : !tensor
  %target = make_tensor_view %q, shape = [64, 8, 64], strides = [512, 64, 1] : !tensor
  %lefts = make_partition_view %source : !lefts
  %rights = make_partition_view %source : !whole
  %results = make_partition_view %target : !whole
  %c0 = constant <i32: 0> : tile<i32>
  %c3 = constant <i32: 3> : tile<i32>
  %a, %ta = load_view_tko weak %lefts[%c0, %c0, %c3] : !lefts, tile<i32> -> tile<64x8x8xf32>, token
  %b, %tb = load_view_tko weak %rights[%c0, %c0, %c0] : !whole, tile<i32> -> !batch, token
  %c = mmaf %a, %b, %b : tile<64x8x8xf32>, !batch, !batch
  store_view_tko weak %c, %results[%c0, %c0, %c0] : !batch, !whole, tile<i32> -> token
}
