// Whatever the stride, each tile block runs once and sees its own coordinates. Block (x, y, z) of 3x2x2 adds
// 1000 + 100z + 10y + x to its own element, but those with x = 1 return first.
// RUN: %npy %t.npy "zeros(12, int32)"
// DEFINE: %{run} = tile-run - --grid 3,2,2 --save 0=%t.out.npy
// DEFINE: %{check} = -- %t.npy && %npy %t.out.npy | FileCheck %s
// RUN: cat %s | %{run} --device interp %{check}
// RUN: tile-opt %s --passes='make-persistent{stride=1}' | %{run} --device interp %{check}
// RUN: tile-opt %s --passes='make-persistent{stride=2}' | %{run} --device interp %{check}
// RUN: tile-opt %s --passes='make-persistent{stride=3}' | %{run} --device interp %{check}
// RUN: tile-opt %s --passes='make-persistent{stride=5}' | %{run} --device sim %{check}
// RUN: tile-opt %s --passes='make-persistent{stride=20}' | %{run} --device sim %{check}
// CHECK: [1000, 0, 1002, 1010, 0, 1012, 1100, 0, 1102, 1110, 0, 1112]

// RUN: tile-opt %s --passes='make-persistent{stride=1}' | FileCheck %s --check-prefix ABSORBED
// ABSORBED: for
cuda_tile.module @m {
  entry @k(%p: tile<ptr<i32>>) {
    %x, %y, %z = get_tile_block_id : tile<i32>
    %width, %height, %depth = get_num_tile_blocks : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %ten = constant <i32: 10> : tile<i32>
    %skips = cmpi equal %x, %one, signed : tile<i32> -> tile<i1>
    if %skips {
      return
    }
    %plane = muli %z, %height : tile<i32>
    %row = addi %plane, %y : tile<i32>
    %start = muli %row, %width : tile<i32>
    %index = addi %start, %x : tile<i32>
    %own = offset %p, %index : tile<ptr<i32>>, tile<i32> -> tile<ptr<i32>>

    %two_digits = addi %ten, %z : tile<i32>
    %shifted = muli %two_digits, %ten : tile<i32>
    %three_digits = addi %shifted, %y : tile<i32>
    %shifted_again = muli %three_digits, %ten : tile<i32>
    %four_digits = addi %shifted_again, %x : tile<i32>
    %old, %t = load_ptr_tko weak %own : tile<ptr<i32>> -> tile<i32>, token
    %new = addi %old, %four_digits : tile<i32>
    store_ptr_tko weak %own, %new token=%t : tile<ptr<i32>>, tile<i32> -> token
  }
}
