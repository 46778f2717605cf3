// Whatever NumPy and ml_dtypes save reaches the kernel as the same row-major numbers.
// RUN: rm -rf %t && mkdir %t && cd %t && %python -B %inputs/saved_arrays.py %s

// RUN: %python -c "import numpy; numpy.savez('both.npz', [1], [2])"
// RUN: %exits 1 tile-run %inputs/store.mlir --device interp -- both.npz 1 | FileCheck %s
// CHECK: both.npz: error: this is a zip archive, as numpy.savez and torch.save write; save one array with numpy.save
cuda_tile.module @m {
  param $T : type
  entry @widen(%from: tile<ptr<$T>>, %to: tile<ptr<f64>>) {
    %zero = constant <i32: 0> : tile<i32>
    %source = make_tensor_view %from, shape = [8], strides = [1] : tensor_view<8 x $T, strides=[1]>
    %sources = make_partition_view %source : partition_view<tile=(8), tensor_view<8 x $T, strides=[1]>>
    %x, %loaded = load_view_tko weak %sources[%zero]
        : partition_view<tile=(8), tensor_view<8 x $T, strides=[1]>>, tile<i32> -> tile<8 x $T>, token
    %wide = ftof %x : tile<8 x $T> -> tile<8xf64>
    %target = make_tensor_view %to, shape = [8], strides = [1] : tensor_view<8xf64, strides=[1]>
    %targets = make_partition_view %target : partition_view<tile=(8), tensor_view<8xf64, strides=[1]>>
    store_view_tko weak %wide, %targets[%zero]
        : tile<8xf64>, partition_view<tile=(8), tensor_view<8xf64, strides=[1]>>, tile<i32> -> token
  }
}
