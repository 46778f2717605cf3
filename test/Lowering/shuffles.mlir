// RUN: tile-llc %s | FileCheck %s
cuda_tile.module @m {
  // CHECK-LABEL: .entry within_a_warp(
  // CHECK: .reqntid 32{{$}}
  // CHECK-NOT: {{\.shared|bar(rier)?\.sync}}
  // CHECK-COUNT-5: shfl.sync.bfly
  // CHECK-NOT: {{\.shared|bar(rier)?\.sync|shfl}}
  // CHECK: ret;
  entry @within_a_warp(%p: tile<ptr<f32>>) optimization_hints=<default = {num_worker_warps_per_cta = 1}> {
    %line = iota : tile<128xi32>
    %x = itof %line signed : tile<128xi32> -> tile<128xf32>
    %total = reduce %x dim=0 identities=[0.0 : f32] : tile<128xf32> -> tile<f32> (%a: tile<f32>, %b: tile<f32>) {
      %sum = addf %a, %b : tile<f32>
      yield %sum : tile<f32>
    }
    store_ptr_tko weak %p, %total : tile<ptr<f32>>, tile<f32> -> token
  }

  // CHECK-LABEL: .entry across_warps(
  // CHECK: .reqntid 128{{$}}
  // CHECK: .minnctapersm 2{{$}}
  // CHECK-COUNT-5: shfl.sync.bfly
  // CHECK: st.shared
  // CHECK: {{bar(rier)?}}.sync
  // CHECK: ld.shared
  entry @across_warps(%p: tile<ptr<f32>>) optimization_hints=<default = {num_worker_warps_per_cta = 4, occupancy = 2}> {
    %line = iota : tile<128xi32>
    %x = itof %line signed : tile<128xi32> -> tile<128xf32>
    %total = reduce %x dim=0 identities=[0.0 : f32] : tile<128xf32> -> tile<f32> (%a: tile<f32>, %b: tile<f32>) {
      %sum = addf %a, %b : tile<f32>
      yield %sum : tile<f32>
    }
    store_ptr_tko weak %p, %total : tile<ptr<f32>>, tile<f32> -> token
  }
}
