// RUN: not tile-opt --allow-test-ops %s 2>&1 | FileCheck %s
cuda_tile.module @kernels {
  %x = constant <f32: 1.0> : tile<f32>
  entry @sum() {
    // CHECK: outside-value.mlir:[[@LINE+1]]:{{[0-9]+}}: error: 'addf' uses operand 0 where its definition does not reach
    %y = addf %x, %x : tile<f32>
    return
  }
}
