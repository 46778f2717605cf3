// Each fault is reported at its op, with the element and the block.
// RUN: %npy %t.npy "zeros(4, int32)"
// DEFINE: %{run} = tile-run %s --device interp --entry
// DEFINE: %{check} = FileCheck %s --check-prefix
cuda_tile.module @errors {
  // RUN: rm -f %t.out
  // RUN: %exits 1 %{run} overrun --grid 3 --save 0=%t.out -- %t.npy | %{check} PAST
  // RUN: not ls %t.out
  entry @overrun(%p: tile<ptr<i32>>) {
    %x, %y, %z = get_tile_block_id : tile<i32>
    %tensor = make_tensor_view %p, shape = [8], strides = [1] : tensor_view<8xi32, strides=[1]>
    %view = make_partition_view %tensor : partition_view<tile=(2), tensor_view<8xi32, strides=[1]>>
    // PAST: errors.mlir:[[@LINE+4]]:{{[0-9]+}}: error: load_view_tko: out-of-bounds access of 4 bytes at offset 16
    // PAST-SAME: of a buffer of 16 bytes (element [0] of block [2, 0, 0])
    // PAST-NEXT: %v, %t = load_view_tko
    // PAST-NEXT: ^
    %v, %t = load_view_tko weak %view[%x]
        : partition_view<tile=(2), tensor_view<8xi32, strides=[1]>>, tile<i32> -> tile<2xi32>, token
  }

  // RUN: %exits 1 %{run} shifted -- %t.npy -4 | %{check} BEFORE
  // RUN: %exits 1 %{run} shifted -- %t.npy 2 | %{check} MISALIGNED
  // RUN: %exits 1 %{run} shifted -- %t.npy 0x100000000000000 | %{check} WILD
  // BEFORE: error: store_ptr_tko: out-of-bounds access of 4 bytes at offset -4 of a buffer of 16 bytes (block [0, 0, 0])
  // MISALIGNED: error: store_ptr_tko: misaligned access of 4 bytes at offset 2
  // WILD: error: store_ptr_tko: out-of-bounds access of 4 bytes at address 0x{{.*}}, which is in no buffer
  entry @shifted(%p: tile<ptr<i32>>, %bytes: tile<i64>) {
    %address = ptr_to_int %p : tile<ptr<i32>> -> tile<i64>
    %sum = addi %address, %bytes : tile<i64>
    %q = int_to_ptr %sum : tile<i64> -> tile<ptr<i32>>
    %one = constant <i32: 1> : tile<i32>
    %t = store_ptr_tko weak %q, %one : tile<ptr<i32>>, tile<i32> -> token
  }

  // RUN: %exits 1 %{run} dangling -- true | %{check} DANGLING
  // DANGLING: error: load_ptr_tko: out-of-bounds access of 4 bytes at offset 0 of a freed buffer
  entry @dangling(%c: tile<i1>) {
    %outer = alloca num_elem = 1, alignment = 4 : tile<ptr<i32>>
    %p = if %c -> (tile<ptr<i32>>) {
      %inner = alloca num_elem = 1, alignment = 4 : tile<ptr<i32>>
      yield %inner : tile<ptr<i32>>
    } else {
      yield %outer : tile<ptr<i32>>
    }
    %v, %t = load_ptr_tko weak %p : tile<ptr<i32>> -> tile<i32>, token
  }

  // RUN: %exits 1 %{run} overwrite -- 1 | %{check} CONSTANT
  // CONSTANT: error: store_ptr_tko: write to the constant global @fixed
  global constant @fixed <i32: 7> : tile<1xi32>
  entry @overwrite(%n: tile<i32>) {
    %p = get_global @fixed : tile<ptr<i32>>
    %t = store_ptr_tko weak %p, %n : tile<ptr<i32>>, tile<i32> -> token
  }

  // RUN: %exits 1 %{run} promised -- %t.npy 1 | %{check} INBOUNDS
  // INBOUNDS: error: load_view_tko: dimension 0 is marked inbounds, but reaches 3 in a tensor of size 3 (element [1] of
  entry @promised(%p: tile<ptr<i32>>, %i: tile<i32>) {
    %tensor = make_tensor_view %p, shape = [3], strides = [1] : tensor_view<3xi32, strides=[1]>
    %view = make_partition_view %tensor : partition_view<tile=(2), tensor_view<3xi32, strides=[1]>>
    %v, %t = load_view_tko weak %view[%i] inbounds = [true]
        : partition_view<tile=(2), tensor_view<3xi32, strides=[1]>>, tile<i32> -> tile<2xi32>, token
  }

  // RUN: %exits 1 %{run} counted -- 0 0 | %{check} STEP
  // RUN: %exits 1 %{run} counted -- 1 2 | %{check} SLICE
  // STEP: error: for: expected a positive step, but it is 0
  // SLICE: error: extract: dimension 0 has 2 slices, but the index is 2
  entry @counted(%step: tile<i32>, %slice: tile<i32>) {
    %zero = constant <i32: 0> : tile<i32>
    %two = constant <i32: 2> : tile<i32>
    %all = iota : tile<8xi32>
    for %i in (%zero to %two, step %step) : tile<i32> {
      %half = extract %all[%slice] : tile<8xi32> -> tile<4xi32>
    }
  }

  // Every block reports its own failure, and stops there.
  // RUN: %exits 1 %{run} asserting --grid 1,2 -- false | %{check} ASSERT
  entry @asserting(%c: tile<i1>) {
    // ASSERT: errors.mlir:[[@LINE+3]]:5: block [0, 0, 0]: assertion failed{{$}}
    // ASSERT-NEXT: errors.mlir:[[@LINE+2]]:5: block [0, 1, 0]: assertion failed{{$}}
    // ASSERT-NEXT: errors.mlir:[[@LINE+1]]:5: error: the kernel failed an assertion
    assert %c, "" : tile<i1>
    %t = print_tko "not reached\n" -> token
  }
}
