cuda_tile.module @kernels {
    %x = constant <f32: 1.000000e+8> : tile<64x64xf32>
  entry @product(%p: tile<ptr<f32>>, %i: tile<i32>) schedule {warps = 4, occupancy = 0, shared_limit = 232448, scratch_limit = 16384} {
    %y = mmaf                %x, %x, %x : tile<64x64xf32>, tile<64x64xf32>, tile<64x64xf32>
    %one = extract %y[%i, %i] : tile<64x64xf32> -> tile<1x1xf32>
    %scalar  =reshape %one : tile<1x1xf32> -> tile<f32>
    return
  }
}
