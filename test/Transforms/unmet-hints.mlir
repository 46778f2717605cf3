// RUN: tile-opt %s --passes=raise-accesses,select-mmas,schedule --remarks --verify-diagnostics | FileCheck %s
cuda_tile.module @m {
  // CHECK: @one() {{.*}} schedule {warps = 1,
  entry @one() optimization_hints=<default = {num_worker_warps_per_cta = 1}> {
    %x = iota : tile<8192xi32>
  }

  // CHECK: @most() {{.*}} schedule {warps = 32, occupancy = 2,
  // expected-remark @below {{occupancy is 4, but this entry is compiled for 2 because an SM has too few threads}}
  entry @most() optimization_hints=<default = {num_worker_warps_per_cta = 32, occupancy = 4}> {
    %x = iota : tile<64xi32>
  }

  // expected-remark @below {{is 64, but this entry gets 32 warps because the hint must be 1, 2, 4, 8, 16 or 32}}
  entry @too_many() optimization_hints=<default = {num_worker_warps_per_cta = 64}> {
  }

  // expected-remark @+2 {{is 2, but this entry gets 4 warps because its tiles would not fit in the registers}}
  // expected-remark @below {{occupancy is 8, but this entry is compiled for 1 because an SM has too few registers}}
  entry @large() optimization_hints=<default = {num_worker_warps_per_cta = 2, occupancy = 8}> {
    %x = iota : tile<32768xi32>
  }

  // expected-remark @below {{is 16, but this entry gets 8 warps because wgmma runs on 4 or 8}}
  entry @product() optimization_hints=<default = {num_worker_warps_per_cta = 16}> {
    %a = constant <f16: 1.0> : tile<128x128xf16>
    %c = constant <f32: 0.0> : tile<128x128xf32>
    %d = mmaf %a, %a, %c : tile<128x128xf16>, tile<128x128xf16>, tile<128x128xf32>
  }
}
