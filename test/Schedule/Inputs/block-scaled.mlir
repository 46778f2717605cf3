// c = a @ b.T in fp8, as in DeepSeek-V3: a has a scale for each 1x128 elements, and b for each 128x128.
!matrix = tensor_view<?x?xf8E4M3FN, strides=[?,1]>
!floats = tensor_view<?x?xf32, strides=[?,1]>
!operands = partition_view<tile=(128x128), padding_value = zero, !matrix>
!c_tiles = partition_view<tile=(128x128), padding_value = zero, !floats>
!row_scales = partition_view<tile=(128x1), padding_value = zero, !floats>
!block_scales = partition_view<tile=(1x1), padding_value = zero, !floats>

cuda_tile.module @shapes {
  entry @block_scaled(%a_base: tile<ptr<f8E4M3FN>>, %b_base: tile<ptr<f8E4M3FN>>, %c_base: tile<ptr<f32>>,
                      %a_scales_base: tile<ptr<f32>>, %b_scales_base: tile<ptr<f32>>, %m: tile<i32>, %any_n: tile<i32>,
                      %any_k: tile<i32>) {
    %a = assume div_by<16>, %a_base : tile<ptr<f8E4M3FN>>
    %b = assume div_by<16>, %b_base : tile<ptr<f8E4M3FN>>
    %c = assume div_by<16>, %c_base : tile<ptr<f32>>
    %a_scales = assume div_by<16>, %a_scales_base : tile<ptr<f32>>
    %b_scales = assume div_by<16>, %b_scales_base : tile<ptr<f32>>
    %n = assume div_by<8>, %any_n : tile<i32>
    %k = assume div_by<16>, %any_k : tile<i32>
    %a_matrix = make_tensor_view %a, shape = [%m, %k], strides = [%k, 1] : tile<i32> -> !matrix
    %a_tiles = make_partition_view %a_matrix : !operands
    %b_matrix = make_tensor_view %b, shape = [%n, %k], strides = [%k, 1] : tile<i32> -> !matrix
    %b_tiles = make_partition_view %b_matrix : !operands
    %c_matrix = make_tensor_view %c, shape = [%m, %n], strides = [%n, 1] : tile<i32> -> !floats
    %c_tiles = make_partition_view %c_matrix : !c_tiles
    %columns, %steps = get_index_space_shape %b_tiles : !operands -> tile<i32>
    %a_scales_matrix = make_tensor_view %a_scales, shape = [%m, %steps], strides = [%steps, 1] : tile<i32> -> !floats
    %a_scales_tiles = make_partition_view %a_scales_matrix : !row_scales
    %b_scales_matrix = make_tensor_view %b_scales, shape = [%columns, %steps], strides = [%steps, 1]
        : tile<i32> -> !floats
    %b_scales_tiles = make_partition_view %b_scales_matrix : !block_scales

    %start = make_token : token
    %row, %column, %unused = get_tile_block_id : tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : tile<128x128xf32>
    %result = for %step in (%zero to %steps, step %one) : tile<i32> iter_values(%acc = %zeros) -> (tile<128x128xf32>) {
      %left, %left_loaded = load_view_tko weak %a_tiles[%row, %step] token = %start
          : !operands, tile<i32> -> tile<128x128xf8E4M3FN>, token
      %weights, %weights_loaded = load_view_tko weak %b_tiles[%column, %step] token = %start
          : !operands, tile<i32> -> tile<128x128xf8E4M3FN>, token
      %a_scale, %a_scale_loaded = load_view_tko weak %a_scales_tiles[%row, %step] token = %start
          : !row_scales, tile<i32> -> tile<128x1xf32>, token
      %b_scale, %b_scale_loaded = load_view_tko weak %b_scales_tiles[%column, %step] token = %start
          : !block_scales, tile<i32> -> tile<1x1xf32>, token
      %right = permute %weights [1, 0] : tile<128x128xf8E4M3FN> -> tile<128x128xf8E4M3FN>
      %part = mmaf %left, %right, %zeros : tile<128x128xf8E4M3FN>, tile<128x128xf8E4M3FN>, tile<128x128xf32>
      %a_factor = broadcast %a_scale : tile<128x1xf32> -> tile<128x128xf32>
      %b_factor = broadcast %b_scale : tile<1x1xf32> -> tile<128x128xf32>
      %partly_scaled = mulf %part, %a_factor : tile<128x128xf32>
      %scaled = mulf %partly_scaled, %b_factor : tile<128x128xf32>
      %next = addf %acc, %scaled : tile<128x128xf32>
      continue %next : tile<128x128xf32>
    }
    %c_stored = store_view_tko weak %result, %c_tiles[%row, %column] token = %start
        : tile<128x128xf32>, !c_tiles, tile<i32> -> token
    return
  }
}
