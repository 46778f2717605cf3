// c = a @ b.T in fp4, which is loaded as bytes, with an fp8 scale for each 16 elements along K. %k counts bytes.
!matrix = tensor_view<?x?xi8, strides=[?,1]>
!factors = tensor_view<?x?xf8E4M3FN, strides=[?,1]>
!floats = tensor_view<?x?xf32, strides=[?,1]>
!operands = partition_view<tile=(128x64), padding_value = zero, !matrix>
!scales = partition_view<tile=(128x8), !factors>
!c_tiles = partition_view<tile=(128x128), !floats>

cuda_tile.module @shapes {
  entry @nvfp4(%a_base: tile<ptr<i8>>, %b_base: tile<ptr<i8>>, %c_base: tile<ptr<f32>>,
               %a_scales_base: tile<ptr<f8E4M3FN>>, %b_scales_base: tile<ptr<f8E4M3FN>>, %m: tile<i32>,
               %any_n: tile<i32>, %any_k: tile<i32>, %any_blocks: tile<i32>) {
    %a = assume div_by<16>, %a_base : tile<ptr<i8>>
    %b = assume div_by<16>, %b_base : tile<ptr<i8>>
    %c = assume div_by<16>, %c_base : tile<ptr<f32>>
    %a_scales = assume div_by<16>, %a_scales_base : tile<ptr<f8E4M3FN>>
    %b_scales = assume div_by<16>, %b_scales_base : tile<ptr<f8E4M3FN>>
    %n = assume div_by<8>, %any_n : tile<i32>
    %k = assume div_by<16>, %any_k : tile<i32>
    %blocks = assume div_by<8>, %any_blocks : tile<i32>
    %a_matrix = make_tensor_view %a, shape = [%m, %k], strides = [%k, 1] : tile<i32> -> !matrix
    %a_tiles = make_partition_view %a_matrix : !operands
    %b_matrix = make_tensor_view %b, shape = [%n, %k], strides = [%k, 1] : tile<i32> -> !matrix
    %b_tiles = make_partition_view %b_matrix : !operands
    %c_matrix = make_tensor_view %c, shape = [%m, %n], strides = [%n, 1] : tile<i32> -> !floats
    %c_tiles = make_partition_view %c_matrix : !c_tiles
    %a_scales_matrix = make_tensor_view %a_scales, shape = [%m, %blocks], strides = [%blocks, 1] : tile<i32> -> !factors
    %a_scales_tiles = make_partition_view %a_scales_matrix : !scales
    %b_scales_matrix = make_tensor_view %b_scales, shape = [%n, %blocks], strides = [%blocks, 1] : tile<i32> -> !factors
    %b_scales_tiles = make_partition_view %b_scales_matrix : !scales
    %columns, %steps = get_index_space_shape %b_tiles : !operands -> tile<i32>

    %row, %column, %unused = get_tile_block_id : tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : tile<128x128xf32>
    %result = for %step in (%zero to %steps, step %one) : tile<i32> iter_values(%acc = %zeros) -> (tile<128x128xf32>) {
      %left_bytes, %t0 = load_view_tko weak %a_tiles[%row, %step] : !operands, tile<i32> -> tile<128x64xi8>, token
      %weight_bytes, %t1 = load_view_tko weak %b_tiles[%column, %step]
          : !operands, tile<i32> -> tile<128x64xi8>, token
      %left_scales, %t2 = load_view_tko weak %a_scales_tiles[%row, %step]
          : !scales, tile<i32> -> tile<128x8xf8E4M3FN>, token
      %weight_scales, %t3 = load_view_tko weak %b_scales_tiles[%column, %step]
          : !scales, tile<i32> -> tile<128x8xf8E4M3FN>, token
      %left_line = reshape %left_bytes : tile<128x64xi8> -> tile<8192xi8>
      %left_nibbles = unpack %left_line : tile<8192xi8> -> tile<16384xf4E2M1FN>
      %left = reshape %left_nibbles : tile<16384xf4E2M1FN> -> tile<128x128xf4E2M1FN>
      %weight_line = reshape %weight_bytes : tile<128x64xi8> -> tile<8192xi8>
      %weight_nibbles = unpack %weight_line : tile<8192xi8> -> tile<16384xf4E2M1FN>
      %weights = reshape %weight_nibbles : tile<16384xf4E2M1FN> -> tile<128x128xf4E2M1FN>
      %right = permute %weights [1, 0] : tile<128x128xf4E2M1FN> -> tile<128x128xf4E2M1FN>
      %right_scales = permute %weight_scales [1, 0] : tile<128x8xf8E4M3FN> -> tile<8x128xf8E4M3FN>
      %next = mmaf_scaled %left, %right, %acc, %left_scales, %right_scales : tile<128x128xf4E2M1FN>,
          tile<128x128xf4E2M1FN>, tile<128x128xf32>, tile<128x8xf8E4M3FN>, tile<8x128xf8E4M3FN>
      continue %next : tile<128x128xf32>
    }
    %stored = store_view_tko weak %result, %c_tiles[%row, %column] : tile<128x128xf32>, !c_tiles, tile<i32> -> token
    return
  }
}
