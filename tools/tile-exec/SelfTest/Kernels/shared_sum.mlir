// Two neighbours share a GEMM each: a block multiplies every other step of both, and adds that to the output at once.
%two = constant <i32: 2> : tile<i32>
%parity = andi %block, %one : tile<i32>
%first = xori %block, %parity : tile<i32>
for %member in (%zero to %two, step %one) : tile<i32> {
  %owner = addi %first, %member : tile<i32>
  %its_phase = remi %owner, %period unsigned : tile<i32>
  %its_variant = remi %its_phase, %variants unsigned : tile<i32>
  %its_row = andi %its_variant, %one : tile<i32>
  %its_column = shri %its_variant, %one unsigned : tile<i32>
  for %step in (%parity to %steps, step %two) : tile<i32> {
    %left, %left_token = load_view_tko weak %a_tiles[%its_row, %step] : !a_tiles, tile<i32> -> !left, token
    %right, %right_token = load_view_tko weak %b_tiles[%step, %its_column] : !b_tiles, tile<i32> -> !right, token
    %part = mmaf %left, %right, %zeros : !left, !right, !sum
    %added = atomic_red_view_tko relaxed device %out_tiles[%owner, %zero], addf, %part
        : !out, !out_tiles, tile<i32> -> token
  }
}
