// RUN: tile-opt %s -passes=prune-program | FileCheck %s --implicit-check-not=unused
// RUN: echo 'entry @kernel() {}' | not tile-opt - -passes=prune-program 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: error: the module has no public host function

// CHECK: global @table
// CHECK: entry @direct(
// CHECK: entry @indirect(
// CHECK: host.func @main(
// CHECK: host.func private @helper(
cuda_tile.module @test {
  global @table <i32: 0> : tile<4xi32>
  entry @direct() {}
  entry @unused_kernel() {}
  entry @indirect() {}
  host.func @main() {
    host.launch @direct grid(1) ()
    host.if 0 {
      host.call @helper()
    }
  }
  host.func private @unused_helper() {
    host.launch @unused_kernel grid(1) ()
    host.call @helper()
  }
  host.func private @helper() {
    host.launch @indirect grid(1) ()
  }
}
