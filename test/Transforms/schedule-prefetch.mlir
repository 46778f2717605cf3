// DEFINE: %{passes} = --passes=raise-accesses,canonicalize,licm,dce,schedule,expand-schedule,synchronize,dce
// RUN: tile-opt %s %{passes} | FileCheck %s
// RUN: tile-opt %s %{passes} -O1 | FileCheck %s --check-prefix NEVER
// NEVER-NOT: = if
!tensor = tensor_view<?xf32, strides=[1]>
!tiles = partition_view<tile=(1024), !tensor>
!tile = tile<1024xf32>
cuda_tile.module @m {
  // The first tile is loaded only if the loop runs, and each later one under a mask.
  // CHECK-LABEL: @streams
  // CHECK: %[[FIRST:.*]] = if
  // CHECK: tile.load
  // CHECK: for %k {{.*}} iter_values(%[[TILE:.*]] = %[[FIRST]])
  // CHECK: %[[EXISTS:.*]] = cmpi
  // CHECK: %[[NEXT:[^,]*]], {{.*}} = tile.load %p, {{.*}}mask = %[[EXISTS]]
  // CHECK: tile.store %q, {{.*}}value = %[[TILE]]
  // CHECK: continue %[[NEXT]]
  entry @streams(%p: tile<ptr<f32>>, %q: tile<ptr<f32>>, %n: tile<i32>) {
    %from = make_tensor_view %p, shape = [%n], strides = [1] : tile<i32> -> !tensor
    %to = make_tensor_view %q, shape = [%n], strides = [1] : tile<i32> -> !tensor
    %sources = make_partition_view %from : !tiles
    %targets = make_partition_view %to : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    for %k in (%c0 to %n, step %c1) : tile<i32> {
      %x, %loaded = load_view_tko weak %sources[%k] : !tiles, tile<i32> -> !tile, token
      %stored = store_view_tko weak %x, %targets[%k] : !tile, !tiles, tile<i32> -> token
    }
  }

  // CHECK-LABEL: @scalars
  // CHECK: for %k {{.*}} iter_values(%[[SCALAR:.*]] = %{{.*}}) -> (tile<f32>)
  // CHECK: tile.store {{.*}}, value = %[[SCALAR]]
  entry @scalars(%p: tile<ptr<f32>>, %q: tile<ptr<f32>>, %n: tile<i32>) {
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    for %k in (%c0 to %n, step %c1) : tile<i32> {
      %from = offset %p, %k : tile<ptr<f32>>, tile<i32> -> tile<ptr<f32>>
      %to = offset %q, %k : tile<ptr<f32>>, tile<i32> -> tile<ptr<f32>>
      %x, %loaded = load_ptr_tko weak %from : tile<ptr<f32>> -> tile<f32>, token
      %stored = store_ptr_tko weak %to, %x : tile<ptr<f32>>, tile<f32> -> token
    }
  }

  // CHECK-LABEL: @follows_a_store
  // CHECK-NOT: tile.load
  // CHECK: for %k
  // CHECK: tile.load
  entry @follows_a_store(%p: tile<ptr<f32>>, %n: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [%n], strides = [1] : tile<i32> -> !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %start = make_token : token
    %end = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%order = %start) -> (token) {
      %x, %loaded = load_view_tko weak %tiles[%k] token = %order : !tiles, tile<i32> -> !tile, token
      %next = addi %k, %c1 : tile<i32>
      %stored = store_view_tko weak %x, %tiles[%next] : !tile, !tiles, tile<i32> -> token
      continue %stored : token
    }
  }
}
