// RUN: tile-opt %s --mcpu sm_80 --verify-diagnostics --remarks \
// RUN:   --passes='raise-accesses,canonicalize,select-mmas,schedule{warps=4},synchronize,assign-layouts,dce' \
// RUN:   | FileCheck %s --implicit-check-not=tile.convert_layout
// CHECK-DAG: #[[VECTORS:.*]] = layout<registers = [1, 2, 4, {{.*}}], lanes = [8, 16, 32, 64, 128],
// CHECK-DAG: #[[SCALARS:.*]] = layout<registers = [{{.*}}], lanes = [1, 2, 4, 8, 16],
!tensor = tensor_view<256x256xf16, strides=[256,1]>
!tiles = partition_view<tile=(64x64), !tensor>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
cuda_tile.module @m {
  // CHECK: entry @elementwise
  // CHECK: tile.load {{.*}} in #[[VECTORS]],
  // CHECK: negf {{.*}} in #[[VECTORS]]
  entry @elementwise(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %x, %t = load_view_tko weak %tiles[%n, %n] : !tiles, tile<i32> -> !half, token
    %y = negf %x : !half
    store_view_tko weak %y, %tiles[%n, %n] : !half, !tiles, tile<i32> -> token
  }

  // CHECK: entry @unaligned
  // CHECK: tile.load {{.*}} in #[[SCALARS]],
  entry @unaligned(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %tensor = make_tensor_view %base, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    // expected-remark @below {{moves 2 bytes at a time, because its addresses may be unaligned}}
    %x, %t = load_view_tko weak %tiles[%n, %n] : !tiles, tile<i32> -> !half, token
    // expected-remark @below {{moves 2 bytes at a time}}
    store_view_tko weak %x, %tiles[%n, %n] : !half, !tiles, tile<i32> -> token
  }

  // Both accesses are coalesced, at the price of one conversion.
  // CHECK: entry @transposed
  // CHECK: tile.load {{.*}} in #[[VECTORS]],
  // CHECK: tile.convert_layout
  entry @transposed(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %x, %t = load_view_tko weak %tiles[%n, %n] : !tiles, tile<i32> -> !half, token
    %y = permute %x [1, 0] : !half -> !half
    store_view_tko weak %y, %tiles[%n, %n] : !half, !tiles, tile<i32> -> token
  }

  // A row's maximum stays with the threads that hold the row.
  // CHECK: entry @reduce_and_broadcast
  // CHECK: subf {{.*}} in #[[VECTORS]]
  entry @reduce_and_broadcast(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %x, %t = load_view_tko weak %tiles[%n, %n] : !tiles, tile<i32> -> !half, token
    %most = reduce %x dim=1 identities=[0xFC00 : f16] : !half -> tile<64xf16> (%a: tile<f16>, %b: tile<f16>) {
      %larger = maxf %a, %b : tile<f16>
      yield %larger : tile<f16>
    }
    %column = reshape %most : tile<64xf16> -> tile<64x1xf16>
    %spread = broadcast %column : tile<64x1xf16> -> !half
    %y = subf %x, %spread : !half
    store_view_tko weak %y, %tiles[%n, %n] : !half, !tiles, tile<i32> -> token
  }

  // Indices are computed again in each layout that needs them.
  // CHECK: entry @cheap
  // CHECK-COUNT-2: iota
  entry @cheap(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %line = iota : tile<4096xi32>
    %square = reshape %line : tile<4096xi32> -> tile<64x64xi32>
    %x = itof %square signed : tile<64x64xi32> -> !half
    %y = permute %x [1, 0] : !half -> !half
    %sum = addf %x, %y : !half
    store_view_tko weak %sum, %tiles[%n, %n] : !half, !tiles, tile<i32> -> token
  }

  // One product's result is the next one's left operand as it stands. Only the store needs a conversion.
  // CHECK: entry @chained
  // CHECK-COUNT-2: tile.mma
  // CHECK: tile.convert_layout
  entry @chained(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %x, %t = load_view_tko weak %tiles[%n, %n] : !tiles, tile<i32> -> !half, token
    %first = mmaf %x, %x, %zeros : !half, !half, !sum
    %narrow = ftof %first : !sum -> !half
    %total = mmaf %narrow, %x, %zeros : !half, !half, !sum
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }
}
