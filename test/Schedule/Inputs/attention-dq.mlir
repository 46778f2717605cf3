// Attention backward with three MMAs. A block has 128 queries, and loops over keys:
//   P = exp2(Q K^T - lse),  dS = P * (dO V^T - delta),  dQ += dS K
!matrix = tensor_view<?x?xf16, strides=[?,1]>
!gradient = tensor_view<?x?xf32, strides=[?,1]>
!vector = tensor_view<?xf32, strides=[1]>
!query_tiles = partition_view<tile=(128x64), padding_value = zero, !matrix>
!key_tiles = partition_view<tile=(64x64), padding_value = zero, !matrix>
!statistics = partition_view<tile=(128), padding_value = zero, !vector>
!dq_tiles = partition_view<tile=(128x64), padding_value = zero, !gradient>

cuda_tile.module @shapes {
  entry @attention_dq(%q_base: tile<ptr<f16>>, %k_base: tile<ptr<f16>>, %v_base: tile<ptr<f16>>,
                      %do_base: tile<ptr<f16>>, %lse_base: tile<ptr<f32>>, %delta_base: tile<ptr<f32>>,
                      %dq_base: tile<ptr<f32>>, %queries: tile<i32>, %keys: tile<i32>, %any_depth: tile<i32>) {
    %q = assume div_by<16>, %q_base : tile<ptr<f16>>
    %k = assume div_by<16>, %k_base : tile<ptr<f16>>
    %v = assume div_by<16>, %v_base : tile<ptr<f16>>
    %do = assume div_by<16>, %do_base : tile<ptr<f16>>
    %lse = assume div_by<16>, %lse_base : tile<ptr<f32>>
    %delta = assume div_by<16>, %delta_base : tile<ptr<f32>>
    %dq = assume div_by<16>, %dq_base : tile<ptr<f32>>
    %depth = assume div_by<8>, %any_depth : tile<i32>
    %q_matrix = make_tensor_view %q, shape = [%queries, %depth], strides = [%depth, 1] : tile<i32> -> !matrix
    %q_tiles = make_partition_view %q_matrix : !query_tiles
    %k_matrix = make_tensor_view %k, shape = [%keys, %depth], strides = [%depth, 1] : tile<i32> -> !matrix
    %k_tiles = make_partition_view %k_matrix : !key_tiles
    %v_matrix = make_tensor_view %v, shape = [%keys, %depth], strides = [%depth, 1] : tile<i32> -> !matrix
    %v_tiles = make_partition_view %v_matrix : !key_tiles
    %do_matrix = make_tensor_view %do, shape = [%queries, %depth], strides = [%depth, 1] : tile<i32> -> !matrix
    %do_tiles = make_partition_view %do_matrix : !query_tiles
    %lse_vector = make_tensor_view %lse, shape = [%queries], strides = [1] : tile<i32> -> !vector
    %lse_tiles = make_partition_view %lse_vector : !statistics
    %delta_vector = make_tensor_view %delta, shape = [%queries], strides = [1] : tile<i32> -> !vector
    %delta_tiles = make_partition_view %delta_vector : !statistics
    %dq_matrix = make_tensor_view %dq, shape = [%queries, %depth], strides = [%depth, 1] : tile<i32> -> !gradient
    %dq_tiles = make_partition_view %dq_matrix : !dq_tiles
    %steps, %across = get_index_space_shape %k_tiles : !key_tiles -> tile<i32>

    %start = make_token : token
    %block, %unused_y, %unused_z = get_tile_block_id : tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : tile<128x64xf32>
    %query, %query_loaded = load_view_tko weak %q_tiles[%block, %zero] token = %start
        : !query_tiles, tile<i32> -> tile<128x64xf16>, token
    %dout, %dout_loaded = load_view_tko weak %do_tiles[%block, %zero] token = %start
        : !query_tiles, tile<i32> -> tile<128x64xf16>, token
    %lse_line, %lse_line_loaded = load_view_tko weak %lse_tiles[%block] token = %start
        : !statistics, tile<i32> -> tile<128xf32>, token
    %lse_column = reshape %lse_line : tile<128xf32> -> tile<128x1xf32>
    %lse_tile = broadcast %lse_column : tile<128x1xf32> -> tile<128x64xf32>
    %delta_line, %delta_line_loaded = load_view_tko weak %delta_tiles[%block] token = %start
        : !statistics, tile<i32> -> tile<128xf32>, token
    %delta_column = reshape %delta_line : tile<128xf32> -> tile<128x1xf32>
    %delta_tile = broadcast %delta_column : tile<128x1xf32> -> tile<128x64xf32>
    %dq_sum = for %step in (%zero to %steps, step %one) : tile<i32> iter_values(%acc = %zeros) -> (tile<128x64xf32>) {
      %key, %key_loaded = load_view_tko weak %k_tiles[%step, %zero] token = %start
          : !key_tiles, tile<i32> -> tile<64x64xf16>, token
      %value, %value_loaded = load_view_tko weak %v_tiles[%step, %zero] token = %start
          : !key_tiles, tile<i32> -> tile<64x64xf16>, token
      %key_t = permute %key [1, 0] : tile<64x64xf16> -> tile<64x64xf16>
      %s = mmaf %query, %key_t, %zeros : tile<128x64xf16>, tile<64x64xf16>, tile<128x64xf32>
      %shifted = subf %s, %lse_tile : tile<128x64xf32>
      %p = exp2 %shifted flush_to_zero : tile<128x64xf32>
      %value_t = permute %value [1, 0] : tile<64x64xf16> -> tile<64x64xf16>
      %dp = mmaf %dout, %value_t, %zeros : tile<128x64xf16>, tile<64x64xf16>, tile<128x64xf32>
      %centred = subf %dp, %delta_tile : tile<128x64xf32>
      %ds = mulf %p, %centred : tile<128x64xf32>
      %ds_half = ftof %ds : tile<128x64xf32> -> tile<128x64xf16>
      %next = mmaf %ds_half, %key, %acc : tile<128x64xf16>, tile<64x64xf16>, tile<128x64xf32>
      continue %next : tile<128x64xf32>
    }
    %dq_stored = store_view_tko weak %dq_sum, %dq_tiles[%block, %zero] token = %start
        : tile<128x64xf32>, !dq_tiles, tile<i32> -> token
    return
  }
}
