%product = for %step in (%zero to %steps, step %one) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
  %left, %left_token = load_view_tko weak %a_tiles[%row, %step] optimization_hints = <default = {allow_tma = $TMA}>
      : !a_tiles, tile<i32> -> !left, token
  %right, %right_token = load_view_tko weak %b_tiles[%step, %column] optimization_hints = <default = {allow_tma = $TMA}>
      : !b_tiles, tile<i32> -> !right, token
  %next = mmaf %left, %right, %sum : !left, !right, !sum
  continue %next : !sum
}
%result = ftof %product : !sum -> !out
%stored = store_view_tko weak %result, %out_tiles[%block, %zero] : !out, !out_tiles, tile<i32> -> token
