cuda_tile.module @kernels {
  entry @product(%p: tile<ptr<f32>>, %i: tile<i32>) {
    %x = constant <f32: 1.0> : tile<4096x4096xf32>
    %y = mmaf %x, %x, %x : tile<4096x4096xf32>, tile<4096x4096xf32>, tile<4096x4096xf32>
    %one = extract %y[%i, %i] : tile<4096x4096xf32> -> tile<1x1xf32>
    %0 = tile.store %p, value = %p : token
    return
  }
}
