// array(%x) passes a tensor as cuTile does, and `= zeros` is kept when the module is printed.
// RUN: tile-opt %s | tile-opt - | FileCheck %s --check-prefix TEXT
// RUN: %npy %t.npy "ones((3, 5), float32)" && tile-run %s --device interp -- %t.npy | FileCheck %s
// TEXT: host.alloc %t: tensor<i32[]> = zeros
// TEXT-NEXT: (%x, shape(%x, 0), shape(%x, 1), stride(%x, 0), stride(%x, 1), %t, array)
// CHECK: 3 by 5, steps 5 and 1, then 0 and 9
cuda_tile.module @test {
  host.func @main(%x: tensor<f32[M, N]>) {
    host.let array = 9
    host.alloc %t: tensor<i32[]> = zeros
    host.launch @show grid(1) (array(%x), array(%t), array)
  }
  entry @show(%0: tile<ptr<f32>>, %1: !i, %2: !i, %3: !i, %4: !i, %5: tile<ptr<i32>>, %6: !i) {
    %held, %loaded = load_ptr_tko weak %5 : tile<ptr<i32>> -> !i, token
    %t = print_tko "%d by %d, steps %d and %d, then %d and %d\n", %1, %2, %3, %4, %held, %6 : !i, !i, !i, !i, !i, !i -> token
  }
}
!i = tile<i32>
