// DEFINE: %{select} = tile-opt %s --verify-diagnostics --passes=raise-accesses,select-mmas
// RUN: %{select} | FileCheck %s --check-prefixes CHECK,HOPPER --implicit-check-not=mmaf
// RUN: %{select} --mcpu sm_80 | FileCheck %s --check-prefixes CHECK,AMPERE --implicit-check-not=wgmma
!tensor = tensor_view<256x256xf16, strides=[256,1]>
!tiles = partition_view<tile=(64x64), !tensor>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
!bytes = tile<64x64xf8E4M3FN>
cuda_tile.module @m {
  // One buffer serves a tile and its transpose.
  // CHECK-LABEL: @loaded
  // CHECK: %[[X:.*]], %{{.*}} = tile.load
  // CHECK: %[[BUFFER:.*]] = tile.buffer : shared<64x64xf16>
  // CHECK: tile.store_shared %[[X]], %[[BUFFER]]
  // CHECK-NOT: tile.buffer
  // CHECK: %[[TURNED:.*]] = tile.view %[[BUFFER]]
  // HOPPER: tile.mma %[[BUFFER]], %[[TURNED]], %zeros {instruction = "wgmma"} : tile<64x64xf32>
  // AMPERE: tile.mma %[[BUFFER]], %[[TURNED]], %zeros {instruction = "mma.sync"} : tile<64x64xf32>
  entry @loaded(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %zeros = constant <f32: 0.0> : !sum
    %x, %t = load_view_tko weak %tiles[%n, %n] : !tiles, tile<i32> -> !half, token
    %turned = permute %x [1, 0] : !half -> !half
    %product = mmaf %x, %turned, %zeros : !half, !half, !sum
  }

  // A left operand that threads compute stays in their registers, and a narrow sum is kept in f32.
  // CHECK-LABEL: @computed
  // CHECK: %[[WIDE:.*]] = ftof %x : tile<64x64xf16> -> tile<64x64xf32>
  // CHECK: tile.mma %left, %{{.*}}, %[[WIDE]]
  // CHECK: ftof {{.*}} : tile<64x64xf32> -> tile<64x64xf16>
  entry @computed() {
    %x = constant <f16: 1.0> : !half
    %left = negf %x : !half
    %product = mmaf %left, %x, %x : !half, !half, !half
  }

  // CHECK-LABEL: @few_rows
  // CHECK: tile.mma {{.*}} {instruction = "mma.sync", signedness = signed, signedness_rhs = unsigned} : tile<32x32xi32>
  entry @few_rows() {
    %x = constant <i8: 1> : tile<32x32xi8>
    %zeros = constant <i32: 0> : tile<32x32xi32>
    %product = mmai %x, %x, %zeros signed unsigned : tile<32x32xi8>, tile<32x32xi8>, tile<32x32xi32>
  }

  // CHECK-LABEL: @doubles
  // CHECK: tile.mma {{.*}} : tile<64x64xf64>
  entry @doubles() {
    %x = constant <f64: 1.0> : tile<64x64xf64>
    %product = mmaf %x, %x, %x : tile<64x64xf64>, tile<64x64xf64>, tile<64x64xf64>
  }

  // Weights that are decoded on each iteration stay in registers, as the left operand of the transposed product.
  // CHECK-LABEL: @decoded
  // CHECK: %[[LEFT:.*]] = permute %weights [1, 0]
  // CHECK: %[[SUM:.*]] = permute %sum [1, 0]
  // CHECK: tile.mma %[[LEFT]], %{{.*}}, %[[SUM]]
  entry @decoded(%p: tile<ptr<f16>>, %n: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%n to %n, step %n) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %x, %t = load_view_tko weak %tiles[%n, %k] : !tiles, tile<i32> -> !half, token
      %coded, %u = load_view_tko weak %tiles[%k, %n] : !tiles, tile<i32> -> !half, token
      %weights = negf %coded : !half
      %next = mmaf %x, %weights, %sum : !half, !half, !sum
      continue %next : !sum
    }
  }

  // f32 is never rounded to tf32 unasked.
  // CHECK-LABEL: @no_tensor_cores
  // CHECK: tile.mma {{.*}} {instruction = "fma"} : tile<64x64xf32>
  // CHECK: tile.mma {{.*}} {instruction = "fma"} : tile<8x8xf32>
  entry @no_tensor_cores() {
    %x = constant <f32: 1.0> : !sum
    // expected-remark @below {{this MMA uses fma}}
    %exact = mmaf %x, %x, %x : !sum, !sum, !sum
    %y = constant <f16: 1.0> : tile<8x8xf16>
    %z = constant <f32: 0.0> : tile<8x8xf32>
    // expected-remark @below {{this MMA uses fma}}
    %small = mmaf %y, %y, %z : tile<8x8xf16>, tile<8x8xf16>, tile<8x8xf32>
  }

  // wgmma sums fp8 products with few bits, so threads add each to the accumulator, unless fast_acc allows otherwise.
  // CHECK-LABEL: @fp8
  // HOPPER: %[[PRODUCT:.*]] = tile.mma
  // HOPPER-NEXT: %[[SUM:.*]] = addf %ones, %[[PRODUCT]]
  // HOPPER: tile.mma {{.*}}, %[[SUM]] {
  // AMPERE: ftof %x : tile<64x64xf8E4M3FN> -> tile<64x64xf16>
  // AMPERE: tile.mma {{.*}}, %ones
  entry @fp8() {
    %x = constant <f8E4M3FN: 1.0> : !bytes
    %ones = constant <f32: 1.0> : !sum
    %careful = mmaf %x, %x, %ones : !bytes, !bytes, !sum
    %fast = mmaf %x, %x, %careful fast_acc : !bytes, !bytes, !sum
  }
}
