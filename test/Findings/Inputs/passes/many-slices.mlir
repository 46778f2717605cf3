cuda_tile.module @kernels {
  entry @product(%p: tile<ptr<f32>>, %i: tile<i32>) plan {warps = 4, occupancy = 0, tile_limit = 65536, shared_limit = 256, scratch_limit = 16384} {
    %x = constant <f32: 1.0> : tile<4096x4096xf32>
    %y = mmaf %x, %x, %x : tile<4096x4096xf32>, tile<4096x4096xf32>, tile<4096x4096xf32>
    %one = extract %y[%i, %i] : tile<4096x4096xf32> -> tile<1x1xf32>
    %0 = tile.store %p, _, %p, _, _ : token
    return
  }
}
