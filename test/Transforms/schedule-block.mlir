// RUN: tile-opt %s --passes=raise-accesses,select-mmas,schedule | FileCheck %s
// RUN: tile-opt %s --passes='select-mmas,schedule{warps=2}' | FileCheck %s --check-prefix OPTIONS
// OPTIONS: @small() schedule {warps = 2,
cuda_tile.module @m {
  // CHECK: @small() schedule {warps = 1,
  entry @small() {
    %x = iota : tile<32xi32>
  }

  // CHECK: @large() schedule {warps = {{4|8|16|32}},
  entry @large() {
    %x = iota : tile<16384xi32>
  }

  // Without the reduction, this tile would get 16 warps.
  // CHECK: @search() schedule {warps = 4,
  entry @search() {
    %x = iota : tile<8192xi32>
    %r, %s = reduce %x, %x dim=0 identities=[0 : i32, 0 : i32] : tile<8192xi32>, tile<8192xi32> -> tile<i32>, tile<i32>
    (%a: tile<i32>, %b: tile<i32>, %c: tile<i32>, %d: tile<i32>) {
      yield %a, %c : tile<i32>, tile<i32>
    }
  }

  // So would this one, but for its two reductions.
  // CHECK: @statistics() schedule {warps = 8,
  entry @statistics() {
    %x = iota : tile<8192xi32>
    %r = reduce %x dim=0 identities=[0 : i32] : tile<8192xi32> -> tile<i32> (%a: tile<i32>, %b: tile<i32>) {
      yield %a : tile<i32>
    }
    %s = reduce %x dim=0 identities=[0 : i32] : tile<8192xi32> -> tile<i32> (%a: tile<i32>, %b: tile<i32>) {
      yield %b : tile<i32>
    }
  }

  // A hint gives way when the tile would not fit its threads' registers.
  // CHECK: @too_few_warps() {{.*}} schedule {warps = {{4|8|16|32}},
  entry @too_few_warps() optimization_hints=<default = {num_worker_warps_per_cta = 1}> {
    %x = iota : tile<32768xi32>
  }

  // wgmma needs whole warpgroups, and no hint makes accumulators fit that do not.
  // CHECK: @warpgroups() {{.*}} schedule {warps = {{4|8|16}}, occupancy = 1,
  entry @warpgroups() optimization_hints=<default = {num_worker_warps_per_cta = 1, occupancy = 4}> {
    %a = constant <f16: 1.0> : tile<128x64xf16>
    %b = constant <f16: 1.0> : tile<64x256xf16>
    %c = constant <f32: 0.0> : tile<128x256xf32>
    %d = mmaf %a, %b, %c : tile<128x64xf16>, tile<64x256xf16>, tile<128x256xf32>
  }

  // CHECK: @own_target() {{.*}} schedule {{.*}}occupancy = 3,
  entry @own_target() optimization_hints=<default = {occupancy = 2}, sm_80 = {occupancy = 5}, sm_90 = {occupancy = 3}> {
  }

  // CHECK: @other_target() {{.*}} schedule {{.*}}occupancy = 0,
  entry @other_target() optimization_hints=<sm_80 = {occupancy = 5}> {
  }
}
