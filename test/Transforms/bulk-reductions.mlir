// TMA adds each iteration's tile to global memory. A barrier waits for it where a token orders something after it.
// RUN: tile-opt %s --passes=default | FileCheck %s
// CHECK: for
// CHECK: tile.barrier {async = 1}
// CHECK-NEXT: tile.atomic {{.*}} via = tma, shared_offset = {{[0-9]+}}, shared_bytes = 16384}
// CHECK: tile.barrier {async = 1}
// CHECK-NEXT: tile.load

// The threads make it if the rows may be unaligned, it follows a store, or they make another.
// DEFINE: %{by_threads} = tile-opt - --passes=default | FileCheck %s --check-prefix THREADS
// RUN: sed 's/div_by<16>, %%out/div_by<4>, %%out/' %s | %{by_threads}
// RUN: sed 's/%%token = %%start/%%token = %%cleared/' %s | %{by_threads}
// RUN: sed 's/load_view_tko weak %%sums/load_view_tko relaxed device %%sums/' %s | %{by_threads}
// THREADS: tile.atomic {{.*}} mode = addf}

// RUN: tile-opt %s --passes=raise-accesses,select-mmas,dce,schedule | sed 's/= relaxed/= release/' \
// RUN:   | not tile-opt - --passes=expand-schedule 2>&1 | FileCheck %s --check-prefix REFUSED
// REFUSED: error: TMA cannot make this atomic access because it is no relaxed addition

// The simulator needs each part of the protocol. The inputs vary, as storing the same bytes again is no race.
// RUN: tile-llc %s -o %t.ptx
// RUN: %python -c "import numpy; numpy.save(r'%t.in.npy', (numpy.arange(256 * 256) %% 7).astype('f2')); numpy.save(r'%t.out.npy', numpy.ones(128 * 64, 'f4'))"
// RUN: cp %t.out.npy %t.copy.npy
// DEFINE: %{run} = tile-run %t.edited.ptx --device sim -- %t.in.npy %t.out.npy %t.copy.npy 3 2>&1
// RUN: cp %t.ptx %t.edited.ptx && %{run}
// RUN: sed '/cp.async.bulk.wait_group 0/d' %t.ptx > %t.edited.ptx && not %{run} | FileCheck %s --check-prefix WAIT
// WAIT: race: writes shared memory {{.*}} no wait orders it after an asynchronous read
// RUN: sed 's/bulk.wait_group 0/bulk.wait_group.read 0/' %t.ptx > %t.edited.ptx && not %{run} | FileCheck %s --check-prefix READ
// READ: race: reads global memory {{.*}} no wait orders it after an asynchronous write
// RUN: sed '/fence.proxy.async.shared::cta/d' %t.ptx > %t.edited.ptx && not %{run} | FileCheck %s --check-prefix FENCE
// FENCE: missing proxy fence: reads shared memory
!tensor = tensor_view<256x256xf16, strides=[256,1]>
!tiles = partition_view<tile=(64x64), !tensor>
!output = tensor_view<128x64xf32, strides=[64,1]>
!sums = partition_view<tile=(64x64), !output>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
cuda_tile.module @m {
  entry @shared_sum(%base: tile<ptr<f16>>, %out: tile<ptr<f32>>, %copy: tile<ptr<f32>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %q = assume div_by<16>, %out : tile<ptr<f32>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %output = make_tensor_view %q, shape = [128, 64], strides = [64, 1] : !output
    %sums = make_partition_view %output : !sums
    %copied = make_tensor_view %copy, shape = [128, 64], strides = [64, 1] : !output
    %copies = make_partition_view %copied : !sums
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %start = make_token : token
    %cleared = store_view_tko weak %zeros, %copies[%one, %zero] token = %start : !sum, !sums, tile<i32> -> token
    %last = for %k in (%zero to %n, step %one) : tile<i32> iter_values(%token = %start) -> (token) {
      %a, %ta = load_view_tko weak %tiles[%zero, %k] token = %start : !tiles, tile<i32> -> !half, token
      %b, %tb = load_view_tko weak %tiles[%k, %one] token = %start : !tiles, tile<i32> -> !half, token
      %part = mmaf %a, %b, %zeros : !half, !half, !sum
      %added = atomic_red_view_tko relaxed device %sums[%zero, %zero], addf, %part token = %token
          : !sum, !sums, tile<i32> -> token
      continue %added : token
    }
    %total, %read = load_view_tko weak %sums[%zero, %zero] token = %last : !sums, tile<i32> -> !sum, token
    %ready = join_tokens %cleared, %read : token
    %stored = store_view_tko weak %total, %copies[%one, %zero] token = %ready : !sum, !sums, tile<i32> -> token
  }
}
