// An access lists its base, mask, data and other operand, then each axis's start, size and stride, then its token.
// RUN: tile-opt %s --passes=raise-accesses,canonicalize,cse,dce | FileCheck %s --implicit-check-not=_view
!pointers = tile<8xptr<i32>>
!tensor = tensor_view<?x?xf32, strides=[?,1]>
!tiles = partition_view<tile=(4x8), padding_value = neg_inf, !tensor>
!rows = gather_scatter_view<tile=(4x8), !tensor, sparse_dim=0>
cuda_tile.module @m {
  // CHECK-LABEL: @partition
  // CHECK-DAG: %[[M:.*]] = exti %m unsigned
  // CHECK-DAG: %[[N:.*]] = exti %n unsigned
  // CHECK-DAG: %[[ONE:.*]] = constant <i64: 1>
  // CHECK-DAG: %[[PADDING:.*]] = constant <f32: 0xFF800000>
  // CHECK: %[[X:.*]], %[[T:.*]] = tile.load %p,
  // CHECK-SAME: axis(start = %[[ROW:[0-9]+]], size = %[[M]], stride = %[[N]]),
  // CHECK-SAME: axis(start = %[[COLUMN:[0-9]+]], size = %[[N]], stride = %[[ONE]]), padding = %[[PADDING]] {axes = [0, 1]}
  // CHECK: tile.store %p, axis(start = %[[ROW]], size = %[[M]], stride = %[[N]]),
  // CHECK-SAME: axis(start = %[[COLUMN]], size = %[[N]], stride = %[[ONE]]), value = %[[X]], token = %[[T]]
  // CHECK-SAME: memory_ordering_semantics = release
  // CHECK-SAME: latency = 3
  entry @partition(%p: tile<ptr<f32>>, %m: tile<i32>, %n: tile<i32>, %i: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [%m, %n], strides = [%n, 1] : tile<i32> -> !tensor
    %tiles = make_partition_view %tensor : !tiles
    %x, %t = load_view_tko weak %tiles[%i, %i] : !tiles, tile<i32> -> tile<4x8xf32>, token
    store_view_tko release device %x, %tiles[%i, %i] token = %t optimization_hints = <default = {latency = 3}>
        : tile<4x8xf32>, !tiles, tile<i32> -> token
  }

  // A gather has a pointer and a mask bit for each row, and one axis.
  // CHECK-LABEL: @gather
  // CHECK: %[[MASK:.*]] = cmpi less_than {{.*}}, unsigned : tile<4x1xi64>
  // CHECK: %[[BASE:.*]] = offset {{.*}} -> tile<4x1xptr<f32>>
  // CHECK: tile.load %[[BASE]], axis({{.*}}), mask = %[[MASK]]{{.*}} {axes = [1]}
  entry @gather(%p: tile<ptr<f32>>, %m: tile<i32>, %n: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [%m, %n], strides = [%n, 1] : tile<i32> -> !tensor
    %view = make_gather_scatter_view %tensor : !rows
    %rows = iota : tile<4xi32>
    %x, %t = load_view_tko weak %view[%rows, %n] : !rows, tile<4xi32>, tile<i32> -> tile<4x8xf32>, token
    print_tko "%f", %x : tile<4x8xf32> -> token
  }

  // CHECK-LABEL: @shape
  // CHECK: divi {{.*}} unsigned rounding<positive_inf>
  entry @shape(%p: tile<ptr<f32>>, %m: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [%m, %m], strides = [%m, 1] : tile<i32> -> !tensor
    %tiles = make_partition_view %tensor : !tiles
    %down, %across = get_index_space_shape %tiles : !tiles -> tile<i32>
    print_tko "%d", %down : tile<i32> -> token
  }
}
