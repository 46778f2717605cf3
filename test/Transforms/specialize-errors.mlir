// RUN: not tile-opt %s -passes=specialize --split-input-file 2>&1 | FileCheck %s --strict-whitespace

// The caret is under what the user wrote, though the text before it has changed its length.
module @m {
  param $LONG_NAME = f32
  param $N = 3
  // CHECK: specialize-errors.mlir:[[@LINE+4]]:39: error: {{.*}}power{{s?}} of two
  // CHECK-NEXT: {{^}}  entry @k(%a: tile<$LONG_NAME>, %b:  tile<$N x f32>) {}
  // CHECK-NEXT: {{^}}                                      ^
  // CHECK-NEXT: note: with LONG_NAME = f32, N = 3
  entry @k(%a: tile<$LONG_NAME>, %b:  tile<$N x f32>) {}
}

// -----
module @m {
  param $T = f32
  entry @k(%a: tile<$T>) {
    // CHECK: specialize-errors.mlir:[[@LINE+1]]:10: error: 'addi' expects
    %b = addi %a, %a : tile<$T>
  }
}

// -----
module @m {
  param $L = [2]
  // CHECK: specialize-errors.mlir:[[@LINE+1]]:21: error: $L[1] has no value
  entry @k(%a: tile<$L[1] x f32>) {}
}

// -----
module @m {
  param $N = 2
  // CHECK: error: $Nx has no value; write a space before the 'x' of a shape
  entry @k(%a: tile<$Nx$N x f32>) {}
}

// -----
module @m {
  // CHECK: specialize-errors.mlir:[[@LINE+1]]:9: error: 'N' has no value and no default
  param $N : int
}

// -----
module @m {
  // CHECK: specialize-errors.mlir:[[@LINE+1]]:27: error: expected int for 'N', found type
  param $N : int tune [2, f16]
}

// -----
module @m {
  param $N = 1
  // CHECK: specialize-errors.mlir:[[@LINE+1]]:9: error: 'N' is already declared
  param $N = 2
}

// -----
module @m {
  param $N = 1
}
// CHECK: specialize-errors.mlir:[[@LINE+1]]:1: error: a module with parameters must be the only one in its file
module @second {}
