// DEFINE: %{passes} = --passes=raise-accesses,canonicalize,licm,dce,schedule,expand-schedule,synchronize,dce
// RUN: tile-opt %s %{passes} --verify-diagnostics | FileCheck %s
// RUN: tile-opt %s %{passes} -O1 | FileCheck %s --check-prefix NEVER
// NEVER-NOT: tile.copy
!tensor = tensor_view<?x?xf32, strides=[?,1]>
!tiles = partition_view<tile=(1x2048), !tensor>
!tile = tile<1x2048xf32>
!int = tile<i32>
cuda_tile.module @m {
  // Whether a later trip exists is found without a division.
  // CHECK-LABEL: @down_columns
  // CHECK: %[[BUFFER:.*]] = tile.buffer {depth = 5}
  // CHECK: tile.copy
  // CHECK: for %k
  // CHECK-NEXT: tile.wait_copies %[[BUFFER]] {pending = 3}
  // CHECK-NOT: divi
  // CHECK: tile.copy
  // CHECK: %[[TILE:.*]] = tile.load_shared
  // CHECK: tile.store %q, {{.*}}value = %[[TILE]]
  entry @down_columns(%p: tile<ptr<f32>>, %q: tile<ptr<f32>>, %n: !int, %step: !int) {
    %from = make_tensor_view %p, shape = [%n, %n], strides = [%n, 1] : !int -> !tensor
    %to = make_tensor_view %q, shape = [%n, %n], strides = [%n, 1] : !int -> !tensor
    %sources = make_partition_view %from : !tiles
    %targets = make_partition_view %to : !tiles
    %block, %y, %z = get_tile_block_id : !int
    %c0 = constant <i32: 0> : !int
    for %k in (%c0 to %n, step %step) : !int {
      // expected-remark @below {{this load runs 4 iterations ahead}}
      %x, %loaded = load_view_tko weak %sources[%k, %block] : !tiles, !int -> !tile, token
      %stored = store_view_tko weak %x, %targets[%k, %block] : !tile, !tiles, !int -> token
    }
  }

  // CHECK-LABEL: @persistent
  // CHECK: tile.buffer {depth = 5}
  entry @persistent(%p: tile<ptr<f32>>, %q: tile<ptr<f32>>, %n: !int, %step: !int) {
    %from = make_tensor_view %p, shape = [%n, %n], strides = [%n, 1] : !int -> !tensor
    %to = make_tensor_view %q, shape = [%n, %n], strides = [%n, 1] : !int -> !tensor
    %sources = make_partition_view %from : !tiles
    %targets = make_partition_view %to : !tiles
    %block, %y, %z = get_tile_block_id : !int
    %c0 = constant <i32: 0> : !int
    for %k in (%block to %n, step %step) : !int {
      // expected-remark @below {{this load runs 4 iterations ahead}}
      %x, %loaded = load_view_tko weak %sources[%c0, %k] : !tiles, !int -> !tile, token
      %stored = store_view_tko weak %x, %targets[%c0, %k] : !tile, !tiles, !int -> token
    }
  }

  // CHECK-LABEL: @along_its_row
  // CHECK-NOT: tile.copy
  entry @along_its_row(%p: tile<ptr<f32>>, %q: tile<ptr<f32>>, %n: !int, %step: !int) {
    %from = make_tensor_view %p, shape = [%n, %n], strides = [%n, 1] : !int -> !tensor
    %to = make_tensor_view %q, shape = [%n, %n], strides = [%n, 1] : !int -> !tensor
    %sources = make_partition_view %from : !tiles
    %targets = make_partition_view %to : !tiles
    %block, %y, %z = get_tile_block_id : !int
    %c0 = constant <i32: 0> : !int
    for %k in (%c0 to %n, step %step) : !int {
      %x, %loaded = load_view_tko weak %sources[%block, %k] : !tiles, !int -> !tile, token
      %stored = store_view_tko weak %x, %targets[%block, %k] : !tile, !tiles, !int -> token
    }
  }

  // Four blocks have enough in flight with one trip each.
  // CHECK-LABEL: @many_blocks
  // CHECK-NOT: tile.copy
  entry @many_blocks(%p: tile<ptr<f32>>, %q: tile<ptr<f32>>, %n: !int, %step: !int)
      optimization_hints=<default = {occupancy = 4}> {
    %from = make_tensor_view %p, shape = [%n, %n], strides = [%n, 1] : !int -> !tensor
    %to = make_tensor_view %q, shape = [%n, %n], strides = [%n, 1] : !int -> !tensor
    %sources = make_partition_view %from : !tiles
    %targets = make_partition_view %to : !tiles
    %block, %y, %z = get_tile_block_id : !int
    %c0 = constant <i32: 0> : !int
    for %k in (%block to %n, step %step) : !int {
      %x, %loaded = load_view_tko weak %sources[%k, %c0] : !tiles, !int -> !tile, token
      %stored = store_view_tko weak %x, %targets[%k, %c0] : !tile, !tiles, !int -> token
    }
  }

  // CHECK-LABEL: @two_loops
  // CHECK-NOT: tile.copy
  entry @two_loops(%p: tile<ptr<f32>>, %q: tile<ptr<f32>>, %n: !int, %step: !int) {
    %from = make_tensor_view %p, shape = [%n, %n], strides = [%n, 1] : !int -> !tensor
    %to = make_tensor_view %q, shape = [%n, %n], strides = [%n, 1] : !int -> !tensor
    %sources = make_partition_view %from : !tiles
    %targets = make_partition_view %to : !tiles
    %block, %y, %z = get_tile_block_id : !int
    %c0 = constant <i32: 0> : !int
    for %k in (%c0 to %n, step %step) : !int {
      %x, %loaded = load_view_tko weak %sources[%k, %block] : !tiles, !int -> !tile, token
      %stored = store_view_tko weak %x, %targets[%k, %block] : !tile, !tiles, !int -> token
    }
    for %k in (%c0 to %n, step %step) : !int {
      %x, %loaded = load_view_tko weak %sources[%k, %y] : !tiles, !int -> !tile, token
      %stored = store_view_tko weak %x, %targets[%k, %y] : !tile, !tiles, !int -> token
    }
  }
}
