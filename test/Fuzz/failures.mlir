// Each way to fail is reported. The mock GPU's kernels copy their second argument to the start of their first.
// DEFINE: %{mock} = env TILE_LIBCUDA=%mock-cuda MOCK_QUIET=1
// RUN: tile-fuzz %s && %{mock} tile-fuzz %s --device cuda

// No other tool compiles a case with its fallbacks, so this one keeps the stages.
// RUN: rm -rf %t.stages && env TILE_DUMP_DIR=%t.stages tile-fuzz %s && grep -q '^.visible .entry' %t.stages/*/*.ptx

// RUN: sed 's/%%p, %%n/%%p, %%twice/' %s > %t.mlir && tile-fuzz %t.mlir
// RUN: %exits 1 %{mock} tile-fuzz %t.mlir --device cuda | FileCheck %s --check-prefix WRONG
// WRONG: while comparing: wrong answer: 1 of 2 elements of parameter 0 differ; at 0 the interpreter has 14, and the compiled code 7

// RUN: sed '/^.. number/s/7/2000000000/' %s > %t.mlir
// RUN: %exits 1 tile-fuzz %t.mlir | FileCheck %s --check-prefix UNDEFINED
// UNDEFINED: while interpreting: addi: the result is undefined

// RUN: sed 's/^    return/    %%a = constant <i64: 1> : tile<i64> loop iter_values(%%b = %%a) : tile<i64> { \
// RUN:   %%c = addi %%a, %%b : tile<i64> continue %%c : tile<i64> } return/' %s > %t.mlir
// RUN: %exits 1 tile-fuzz %t.mlir --timeout 1 | FileCheck %s --check-prefix HANG
// HANG: while interpreting: no end after 1 s

// RUN: %exits 1 %{mock} MOCK_FAIL=cuStreamSynchronize=700 tile-fuzz %s --device cuda | FileCheck %s --check-prefix FAULT
// FAULT: while running: cannot finish the kernel

// RUN: %exits 1 env TILE_LIBCUDA=%t.nowhere tile-fuzz --count 5 --device cuda | FileCheck %s --check-prefix NO-GPU
// NO-GPU: error: cannot load the CUDA driver
// NO-GPU-NOT: passed

// RUN: grep -v '^.. number' %s > %t.mlir && %exits 1 tile-fuzz %t.mlir | FileCheck %s --check-prefix UNDESCRIBED
// UNDESCRIBED: while reading: the entry has 2 parameters, but the comments describe 1
// RUN: %exits 2 tile-fuzz --jobs 0 | FileCheck %s --check-prefix USAGE
// USAGE: option '--jobs' takes a number from 1 to 256, but got '0'

// launch: seed=1 target=sm_90 level=3 grid=1,1,1
// buffer: count=2 skip=0 bound=0 ulps=0 signed-zeros=1
// number: 7
cuda_tile.module @kernels {
  entry @store(%p: tile<ptr<i32>>, %n: tile<i32>) {
    %twice = addi %n, %n overflow<no_signed_wrap> : tile<i32>
    %token = store_ptr_tko weak %p, %n : tile<ptr<i32>>, tile<i32> -> token
    return
  }
}
