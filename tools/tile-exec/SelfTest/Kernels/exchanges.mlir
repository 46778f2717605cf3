// Moves integers between threads, by a transpose, a scan and a reduction. The tiles must be square.
%loaded, %token = load_view_tko weak %a_tiles[%row, %column] : !a_tiles, tile<i32> -> !left, token
%numbers = exti %loaded signed : !left -> !sum
%transposed = permute %numbers [1, 0] : !sum -> !sum
%running = scan %transposed dim=1 reverse=false identities=[0 : i32] : !sum -> !sum
(%term: tile<i32>, %so_far: tile<i32>) {
  %total = addi %term, %so_far : tile<i32>
  yield %total : tile<i32>
}
%most = reduce %numbers dim=1 identities=[-32768 : i32] : !sum -> tile<$M x i32>
(%number: tile<i32>, %other: tile<i32>) {
  %larger = maxi %number, %other signed : tile<i32>
  yield %larger : tile<i32>
}
%most_row = reshape %most : tile<$M x i32> -> tile<1 x $M x i32>
%most_rows = broadcast %most_row : tile<1 x $M x i32> -> !sum
%stored = store_view_tko weak %running, %out_tiles[%block, %zero] : !out, !out_tiles, tile<i32> -> token
%added = atomic_red_view_tko relaxed device %out_tiles[%block, %zero], add, %most_rows token = %stored
    : !out, !out_tiles, tile<i32> -> token
