// DEFINE: %{once} = tile-opt - --passes=raise-accesses,unroll-rereads,canonicalize,cse,merge-loads
// RUN: %{once} < %s | FileCheck %s --implicit-check-not tile.load --implicit-check-not "for "
// CHECK-COUNT-3: tile.load
// CHECK-COUNT-3: tile.store

// Loops stay if they are long, if a write comes between them, or if they read different arrays.
// RUN: sed 's/<i32: 3>/<i32: 5>/' %s | %{once} | FileCheck %s --check-prefix KEPT
// RUN: sed '/%%again, /s/%%start/%%written/' %s | %{once} | FileCheck %s --check-prefix KEPT
// RUN: sed '/%%again, /s/%%xs/%%ys/' %s | %{once} | FileCheck %s --check-prefix KEPT
// KEPT-COUNT-2: for %

// More warps then share a long row, so that an SM has fewer rows to keep in its cache.
// RUN: sed 's/<i32: 3>/<i32: 5>/' %s | tile-opt - --passes=default | FileCheck %s --check-prefix LONG
// LONG: schedule {warps = 16,
!tensor = tensor_view<16384xf32, strides=[1]>
!tiles = partition_view<tile=(2048), !tensor>
!tile = tile<2048xf32>
cuda_tile.module @m {
  entry @two_passes(%x: tile<ptr<f32>>, %y: tile<ptr<f32>>) {
    %x_tensor = make_tensor_view %x, shape = [16384], strides = [1] : !tensor
    %xs = make_partition_view %x_tensor : !tiles
    %y_tensor = make_tensor_view %y, shape = [16384], strides = [1] : !tensor
    %ys = make_partition_view %y_tensor : !tiles
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %count = constant <i32: 3> : tile<i32>
    %zeros = constant <f32: 0.0> : !tile
    %start = make_token : token
    %total = for %i in (%zero to %count, step %one) : tile<i32> iter_values(%sum = %zeros) -> (!tile) {
      %part, %t = load_view_tko weak %xs[%i] token = %start : !tiles, tile<i32> -> !tile, token
      %next = addf %sum, %part : !tile
      continue %next : !tile
    }
    %written = print_tko "" token = %start -> token
    for %i in (%zero to %count, step %one) : tile<i32> {
      %again, %t = load_view_tko weak %xs[%i] token = %start : !tiles, tile<i32> -> !tile, token
      %scaled = mulf %again, %total : !tile
      %stored = store_view_tko weak %scaled, %ys[%i] token = %start : !tile, !tiles, tile<i32> -> token
    }
  }
}
