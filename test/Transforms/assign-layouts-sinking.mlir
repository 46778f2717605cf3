// A conversion holds up the loads after it, so it goes behind them. It does not pass a store.
// RUN: tile-opt %s --passes=default | FileCheck %s
// CHECK: tile.load {{.*}} : tile<32x32xf32>
// CHECK-NOT: tile.convert_layout
// CHECK: tile.load {{.*}} : tile<32x32xf32>
// CHECK-NOT: tile.convert_layout
// CHECK: tile.load {{.*}} : tile<32x32xf32>
// CHECK-NEXT: tile.convert_layout
// CHECK: addf
// CHECK: tile.store
// CHECK-NOT: tile.convert_layout
// CHECK: tile.load

// RUN: %npy %t.npy "arange(32 * 160, dtype=float32)"
// RUN: tile-run %s --device interp --save 0=%t.want -- %t.npy && tile-run %s --device sim --save 0=%t.got -- %t.npy
// RUN: cmp %t.got %t.want && not cmp %t.npy %t.want
!rows = tensor_view<160x32xf32, strides=[32,1]>
!columns = tensor_view<32x32xf32, strides=[1,32]>
!by_rows = partition_view<tile=(32x32), !rows>
!by_columns = partition_view<tile=(32x32), !columns>
!square = tile<32x32xf32>
cuda_tile.module @m {
  entry @sum(%base: tile<ptr<f32>>) {
    %p = assume div_by<16>, %base : tile<ptr<f32>>
    %rows = make_tensor_view %p, shape = [160, 32], strides = [32, 1] : !rows
    %columns = make_tensor_view %p, shape = [32, 32], strides = [1, 32] : !columns
    %by_rows = make_partition_view %rows : !by_rows
    %by_columns = make_partition_view %columns : !by_columns
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %c2 = constant <i32: 2> : tile<i32>
    %c3 = constant <i32: 3> : tile<i32>
    %c4 = constant <i32: 4> : tile<i32>
    %a, %t0 = load_view_tko weak %by_rows[%c0, %c0] : !by_rows, tile<i32> -> !square, token
    %b, %t1 = load_view_tko weak %by_rows[%c1, %c0] : !by_rows, tile<i32> -> !square, token
    %c, %t2 = load_view_tko weak %by_rows[%c2, %c0] : !by_rows, tile<i32> -> !square, token
    %ab = addf %a, %b : !square
    %abc = addf %ab, %c : !square
    %t3 = store_view_tko weak %abc, %by_rows[%c3, %c0] : !square, !by_rows, tile<i32> -> token
    %d, %t4 = load_view_tko weak %by_rows[%c3, %c0] token = %t3 : !by_rows, tile<i32> -> !square, token
    store_view_tko weak %d, %by_rows[%c4, %c0] : !square, !by_rows, tile<i32> -> token
    store_view_tko weak %a, %by_columns[%c0, %c0] token = %t0 : !square, !by_columns, tile<i32> -> token
  }
}
