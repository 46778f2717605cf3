cuda_tile.module @test {
  param $N : int = 2 tune [2, 3, 4]
  param $STEP : int = 1
  // Adds STEP to each of 4 elements.
  entry @fill(%p: tile<ptr<i32>>) {
    %view = make_tensor_view %p, shape = [4], strides = [1] : tensor_view<4xi32, strides=[1]>
    %tiles = make_partition_view %view : !tiles
    %i, %j, %k = get_tile_block_id : tile<i32>
    %old, %loaded = load_view_tko weak %tiles[%i] : !tiles, tile<i32> -> tile<$N x i32>, token
    %step = constant <i32: $STEP> : tile<$N x i32>
    %new = addi %old, %step : tile<$N x i32>
    %t = store_view_tko weak %new, %tiles[%i] token = %loaded : tile<$N x i32>, !tiles, tile<i32> -> token
  }
}
!tiles = partition_view<tile=($N), tensor_view<4xi32, strides=[1]>>
