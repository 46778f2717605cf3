// launch: seed=393 target=sm_90 level=3 grid=1,1,1
// buffer: count=1 skip=0 bound=0 ulps=0 signed-zeros=0
cuda_tile.module @kernels {
  entry @generated(%arg0: tile<ptr<i8>>) {
    %0 = assume div_by<16>, %arg0 : tile<ptr<i8>>
    %1 = make_token : token
    %2 = constant <i32: 32767> : tile<i32>
    %3 = constant <i32: 1> : tile<i32>
    %4 = constant <i32: 0> : tile<i32>
    %5 = loop iter_values(%arg1 = %2, %arg2 = %4) : tile<i32>, tile<i32> -> tile<i32> {
      %6 = constant <i32: 1> : tile<i32>
      %7 = addi %arg2, %6 : tile<i32>
      %8 = cmpi greater_than_or_equal %arg2, %3, signed : tile<i32> -> tile<i1>
      if %8 {
        break %arg1 : tile<i32>
      }
      %9 = constant <i8: 127> : tile<i8>
      %10 = trunci %9 : tile<i8> -> tile<i4>
      %11 = exti %10 unsigned : tile<i4> -> tile<i8>
      %12 = store_ptr_tko weak %0, %11 : tile<ptr<i8>>, tile<i8> -> token
      %13 = constant <i32: 32767> : tile<i32>
      %14 = addi %arg1, %13 : tile<i32>
      continue %14, %7 : tile<i32>, tile<i32>
    }
    %15 = constant <i32: 0> : tile<i32>
    %16 = andi %5, %15 : tile<i32>
    %17 = constant <i32: 1> : tile<i32>
    %18 = cmpi less_than %16, %17, signed : tile<i32> -> tile<i1>
    assert %18, "in range" : tile<i1>
    return
  }
}
