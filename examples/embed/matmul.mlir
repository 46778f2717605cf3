// c = a @ b for matrices of any size, whose rows may have gaps.
// The JIT fills in each %x.shapeN and %x.strideN from the tensor %x.
cuda_tile.module @example {
  param $T : type of %a = f16
  param $TM : int = 128 tune [64, 128]
  param $TN : int = 128 tune [64, 128]
  param $TK : int = 32

  entry @matmul(%a: tile<ptr<$T>>, %a.shape0: tile<i32>, %a.shape1: tile<i32>, %a.stride0: tile<i32>,
                %b: tile<ptr<$T>>, %b.shape0: tile<i32>, %b.shape1: tile<i32>, %b.stride0: tile<i32>,
                %c: tile<ptr<f32>>, %c.shape0: tile<i32>, %c.shape1: tile<i32>, %c.stride0: tile<i32>) {
    %a_matrix = make_tensor_view %a, shape = [%a.shape0, %a.shape1], strides = [%a.stride0, 1] : tile<i32> -> !operand
    %b_matrix = make_tensor_view %b, shape = [%b.shape0, %b.shape1], strides = [%b.stride0, 1] : tile<i32> -> !operand
    %c_matrix = make_tensor_view %c, shape = [%c.shape0, %c.shape1], strides = [%c.stride0, 1] : tile<i32> -> !result
    %a_tiles = make_partition_view %a_matrix : !a_tiles
    %b_tiles = make_partition_view %b_matrix : !b_tiles
    %c_tiles = make_partition_view %c_matrix : !c_tiles

    %row, %column, %unused = get_tile_block_id : tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %depth = constant <i32: $TK> : tile<i32>
    %steps = divi %a.shape1, %depth signed rounding<positive_inf> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum

    %product = for %step in (%zero to %steps, step %one) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %left, %left_token = load_view_tko weak %a_tiles[%row, %step] : !a_tiles, tile<i32> -> !left, token
      %right, %right_token = load_view_tko weak %b_tiles[%step, %column] : !b_tiles, tile<i32> -> !right, token
      %next = mmaf %left, %right, %sum : !left, !right, !sum
      continue %next : !sum
    }

    %stored = store_view_tko weak %product, %c_tiles[%row, %column] : !sum, !c_tiles, tile<i32> -> token
    return
  }
}

!operand = tensor_view<?x?x$T, strides=[?,1]>
!result = tensor_view<?x?xf32, strides=[?,1]>
!a_tiles = partition_view<tile=($TM x $TK), padding_value = zero, !operand>
!b_tiles = partition_view<tile=($TK x $TN), padding_value = zero, !operand>
!c_tiles = partition_view<tile=($TM x $TN), !result>
!left = tile<$TM x $TK x $T>
!right = tile<$TK x $TN x $T>
!sum = tile<$TM x $TN x f32>
