// RUN: tile-opt %s --passes=licm | FileCheck %s
// RUN: tile-opt %s > %t && tile-opt %s --passes=licm -O0 | diff %t -
cuda_tile.module @m {
  // CHECK-LABEL: @nested
  // CHECK-NEXT: %square = muli
  // CHECK-NEXT: for %i
  // CHECK-NEXT: %row = addi
  // CHECK-NEXT: for %j
  // CHECK-NEXT: %place = addi
  entry @nested(%n: tile<i32>) {
    for %i in (%n to %n, step %n) : tile<i32> {
      for %j in (%n to %n, step %n) : tile<i32> {
        %square = muli %n, %n : tile<i32>
        %row = addi %square, %i : tile<i32>
        %place = addi %row, %j : tile<i32>
      }
    }
  }

  // The loop may make no trip, so only a division that is always defined can leave it.
  // CHECK-LABEL: @divisions
  // CHECK: %safe = divi
  // CHECK-NEXT: for %i
  // CHECK-NEXT: %by_unknown = divi
  // CHECK-NEXT: %by_minus_one = remi
  entry @divisions(%x: tile<i32>, %n: tile<i32>) {
    %seven = constant <i32: 7> : tile<i32>
    %minus_one = constant <i32: -1> : tile<i32>
    for %i in (%x to %n, step %seven) : tile<i32> {
      %by_unknown = divi %x, %n signed : tile<i32>
      %by_minus_one = remi %x, %minus_one signed : tile<i32>
      %safe = divi %x, %seven signed : tile<i32>
    }
  }

  // CHECK-LABEL: @stays
  // CHECK-NEXT: for %i
  // CHECK-NEXT: load_ptr_tko
  // CHECK-NEXT: %large = iota
  entry @stays(%p: tile<ptr<i32>>, %n: tile<i32>) {
    for %i in (%n to %n, step %n) : tile<i32> {
      %x, %t = load_ptr_tko weak %p : tile<ptr<i32>> -> tile<i32>, token
      %large = iota : tile<16384xi32>
    }
  }
}
