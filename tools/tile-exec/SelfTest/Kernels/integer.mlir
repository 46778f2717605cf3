// A GEMM of bytes, read with each pair of signs.
%product = for %step in (%zero to %steps, step %one) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
  %left, %left_token = load_view_tko weak %a_tiles[%row, %step] : !a_tiles, tile<i32> -> !left, token
  %right, %right_token = load_view_tko weak %b_tiles[%step, %column] : !b_tiles, tile<i32> -> !right, token
  %first = mmai %left, %right, %sum signed signed : !left, !right, !sum
  %second = mmai %left, %right, %first signed unsigned : !left, !right, !sum
  %third = mmai %left, %right, %second unsigned signed : !left, !right, !sum
  %fourth = mmai %left, %right, %third unsigned unsigned : !left, !right, !sum
  continue %fourth : !sum
}
%stored = store_view_tko weak %product, %out_tiles[%block, %zero] : !out, !out_tiles, tile<i32> -> token
