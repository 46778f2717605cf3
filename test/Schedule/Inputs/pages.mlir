// A GEMM whose right operand is paged, like a KV cache. Each tile is four pages of 16 rows, which a table finds in b.
!matrix = tensor_view<?x?xf16, strides=[?,1]>
!output = tensor_view<?x?xf32, strides=[?,1]>
!a_tiles = partition_view<tile=(128x64), padding_value = zero, !matrix>
!b_tiles = partition_view<tile=(16x128), padding_value = zero, !matrix>
!c_tiles = partition_view<tile=(128x128), padding_value = zero, !output>
!vector = tensor_view<?xi32, strides=[1]>
!table_tiles = partition_view<tile=(1), padding_value = zero, !vector>

cuda_tile.module @shapes {
  entry @pages(%a_base: tile<ptr<f16>>, %b_base: tile<ptr<f16>>, %c_base: tile<ptr<f32>>, %table: tile<ptr<i32>>,
               %m: tile<i32>, %any_n: tile<i32>, %any_k: tile<i32>, %pool_rows: tile<i32>, %pages: tile<i32>) {
    %a = assume div_by<16>, %a_base : tile<ptr<f16>>
    %b = assume div_by<16>, %b_base : tile<ptr<f16>>
    %c = assume div_by<16>, %c_base : tile<ptr<f32>>
    %n = assume div_by<8>, %any_n : tile<i32>
    %k = assume div_by<8>, %any_k : tile<i32>
    %a_matrix = make_tensor_view %a, shape = [%m, %k], strides = [%k, 1] : tile<i32> -> !matrix
    %a_tiles = make_partition_view %a_matrix : !a_tiles
    %b_matrix = make_tensor_view %b, shape = [%pool_rows, %n], strides = [%n, 1] : tile<i32> -> !matrix
    %b_tiles = make_partition_view %b_matrix : !b_tiles
    %c_matrix = make_tensor_view %c, shape = [%m, %n], strides = [%n, 1] : tile<i32> -> !output
    %c_tiles = make_partition_view %c_matrix : !c_tiles
    %rows, %steps = get_index_space_shape %a_tiles : !a_tiles -> tile<i32>
    %table_vector = make_tensor_view %table, shape = [%pages], strides = [1] : tile<i32> -> !vector
    %table_tiles = make_partition_view %table_vector : !table_tiles

    %start = make_token : token
    %row, %column, %unused = get_tile_block_id : tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : tile<128x128xf32>
    %four = constant <i32: 4> : tile<i32>
    %result = for %step in (%zero to %steps, step %one) : tile<i32> iter_values(%acc = %zeros) -> (tile<128x128xf32>) {
      %left, %left_loaded = load_view_tko weak %a_tiles[%row, %step] token = %start
          : !a_tiles, tile<i32> -> tile<128x64xf16>, token
      %slot0 = muli %step, %four : tile<i32>
      %slot1 = addi %slot0, %one : tile<i32>
      %slot2 = addi %slot1, %one : tile<i32>
      %slot3 = addi %slot2, %one : tile<i32>
      %entry0, %entry0_loaded = load_view_tko weak %table_tiles[%slot0] token = %start
          : !table_tiles, tile<i32> -> tile<1xi32>, token
      %index0 = reshape %entry0 : tile<1xi32> -> tile<i32>
      %page0, %page0_loaded = load_view_tko weak %b_tiles[%index0, %column] token = %start
          : !b_tiles, tile<i32> -> tile<16x128xf16>, token
      %entry1, %entry1_loaded = load_view_tko weak %table_tiles[%slot1] token = %start
          : !table_tiles, tile<i32> -> tile<1xi32>, token
      %index1 = reshape %entry1 : tile<1xi32> -> tile<i32>
      %page1, %page1_loaded = load_view_tko weak %b_tiles[%index1, %column] token = %start
          : !b_tiles, tile<i32> -> tile<16x128xf16>, token
      %entry2, %entry2_loaded = load_view_tko weak %table_tiles[%slot2] token = %start
          : !table_tiles, tile<i32> -> tile<1xi32>, token
      %index2 = reshape %entry2 : tile<1xi32> -> tile<i32>
      %page2, %page2_loaded = load_view_tko weak %b_tiles[%index2, %column] token = %start
          : !b_tiles, tile<i32> -> tile<16x128xf16>, token
      %entry3, %entry3_loaded = load_view_tko weak %table_tiles[%slot3] token = %start
          : !table_tiles, tile<i32> -> tile<1xi32>, token
      %index3 = reshape %entry3 : tile<1xi32> -> tile<i32>
      %page3, %page3_loaded = load_view_tko weak %b_tiles[%index3, %column] token = %start
          : !b_tiles, tile<i32> -> tile<16x128xf16>, token
      %upper = cat %page0, %page1 dim = 0 : tile<16x128xf16>, tile<16x128xf16> -> tile<32x128xf16>
      %lower = cat %page2, %page3 dim = 0 : tile<16x128xf16>, tile<16x128xf16> -> tile<32x128xf16>
      %right = cat %upper, %lower dim = 0 : tile<32x128xf16>, tile<32x128xf16> -> tile<64x128xf16>
      %next = mmaf %left, %right, %acc : tile<128x64xf16>, tile<64x128xf16>, tile<128x128xf32>
      continue %next : tile<128x128xf32>
    }
    %c_stored = store_view_tko weak %result, %c_tiles[%row, %column] token = %start
        : tile<128x128xf32>, !c_tiles, tile<i32> -> token
    return
  }
}
