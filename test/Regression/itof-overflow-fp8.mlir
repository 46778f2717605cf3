// launch: seed=350 target=sm_80 level=3 grid=1,1,1
// buffer: count=512 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<f8E4M3FN>>) {
    %0 = assume div_by<16>, %arg0 : tile<ptr<f8E4M3FN>>
    %1 = make_token : token
    %2 = iota : tile<512xi32>
    %3 = itof %2 signed : tile<512xi32> -> tile<512xf8E4M3FN>
    %4 = make_tensor_view %0, shape = [512], strides = [1] : tensor_view<512xf8E4M3FN, strides=[1]>
    %5 = make_partition_view %4 : partition_view<tile=(512), tensor_view<512xf8E4M3FN, strides=[1]>>
    %6 = constant <i32: 0> : tile<i32>
    %7 = store_view_tko weak %3, %5[%6] : tile<512xf8E4M3FN>, partition_view<tile=(512), tensor_view<512xf8E4M3FN, strides=[1]>>, tile<i32> -> token
    return
  }
}
