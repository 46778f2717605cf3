// The loop of attention, over $K keys at a time with heads of $N. Exact arithmetic stands in for the softmax.
%query_tiles = make_partition_view %a_matrix : !query_tiles
%key_tiles = make_partition_view %a_matrix : !key_tiles
%queries, %query_token = load_view_tko weak %query_tiles[%row, %zero]
    : !query_tiles, tile<i32> -> tile<$M x $N x $T>, token
%no_scores = constant <f32: 0.0> : !scores
%result = for %step in (%zero to %steps, step %one) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
  %keys, %key_token = load_view_tko weak %key_tiles[%one, %step] : !key_tiles, tile<i32> -> tile<$N x $K x $T>, token
  %scores = mmaf %queries, %keys, %no_scores : tile<$M x $N x $T>, tile<$N x $K x $T>, !scores
  %most = reduce %scores dim=1 identities=[0xFF800000 : f32] : !scores -> tile<$M x f32>
  (%score: tile<f32>, %other: tile<f32>) {
    %larger = maxf %score, %other : tile<f32>
    yield %larger : tile<f32>
  }
  %most_column = reshape %most : tile<$M x f32> -> tile<$M x 1 x f32>
  %most_scores = broadcast %most_column : tile<$M x 1 x f32> -> !scores
  %most_sums = broadcast %most_column : tile<$M x 1 x f32> -> !sum
  %shifted = subf %most_scores, %scores : !scores
  %weights = ftof %shifted : !scores -> !left
  %corrected = subf %sum, %most_sums : !sum
  %values, %value_token = load_view_tko weak %b_tiles[%step, %column] : !b_tiles, tile<i32> -> !right, token
  %next = mmaf %weights, %values, %corrected : !left, !right, !sum
  continue %next : !sum
}
%stored = store_view_tko weak %result, %out_tiles[%block, %zero] : !out, !out_tiles, tile<i32> -> token
