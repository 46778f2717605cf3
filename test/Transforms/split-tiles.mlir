// RUN: tile-opt %s --verify-diagnostics --passes='raise-accesses,split-tiles{limit=1024}' \
// RUN:   | FileCheck %s --implicit-check-not='tile<4096x' --implicit-check-not='tile<64x64x'
!tensor = tensor_view<4096xi32, strides=[1]>
!large = partition_view<tile=(4096), !tensor>
!small = partition_view<tile=(1024), !tensor>
cuda_tile.module @m {
  // CHECK-LABEL: @at_the_limit
  // CHECK-NOT: for
  // CHECK: tile.load {{.*}} : tile<1024xi32>
  // CHECK-NEXT: negi
  // CHECK-NOT: for
  // CHECK: return
  entry @at_the_limit(%p: tile<ptr<i32>>, %i: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [4096], strides = [1] : !tensor
    %tiles = make_partition_view %tensor : !small
    %x, %t = load_view_tko weak %tiles[%i] : !small, tile<i32> -> tile<1024xi32>, token
    %y = negi %x : tile<1024xi32>
    store_view_tko weak %y, %tiles[%i] : tile<1024xi32>, !small, tile<i32> -> token
  }

  // CHECK-LABEL: @streamed
  // CHECK-NOT: alloca
  // CHECK: for
  // CHECK-NOT: continue
  // CHECK: tile.load %p
  // CHECK-NEXT: negi
  // CHECK-NOT: continue
  // CHECK: tile.store %p
  entry @streamed(%p: tile<ptr<i32>>, %i: tile<i32>, %j: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [4096], strides = [1] : !tensor
    %tiles = make_partition_view %tensor : !large
    %x, %t = load_view_tko weak %tiles[%i] : !large, tile<i32> -> tile<4096xi32>, token
    %y = negi %x : tile<4096xi32>
    // expected-remark @below {{a tile of more than 1024 elements is processed in pieces}}
    store_view_tko weak %y, %tiles[%j] : tile<4096xi32>, !large, tile<i32> -> token
  }

  // The store may overwrite what the load reads, so all of that is first kept in scratch memory.
  // CHECK-LABEL: @overwritten
  // CHECK: %[[SCRATCH:.*]] = alloca num_elem = 16384
  // CHECK: tile.load %p
  // CHECK: tile.store %[[SCRATCH]]
  // CHECK: continue
  // CHECK: tile.barrier
  // CHECK: tile.load %[[SCRATCH]]
  // CHECK: tile.store %p
  entry @overwritten(%p: tile<ptr<i32>>, %i: tile<i32>, %j: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [4096], strides = [1] : !tensor
    %tiles = make_partition_view %tensor : !large
    %x, %t = load_view_tko weak %tiles[%i] : !large, tile<i32> -> tile<4096xi32>, token
    store_view_tko weak %x, %tiles[%j] token = %t : tile<4096xi32>, !large, tile<i32> -> token
  }

  // CHECK-LABEL: @reduced
  // CHECK-NOT: alloca
  // CHECK: %[[TOTAL:.*]] = for {{.*}} -> (tile<i32>)
  // CHECK: iota
  // CHECK: reduce
  // CHECK: tile.store %p, {{.*}}value = %[[TOTAL]]
  entry @reduced(%p: tile<ptr<i32>>) {
    %x = iota : tile<4096xi32>
    // expected-remark @below {{processed in pieces}}
    %total = reduce %x dim=0 identities=[0 : i32] : tile<4096xi32> -> tile<i32> (%a: tile<i32>, %b: tile<i32>) {
      %sum = addi %a, %b : tile<i32>
      yield %sum : tile<i32>
    }
    store_ptr_tko weak %p, %total : tile<ptr<i32>>, tile<i32> -> token
  }

  // CHECK-LABEL: @carried
  // CHECK: alloca
  // CHECK: for %k in (%i to %n, step %n) : tile<i32> {
  // CHECK: negi
  entry @carried(%p: tile<ptr<i32>>, %i: tile<i32>, %n: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [4096], strides = [1] : !tensor
    %tiles = make_partition_view %tensor : !large
    %first = iota : tile<4096xi32>
    %last = for %k in (%i to %n, step %n) : tile<i32> iter_values(%x = %first) -> (tile<4096xi32>) {
      %y = negi %x : tile<4096xi32>
      continue %y : tile<4096xi32>
    }
    store_view_tko weak %last, %tiles[%i] : tile<4096xi32>, !large, tile<i32> -> token
  }

  // CHECK-LABEL: @product
  // CHECK: for
  // CHECK: for {{.*}} iter_values(%[[SUM:[a-z0-9]+]] =
  // CHECK: mmaf {{.*}}, %[[SUM]] :
  entry @product(%p: tile<ptr<f32>>, %i: tile<i32>) {
    %x = constant <f32: 1.0> : tile<64x64xf32>
    %y = mmaf %x, %x, %x : tile<64x64xf32>, tile<64x64xf32>, tile<64x64xf32>
    %one = extract %y[%i, %i] : tile<64x64xf32> -> tile<1x1xf32>
    %scalar = reshape %one : tile<1x1xf32> -> tile<f32>
    store_ptr_tko weak %p, %scalar : tile<ptr<f32>>, tile<f32> -> token
  }
}
