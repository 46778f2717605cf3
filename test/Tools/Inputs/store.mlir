cuda_tile.module @test {
  entry @store(%p: tile<ptr<i32>>, %value: tile<i32>) {
    %t = store_ptr_tko weak %p, %value : tile<ptr<i32>>, tile<i32> -> token
    return
  }
}
