// c = a @ b for row-major f16 matrices whose sizes are multiples of 8. Each tile block computes 128x128 elements of c.
// Nothing here names a thread, shared memory or a tensor core: those are the compiler's to choose.
cuda_tile.module @example {
  entry @matmul(%a_base: tile<ptr<f16>>, %b_base: tile<ptr<f16>>, %c_base: tile<ptr<f16>>,
                %m: tile<i32>, %any_n: tile<i32>, %any_k: tile<i32>) {
    // Rows that start on 16-byte boundaries allow wide accesses and bulk copies.
    %a = assume div_by<16>, %a_base : tile<ptr<f16>>
    %b = assume div_by<16>, %b_base : tile<ptr<f16>>
    %c = assume div_by<16>, %c_base : tile<ptr<f16>>
    %n = assume div_by<8>, %any_n : tile<i32>
    %k = assume div_by<8>, %any_k : tile<i32>

    %a_matrix = make_tensor_view %a, shape = [%m, %k], strides = [%k, 1]
        : tile<i32> -> tensor_view<?x?xf16, strides=[?,1]>
    %b_matrix = make_tensor_view %b, shape = [%k, %n], strides = [%n, 1]
        : tile<i32> -> tensor_view<?x?xf16, strides=[?,1]>
    %c_matrix = make_tensor_view %c, shape = [%m, %n], strides = [%n, 1]
        : tile<i32> -> tensor_view<?x?xf16, strides=[?,1]>

    // Cut each matrix into tiles. Past an edge, loads read zero and stores write nothing.
    %a_tiles = make_partition_view %a_matrix
        : partition_view<tile=(128x64), padding_value = zero, tensor_view<?x?xf16, strides=[?,1]>>
    %b_tiles = make_partition_view %b_matrix
        : partition_view<tile=(64x128), padding_value = zero, tensor_view<?x?xf16, strides=[?,1]>>
    %c_tiles = make_partition_view %c_matrix : partition_view<tile=(128x128), tensor_view<?x?xf16, strides=[?,1]>>

    %row, %column, %unused = get_tile_block_id : tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %depth = constant <i32: 64> : tile<i32>
    %steps = divi %k, %depth signed rounding<positive_inf> : tile<i32>
    %zeros = constant <f32: 0.0> : tile<128x128xf32>

    %product = for %step in (%zero to %steps, step %one) : tile<i32>
        iter_values(%sum = %zeros) -> (tile<128x128xf32>) {
      %left, %left_token = load_view_tko weak %a_tiles[%row, %step]
          : partition_view<tile=(128x64), padding_value = zero, tensor_view<?x?xf16, strides=[?,1]>>, tile<i32>
          -> tile<128x64xf16>, token
      %right, %right_token = load_view_tko weak %b_tiles[%step, %column]
          : partition_view<tile=(64x128), padding_value = zero, tensor_view<?x?xf16, strides=[?,1]>>, tile<i32>
          -> tile<64x128xf16>, token
      %next = mmaf %left, %right, %sum : tile<128x64xf16>, tile<64x128xf16>, tile<128x128xf32>
      continue %next : tile<128x128xf32>
    }

    %result = ftof %product : tile<128x128xf32> -> tile<128x128xf16>
    %stored = store_view_tko weak %result, %c_tiles[%row, %column]
        : tile<128x128xf16>, partition_view<tile=(128x128), tensor_view<?x?xf16, strides=[?,1]>>, tile<i32> -> token
    return
  }
}
