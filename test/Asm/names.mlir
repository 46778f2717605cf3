// A written name is kept by the first value of an entry that has it; the others are numbered.
// RUN: tile-opt %s | tile-opt - | FileCheck %s

// CHECK:      entry @k(%arg1: tile<i32>, %arg0: tile<i1>) {
// CHECK-NEXT:   if %arg0 {
// CHECK-NEXT:     %twice = negi %arg1
// CHECK:          %0 = absi %arg1
// CHECK:        %1 = addi %arg1, %arg1
entry @k(%7: tile<i32>, %arg0: tile<i1>) {
  if %arg0 {
    %twice = negi %7 : tile<i32>
  } else {
    %twice = absi %7 : tile<i32>
  }
  %42 = addi %7, %7 : tile<i32>
}
