// y = (silu(x @ gate) * (x @ up)) @ down. It takes ROWS rows of x at a time, which bounds the memory for the hidden
// layer. M is any size; D and H are multiples of ALIGN, and -D ALIGN=1 takes any, more slowly.
cuda_tile.module @mlp {
  param $T : type = f16
  param $TM : int = 128
  param $TN : int = 128
  param $TK : int = 64
  param $ALIGN : int = 8
  param $ROWS : int = 8192

  host.func @gated(%x: tensor<$T[M, D]>, %gate: tensor<$T[D, H]>, %up: tensor<$T[D, H]>, %down: tensor<$T[H, D]>,
                   %y: out tensor<$T[M, D]>) {
    host.for FIRST in (0 to M, step $ROWS) {
      host.call @some_rows(%x, %gate, %up, %down, %y, FIRST, min($ROWS, M - FIRST))
    }
  }

  host.func private @some_rows(%x: tensor<$T[M, D]>, %gate: tensor<$T[D, H]>, %up: tensor<$T[D, H]>,
                               %down: tensor<$T[H, D]>, %y: out tensor<$T[M, D]>, %first: i64, %rows: i32) {
    host.alloc %hidden: tensor<$T[%rows, H]>
    host.launch @expand grid(cdiv(%rows, $TM), cdiv(H, $TN)) (%x, %first * D, %gate, %up, %hidden, %rows, H, D)
    host.launch @project grid(cdiv(%rows, $TM), cdiv(D, $TN)) (%hidden, %down, %y, %first * D, %rows, D, H)
  }

  // hidden = silu(x @ gate) * (x @ up), for the rows of x from the element %skip on.
  entry @expand(%x: !pointer, %skip: tile<i64>, %gate: !pointer, %up: !pointer, %hidden: !pointer,
                %m: tile<i32>, %n: tile<i32>, %k: tile<i32>) {
    %x_base = assume div_by<16>, %x : !pointer
    %gate_base = assume div_by<16>, %gate : !pointer
    %up_base = assume div_by<16>, %up : !pointer
    %hidden_base = assume div_by<16>, %hidden : !pointer
    %before = assume div_by<$ALIGN>, %skip : tile<i64>
    %columns = assume div_by<$ALIGN>, %n : tile<i32>
    %depth = assume div_by<$ALIGN>, %k : tile<i32>

    %x_start = offset %x_base, %before : !pointer, tile<i64> -> !pointer
    %x_matrix = make_tensor_view %x_start, shape = [%m, %depth], strides = [%depth, 1] : tile<i32> -> !matrix
    %gates = make_tensor_view %gate_base, shape = [%depth, %columns], strides = [%columns, 1] : tile<i32> -> !matrix
    %ups = make_tensor_view %up_base, shape = [%depth, %columns], strides = [%columns, 1] : tile<i32> -> !matrix
    %results = make_tensor_view %hidden_base, shape = [%m, %columns], strides = [%columns, 1] : tile<i32> -> !matrix
    %x_tiles = make_partition_view %x_matrix : !left_tiles
    %gate_tiles = make_partition_view %gates : !right_tiles
    %up_tiles = make_partition_view %ups : !right_tiles
    %result_tiles = make_partition_view %results : !result_tiles

    %row, %column, %unused = get_tile_block_id : tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %tile_depth = constant <i32: $TK> : tile<i32>
    %steps = divi %depth, %tile_depth signed rounding<positive_inf> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %g, %u = for %step in (%zero to %steps, step %one) : tile<i32>
        iter_values(%gate_sum = %zeros, %up_sum = %zeros) -> (!sum, !sum) {
      %left, %t0 = load_view_tko weak %x_tiles[%row, %step] : !left_tiles, tile<i32> -> !left, token
      %gate_tile, %t1 = load_view_tko weak %gate_tiles[%step, %column] : !right_tiles, tile<i32> -> !right, token
      %up_tile, %t2 = load_view_tko weak %up_tiles[%step, %column] : !right_tiles, tile<i32> -> !right, token
      %next_gate = mmaf %left, %gate_tile, %gate_sum : !left, !right, !sum
      %next_up = mmaf %left, %up_tile, %up_sum : !left, !right, !sum
      continue %next_gate, %next_up : !sum, !sum
    }

    %ones = constant <f32: 1.0> : !sum
    %minus_log2_e = constant <f32: -1.44269504> : !sum
    %exponent = mulf %g, %minus_log2_e : !sum
    %decay = exp2 %exponent : !sum
    %divisor = addf %ones, %decay : !sum
    %silu = divf %g, %divisor rounding<approx> : !sum
    %product = mulf %silu, %u : !sum
    %rounded = ftof %product : !sum -> !result
    %stored = store_view_tko weak %rounded, %result_tiles[%row, %column] : !result, !result_tiles, tile<i32> -> token
  }

  // The rows of y from the element %skip on = hidden @ down.
  entry @project(%hidden: !pointer, %down: !pointer, %y: !pointer, %skip: tile<i64>,
                 %m: tile<i32>, %n: tile<i32>, %k: tile<i32>) {
    %hidden_base = assume div_by<16>, %hidden : !pointer
    %down_base = assume div_by<16>, %down : !pointer
    %y_base = assume div_by<16>, %y : !pointer
    %before = assume div_by<$ALIGN>, %skip : tile<i64>
    %columns = assume div_by<$ALIGN>, %n : tile<i32>
    %depth = assume div_by<$ALIGN>, %k : tile<i32>

    %y_start = offset %y_base, %before : !pointer, tile<i64> -> !pointer
    %lefts = make_tensor_view %hidden_base, shape = [%m, %depth], strides = [%depth, 1] : tile<i32> -> !matrix
    %rights = make_tensor_view %down_base, shape = [%depth, %columns], strides = [%columns, 1] : tile<i32> -> !matrix
    %results = make_tensor_view %y_start, shape = [%m, %columns], strides = [%columns, 1] : tile<i32> -> !matrix
    %left_tiles = make_partition_view %lefts : !left_tiles
    %right_tiles = make_partition_view %rights : !right_tiles
    %result_tiles = make_partition_view %results : !result_tiles

    %row, %column, %unused = get_tile_block_id : tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %tile_depth = constant <i32: $TK> : tile<i32>
    %steps = divi %depth, %tile_depth signed rounding<positive_inf> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %product = for %step in (%zero to %steps, step %one) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %left, %t0 = load_view_tko weak %left_tiles[%row, %step] : !left_tiles, tile<i32> -> !left, token
      %right, %t1 = load_view_tko weak %right_tiles[%step, %column] : !right_tiles, tile<i32> -> !right, token
      %next = mmaf %left, %right, %sum : !left, !right, !sum
      continue %next : !sum
    }
    %rounded = ftof %product : !sum -> !result
    %stored = store_view_tko weak %rounded, %result_tiles[%row, %column] : !result, !result_tiles, tile<i32> -> token
  }
}

!pointer = tile<ptr<$T>>
!matrix = tensor_view<?x?x$T, strides=[?,1]>
!left_tiles = partition_view<tile=($TM x $TK), padding_value = zero, !matrix>
!right_tiles = partition_view<tile=($TK x $TN), padding_value = zero, !matrix>
!result_tiles = partition_view<tile=($TM x $TN), !matrix>
!left = tile<$TM x $TK x $T>
!right = tile<$TK x $TN x $T>
!sum = tile<$TM x $TN x f32>
!result = tile<$TM x $TN x $T>
