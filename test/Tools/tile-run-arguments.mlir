// Every wrong argument is one error, and leaves no output.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %npy floats.npy "zeros(4, float32)" && %npy doubles.npy "zeros(4)" && %npy text.npy "array(['ab'])"
// RUN: head -c 140 floats.npy > short.npy
// DEFINE: %{run} = tile-run %s --device interp --entry show --save 0=out.npy

// RUN: %exits 2 %{run} -- floats.npy 1 > log
// CHECK: tile-run: error: 'show' takes 4 arguments (ptr<f32>, i8, f16, i1), but got 2 after '--'
// RUN: %exits 2 %{run} -- 1.5 1 1 1 >> log
// CHECK-NEXT: error: parameter 0 (%p: ptr<f32>) takes a .npy file, but got the number 1.5
// RUN: %exits 1 %{run} -- missing.npy 1 1 1 >> log
// CHECK-NEXT: error: cannot read 'missing.npy': No such file or directory
// RUN: %exits 1 %{run} -- doubles.npy 1 1 1 >> log
// CHECK-NEXT: error: parameter 0 (%p: ptr<f32>) takes an array of float32, but 'doubles.npy' holds float64
// RUN: %exits 1 %{run} -- text.npy 1 1 1 >> log
// CHECK-NEXT: text.npy: error: expected an array of numbers of 1, 2, 4 or 8 bytes, but its type is '<U2'
// RUN: %exits 1 %{run} -- short.npy 1 1 1 >> log
// CHECK-NEXT: short.npy: error: the shape needs 16 bytes of elements, but the file has 12
// RUN: %exits 2 %{run} -- floats.npy 1.5 1 1 >> log
// CHECK-NEXT: error: parameter 1 (%n: i8) takes an integer, but got '1.5'
// RUN: %exits 2 %{run} -- floats.npy 256 1 1 >> log
// CHECK-NEXT: error: parameter 1 (%n: i8) cannot hold 256
// RUN: %exits 2 %{run} -- floats.npy -129 1 1 >> log
// CHECK-NEXT: error: parameter 1 (%n: i8) cannot hold -129
// RUN: %exits 2 %{run} -- floats.npy 1 1e5 1 >> log
// CHECK-NEXT: error: parameter 2 (%x: f16) cannot hold 1e5
// RUN: %exits 2 %{run} -- floats.npy 1 floats.npy 1 >> log
// CHECK-NEXT: error: parameter 2 (%x: f16) takes a number, but got 'floats.npy'
// RUN: %exits 2 %{run} -- floats.npy 1 1 2 >> log
// CHECK-NEXT: error: parameter 3 (%c: i1) cannot hold 2
// RUN: %exits 2 %{run} --save 1=n.npy -- floats.npy 1 1 1 >> log
// CHECK-NEXT: error: cannot save parameter 1 (%n: i8): it is not an array
// RUN: %exits 2 %{run} --save 4=n.npy -- floats.npy 1 1 1 >> log
// CHECK-NEXT: error: cannot save parameter 4: 'show' has 4, counted from 0
// RUN: %exits 1 %{run} --save 0=nowhere/p.npy -- floats.npy 1 1 1 >> log
// CHECK-NEXT: error: cannot write 'nowhere/p.npy': No such file or directory
// RUN: %exits 2 %{run} --save p.npy >> log
// CHECK-NEXT: error: option '--save' takes I=FILE, but got 'p.npy'
// RUN: %exits 2 %{run} --grid 0 >> log && %exits 2 %{run} --grid 1,2,3,4 >> log && %exits 2 %{run} --grid 2, >> log
// RUN: %exits 2 %{run} --grid 4294967297 >> log && %exits 2 %{run} --grid -1 >> log
// CHECK-COUNT-5: error: option '--grid' takes X[,Y[,Z]], each from 1 to 16777215, but got
// RUN: %exits 2 %{run} floats.npy >> log
// CHECK-NEXT: error: expected one input file, {{.*}}; the kernel's arguments go after '--'
// RUN: %exits 2 %{run} --device tpu >> log
// CHECK-NEXT: error: option '--device' takes auto|interp|sim|cuda, but got 'tpu'
// RUN: %exits 2 %{run} --entry shows >> log
// CHECK-NEXT: has no entry named 'shows'; it has show, other
// RUN: %exits 2 tile-run %s >> log
// CHECK-NEXT: has several entries; choose one with --entry: show, other
// RUN: %exits 1 %{run} --entry other -- 0 >> log
// CHECK-NEXT: error: 'other' cannot be launched: parameter 0 is no scalar or pointer
// CHECK-EMPTY:
// RUN: echo >> log && FileCheck %s < log
// RUN: not ls out.npy

// RUN: %{run} -- floats.npy 255 -inf True > good && %{run} -- floats.npy -0x80 0.1 0 >> good
// RUN: FileCheck %s --check-prefix GOOD < good
// GOOD: -1 -inf 1
// GOOD-NEXT: -128 0.099976 0
cuda_tile.module @test {
  entry @show(%p: tile<ptr<f32>>, %n: tile<i8>, %x: tile<f16>, %c: tile<i1>) {
    %t = print_tko "%d %f %d\n", %n, %x, %c : tile<i8>, tile<f16>, tile<i1> -> token
  }
  entry @other(%t: token) {
  }
}
