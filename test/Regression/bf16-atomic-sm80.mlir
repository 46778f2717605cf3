// launch: seed=136 target=sm_80 level=3 grid=1,1,1
// buffer: count=1 skip=0 bound=128 ulps=0 signed-zeros=1
// buffer: count=1 skip=0 bound=128 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<bf16>>, %arg1: tile<ptr<bf16>>) {
    %0 = assume div_by<16>, %arg0 : tile<ptr<bf16>>
    %1 = assume div_by<16>, %arg1 : tile<ptr<bf16>>
    %2 = make_token : token
    %3, %4 = load_ptr_tko weak %0 : tile<ptr<bf16>> -> tile<bf16>, token
    %5, %6 = atomic_rmw_tko relaxed device %1, addf, %3 : tile<ptr<bf16>>, tile<bf16> -> tile<bf16>, token
    return
  }
}
