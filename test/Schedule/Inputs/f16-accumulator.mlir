// A GEMM that accumulates in f16.
!matrix = tensor_view<?x?xf16, strides=[?,1]>
!a_tiles = partition_view<tile=(128x64), padding_value = zero, !matrix>
!b_tiles = partition_view<tile=(64x128), padding_value = zero, !matrix>
!c_tiles = partition_view<tile=(128x128), padding_value = zero, !matrix>

cuda_tile.module @shapes {
  entry @f16_accumulator(%a_base: tile<ptr<f16>>, %b_base: tile<ptr<f16>>, %c_base: tile<ptr<f16>>, %m: tile<i32>,
                         %any_n: tile<i32>, %any_k: tile<i32>) {
    %a = assume div_by<16>, %a_base : tile<ptr<f16>>
    %b = assume div_by<16>, %b_base : tile<ptr<f16>>
    %c = assume div_by<16>, %c_base : tile<ptr<f16>>
    %n = assume div_by<8>, %any_n : tile<i32>
    %k = assume div_by<8>, %any_k : tile<i32>
    %a_matrix = make_tensor_view %a, shape = [%m, %k], strides = [%k, 1] : tile<i32> -> !matrix
    %a_tiles = make_partition_view %a_matrix : !a_tiles
    %b_matrix = make_tensor_view %b, shape = [%k, %n], strides = [%n, 1] : tile<i32> -> !matrix
    %b_tiles = make_partition_view %b_matrix : !b_tiles
    %c_matrix = make_tensor_view %c, shape = [%m, %n], strides = [%n, 1] : tile<i32> -> !matrix
    %c_tiles = make_partition_view %c_matrix : !c_tiles
    %rows, %steps = get_index_space_shape %a_tiles : !a_tiles -> tile<i32>

    %start = make_token : token
    %row, %column, %unused = get_tile_block_id : tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %zeros = constant <f16: 0.0> : tile<128x128xf16>
    %result = for %step in (%zero to %steps, step %one) : tile<i32> iter_values(%acc = %zeros) -> (tile<128x128xf16>) {
      %left, %left_loaded = load_view_tko weak %a_tiles[%row, %step] token = %start
          : !a_tiles, tile<i32> -> tile<128x64xf16>, token
      %right, %right_loaded = load_view_tko weak %b_tiles[%step, %column] token = %start
          : !b_tiles, tile<i32> -> tile<64x128xf16>, token
      %next = mmaf %left, %right, %acc : tile<128x64xf16>, tile<64x128xf16>, tile<128x128xf16>
      continue %next : tile<128x128xf16>
    }
    %c_stored = store_view_tko weak %result, %c_tiles[%row, %column] token = %start
        : tile<128x128xf16>, !c_tiles, tile<i32> -> token
    return
  }
}
