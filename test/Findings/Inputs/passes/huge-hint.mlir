cuda_tile.module @f8E4M3FN {
  entry @warpgroups() optimization_hints=<default = {num_worker_warps_per_cta = 1, occupancy = 9223372036854775807}> {
    %a = constant <f8E4M3FN: 1.000015e+00> : tile<128x64xf8E4M3FN>
    %b = constant <f8E4M3FN: 1.256e+0167772160> : tile<64x256xf8E4M3FN>
    %c = constant <f32: 0.256e+00> : tile<128x256xf32>
    return
  }
}
