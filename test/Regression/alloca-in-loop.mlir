// launch: seed=692 target=sm_90 level=3 grid=1,1,1
// buffer: count=2 skip=0 bound=0 ulps=0 signed-zeros=1
// buffer: count=2 skip=1 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<i32>>, %arg1: tile<ptr<i32>>) {
    %0 = make_token : token
    %1 = constant <i32: 2> : tile<i32>
    %2 = constant <i32: 0> : tile<i32>
    loop iter_values(%arg2 = %2) : tile<i32> {
      %3 = constant <i32: 1> : tile<i32>
      %4 = addi %arg2, %3 : tile<i32>
      %5 = cmpi greater_than_or_equal %arg2, %1, signed : tile<i32> -> tile<i1>
      if %5 {
        break
      }
      %6 = constant <i32: 1> : tile<i32>
      %7 = muli %arg2, %6 : tile<i32>
      %8 = offset %arg0, %7 : tile<ptr<i32>>, tile<i32> -> tile<ptr<i32>>
      %9, %10 = load_ptr_tko weak %8 : tile<ptr<i32>> -> tile<i32>, token
      %11 = alloca num_elem = 1, alignment = 4 : tile<ptr<i32>>
      %12 = store_ptr_tko weak %11, %9 : tile<ptr<i32>>, tile<i32> -> token
      %13, %14 = load_ptr_tko weak %11 token=%12 : tile<ptr<i32>> -> tile<i32>, token
      %15 = constant <i32: 1> : tile<i32>
      %16 = muli %arg2, %15 : tile<i32>
      %17 = offset %arg1, %16 : tile<ptr<i32>>, tile<i32> -> tile<ptr<i32>>
      %18 = store_ptr_tko weak %17, %13 : tile<ptr<i32>>, tile<i32> -> token
      continue %4 : tile<i32>
    }
    return
  }
}
