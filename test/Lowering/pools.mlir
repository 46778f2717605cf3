// Launches that run side by side share a module's pools. Here the first three slots of each are taken from the start.
// RUN: %python -c "print(r's/\(_locks\[[0-9]*\]\);/\1 = {' + ','.join('1' * 96) + '};/')" > %t.sed

// The frame is the fourth, of 256 bytes each.
// RUN: tile-llc %s -o %t.free.ptx && sed -f %t.sed %t.free.ptx > %t.taken.ptx
// RUN: %npy %t.npy "zeros(1, int64)"
// RUN: tile-run %t.free.ptx --device sim --save 0=%t.free.npy -- %t.npy
// RUN: tile-run %t.taken.ptx --device sim --save 0=%t.taken.npy -- %t.npy
// RUN: %python -c "import numpy, sys; a, b = map(numpy.load, sys.argv[1:]); assert b - a == 768" %t.free.npy %t.taken.npy
cuda_tile.module @m {
  entry @frame_address(%out: tile<ptr<i64>>) {
    %frame = alloca num_elem = 256, alignment = 16 : tile<ptr<i8>>
    %address = ptr_to_int %frame : tile<ptr<i8>> -> tile<i64>
    store_ptr_tko weak %out, %address : tile<ptr<i64>>, tile<i64> -> token
  }
}

// Blocks that may wait for each other get a frame for each SM, up to 2 GiB. Others queue for 64 MiB.
// DEFINE: %{frames} = tile-llc - | grep frame_locks | FileCheck %s -check-prefix
// RUN: cat %S/Inputs/grid-barrier.mlir | %{frames} WAITING
// WAITING: locks[8192]
// RUN: sed 's/262144/4194304/' %S/Inputs/grid-barrier.mlir | %{frames} CAPPED
// CAPPED: locks[4096]
// RUN: sed 's/262144/16/' %S/Inputs/grid-barrier.mlir | %{frames} SMALL
// SMALL: locks[262144]
// RUN: sed 's/acquire device/weak/' %S/Inputs/grid-barrier.mlir | %{frames} QUEUEING
// QUEUEING: locks[2048]

// They pass over taken frames too, and fail once all have been taken for too long, which here is no time at all.
// RUN: %npy %t.count.npy "zeros(1, int32)"
// RUN: tile-llc %S/Inputs/grid-barrier.mlir -o %t.barrier.ptx
// RUN: sed -f %t.sed %t.barrier.ptx | tile-run - --device sim -- %t.count.npy
// RUN: %python -c "print(r's/\(_locks\[[0-9]*\]\);/\1 = {' + ','.join('1' * 8192) + '};/; s/5000000000/9999/')" > %t.all.sed
// RUN: sed -f %t.all.sed %t.barrier.ptx | not tile-run - --device sim -- %t.count.npy 2>&1 | FileCheck %s -check-prefix STARVED
// STARVED-DAG: barrier: all 256 frames of scratch memory, of 1048576 bytes each, have been in use for 5 s
// STARVED-DAG: error: {{.*}}trap

// A producer's whole warp learns where its descriptors went.
// RUN: tile-llc %S/../Transforms/Inputs/accumulate.mlir | sed -f %t.sed > %t.ptx && grep -q '_locks.* = {1,' %t.ptx
// RUN: %npy %t.a.npy "ones((128, 64), float16)" && %npy %t.c.npy "zeros((128, 64), float32)"
// RUN: %npy %t.want.npy "full((128, 64), 64, float32)"
// RUN: tile-run %t.ptx --device sim --save 2=%t.got.npy -- %t.a.npy %t.a.npy %t.c.npy 128 64 64
// RUN: %python -c "import numpy, sys; assert numpy.array_equal(*map(numpy.load, sys.argv[1:]))" %t.want.npy %t.got.npy
