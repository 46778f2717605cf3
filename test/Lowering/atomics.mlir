// RUN: tile-llc %s | FileCheck %s --check-prefixes CHECK,HOPPER
// RUN: tile-llc %s --mcpu sm_80 | FileCheck %s --check-prefixes CHECK,AMPERE
// RUN: tile-llc %s --emit=cubin -o %t.cubin 2>&1 | count 0
!tensor = tensor_view<1024xf16, strides=[1]>
!tiles = partition_view<tile=(1024), !tensor>
cuda_tile.module @m {
  // CHECK-LABEL: .entry sums(
  // HOPPER: red.relaxed.gpu.global.add.noftz.v4.f16x2
  // AMPERE-COUNT-8: red.relaxed.gpu.global.add.noftz.f16 [
  // CHECK-NOT: red.
  entry @sums(%base: tile<ptr<f16>>, %i: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [1024], strides = [1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %ones = constant <f16: 1.0> : tile<1024xf16>
    atomic_red_view_tko relaxed device %tiles[%i], addf, %ones : tile<1024xf16>, !tiles, tile<i32> -> token
  }

  // CHECK-LABEL: .entry lock(
  // CHECK-DAG: atom.acquire.gpu.global.cas.b32
  // CHECK-DAG: nanosleep.u32
  entry @lock(%p: tile<ptr<i32>>, %free: tile<i32>, %taken: tile<i32>) {
    loop {
      %old, %t = atomic_cas_tko acquire device %p, %free, %taken : tile<ptr<i32>>, tile<i32> -> tile<i32>, token
      %is_mine = cmpi equal %old, %free, signed : tile<i32> -> tile<i1>
      if %is_mine {
        break
      }
      continue
    }
  }

  // Each trip gets somewhere, so none pauses.
  // CHECK-LABEL: .entry tickets(
  // CHECK-NOT: nanosleep
  entry @tickets(%p: tile<ptr<i32>>, %step: tile<i32>, %last: tile<i32>) {
    loop {
      %old, %t = atomic_rmw_tko relaxed device %p, add, %step : tile<ptr<i32>>, tile<i32> -> tile<i32>, token
      %is_last = cmpi equal %old, %last, signed : tile<i32> -> tile<i1>
      if %is_last {
        break
      }
      continue
    }
  }
}
