// Whatever NumPy and ml_dtypes save reaches the kernel as the same row-major numbers.
// RUN: rm -rf %t && mkdir %t && cd %t && %python -B %inputs/saved_arrays.py %s

// RUN: %python -c "import numpy; numpy.savez('both.npz', [1], [2])"
// RUN: %exits 1 tile-run %inputs/store.mlir --device interp -- both.npz 1 | FileCheck %s
// CHECK: both.npz: error: this is a zip archive, as numpy.savez and torch.save write; save one array with numpy.save

// float8_e5m2 is the one 8-bit float that a file tells from the others.
// RUN: %python -c "import ml_dtypes as m, numpy as n; [n.save(t, n.ones(8, getattr(m, 'float8_' + t))) for t in ('e5m2', 'e4m3fn')]"
// RUN: %exits 1 tile-run %s --device interp -D T=f8E4M3FN -- e5m2.npy wide.npy > errors
// RUN: %exits 1 tile-run %s --device interp -D T=f8E8M0FNU -- e5m2.npy wide.npy >> errors
// RUN: %exits 1 tile-run %s --device interp -D T=f8E5M2 -- e4m3fn.npy wide.npy >> errors
// RUN: FileCheck %s --check-prefix OTHER < errors
// OTHER: ptr<f8E4M3FN>) takes an array of that type {{.*}}, but 'e5m2.npy' holds float8_e5m2
// OTHER: ptr<f8E8M0FNU>) takes an array of that type {{.*}}, but 'e5m2.npy' holds float8_e5m2
// OTHER: ptr<f8E5M2>) takes an array of that type {{.*}}, but 'e4m3fn.npy' holds void8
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
