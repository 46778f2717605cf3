// launch: seed=50279 target=sm_80 level=2 grid=1,1,1 fallbacks=0
// buffer: count=64 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=64 skip=0 bound=0 ulps=0 signed-zeros=1
cuda_tile.module @kernels {
  entry @generated(%in: tile<ptr<i32>>, %out: tile<ptr<f32>>) {
    %from = make_tensor_view %in, shape = [64], strides = [1] : tensor_view<64xi32, strides=[1]>
    %sources = make_partition_view %from : partition_view<tile=(64), tensor_view<64xi32, strides=[1]>>
    %to = make_tensor_view %out, shape = [64], strides = [1] : tensor_view<64xf32, strides=[1]>
    %targets = make_partition_view %to : partition_view<tile=(64), tensor_view<64xf32, strides=[1]>>
    %zero = constant <i32: 0> : tile<i32>
    %x, %loaded = load_view_tko weak %sources[%zero] : partition_view<tile=(64), tensor_view<64xi32, strides=[1]>>, tile<i32> -> tile<64xi32>, token
    %distance = constant <i32: 31> : tile<64xi32>
    %zero_or_least = shli %x, %distance : tile<64xi32>
    %magnitude = absi %zero_or_least : tile<64xi32>
    %y = itof %magnitude unsigned : tile<64xi32> -> tile<64xf32>
    %stored = store_view_tko weak %y, %targets[%zero] : tile<64xf32>, partition_view<tile=(64), tensor_view<64xf32, strides=[1]>>, tile<i32> -> token
    return
  }
}
