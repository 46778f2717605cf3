// RUN: tile-llc %s | FileCheck %s
!tensor = tensor_view<?xf32, strides=[1]>
!tiles = partition_view<tile=(1024), !tensor>
cuda_tile.module @m {
  // CHECK-LABEL: .entry whole_vectors(
  // CHECK-NOT: {{ld|st}}.global.b32
  // CHECK: ld.global.v4.b32
  // CHECK-NOT: {{ld|st}}.global.b32
  // CHECK: st.global.v4.b32
  // CHECK-NOT: {{ld|st}}.global.b32
  entry @whole_vectors(%base: tile<ptr<f32>>, %any_n: tile<i32>, %i: tile<i32>, %j: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f32>>
    %n = assume div_by<4>, %any_n : tile<i32>
    %tensor = make_tensor_view %p, shape = [%n], strides = [1] : tile<i32> -> !tensor
    %tiles = make_partition_view %tensor : !tiles
    %x, %t = load_view_tko weak %tiles[%i] : !tiles, tile<i32> -> tile<1024xf32>, token
    store_view_tko weak %x, %tiles[%j] : tile<1024xf32>, !tiles, tile<i32> -> token
  }

  // The end of the tensor may cut a vector, so a test at run time chooses between two paths.
  // CHECK-LABEL: .entry ragged_end(
  // CHECK: @%p{{[0-9]+}} bra
  // CHECK-DAG: ld.global.v4.b32
  // CHECK-DAG: @%p{{[0-9]+}} ld.global.b32
  // CHECK-DAG: st.global.v4.b32
  // CHECK-DAG: @%p{{[0-9]+}} st.global.b32
  entry @ragged_end(%base: tile<ptr<f32>>, %n: tile<i32>, %i: tile<i32>, %j: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f32>>
    %tensor = make_tensor_view %p, shape = [%n], strides = [1] : tile<i32> -> !tensor
    %tiles = make_partition_view %tensor : !tiles
    %x, %t = load_view_tko weak %tiles[%i] : !tiles, tile<i32> -> tile<1024xf32>, token
    store_view_tko weak %x, %tiles[%j] : tile<1024xf32>, !tiles, tile<i32> -> token
  }

  // CHECK-LABEL: .entry unaligned(
  // CHECK-NOT: .global.v
  // CHECK: ld.global.b32
  // CHECK-NOT: .global.v
  entry @unaligned(%p: tile<ptr<f32>>, %n: tile<i32>, %i: tile<i32>, %j: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [%n], strides = [1] : tile<i32> -> !tensor
    %tiles = make_partition_view %tensor : !tiles
    %x, %t = load_view_tko weak %tiles[%i] : !tiles, tile<i32> -> tile<1024xf32>, token
    store_view_tko weak %x, %tiles[%j] : tile<1024xf32>, !tiles, tile<i32> -> token
  }

  // CHECK-LABEL: .entry ordered(
  // CHECK: ld.acquire.gpu
  // CHECK: st.release.sys
  entry @ordered(%p: tile<ptr<f32>>) {
    %x, %t = load_ptr_tko acquire device %p : tile<ptr<f32>> -> tile<f32>, token
    store_ptr_tko release sys %p, %x token=%t : tile<ptr<f32>>, tile<f32> -> token
  }
}
