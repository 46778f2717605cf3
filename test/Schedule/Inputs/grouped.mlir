// A grouped GEMM. Each row of the table has a group's M and K, and the offsets of its a, b and c. The blocks share
// each group's tiles, and a group may have none.
!matrix = tensor_view<?x?xf16, strides=[?,1]>
!output = tensor_view<?x?xf32, strides=[?,1]>
!table = tensor_view<?x5xi32, strides=[5,1]>
!a_tiles = partition_view<tile=(128x64), padding_value = zero, !matrix>
!b_tiles = partition_view<tile=(64x128), padding_value = zero, !matrix>
!c_tiles = partition_view<tile=(128x128), padding_value = zero, !output>
!table_tiles = partition_view<tile=(1x1), padding_value = zero, !table>

cuda_tile.module @shapes {
  entry @grouped(%a_base: tile<ptr<f16>>, %b_base: tile<ptr<f16>>, %c_base: tile<ptr<f32>>, %table: tile<ptr<i32>>,
                 %groups: tile<i32>, %any_n: tile<i32>) {
    %n = assume div_by<8>, %any_n : tile<i32>
    %table_matrix = make_tensor_view %table, shape = [%groups, 5], strides = [5, 1] : tile<i32> -> !table
    %table_tiles = make_partition_view %table_matrix : !table_tiles

    %start = make_token : token
    %block, %unused_y, %unused_z = get_tile_block_id : tile<i32>
    %blocks, %one_y, %one_z = get_num_tile_blocks : tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : tile<128x128xf32>
    %end = for %group in (%zero to %groups, step %one) : tile<i32> iter_values(%before_group = %start) -> (token) {
      %m_index = constant <i32: 0> : tile<i32>
      %m_field, %m_field_loaded = load_view_tko weak %table_tiles[%group, %m_index] token = %start
          : !table_tiles, tile<i32> -> tile<1x1xi32>, token
      %m = reshape %m_field : tile<1x1xi32> -> tile<i32>
      %k_index = constant <i32: 1> : tile<i32>
      %k_field, %k_field_loaded = load_view_tko weak %table_tiles[%group, %k_index] token = %start
          : !table_tiles, tile<i32> -> tile<1x1xi32>, token
      %any_k = reshape %k_field : tile<1x1xi32> -> tile<i32>
      %a_offset_index = constant <i32: 2> : tile<i32>
      %a_offset_field, %a_offset_field_loaded = load_view_tko weak %table_tiles[%group, %a_offset_index] token = %start
          : !table_tiles, tile<i32> -> tile<1x1xi32>, token
      %a_offset = reshape %a_offset_field : tile<1x1xi32> -> tile<i32>
      %b_offset_index = constant <i32: 3> : tile<i32>
      %b_offset_field, %b_offset_field_loaded = load_view_tko weak %table_tiles[%group, %b_offset_index] token = %start
          : !table_tiles, tile<i32> -> tile<1x1xi32>, token
      %b_offset = reshape %b_offset_field : tile<1x1xi32> -> tile<i32>
      %c_offset_index = constant <i32: 4> : tile<i32>
      %c_offset_field, %c_offset_field_loaded = load_view_tko weak %table_tiles[%group, %c_offset_index] token = %start
          : !table_tiles, tile<i32> -> tile<1x1xi32>, token
      %c_offset = reshape %c_offset_field : tile<1x1xi32> -> tile<i32>

      %k = assume div_by<8>, %any_k : tile<i32>
      %a_moved = offset %a_base, %a_offset : tile<ptr<f16>>, tile<i32> -> tile<ptr<f16>>
      %a = assume div_by<16>, %a_moved : tile<ptr<f16>>
      %b_moved = offset %b_base, %b_offset : tile<ptr<f16>>, tile<i32> -> tile<ptr<f16>>
      %b = assume div_by<16>, %b_moved : tile<ptr<f16>>
      %c_moved = offset %c_base, %c_offset : tile<ptr<f32>>, tile<i32> -> tile<ptr<f32>>
      %c = assume div_by<16>, %c_moved : tile<ptr<f32>>
      %a_matrix = make_tensor_view %a, shape = [%m, %k], strides = [%k, 1] : tile<i32> -> !matrix
      %a_tiles = make_partition_view %a_matrix : !a_tiles
      %b_matrix = make_tensor_view %b, shape = [%k, %n], strides = [%n, 1] : tile<i32> -> !matrix
      %b_tiles = make_partition_view %b_matrix : !b_tiles
      %c_matrix = make_tensor_view %c, shape = [%m, %n], strides = [%n, 1] : tile<i32> -> !output
      %c_tiles = make_partition_view %c_matrix : !c_tiles
      %rows, %steps = get_index_space_shape %a_tiles : !a_tiles -> tile<i32>
      %same_rows, %columns = get_index_space_shape %c_tiles : !c_tiles -> tile<i32>
      %tiles = muli %rows, %columns : tile<i32>

      %after_group = for %tile in (%block to %tiles, step %blocks) : tile<i32>
          iter_values(%before = %before_group) -> (token) {
        %row = divi %tile, %columns signed : tile<i32>
        %column = remi %tile, %columns signed : tile<i32>
        %result = for %step in (%zero to %steps, step %one) : tile<i32>
            iter_values(%acc = %zeros) -> (tile<128x128xf32>) {
          %left, %left_loaded = load_view_tko weak %a_tiles[%row, %step] token = %start
              : !a_tiles, tile<i32> -> tile<128x64xf16>, token
          %right, %right_loaded = load_view_tko weak %b_tiles[%step, %column] token = %start
              : !b_tiles, tile<i32> -> tile<64x128xf16>, token
          %next = mmaf %left, %right, %acc : tile<128x64xf16>, tile<64x128xf16>, tile<128x128xf32>
          continue %next : tile<128x128xf32>
        }
        %c_stored = store_view_tko weak %result, %c_tiles[%row, %column] token = %before
            : tile<128x128xf32>, !c_tiles, tile<i32> -> token
        continue %c_stored : token
      }
      continue %after_group : token
    }
    return
  }
}
