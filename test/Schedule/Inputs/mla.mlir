// Multi-head latent attention: three MMAs in a chain, with one tile as both the keys and the values.
//   S = Q KV^T + Qpe Kpe^T,  out = softmax(S) KV, in powers of 2
!matrix = tensor_view<?x?xf16, strides=[?,1]>
!output = tensor_view<?x?xf32, strides=[?,1]>
!q_tiles = partition_view<tile=(128x128), padding_value = zero, !matrix>
!q_pe_tiles = partition_view<tile=(128x64), padding_value = zero, !matrix>
!kv_tiles = partition_view<tile=(64x128), padding_value = zero, !matrix>
!k_pe_tiles = partition_view<tile=(64x64), padding_value = zero, !matrix>
!out_tiles = partition_view<tile=(128x128), padding_value = zero, !output>

cuda_tile.module @shapes {
  entry @mla(%q_base: tile<ptr<f16>>, %q_pe_base: tile<ptr<f16>>, %kv_base: tile<ptr<f16>>, %k_pe_base: tile<ptr<f16>>,
             %out_base: tile<ptr<f32>>, %queries: tile<i32>, %keys: tile<i32>, %any_depth: tile<i32>,
             %any_pe_depth: tile<i32>) {
    %q = assume div_by<16>, %q_base : tile<ptr<f16>>
    %q_pe = assume div_by<16>, %q_pe_base : tile<ptr<f16>>
    %kv = assume div_by<16>, %kv_base : tile<ptr<f16>>
    %k_pe = assume div_by<16>, %k_pe_base : tile<ptr<f16>>
    %out = assume div_by<16>, %out_base : tile<ptr<f32>>
    %depth = assume div_by<8>, %any_depth : tile<i32>
    %pe_depth = assume div_by<8>, %any_pe_depth : tile<i32>
    %q_matrix = make_tensor_view %q, shape = [%queries, %depth], strides = [%depth, 1] : tile<i32> -> !matrix
    %q_tiles = make_partition_view %q_matrix : !q_tiles
    %q_pe_matrix = make_tensor_view %q_pe, shape = [%queries, %pe_depth], strides = [%pe_depth, 1]
        : tile<i32> -> !matrix
    %q_pe_tiles = make_partition_view %q_pe_matrix : !q_pe_tiles
    %kv_matrix = make_tensor_view %kv, shape = [%keys, %depth], strides = [%depth, 1] : tile<i32> -> !matrix
    %kv_tiles = make_partition_view %kv_matrix : !kv_tiles
    %k_pe_matrix = make_tensor_view %k_pe, shape = [%keys, %pe_depth], strides = [%pe_depth, 1] : tile<i32> -> !matrix
    %k_pe_tiles = make_partition_view %k_pe_matrix : !k_pe_tiles
    %out_matrix = make_tensor_view %out, shape = [%queries, %depth], strides = [%depth, 1] : tile<i32> -> !output
    %out_tiles = make_partition_view %out_matrix : !out_tiles
    %steps, %across = get_index_space_shape %kv_tiles : !kv_tiles -> tile<i32>

    %start = make_token : token
    %block, %unused_y, %unused_z = get_tile_block_id : tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %width = constant <i32: 64> : tile<i32>
    %columns = iota : tile<64xi32>
    %no_scores = constant <f32: 0.0> : tile<128x64xf32>
    %masked_out = constant <f32: 0xFF800000> : tile<128x64xf32>
    %no_top = constant <f32: 0xFF800000> : tile<128x1xf32>
    %no_total = constant <f32: 0.0> : tile<128x1xf32>
    %zeros = constant <f32: 0.0> : tile<128x128xf32>
    %query, %query_loaded = load_view_tko weak %q_tiles[%block, %zero] token = %start
        : !q_tiles, tile<i32> -> tile<128x128xf16>, token
    %query_pe, %query_pe_loaded = load_view_tko weak %q_pe_tiles[%block, %zero] token = %start
        : !q_pe_tiles, tile<i32> -> tile<128x64xf16>, token
    %sum, %last_top, %last_total = for %step in (%zero to %steps, step %one) : tile<i32>
        iter_values(%acc = %zeros, %top = %no_top, %total = %no_total)
        -> (tile<128x128xf32>, tile<128x1xf32>, tile<128x1xf32>) {
      %latent, %latent_loaded = load_view_tko weak %kv_tiles[%step, %zero] token = %start
          : !kv_tiles, tile<i32> -> tile<64x128xf16>, token
      %key_pe, %key_pe_loaded = load_view_tko weak %k_pe_tiles[%step, %zero] token = %start
          : !k_pe_tiles, tile<i32> -> tile<64x64xf16>, token
      %latent_t = permute %latent [1, 0] : tile<64x128xf16> -> tile<128x64xf16>
      %content = mmaf %query, %latent_t, %no_scores : tile<128x128xf16>, tile<128x64xf16>, tile<128x64xf32>
      %key_pe_t = permute %key_pe [1, 0] : tile<64x64xf16> -> tile<64x64xf16>
      %scores = mmaf %query_pe, %key_pe_t, %content : tile<128x64xf16>, tile<64x64xf16>, tile<128x64xf32>

      %first_key = muli %step, %width : tile<i32>
      %keys_left = subi %keys, %first_key : tile<i32>
      %limit = reshape %keys_left : tile<i32> -> tile<1xi32>
      %limits = broadcast %limit : tile<1xi32> -> tile<64xi32>
      %inside = cmpi less_than %columns, %limits, signed : tile<64xi32> -> tile<64xi1>
      %mask_row = reshape %inside : tile<64xi1> -> tile<1x64xi1>
      %mask = broadcast %mask_row : tile<1x64xi1> -> tile<128x64xi1>
      %s = select %mask, %scores, %masked_out : tile<128x64xi1>, tile<128x64xf32>

      %row_top_line = reduce %s dim=1 identities=[0xFF800000 : f32] : tile<128x64xf32> -> tile<128xf32>
      (%x: tile<f32>, %y: tile<f32>) {
        %z = maxf %x, %y : tile<f32>
        yield %z : tile<f32>
      }
      %row_top = reshape %row_top_line : tile<128xf32> -> tile<128x1xf32>
      %next_top = maxf %top, %row_top : tile<128x1xf32>
      %tops = broadcast %next_top : tile<128x1xf32> -> tile<128x64xf32>
      %shifted = subf %s, %tops : tile<128x64xf32>
      %p = exp2 %shifted flush_to_zero : tile<128x64xf32>
      %drop = subf %top, %next_top : tile<128x1xf32>
      %shrink = exp2 %drop flush_to_zero : tile<128x1xf32>
      %row_total_line = reduce %p dim=1 identities=[0.0 : f32] : tile<128x64xf32> -> tile<128xf32>
      (%x: tile<f32>, %y: tile<f32>) {
        %z = addf %x, %y : tile<f32>
        yield %z : tile<f32>
      }
      %row_total = reshape %row_total_line : tile<128xf32> -> tile<128x1xf32>
      %next_total = fma %total, %shrink, %row_total : tile<128x1xf32>

      %shrinks = broadcast %shrink : tile<128x1xf32> -> tile<128x128xf32>
      %shrunk = mulf %acc, %shrinks : tile<128x128xf32>
      %p_half = ftof %p : tile<128x64xf32> -> tile<128x64xf16>
      %next = mmaf %p_half, %latent, %shrunk : tile<128x64xf16>, tile<64x128xf16>, tile<128x128xf32>
      continue %next, %next_top, %next_total : tile<128x128xf32>, tile<128x1xf32>, tile<128x1xf32>
    }
    %totals = broadcast %last_total : tile<128x1xf32> -> tile<128x128xf32>
    %result = divf %sum, %totals : tile<128x128xf32>
    %out_stored = store_view_tko weak %result, %out_tiles[%block, %zero] token = %start
        : tile<128x128xf32>, !out_tiles, tile<i32> -> token
    return
  }
}
