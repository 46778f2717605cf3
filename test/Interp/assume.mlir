// DEFINE: %{run} = tile-run %s --device interp --entry
// DEFINE: %{check} = FileCheck %s --check-prefix
cuda_tile.module @assumptions {
  // RUN: %{run} scalar -- -16
  // RUN: %{run} scalar -- 32
  // RUN: %exits 1 %{run} scalar -- 24 | %{check} DIVISIBLE
  // RUN: %exits 1 %{run} scalar -- -32 | %{check} LOWER
  // RUN: %exits 1 %{run} scalar -- 48 | %{check} UPPER
  entry @scalar(%n: tile<i32>) {
    // DIVISIBLE: assume.mlir:[[@LINE+1]]:{{.*}} error: assume: the assumption is false: expected a multiple of 16, but found 24
    %multiple = assume div_by<16>, %n : tile<i32>
    // LOWER: expected at least -16, but found -32
    // UPPER: expected at most 32, but found 48
    %within = assume bounded<-16, 32>, %n : tile<i32>
  }

  // RUN: %npy %t.npy "zeros(4, float32)"
  // RUN: %{run} pointer -- %t.npy 4 8
  // RUN: %exits 1 %{run} pointer -- %t.npy 1 0 | %{check} POINTER
  // RUN: %exits 1 %{run} pointer -- %t.npy 0 4 | %{check} VIEW
  // POINTER: expected an address that is a multiple of 16, but found one 4 past that
  // VIEW: expected an address that is a multiple of 32, but found one 16 past that
  entry @pointer(%p: tile<ptr<f32>>, %i: tile<i32>, %j: tile<i32>) {
    %q = offset %p, %i : tile<ptr<f32>>, tile<i32> -> tile<ptr<f32>>
    %aligned = assume div_by<16>, %q : tile<ptr<f32>>
    %r = offset %p, %j : tile<ptr<f32>>, tile<i32> -> tile<ptr<f32>>
    %tensor = make_tensor_view %r, shape = [1], strides = [1] : tensor_view<1xf32, strides=[1]>
    %checked = assume div_by<32>, %tensor : tensor_view<1xf32, strides=[1]>
  }

  // RUN: %exits 1 %{run} runs | %{check} RUNS
  // RUNS: expected 9, but found 10 (element [1, 1] of block [0, 0, 0])
  entry @runs() {
    %a = constant <i32: [[4, 8], [5, 10]]> : tile<2x2xi32>
    %b = assume div_by<4, every 2 along 0>, %a : tile<2x2xi32>
  }

  // RUN: %exits 1 %{run} same | %{check} SAME
  // SAME: expected another 2, but found 3 (element [3] of block [0, 0, 0])
  entry @same() {
    %a = constant <i32: [1, 1, 2, 3]> : tile<4xi32>
    %b = assume same_elements<[2]>, %a : tile<4xi32>
  }
}
