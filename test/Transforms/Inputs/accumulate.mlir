// C += A B in tiles of 128x64, on a grid of rows by columns. A tile block that ran twice, or never, would show.
!matrix = tensor_view<?x?xf16, strides=[?,1]>
!sums = tensor_view<?x?xf32, strides=[?,1]>
!left = partition_view<tile=(128x32), padding_value=zero, !matrix>
!right = partition_view<tile=(32x64), padding_value=zero, !matrix>
!result = partition_view<tile=(128x64), !sums>
cuda_tile.module @m {
  entry @accumulate(%a_base: tile<ptr<f16>>, %b_base: tile<ptr<f16>>, %c_base: tile<ptr<f32>>, %m: tile<i32>,
                    %any_n: tile<i32>, %any_k: tile<i32>) optimization_hints=<sm_90 = {}> {
    %a = assume div_by<16>, %a_base : tile<ptr<f16>>
    %b = assume div_by<16>, %b_base : tile<ptr<f16>>
    %n = assume div_by<8>, %any_n : tile<i32>
    %k = assume div_by<8>, %any_k : tile<i32>
    %a_view = make_tensor_view %a, shape = [%m, %k], strides = [%k, 1] : tile<i32> -> !matrix
    %b_view = make_tensor_view %b, shape = [%k, %n], strides = [%n, 1] : tile<i32> -> !matrix
    %c_view = make_tensor_view %c_base, shape = [%m, %n], strides = [%n, 1] : tile<i32> -> !sums
    %a_tiles = make_partition_view %a_view : !left
    %b_tiles = make_partition_view %b_view : !right
    %c_tiles = make_partition_view %c_view : !result
    %row, %column, %z = get_tile_block_id : tile<i32>
    %rows, %steps = get_index_space_shape %a_tiles : !left -> tile<i32>
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %old, %read = load_view_tko weak %c_tiles[%row, %column] : !result, tile<i32> -> tile<128x64xf32>, token
    %new = for %step in (%c0 to %steps, step %c1) : tile<i32> iter_values(%sum = %old) -> (tile<128x64xf32>) {
      %x, %tx = load_view_tko weak %a_tiles[%row, %step] : !left, tile<i32> -> tile<128x32xf16>, token
      %y, %ty = load_view_tko weak %b_tiles[%step, %column] : !right, tile<i32> -> tile<32x64xf16>, token
      %next = mmaf %x, %y, %sum : tile<128x32xf16>, tile<32x64xf16>, tile<128x64xf32>
      continue %next : tile<128x64xf32>
    }
    store_view_tko weak %new, %c_tiles[%row, %column] token = %read : tile<128x64xf32>, !result, tile<i32> -> token
  }
}
