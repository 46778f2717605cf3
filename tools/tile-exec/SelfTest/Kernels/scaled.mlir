// A block-scaled GEMM. Not every type of scale has a zero to pad with, so these matrices cover whole tiles.
%a_scales = assume div_by<16>, %any_a_scales : tile<ptr<$SCALE>>
%b_scales = assume div_by<16>, %any_b_scales : tile<ptr<$SCALE>>
%a_scale_matrix = make_tensor_view %a_scales, shape = [256, %side], strides = [%side, 1] : tile<i32> -> !scales
%b_scale_matrix = make_tensor_view %b_scales, shape = [256, %side], strides = [%side, 1] : tile<i32> -> !scales
%a_scale_tiles = make_partition_view %a_scale_matrix : !a_scale_tiles
%b_scale_tiles = make_partition_view %b_scale_matrix : !b_scale_tiles
%product = for %step in (%zero to %steps, step %one) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
  %left, %left_token = load_view_tko weak %a_tiles[%row, %step] : !a_tiles, tile<i32> -> !left, token
  %right, %right_token = load_view_tko weak %b_tiles[%step, %column] : !b_tiles, tile<i32> -> !right, token
  %p, %p_token = load_view_tko weak %a_scale_tiles[%row, %step] : !a_scale_tiles, tile<i32> -> !left_scales, token
  %q, %q_token = load_view_tko weak %b_scale_tiles[%step, %column] : !b_scale_tiles, tile<i32> -> !right_scales, token
  %next = mmaf_scaled %left, %right, %sum, %p, %q : !left, !right, !sum, !left_scales, !right_scales
  continue %next : !sum
}
%stored = store_view_tko weak %product, %out_tiles[%block, %zero] : !out, !out_tiles, tile<i32> -> token
