// Uniform steps in a row are summed as scalars, so each access of an unrolled loop adds one step to the one before.
// RUN: tile-opt %s --passes=raise-accesses,canonicalize,cse,dce | FileCheck %s
// CHECK-DAG: %[[A:.*]] = exti %a signed
// CHECK-DAG: %[[B:.*]] = exti %b signed
// CHECK: %[[PAST_A:.*]] = offset %p, %[[A]]
// CHECK: %[[PAST_B:.*]] = offset %[[PAST_A]], %[[B]]
// CHECK: tile.store %[[PAST_B]], {{.*}} {axes = [0]}
// CHECK: %[[PAST_C:.*]] = offset %[[PAST_B]],
// CHECK: tile.store %[[PAST_C]], {{.*}} {axes = [0]}
!pointers = tile<8xptr<i32>>
!words = tile<8xi32>
entry @k(%p: tile<ptr<i32>>, %a: tile<i32>, %b: tile<i32>) {
  %p1 = reshape %p : tile<ptr<i32>> -> tile<1xptr<i32>>
  %a1 = reshape %a : tile<i32> -> tile<1xi32>
  %b1 = reshape %b : tile<i32> -> tile<1xi32>
  %bases = broadcast %p1 : tile<1xptr<i32>> -> !pointers
  %as = broadcast %a1 : tile<1xi32> -> !words
  %bs = broadcast %b1 : tile<1xi32> -> !words
  %cs = constant <i32: -5> : !words
  %line = iota : !words
  %start = offset %bases, %line : !pointers, !words -> !pointers
  %first = offset %start, %as : !pointers, !words -> !pointers
  %second = offset %first, %bs : !pointers, !words -> !pointers
  store_ptr_tko weak %second, %line : !pointers, !words -> token
  %third = offset %second, %cs : !pointers, !words -> !pointers
  store_ptr_tko weak %third, %line : !pointers, !words -> token
}
