// RUN: tile-opt %s --passes=cse | FileCheck %s
cuda_tile.module @m {
  // CHECK-LABEL: @commutative
  // CHECK: print_tko "%d %d %d %d", %a, %a, %c, %d
  entry @commutative(%x: tile<i32>, %y: tile<i32>) {
    %a = addi %x, %y : tile<i32>
    %b = addi %y, %x : tile<i32>
    %c = subi %x, %y : tile<i32>
    %d = subi %y, %x : tile<i32>
    print_tko "%d %d %d %d", %a, %b, %c, %d : tile<i32>, tile<i32>, tile<i32>, tile<i32> -> token
  }

  // CHECK-LABEL: @attributes_differ
  // CHECK: shri %x, %x signed
  // CHECK: shri %x, %x unsigned
  // CHECK: %promised = addi
  // CHECK: %wrapping = addi
  // CHECK: [1, 2]
  // CHECK: [1, 3]
  entry @attributes_differ(%x: tile<i32>) {
    %a = shri %x, %x signed : tile<i32>
    %b = shri %x, %x unsigned : tile<i32>
    %promised = addi %x, %x overflow<no_signed_wrap> : tile<i32>
    %wrapping = addi %x, %x : tile<i32>
    %c = constant <i32: [1, 2]> : tile<2xi32>
    %d = constant <i32: [1, 3]> : tile<2xi32>
  }

  // CHECK-LABEL: @dominance
  // CHECK: %then = absi %outer
  // CHECK: %else = absi %outer
  // CHECK: %after = absi %outer
  entry @dominance(%x: tile<i32>, %flag: tile<i1>) {
    %outer = negi %x : tile<i32>
    if %flag {
      %inner = negi %x : tile<i32>
      %then = absi %inner : tile<i32>
    } else {
      %else = absi %outer : tile<i32>
    }
    %after = absi %outer : tile<i32>
  }

  // CHECK-LABEL: @impure
  // CHECK-COUNT-2: load_ptr_tko
  // CHECK-COUNT-2: alloca
  entry @impure(%p: tile<ptr<i32>>) {
    %a, %ta = load_ptr_tko weak %p : tile<ptr<i32>> -> tile<i32>, token
    %b, %tb = load_ptr_tko weak %p : tile<ptr<i32>> -> tile<i32>, token
    %c = alloca num_elem = 4, alignment = 16 : tile<ptr<i32>>
    %d = alloca num_elem = 4, alignment = 16 : tile<ptr<i32>>
  }
}
