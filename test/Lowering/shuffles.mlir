// RUN: tile-llc %s | FileCheck %s
!tensor = tensor_view<256x128xf32, strides=[128,1]>
!rows = partition_view<tile=(16x128), !tensor>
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

  // Each warp has four rows, and gives eight lanes to each.
  // CHECK-LABEL: .entry short_rows(
  // CHECK-COUNT-4: ld.global.v4.b32
  // CHECK-COUNT-3: shfl.sync.bfly
  // CHECK-NOT: {{\.shared|bar(rier)?\.sync|shfl}}
  // CHECK: ret;
  entry @short_rows(%base: tile<ptr<f32>>, %i: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f32>>
    %tensor = make_tensor_view %p, shape = [256, 128], strides = [128, 1] : !tensor
    %rows = make_partition_view %tensor : !rows
    %x, %t = load_view_tko weak %rows[%i, %i] : !rows, tile<i32> -> tile<16x128xf32>, token
    %sums = reduce %x dim=1 identities=[0.0 : f32] : tile<16x128xf32> -> tile<16xf32> (%a: tile<f32>, %b: tile<f32>) {
      %sum = addf %a, %b : tile<f32>
      yield %sum : tile<f32>
    }
    %column = reshape %sums : tile<16xf32> -> tile<16x1xf32>
    %y = broadcast %column : tile<16x1xf32> -> tile<16x128xf32>
    %z = subf %x, %y : tile<16x128xf32>
    store_view_tko weak %z, %rows[%i, %i] : tile<16x128xf32>, !rows, tile<i32> -> token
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
