// Each block holds 1 MiB while all blocks meet at a counter.
cuda_tile.module @m {
  entry @barrier(%count: tile<ptr<i32>>) {
    %mine = alloca num_elem = 262144, alignment = 16 : tile<ptr<i32>>
    %one = constant <i32: 1> : tile<i32>
    %blocks, %y, %z = get_num_tile_blocks : tile<i32>
    %stored = store_ptr_tko weak %mine, %one : tile<ptr<i32>>, tile<i32> -> token
    %old, %arrived = atomic_rmw_tko release device %count, add, %one token=%stored
        : tile<ptr<i32>>, tile<i32> -> tile<i32>, token
    loop {
      %seen, %polled = load_ptr_tko acquire device %count token=%arrived : tile<ptr<i32>> -> tile<i32>, token
      %all = cmpi equal %seen, %blocks, signed : tile<i32> -> tile<i1>
      if %all { break }
      continue
    }
    return
  }
}
