// launch: seed=1 target=sm_90 level=3 grid=4,1,1
// buffer: count=16384 skip=0 bound=0 ulps=0 signed-zeros=0
// buffer: count=180224 skip=0 bound=2 ulps=0 signed-zeros=0
// buffer: count=45056 skip=0 bound=2 ulps=0 signed-zeros=0
// number: 0
// number: 1238
cuda_tile.module @test {
  entry @check(%r_address: tile<ptr<f32>>, %a: tile<ptr<f16>>, %b: tile<ptr<f16>>, %shift: tile<i64>, %wanted: tile<i32>) optimization_hints=<sm_90 = {num_cta_in_cga = 2}> {
    %x, %y, %z = get_tile_block_id : tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %a_aligned = assume div_by<16>, %a : tile<ptr<f16>>
    %a_tensor = make_tensor_view %a_aligned, shape = [256, 704], strides = [704, 1] : tensor_view<256x704xf16, strides=[704,1]>
    %a_tiles = make_partition_view %a_tensor : partition_view<tile=(64x64), padding_value = zero, tensor_view<256x704xf16, strides=[704,1]>>
    %shifted = offset %b, %shift : tile<ptr<f16>>, tile<i64> -> tile<ptr<f16>>
    %moved = assume div_by<16>, %shifted : tile<ptr<f16>>
    %b_1x1 = reshape %moved : tile<ptr<f16>> -> tile<1x1xptr<f16>>
    %b_all = broadcast %b_1x1 : tile<1x1xptr<f16>> -> tile<64x64xptr<f16>>
    %line = iota : tile<64xi64>
    %columns_1 = reshape %line : tile<64xi64> -> tile<1x64xi64>
    %columns = broadcast %columns_1 : tile<1x64xi64> -> tile<64x64xi64>
    %side = constant <i64: 64> : tile<i64>
    %pitch = constant <i64: 64> : tile<64x64xi64>
    %padding = constant <f16: 0.0> : tile<64x64xf16>
    %one = constant <i32: 1> : tile<i32>
    %trips = constant <i32: 11> : tile<i32>
    %start = make_token : token
    %ones = constant <f32: 1.0> : tile<64x64xf32>
    %r = for %k in (%zero to %trips, step %one) : tile<i32> iter_values(%sum = %ones) -> (tile<64x64xf32>) {
      %left, %left_loaded = load_view_tko weak %a_tiles[%x, %k] token = %start
        : partition_view<tile=(64x64), padding_value = zero, tensor_view<256x704xf16, strides=[704,1]>>, tile<i32> -> tile<64x64xf16>, token
      %wide = exti %k signed : tile<i32> -> tile<i64>
      %first = muli %wide, %side : tile<i64>
      %first_1 = reshape %first : tile<i64> -> tile<1xi64>
      %firsts = broadcast %first_1 : tile<1xi64> -> tile<64xi64>
      %rows_0 = addi %firsts, %line : tile<64xi64>
      %rows_1 = reshape %rows_0 : tile<64xi64> -> tile<64x1xi64>
      %rows = broadcast %rows_1 : tile<64x1xi64> -> tile<64x64xi64>
      %row_offsets = muli %rows, %pitch : tile<64x64xi64>
      %offsets = addi %row_offsets, %columns : tile<64x64xi64>
      %places = offset %b_all, %offsets : tile<64x64xptr<f16>>, tile<64x64xi64> -> tile<64x64xptr<f16>>
      %bits = shri %wanted, %k unsigned : tile<i32>
      %bit = trunci %bits : tile<i32> -> tile<i1>
      %bit_1x1 = reshape %bit : tile<i1> -> tile<1x1xi1>
      %mask = broadcast %bit_1x1 : tile<1x1xi1> -> tile<64x64xi1>
      %right, %right_loaded = load_ptr_tko weak %places, %mask, %padding token = %start
        : tile<64x64xptr<f16>>, tile<64x64xi1>, tile<64x64xf16> -> tile<64x64xf16>, token
      %next = mmaf %left, %right, %sum : tile<64x64xf16>, tile<64x64xf16>, tile<64x64xf32>
      continue %next : tile<64x64xf32>
    }
    %r_tensor = make_tensor_view %r_address, shape = [16384], strides = [1] : tensor_view<16384xf32, strides=[1]>
    %r_view = make_partition_view %r_tensor : partition_view<tile=(4096), tensor_view<16384xf32, strides=[1]>>
    %r_flat = reshape %r : tile<64x64xf32> -> tile<4096xf32>
    %r_token = store_view_tko weak %r_flat, %r_view[%x] : tile<4096xf32>, partition_view<tile=(4096), tensor_view<16384xf32, strides=[1]>>, tile<i32> -> token
    return
  }
}
