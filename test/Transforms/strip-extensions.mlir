// RUN: not tile-opt %s --emit-bytecode -o %t.bc 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: tile-opt %s -passes=strip-extensions --emit-bytecode -o %t.bc
// RUN: tile-opt %t.bc | FileCheck %s --implicit-check-not=host.

// CHECK: entry @kernel(
cuda_tile.module @test {
  entry @kernel(%n: tile<i32>) {}
  // REFUSED: strip-extensions.mlir:[[@LINE+1]]:3: error: bytecode cannot hold a host function; the pass 'strip-extensions'
  host.func @main() {
    host.launch @kernel grid(1) (4)
  }
}
