// Two products in turn on each trip, with 96 KiB of operands each.
!tensor = tensor_view<256x1024xf16, strides=[1024,1]>
!lefts = partition_view<tile=(64x256), !tensor>
!rights = partition_view<tile=(256x128), !tensor>
!sums = tensor_view<64x128xf32, strides=[128,1]>
!result = partition_view<tile=(64x128), !sums>
!left = tile<64x256xf16>
!right = tile<256x128xf16>
!sum = tile<64x128xf32>
cuda_tile.module @m {
  entry @two_products(%base: tile<ptr<f16>>, %out: tile<ptr<f32>>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 1024], strides = [1024, 1] : !tensor
    %lefts = make_partition_view %tensor : !lefts
    %rights = make_partition_view %tensor : !rights
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %c4 = constant <i32: 4> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%c0 to %c4, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %later = addi %k, %c4 : tile<i32>
      %a, %ta = load_view_tko weak %lefts[%c0, %k] : !lefts, tile<i32> -> !left, token
      %b, %tb = load_view_tko weak %rights[%c0, %k] : !rights, tile<i32> -> !right, token
      %first = mmaf %a, %b, %sum : !left, !right, !sum
      %c, %tc = load_view_tko weak %lefts[%c1, %k] : !lefts, tile<i32> -> !left, token
      %d, %td = load_view_tko weak %rights[%c0, %later] : !rights, tile<i32> -> !right, token
      %second = mmaf %c, %d, %first : !left, !right, !sum
      continue %second : !sum
    }
    %sums = make_tensor_view %out, shape = [64, 128], strides = [128, 1] : !sums
    %result = make_partition_view %sums : !result
    store_view_tko weak %total, %result[%c0, %c0] : !sum, !result, tile<i32> -> token
  }
}
