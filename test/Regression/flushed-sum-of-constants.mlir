// launch: seed=50043 target=sm_90 level=3 grid=1,1,2 fallbacks=0
// buffer: count=5 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<f32>>) {
    %0 = assume div_by<16>, %arg0 : tile<ptr<f32>>
    %1, %2, %3 = get_tile_block_id : tile<i32>
    %4 = constant <i32: 4> : tile<i32>
    %5 = muli %3, %4 : tile<i32>
    %6 = offset %0, %5 : tile<ptr<f32>>, tile<i32> -> tile<ptr<f32>>
    %7, %8 = load_ptr_tko relaxed tl_blk %6 : tile<ptr<f32>> -> tile<f32>, token
    %9 = constant <f32: 2.1666644e+00> : tile<f32>
    %10 = constant <f32: -6.532155e+00> : tile<f32>
    %11 = addf %9, %10 flush_to_zero : tile<f32>
    %12 = addf %7, %11 : tile<f32>
    %13 = store_ptr_tko weak %6, %12 token=%8 : tile<ptr<f32>>, tile<f32> -> token
    return
  }
}
