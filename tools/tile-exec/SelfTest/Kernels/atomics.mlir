// Two neighbours share the sums of their tiles: each makes every other step of both. $K must equal $N.
%two = constant <i32: 2> : tile<i32>
%parity = andi %block, %one : tile<i32>
%first = xori %block, %parity : tile<i32>
for %member in (%zero to %two, step %one) : tile<i32> {
  %owner = addi %first, %member : tile<i32>
  %its_phase = remi %owner, %period unsigned : tile<i32>
  %its_variant = remi %its_phase, %variants unsigned : tile<i32>
  for %step in (%parity to %steps, step %two) : tile<i32> {
    %terms, %token = load_view_tko weak %a_tiles[%its_variant, %step] : !a_tiles, tile<i32> -> !left, token
    %added = atomic_red_view_tko relaxed device %out_tiles[%owner, %zero], addf, %terms
        : !out, !out_tiles, tile<i32> -> token
  }
}
