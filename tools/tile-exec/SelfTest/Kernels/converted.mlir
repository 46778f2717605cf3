// A GEMM whose operands are converted from $T to $OPERAND on their way.
%product = for %step in (%zero to %steps, step %one) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
  %stored_left, %left_token = load_view_tko weak %a_tiles[%row, %step] : !a_tiles, tile<i32> -> !left, token
  %left = ftof %stored_left : !left -> tile<$M x $K x $OPERAND>
  %stored_right, %right_token = load_view_tko weak %b_tiles[%step, %column] : !b_tiles, tile<i32> -> !right, token
  %right = ftof %stored_right : !right -> tile<$K x $N x $OPERAND>
  %next = mmaf %left, %right, %sum : tile<$M x $K x $OPERAND>, tile<$K x $N x $OPERAND>, !sum
  continue %next : !sum
}
%stored = store_view_tko weak %product, %out_tiles[%block, %zero] : !out, !out_tiles, tile<i32> -> token
