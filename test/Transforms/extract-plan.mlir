// RUN: tile-opt %s -passes=extract-plan | FileCheck %s

// Only what every run assumes of a parameter stays.
// CHECK:      cuda_tile.module @test {
// CHECK-NEXT:   entry @kernel(%p: tile<ptr<i32>>, %n: tile<i32>, %flag: tile<i1>) {
// CHECK-NEXT:     %aligned = assume div_by<16>, %p
// CHECK-NEXT:     %even = assume div_by<2>, %n
// CHECK-NEXT:     %small = assume bounded<0, 100>, %even
// CHECK-NEXT:     return
// CHECK-NEXT:   }
// CHECK-NEXT:   host.func @main(
// CHECK-NEXT:     host.launch @kernel
cuda_tile.module @test {
  global @table <i32: 0> : tile<4xi32>
  entry @kernel(%p: tile<ptr<i32>>, %n: tile<i32>, %flag: tile<i1>) {
    %aligned = assume div_by<16>, %p : tile<ptr<i32>>
    %even = assume div_by<2>, %n : tile<i32>
    %twice = addi %even, %even : tile<i32>
    %derived = assume div_by<4>, %twice : tile<i32>
    %small = assume bounded<0, 100>, %even : tile<i32>
    if %flag {
      %sometimes = assume div_by<8>, %n : tile<i32>
      return
    }
    %otherwise = assume div_by<32>, %n : tile<i32>
    %t = store_ptr_tko weak %aligned, %derived : tile<ptr<i32>>, tile<i32> -> token
  }
  host.func @main(%x: tensor<i32[N]>) {
    host.launch @kernel grid(1) (%x, N, true)
  }
}
