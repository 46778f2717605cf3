// RUN: tile-opt %s --passes=raise-accesses,schedule,synchronize,allocate-shared,insert-barriers \
// RUN:   | FileCheck %s --implicit-check-not=tile.barrier
#rows = layout<offsets = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512]>
!buffer = shared<32x32xf16>
!tile = tile<32x32xf16>
!pointer = tile<ptr<i32>>
cuda_tile.module @m {
  // CHECK-LABEL: @no_token
  entry @no_token(%p: !pointer, %x: tile<i32>) {
    %stored = store_ptr_tko weak %p, %x : !pointer, tile<i32> -> token
    %y, %t = load_ptr_tko weak %p : !pointer -> tile<i32>, token
  }

  // CHECK-LABEL: @read_after_read
  entry @read_after_read(%p: !pointer) {
    %x, %first = load_ptr_tko weak %p : !pointer -> tile<i32>, token
    %y, %second = load_ptr_tko weak %p token=%first : !pointer -> tile<i32>, token
  }

  // One barrier serves both loads, and the store needs another.
  // CHECK-LABEL: @ordered
  // CHECK: tile.barrier
  // CHECK-NEXT: tile.load
  // CHECK-NEXT: tile.load
  // CHECK-NEXT: join_tokens
  // CHECK-NEXT: tile.barrier
  // CHECK-NEXT: tile.store
  entry @ordered(%p: !pointer, %x: tile<i32>) {
    %stored = store_ptr_tko weak %p, %x : !pointer, tile<i32> -> token
    %y, %first = load_ptr_tko weak %p token=%stored : !pointer -> tile<i32>, token
    %z, %second = load_ptr_tko weak %p token=%stored : !pointer -> tile<i32>, token
    %both = join_tokens %first, %second : token
    store_ptr_tko weak %p, %y token=%both : !pointer, tile<i32> -> token
  }

  // CHECK-LABEL: @after_an_acquire
  // CHECK: tile.load {{.*}}acquire
  // CHECK-NEXT: tile.barrier
  entry @after_an_acquire(%p: !pointer) {
    %flag, %acquired = load_ptr_tko acquire device %p : !pointer -> tile<i32>, token
    %x, %t = load_ptr_tko weak %p token=%acquired : !pointer -> tile<i32>, token
  }

  // CHECK-LABEL: @from_the_trip_before
  // CHECK: for
  // CHECK-NEXT: tile.barrier
  // CHECK-NEXT: tile.store
  entry @from_the_trip_before(%p: !pointer, %n: tile<i32>) {
    %start = make_token : token
    %end = for %i in (%n to %n, step %n) : tile<i32> iter_values(%before = %start) -> (token) {
      %stored = store_ptr_tko weak %p, %i token=%before : !pointer, tile<i32> -> token
      continue %stored : token
    }
  }

  // CHECK-LABEL: @from_one_branch
  // CHECK: tile.barrier
  // CHECK-NEXT: tile.load
  entry @from_one_branch(%p: !pointer, %x: tile<i32>, %flag: tile<i1>) {
    %start = make_token : token
    %either = if %flag -> (token) {
      yield %start : token
    } else {
      %stored = store_ptr_tko weak %p, %x : !pointer, tile<i32> -> token
      yield %stored : token
    }
    %y, %t = load_ptr_tko weak %p token=%either : !pointer -> tile<i32>, token
  }

  // The second buffer takes the bytes of the first.
  // CHECK-LABEL: @shared_memory
  // CHECK: tile.barrier{{$}}
  // CHECK-NEXT: tile.load_shared
  // CHECK-NEXT: tile.load_shared
  // CHECK: tile.barrier{{$}}
  // CHECK-NEXT: tile.store_shared
  entry @shared_memory() {
    %x = constant <f16: 1.0> : !tile
    %a = tile.buffer : !buffer in #rows
    tile.store_shared %x, %a
    %y = tile.load_shared %a : !tile
    %z = tile.load_shared %a : !tile
    %b = tile.buffer : !buffer in #rows
    tile.store_shared %y, %b
  }

  // CHECK-LABEL: @read_by_tensor_cores
  // CHECK: tile.barrier {proxy_fence = 1}
  // CHECK-NEXT: tile.mma_async
  entry @read_by_tensor_cores() {
    %x = constant <f16: 1.0> : tile<64x64xf16>
    %zeros = constant <f32: 0.0> : tile<64x64xf32>
    %a = tile.buffer : shared<64x64xf16> in layout<offsets = [1, 2, 4, 8, 16, 32, 72, 144, 288, 512, 1024, 2048]>
    tile.store_shared %x, %a
    %sum = tile.mma %a, %a, %zeros {instruction = "wgmma"} : tile<64x64xf32>
  }
}
