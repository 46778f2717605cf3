// What the self-test's kernels share. Each other file here is a body, which takes the place of the line that says so.
//
// A block writes one $M x $N tile, which is its own. What it computes depends only on its variant, which picks one of
// two rows and one of two columns of tiles. The inputs are square, and no tile divides their side.
cuda_tile.module @self_test {
  param $PERIOD : int
  param $M : int = 128
  param $N : int = 128
  param $K : int = 64
  param $T : type = f16
  param $SUM : type = f32
  param $OUT : type = f16
  param $A_ORDER : list = [0, 1]
  param $B_ORDER : list = [1, 0] // along K, as A is
  param $ALIGNMENT : int = 16
  param $TMA : bool = true
  param $CLUSTER : int = 1
  param $OPERAND : type = tf32
  param $SCALE : type = f8E8M0FNU
  param $SCALES : int = 4 // along $K

  entry @kernel(%any_a: tile<ptr<$T>>, %any_b: tile<ptr<$T>>, %any_a_scales: tile<ptr<$SCALE>>,
                %any_b_scales: tile<ptr<$SCALE>>, %any_out: tile<ptr<$OUT>>, %any_side: tile<i32>, %variants: tile<i32>)
      optimization_hints=<default = {num_cta_in_cga = $CLUSTER}> {
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %period = constant <i32: $PERIOD> : tile<i32>
    %block, %y, %z = get_tile_block_id : tile<i32>
    %phase = remi %block, %period unsigned : tile<i32>
    %variant = remi %phase, %variants unsigned : tile<i32>
    %row = andi %variant, %one : tile<i32>
    %column = shri %variant, %one unsigned : tile<i32>

    %side = assume div_by<32>, %any_side : tile<i32>
    %a = assume div_by<$ALIGNMENT>, %any_a : tile<ptr<$T>>
    %b = assume div_by<$ALIGNMENT>, %any_b : tile<ptr<$T>>
    %a_matrix = make_tensor_view %a, shape = [%side, %side], strides = [%side, 1] : tile<i32> -> !matrix
    %b_matrix = make_tensor_view %b, shape = [%side, %side], strides = [%side, 1] : tile<i32> -> !matrix
    %a_tiles = make_partition_view %a_matrix : !a_tiles
    %b_tiles = make_partition_view %b_matrix : !b_tiles

    %blocks, %grid_y, %grid_z = get_num_tile_blocks : tile<i32>
    %height = constant <i32: $M> : tile<i32>
    %rows = muli %blocks, %height : tile<i32>
    %out = assume div_by<$ALIGNMENT>, %any_out : tile<ptr<$OUT>>
    %out_matrix = make_tensor_view %out, shape = [%rows, $N], strides = [$N, 1] : tile<i32> -> !out_matrix
    %out_tiles = make_partition_view %out_matrix : !out_tiles

    %depth = constant <i32: $K> : tile<i32>
    %steps = divi %side, %depth signed rounding<positive_inf> : tile<i32>
    %zeros = constant <$SUM: 0x0> : !sum
    // The body goes here.
    return
  }
}

!matrix = tensor_view<?x?x$T, strides=[?,1]>
!a_tiles = partition_view<tile=($M x $K), padding_value = zero, !matrix, dim_map=$A_ORDER>
!b_tiles = partition_view<tile=($K x $N), padding_value = zero, !matrix, dim_map=$B_ORDER>
!left = tile<$M x $K x $T>
!right = tile<$K x $N x $T>
!sum = tile<$M x $N x $SUM>
!out_matrix = tensor_view<? x $N x $OUT, strides=[$N,1]>
!out_tiles = partition_view<tile=($M x $N), !out_matrix>
!out = tile<$M x $N x $OUT>

// For scaled.mlir
!scales = tensor_view<256x?x$SCALE, strides=[?,1]>
!a_scale_tiles = partition_view<tile=($M x $SCALES), !scales>
!b_scale_tiles = partition_view<tile=($SCALES x $N), !scales, dim_map=[1, 0]>
!left_scales = tile<$M x $SCALES x $SCALE>
!right_scales = tile<$SCALES x $N x $SCALE>

// For attention.mlir
!query_tiles = partition_view<tile=($M x $N), padding_value = zero, !matrix>
!key_tiles = partition_view<tile=($N x $K), padding_value = zero, !matrix, dim_map=[1, 0]>
!scores = tile<$M x $K x f32>
