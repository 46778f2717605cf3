// What 13.1 leaves out comes back as its default, and print gains a token that takes no value number.
// RUN: tile-opt %s --emit-bytecode=13.1 | tile-opt - | FileCheck %s

// CHECK:      global @g <i32: 7> : tile<1xi32>
// CHECK:      %0 = print_tko "." -> token
// CHECK-NEXT: %1 = exp %arg0 : tile<f32>
// CHECK-NEXT: %2 = tanh %1 : tile<f32>
// CHECK-NEXT: %3 = ftoi %2 signed : tile<f32> -> tile<i32>
// CHECK-NEXT: %4 = negi %3 : tile<i32>
// CHECK-NEXT: for %arg1 in (%3 to %4, step %3) : tile<i32> {
cuda_tile.module @m {
  global @g <i32: 7> : tile<1xi32>
  entry @k(%x: tile<f32>) {
    print_tko "." -> token
    %e = exp %x rounding<full> : tile<f32>
    %t = tanh %e : tile<f32>
    %i = ftoi %t signed : tile<f32> -> tile<i32>
    %n = negi %i : tile<i32>
    for %k in (%i to %n, step %i) : tile<i32> {
    }
  }
}
