// c = a @ b. Where c has too few tiles to fill a GPU, several blocks share each tile's sum along K, and a second kernel
// adds up their parts. M is any size; N and K are multiples of ALIGN, and -D ALIGN=1 takes any, more slowly.
cuda_tile.module @split_k {
  param $T : type = f16
  param $TM : int = 128
  param $TN : int = 128
  param $TK : int = 64
  param $ALIGN : int = 8
  param $BLOCKS : int = 128 // that fill the GPU

  host.func @matmul(%a: tensor<$T[M, K]>, %b: tensor<$T[K, N]>, %c: out tensor<$T[M, N]>) {
    host.let TILES = cdiv(M, $TM) * cdiv(N, $TN)
    host.let STEPS = cdiv(K, $TK)
    // A part of fewer than four steps would not pay for its memory.
    host.let PARTS = max(1, min($BLOCKS / max(TILES, 1), STEPS / 4))
    host.alloc %parts: tensor<f32[PARTS, M, N]>
    host.launch @multiply grid(cdiv(M, $TM), cdiv(N, $TN), PARTS) (%a, %b, %parts, M, N, K, cdiv(STEPS, PARTS))
    host.launch @add_parts grid(cdiv(M * N, 256)) (%parts, %c, M * N)
  }

  entry @multiply(%a: !pointer, %b: !pointer, %parts: tile<ptr<f32>>, %m: tile<i32>, %n: tile<i32>, %k: tile<i32>,
                  %share: tile<i32>) {
    %a_base = assume div_by<16>, %a : !pointer
    %b_base = assume div_by<16>, %b : !pointer
    %parts_base = assume div_by<16>, %parts : tile<ptr<f32>>
    %columns = assume div_by<$ALIGN>, %n : tile<i32>
    %depth = assume div_by<$ALIGN>, %k : tile<i32>

    %row, %column, %part = get_tile_block_id : tile<i32>
    %wide_part = exti %part signed : tile<i32> -> tile<i64>
    %wide_rows = exti %m signed : tile<i32> -> tile<i64>
    %wide_columns = exti %columns signed : tile<i32> -> tile<i64>
    %rows_before = muli %wide_part, %wide_rows : tile<i64>
    %before = muli %rows_before, %wide_columns : tile<i64>
    %part_base = offset %parts_base, %before : tile<ptr<f32>>, tile<i64> -> tile<ptr<f32>>

    %a_matrix = make_tensor_view %a_base, shape = [%m, %depth], strides = [%depth, 1] : tile<i32> -> !matrix
    %b_matrix = make_tensor_view %b_base, shape = [%depth, %columns], strides = [%columns, 1] : tile<i32> -> !matrix
    %part_matrix = make_tensor_view %part_base, shape = [%m, %columns], strides = [%columns, 1] : tile<i32> -> !floats
    %a_tiles = make_partition_view %a_matrix : !a_tiles
    %b_tiles = make_partition_view %b_matrix : !b_tiles
    %part_tiles = make_partition_view %part_matrix : !part_tiles

    %one = constant <i32: 1> : tile<i32>
    %tile_depth = constant <i32: $TK> : tile<i32>
    %steps = divi %depth, %tile_depth signed rounding<positive_inf> : tile<i32>
    %first = muli %part, %share : tile<i32>
    %past_share = addi %first, %share : tile<i32>
    %end = mini %past_share, %steps signed : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %product = for %step in (%first to %end, step %one) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %left, %left_token = load_view_tko weak %a_tiles[%row, %step] : !a_tiles, tile<i32> -> !left, token
      %right, %right_token = load_view_tko weak %b_tiles[%step, %column] : !b_tiles, tile<i32> -> !right, token
      %next = mmaf %left, %right, %sum : !left, !right, !sum
      continue %next : !sum
    }
    %stored = store_view_tko weak %product, %part_tiles[%row, %column] : !sum, !part_tiles, tile<i32> -> token
  }

  // A launch gives no argument for %parts.shape0: it is read from the tensor.
  entry @add_parts(%parts: tile<ptr<f32>>, %parts.shape0: tile<i32>, %c: !pointer, %size: tile<i32>) {
    %parts_base = assume div_by<16>, %parts : tile<ptr<f32>>
    %c_base = assume div_by<16>, %c : !pointer
    %count = assume div_by<$ALIGN>, %size : tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %all = make_tensor_view %parts_base, shape = [%parts.shape0, %count], strides = [%count, 1] : tile<i32> -> !floats
    %result = make_tensor_view %c_base, shape = [%count], strides = [1] : tile<i32> -> !vector
    %all_runs = make_partition_view %all : !float_runs
    %result_runs = make_partition_view %result : !runs

    %run, %y, %z = get_tile_block_id : tile<i32>
    %zeros = constant <f32: 0.0> : !group
    // Eight parts at a time, so that few loads wait for one another.
    %groups, %runs = get_index_space_shape %all_runs : !float_runs -> tile<i32>
    %sums = for %group in (%zero to %groups, step %one) : tile<i32> iter_values(%sum = %zeros) -> (!group) {
      %terms, %loaded = load_view_tko weak %all_runs[%group, %run] : !float_runs, tile<i32> -> !group, token
      %next = addf %sum, %terms : !group
      continue %next : !group
    }
    %total = reduce %sums dim=0 identities=[0.0 : f32] : !group -> tile<256xf32> (%first: tile<f32>, %second: tile<f32>) {
      %both = addf %first, %second : tile<f32>
      yield %both : tile<f32>
    }
    %rounded = ftof %total : tile<256xf32> -> tile<256x$T>
    %stored = store_view_tko weak %rounded, %result_runs[%run] : tile<256x$T>, !runs, tile<i32> -> token
  }
}

!pointer = tile<ptr<$T>>
!matrix = tensor_view<?x?x$T, strides=[?,1]>
!vector = tensor_view<?x$T, strides=[1]>
!floats = tensor_view<?x?xf32, strides=[?,1]>
!a_tiles = partition_view<tile=($TM x $TK), padding_value = zero, !matrix>
!b_tiles = partition_view<tile=($TK x $TN), padding_value = zero, !matrix>
!part_tiles = partition_view<tile=($TM x $TN), !floats>
!float_runs = partition_view<tile=(8x256), padding_value = zero, !floats>
!runs = partition_view<tile=(256), !vector>
!left = tile<$TM x $TK x $T>
!right = tile<$TK x $TN x $T>
!sum = tile<$TM x $TN x f32>
!group = tile<8x256xf32>
