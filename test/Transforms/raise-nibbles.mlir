// RUN: tile-opt %s --passes=raise-accesses,canonicalize,dce --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @whole_bytes
// CHECK-NOT: if
// CHECK: tile.load {{.*}} : tile<4x4xi8>
// CHECK-NOT: tile.atomic
// CHECK: tile.store
!tensor = tensor_view<8x16xf4E2M1FN, strides=[16,1]>
!view = partition_view<tile=(4x8), !tensor>
cuda_tile.module @m {
  entry @whole_bytes(%p: tile<ptr<f4E2M1FN>>, %i: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [8, 16], strides = [16, 1] : !tensor
    %view = make_partition_view %tensor : !view
    %x, %t = load_view_tko weak %view[%i, %i] : !view, tile<i32> -> tile<4x8xf4E2M1FN>, token
    %u = store_view_tko release device %x, %view[%i, %i] token = %t : tile<4x8xf4E2M1FN>, !view, tile<i32> -> token
  }
}

// -----

// The start is odd for every other index, so the kernel tests it.
// CHECK-LABEL: @either
// CHECK: if
// CHECK: tile.load {{.*}} : tile<8xi8>
// CHECK: } else {
// CHECK: tile.load {{.*}} : tile<4xi8>
// CHECK: if
// CHECK-COUNT-2: tile.atomic {{.*}} : tile<8xi32>
// CHECK: } else {
// CHECK: tile.store
!tensor = tensor_view<64xf4E2M1FN, strides=[1]>
!view = strided_view<tile=(8), traversal_strides=[9], !tensor>
cuda_tile.module @m {
  entry @either(%p: tile<ptr<f4E2M1FN>>, %i: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [64], strides = [1] : !tensor
    %view = make_strided_view %tensor : !view
    %x, %t = load_view_tko weak %view[%i] : !view, tile<i32> -> tile<8xf4E2M1FN>, token
    %u = store_view_tko weak %x, %view[%i] token = %t : tile<8xf4E2M1FN>, !view, tile<i32> -> token
  }
}

// -----

!tensor = tensor_view<8x16xf4E2M1FN, strides=[16,1]>
!view = partition_view<tile=(4x1), !tensor>
cuda_tile.module @m {
  entry @strong_column(%p: tile<ptr<f4E2M1FN>>, %i: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [8, 16], strides = [16, 1] : !tensor
    %view = make_partition_view %tensor : !view
    %x = constant <f4E2M1FN: 1.0> : tile<4x1xf4E2M1FN>
    // expected-error @below {{cannot write half of a byte in one step; make it weak}}
    %u = store_view_tko release device %x, %view[%i, %i] : tile<4x1xf4E2M1FN>, !view, tile<i32> -> token
  }
}
