// One error with its line and a caret, exit code 1, and an earlier output file left as it was.
// RUN: echo before > %t
// RUN: sh -c 'tile-opt %s -o %t 2>&1; echo "exit $?"' | FileCheck %s --strict-whitespace --match-full-lines
// RUN: grep -x before %t

cuda_tile.module @good {
}
cuda_tile.module @bad {
  entry @k(%i: tile<i32>, %x: tile<f32>) {
    %sum = addi %i, %x : tile<i32>
//      CHECK:{{.*}}ill-typed.mlir:[[@LINE-1]]:12: error: 'addi' expects operand 1 to be tile<i32>, found tile<f32>
// CHECK-NEXT:    %sum = addi %i, %x : tile<i32>
// CHECK-NEXT:           ^
// CHECK-NEXT:exit 1
  }
}
