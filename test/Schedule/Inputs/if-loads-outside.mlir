// A block-sparse GEMM. Where the mask is zero for a tile of a, the MMA is skipped, but not the loads.
!matrix = tensor_view<?x?xf16, strides=[?,1]>
!output = tensor_view<?x?xf32, strides=[?,1]>
!a_tiles = partition_view<tile=(128x64), padding_value = zero, !matrix>
!b_tiles = partition_view<tile=(64x128), padding_value = zero, !matrix>
!c_tiles = partition_view<tile=(128x128), padding_value = zero, !output>
!mask = tensor_view<?x?xi32, strides=[?,1]>
!mask_tiles = partition_view<tile=(1x1), padding_value = zero, !mask>

cuda_tile.module @shapes {
  entry @if_loads_outside(%a_base: tile<ptr<f16>>, %b_base: tile<ptr<f16>>, %c_base: tile<ptr<f32>>,
                          %mask: tile<ptr<i32>>, %m: tile<i32>, %any_n: tile<i32>, %any_k: tile<i32>) {
    %a = assume div_by<16>, %a_base : tile<ptr<f16>>
    %b = assume div_by<16>, %b_base : tile<ptr<f16>>
    %c = assume div_by<16>, %c_base : tile<ptr<f32>>
    %n = assume div_by<8>, %any_n : tile<i32>
    %k = assume div_by<8>, %any_k : tile<i32>
    %a_matrix = make_tensor_view %a, shape = [%m, %k], strides = [%k, 1] : tile<i32> -> !matrix
    %a_tiles = make_partition_view %a_matrix : !a_tiles
    %b_matrix = make_tensor_view %b, shape = [%k, %n], strides = [%n, 1] : tile<i32> -> !matrix
    %b_tiles = make_partition_view %b_matrix : !b_tiles
    %c_matrix = make_tensor_view %c, shape = [%m, %n], strides = [%n, 1] : tile<i32> -> !output
    %c_tiles = make_partition_view %c_matrix : !c_tiles
    %rows, %steps = get_index_space_shape %a_tiles : !a_tiles -> tile<i32>
    %mask_matrix = make_tensor_view %mask, shape = [%rows, %steps], strides = [%steps, 1] : tile<i32> -> !mask
    %mask_tiles = make_partition_view %mask_matrix : !mask_tiles

    %start = make_token : token
    %row, %column, %unused = get_tile_block_id : tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : tile<128x128xf32>
    %result = for %step in (%zero to %steps, step %one) : tile<i32> iter_values(%acc = %zeros) -> (tile<128x128xf32>) {
      %flags, %flags_loaded = load_view_tko weak %mask_tiles[%row, %step] token = %start
          : !mask_tiles, tile<i32> -> tile<1x1xi32>, token
      %flag = reshape %flags : tile<1x1xi32> -> tile<i32>
      %wanted = cmpi not_equal %flag, %zero, signed : tile<i32> -> tile<i1>
      %left, %left_loaded = load_view_tko weak %a_tiles[%row, %step] token = %start
          : !a_tiles, tile<i32> -> tile<128x64xf16>, token
      %right, %right_loaded = load_view_tko weak %b_tiles[%step, %column] token = %start
          : !b_tiles, tile<i32> -> tile<64x128xf16>, token
      %next = if %wanted -> (tile<128x128xf32>) {
        %sum = mmaf %left, %right, %acc : tile<128x64xf16>, tile<64x128xf16>, tile<128x128xf32>
        yield %sum : tile<128x128xf32>
      } else {
        yield %acc : tile<128x128xf32>
      }
      continue %next : tile<128x128xf32>
    }
    %c_stored = store_view_tko weak %result, %c_tiles[%row, %column] token = %start
        : tile<128x128xf32>, !c_tiles, tile<i32> -> token
    return
  }
}
