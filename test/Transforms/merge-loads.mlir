// RUN: tile-opt %s --passes=raise-accesses,canonicalize,cse,merge-loads | FileCheck %s
!tensor = tensor_view<256x256xf16, strides=[256,1]>
!tiles = partition_view<tile=(32x64), !tensor>
!turned_tiles = partition_view<tile=(64x32), !tensor, dim_map=[1, 0]>
!tile = tile<32x64xf16>
!turned = tile<64x32xf16>
cuda_tile.module @m {
  // CHECK-LABEL: @merged
  // CHECK: %[[X:.*]], %{{.*}} = tile.load
  // CHECK-NOT: tile.load
  // CHECK: %[[TURNED:.*]] = permute %[[X]] [1, 0]
  // CHECK-NEXT: print_tko "%f %f %f", %[[X]], %[[X]], %[[TURNED]]
  entry @merged(%p: tile<ptr<f16>>, %i: tile<i32>, %j: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %turned_tiles = make_partition_view %tensor : !turned_tiles
    %start = make_token : token
    %x, %t = load_view_tko weak %tiles[%i, %j] token = %start : !tiles, tile<i32> -> !tile, token
    %y, %u = load_view_tko weak %tiles[%i, %j] token = %start : !tiles, tile<i32> -> !tile, token
    %z, %v = load_view_tko weak %turned_tiles[%j, %i] token = %start : !turned_tiles, tile<i32> -> !turned, token
    print_tko "%f %f %f", %x, %y, %z : !tile, !tile, !turned -> token
  }

  // The names say why.
  // CHECK-LABEL: @kept
  // CHECK-COUNT-15: tile.load
  entry @kept(%p: tile<ptr<f16>>, %i: tile<i32>, %j: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %start = make_token : token
    %x, %t0 = load_view_tko weak %tiles[%j, %i] token = %start : !tiles, tile<i32> -> !tile, token
    %elsewhere, %t1 = load_view_tko weak %tiles[%i, %j] token = %start : !tiles, tile<i32> -> !tile, token
    %stored = store_view_tko weak %x, %tiles[%i, %j] token = %t1 : !tile, !tiles, tile<i32> -> token
    %after_store, %t2 = load_view_tko weak %tiles[%i, %j] token = %stored : !tiles, tile<i32> -> !tile, token
    %ordered, %t3 = load_view_tko relaxed device %tiles[%i, %j] token = %stored : !tiles, tile<i32> -> !tile, token
    for %k in (%i to %j, step %j) : tile<i32> {
      %inside, %t4 = load_view_tko weak %tiles[%i, %j] token = %stored : !tiles, tile<i32> -> !tile, token
    }
    %after_loop, %t5 = load_view_tko weak %tiles[%i, %j] token = %stored : !tiles, tile<i32> -> !tile, token
    %without_token, %t6 = load_view_tko weak %tiles[%i, %j] : !tiles, tile<i32> -> !tile, token
    %second, %t7 = load_view_tko weak %tiles[%i, %j] : !tiles, tile<i32> -> !tile, token
    %third, %t8 = load_view_tko weak %tiles[%i, %j] : !tiles, tile<i32> -> !tile, token
    %fourth, %t9 = load_view_tko weak %tiles[%i, %j] : !tiles, tile<i32> -> !tile, token
    %fifth, %u0 = load_view_tko weak %tiles[%i, %j] : !tiles, tile<i32> -> !tile, token
    %sixth, %u1 = load_view_tko weak %tiles[%i, %j] : !tiles, tile<i32> -> !tile, token
    %seventh, %u2 = load_view_tko weak %tiles[%i, %j] : !tiles, tile<i32> -> !tile, token
    %eighth, %u3 = load_view_tko weak %tiles[%i, %j] : !tiles, tile<i32> -> !tile, token
    %far_from_its_twin, %t10 = load_view_tko weak %tiles[%i, %j] token = %stored : !tiles, tile<i32> -> !tile, token
  }
}
