// RUN: tile-opt %s --passes=skip-masks --verify-diagnostics | FileCheck %s
// RUN: tile-opt %s --passes=skip-masks -O1 | FileCheck %s --check-prefix NEVER
// NEVER-NOT: = if

// Tiles that are whole, cut and empty, and then positions that wrap round in the middle of a tile.
// RUN: %npy %t.npy "(arange(256 * 256) ** 2 %% 1009 %% 3 - 1).astype(float16)"
// DEFINE: %{first} =
// DEFINE: %{run} = tile-run %s --save 0=%t.npy.out
// DEFINE: %{agree} = %{run} --device interp -- %t.npy %{first} && mv %t.npy.out %t.want \
// DEFINE:   && %{run} --device sim -- %t.npy %{first} && cmp %t.npy.out %t.want && not cmp %t.npy %t.want
// REDEFINE: %{first} = 127
// RUN: %{agree}
// REDEFINE: %{first} = 126
// RUN: %{agree}
// REDEFINE: %{first} = 2147483616
// RUN: %{agree}
!tensor = tensor_view<256x256xf16, strides=[256,1]>
!tiles = partition_view<tile=(64x64), !tensor>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
!places = tile<64x64xi32>
entry @k(%p: tile<ptr<f16>>, %first: tile<i32>) {
  %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
  %tiles = make_partition_view %tensor : !tiles
  %c0 = constant <i32: 0> : tile<i32>
  %c1 = constant <i32: 1> : tile<i32>
  %c4 = constant <i32: 4> : tile<i32>
  %c64 = constant <i32: 64> : tile<i32>
  %zeros = constant <f32: 0.0> : !sum
  %line = iota : tile<64xi32>
  %down = reshape %line : tile<64xi32> -> tile<64x1xi32>
  %across = reshape %line : tile<64xi32> -> tile<1x64xi32>
  %row = broadcast %down : tile<64x1xi32> -> !places
  %column = broadcast %across : tile<1x64xi32> -> !places
  %first_1x1 = reshape %first : tile<i32> -> tile<1x1xi32>
  %firsts = broadcast %first_1x1 : tile<1x1xi32> -> !places
  %rows = addi %firsts, %row : !places
  %total = for %k in (%c0 to %c4, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
    %a, %ta = load_view_tko weak %tiles[%c1, %k] : !tiles, tile<i32> -> !half, token
    // CHECK: %scores = mmaf
    // CHECK-NOT: tile<64x64xi1>
    // CHECK: = if {{.*}} -> (tile<64x64xf32>) {
    // CHECK-NEXT: yield %scores
    // CHECK-NEXT: } else {
    // CHECK: %[[MASK:.*]] = cmpi greater_than_or_equal %rows
    // CHECK: select %[[MASK]], %scores, %zeros
    %scores = mmaf %a, %a, %zeros : !half, !half, !sum
    %start = muli %k, %c64 : tile<i32>
    %start_1x1 = reshape %start : tile<i32> -> tile<1x1xi32>
    %starts = broadcast %start_1x1 : tile<1x1xi32> -> !places
    %columns = addi %starts, %column : !places
    %mask = cmpi greater_than_or_equal %rows, %columns, signed : !places -> tile<64x64xi1>
    // expected-remark @below {{tiles that this mask leaves whole skip it}}
    %masked = select %mask, %scores, %zeros : tile<64x64xi1>, !sum
    %next = addf %sum, %masked : !sum
    continue %next : !sum
  }
  %result = ftof %total : !sum -> !half
  store_view_tko weak %result, %tiles[%c0, %c0] : !half, !tiles, tile<i32> -> token
}
