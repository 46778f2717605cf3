// Attention backward with four MMAs. A block has 128 keys, and loops over queries. The scores are transposed:
//   P = exp2(K Q^T - lse),  dV += P dO,  dS = P * (V dO^T - delta),  dK += dS Q
!matrix = tensor_view<?x?xf16, strides=[?,1]>
!gradient = tensor_view<?x?xf32, strides=[?,1]>
!vector = tensor_view<?xf32, strides=[1]>
!query_tiles = partition_view<tile=(64x64), padding_value = zero, !matrix>
!key_tiles = partition_view<tile=(128x64), padding_value = zero, !matrix>
!statistics = partition_view<tile=(64), padding_value = zero, !vector>
!key_gradients = partition_view<tile=(128x64), padding_value = zero, !gradient>

cuda_tile.module @shapes {
  entry @attention_dkdv(%q_base: tile<ptr<f16>>, %k_base: tile<ptr<f16>>, %v_base: tile<ptr<f16>>,
                        %do_base: tile<ptr<f16>>, %lse_base: tile<ptr<f32>>, %delta_base: tile<ptr<f32>>,
                        %dk_base: tile<ptr<f32>>, %dv_base: tile<ptr<f32>>, %queries: tile<i32>, %keys: tile<i32>,
                        %any_depth: tile<i32>) {
    %q = assume div_by<16>, %q_base : tile<ptr<f16>>
    %k = assume div_by<16>, %k_base : tile<ptr<f16>>
    %v = assume div_by<16>, %v_base : tile<ptr<f16>>
    %do = assume div_by<16>, %do_base : tile<ptr<f16>>
    %lse = assume div_by<16>, %lse_base : tile<ptr<f32>>
    %delta = assume div_by<16>, %delta_base : tile<ptr<f32>>
    %dk = assume div_by<16>, %dk_base : tile<ptr<f32>>
    %dv = assume div_by<16>, %dv_base : tile<ptr<f32>>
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
    %dk_matrix = make_tensor_view %dk, shape = [%keys, %depth], strides = [%depth, 1] : tile<i32> -> !gradient
    %dk_tiles = make_partition_view %dk_matrix : !key_gradients
    %dv_matrix = make_tensor_view %dv, shape = [%keys, %depth], strides = [%depth, 1] : tile<i32> -> !gradient
    %dv_tiles = make_partition_view %dv_matrix : !key_gradients
    %steps, %across = get_index_space_shape %q_tiles : !query_tiles -> tile<i32>

    %start = make_token : token
    %block, %unused_y, %unused_z = get_tile_block_id : tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : tile<128x64xf32>
    %key, %key_loaded = load_view_tko weak %k_tiles[%block, %zero] token = %start
        : !key_tiles, tile<i32> -> tile<128x64xf16>, token
    %value, %value_loaded = load_view_tko weak %v_tiles[%block, %zero] token = %start
        : !key_tiles, tile<i32> -> tile<128x64xf16>, token
    %dk_sum, %dv_sum = for %step in (%zero to %steps, step %one) : tile<i32>
        iter_values(%dk_acc = %zeros, %dv_acc = %zeros) -> (tile<128x64xf32>, tile<128x64xf32>) {
      %query, %query_loaded = load_view_tko weak %q_tiles[%step, %zero] token = %start
          : !query_tiles, tile<i32> -> tile<64x64xf16>, token
      %dout, %dout_loaded = load_view_tko weak %do_tiles[%step, %zero] token = %start
          : !query_tiles, tile<i32> -> tile<64x64xf16>, token
      %lse_line, %lse_line_loaded = load_view_tko weak %lse_tiles[%step] token = %start
          : !statistics, tile<i32> -> tile<64xf32>, token
      %lse_row = reshape %lse_line : tile<64xf32> -> tile<1x64xf32>
      %lse_tile = broadcast %lse_row : tile<1x64xf32> -> tile<128x64xf32>
      %delta_line, %delta_line_loaded = load_view_tko weak %delta_tiles[%step] token = %start
          : !statistics, tile<i32> -> tile<64xf32>, token
      %delta_row = reshape %delta_line : tile<64xf32> -> tile<1x64xf32>
      %delta_tile = broadcast %delta_row : tile<1x64xf32> -> tile<128x64xf32>

      %query_t = permute %query [1, 0] : tile<64x64xf16> -> tile<64x64xf16>
      %s = mmaf %key, %query_t, %zeros : tile<128x64xf16>, tile<64x64xf16>, tile<128x64xf32>
      %shifted = subf %s, %lse_tile : tile<128x64xf32>
      %p = exp2 %shifted flush_to_zero : tile<128x64xf32>
      %p_half = ftof %p : tile<128x64xf32> -> tile<128x64xf16>
      %dv_next = mmaf %p_half, %dout, %dv_acc : tile<128x64xf16>, tile<64x64xf16>, tile<128x64xf32>
      %dout_t = permute %dout [1, 0] : tile<64x64xf16> -> tile<64x64xf16>
      %dp = mmaf %value, %dout_t, %zeros : tile<128x64xf16>, tile<64x64xf16>, tile<128x64xf32>
      %centred = subf %dp, %delta_tile : tile<128x64xf32>
      %ds = mulf %p, %centred : tile<128x64xf32>
      %ds_half = ftof %ds : tile<128x64xf32> -> tile<128x64xf16>
      %dk_next = mmaf %ds_half, %query, %dk_acc : tile<128x64xf16>, tile<64x64xf16>, tile<128x64xf32>
      continue %dk_next, %dv_next : tile<128x64xf32>, tile<128x64xf32>
    }
    %dk_stored = store_view_tko weak %dk_sum, %dk_tiles[%block, %zero] token = %start
        : tile<128x64xf32>, !key_gradients, tile<i32> -> token
    %dv_stored = store_view_tko weak %dv_sum, %dv_tiles[%block, %zero] token = %start
        : tile<128x64xf32>, !key_gradients, tile<i32> -> token
    return
  }
}
