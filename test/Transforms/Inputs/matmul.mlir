// A loop of products of tiles from one matrix. Tests put hints in the empty braces.
!tensor = tensor_view<256x256xf16, strides=[256,1]>
!tiles = partition_view<tile=(64x64), !tensor>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
cuda_tile.module @m {
  entry @matmul(%base: tile<ptr<f16>>, %n: tile<i32>) optimization_hints=<sm_80 = {}, sm_90 = {}> {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %a, %ta = load_view_tko weak %tiles[%c0, %k] optimization_hints=<default = {}> : !tiles, tile<i32> -> !half, token
      %b, %tb = load_view_tko weak %tiles[%k, %c1] optimization_hints=<default = {}> : !tiles, tile<i32> -> !half, token
      %next = mmaf %a, %b, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }
}
