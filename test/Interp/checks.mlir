// With --check, the use of an undefined element and a race between blocks are errors. test/Python has more of both.
// RUN: %npy %t.npy "arange(8, dtype=int32)"
// DEFINE: %{run} = tile-run %s --check --entry
// DEFINE: %{check} = FileCheck %s --check-prefix
// RUN: %exits 2 %{run} copy --device sim | %{check} USAGE
// USAGE: option '--check' needs --device interp
!p = tile<ptr<i32>>
!i = tile<i32>
!four = tile<4xi32>
!tensor = tensor_view<?xi32, strides=[1]>
!tiles = partition_view<tile=(4), !tensor>
!padded = partition_view<tile=(4), padding_value = zero, !tensor>
cuda_tile.module @checks {
  param $BEFORE : bool = false
  param $AFTER : bool = false

  // Padding may be stored outside the tensor, but not inside it.
  // RUN: %{run} copy -- %t.npy 6 %t.npy 6
  // RUN: tile-run %s --device interp --entry copy -- %t.npy 6 %t.npy 7
  // RUN: %exits 1 %{run} copy -- %t.npy 6 %t.npy 7 | %{check} COPY
  entry @copy(%x: !p, %n: !i, %y: !p, %m: !i) {
    %one = constant <i32: 1> : !i
    %xs = make_tensor_view %x, shape = [%n], strides = [1] : !i -> !tensor
    %ys = make_tensor_view %y, shape = [%m], strides = [1] : !i -> !tensor
    %from = make_partition_view %xs : !tiles
    %to = make_partition_view %ys : !tiles
    // COPY: [[@LINE+3]]:{{[0-9]+}}: error: store_view_tko: undefined padding of 'x' reaches element 6 of 'y' (element [2] of block [0, 0, 0])
    // COPY: [[@LINE+1]]:{{[0-9]+}}: note: this load reaches past the array, and has no padding value
    %v, %t = load_view_tko weak %from[%one] : !tiles, !i -> !four, token
    %u = store_view_tko weak %v, %to[%one] : !four, !tiles, !i -> token
  }

  // A mark moves with its element, here through a transpose and a product, and stays out of the other rows.
  // RUN: %{run} moved -- %t.npy 0
  // RUN: %exits 1 %{run} moved -- %t.npy 1 | %{check} MOVED
  // MOVED: error: if: undefined padding of 'x' reaches a branch (block [0, 0, 0])
  entry @moved(%x: !p, %row: !i) {
    %zero = constant <i32: 0> : !i
    %three = constant <i32: 3> : !i
    %xs = make_tensor_view %x, shape = [%three], strides = [1] : !i -> !tensor
    %from = make_partition_view %xs : !tiles
    %v, %t = load_view_tko weak %from[%zero] : !tiles, !i -> !four, token
    %square = reshape %v : !four -> tile<2x2xi32>
    %turned = permute %square [1, 0] : tile<2x2xi32> -> tile<2x2xi32>
    %left = trunci %turned : tile<2x2xi32> -> tile<2x2xi8>
    %right = constant <i8: 1> : tile<2x2xi8>
    %start = constant <i32: 0> : tile<2x2xi32>
    %product = mmai %left, %right, %start signed signed : tile<2x2xi8>, tile<2x2xi8>, tile<2x2xi32>
    %picked = extract %product[%row, %zero] : tile<2x2xi32> -> tile<1x1xi32>
    %number = reshape %picked : tile<1x1xi32> -> !i
    %is_zero = cmpi equal %number, %zero, signed : !i -> tile<i1>
    if %is_zero {}
  }

  // A scan spoils only what follows, and a loop carries marks. An `and` with zero drops them.
  // RUN: %{run} carried -- %t.npy 1 -1
  // RUN: %{run} carried -- %t.npy 3 0
  // RUN: %exits 1 %{run} carried -- %t.npy 3 -1 | %{check} CARRIED
  // CARRIED: error: load_ptr_tko: a masked-off element of 'x' reaches an address
  entry @carried(%x: !p, %place: !i, %bits: !i) {
    %zero = constant <i32: 0> : !i
    %one = constant <i32: 1> : !i
    %base = reshape %x : !p -> tile<1xptr<i32>>
    %pointers = broadcast %base : tile<1xptr<i32>> -> tile<4xptr<i32>>
    %mask = constant <i1: [1, 1, 0, 1]> : tile<4xi1>
    %v, %t = load_ptr_tko weak %pointers, %mask : tile<4xptr<i32>>, tile<4xi1> -> !four, token
    %sums = scan %v dim=0 reverse=false identities=[0 : i32] : !four -> !four (%a: !i, %b: !i) {
      %sum = addi %a, %b : !i
      yield %sum : !i
    }
    %last = for %trip in (%zero to %one, step %one) : !i iter_values(%old = %zero) -> (!i) {
      %picked = extract %sums[%place] : !four -> tile<1xi32>
      %number = reshape %picked : tile<1xi32> -> !i
      continue %number : !i
    }
    %kept = andi %last, %bits : !i
    %q = offset %x, %kept : !p, !i -> !p
    %w, %u = load_ptr_tko weak %q : !p -> !i, token
  }

  // Padding does not extend to a tile that is wholly outside.
  // RUN: %{run} outside -- %t.npy 1
  // RUN: %exits 1 %{run} outside -- %t.npy 2 | %{check} OUTSIDE
  // OUTSIDE: error: store_view_tko: a tile wholly outside 'x' reaches element 0 of 'x'
  entry @outside(%x: !p, %index: !i) {
    %zero = constant <i32: 0> : !i
    %five = constant <i32: 5> : !i
    %xs = make_tensor_view %x, shape = [%five], strides = [1] : !i -> !tensor
    %tiles = make_partition_view %xs : !padded
    %v, %t = load_view_tko weak %tiles[%index] : !padded, !i -> !four, token
    %u = store_view_tko weak %v, %tiles[%zero] token = %t : !four, !padded, !i -> token
  }

  // Every block reads, and one of them then writes. Neither its own read nor a third one hides the others'.
  // RUN: %{run} overwrite --grid 1 -- %t.npy 0
  // RUN: %{run} overwrite --grid 3 -- %t.npy 3
  // RUN: %exits 1 %{run} overwrite --grid 3 -- %t.npy 2 | %{check} LAST
  // RUN: %exits 1 %{run} overwrite --grid 3 -- %t.npy 0 | %{check} FIRST
  // FIRST: error: load_ptr_tko: race: reads element 0 of 'x', which block [0, 0, 0] writes with nothing to order them (block [1, 0, 0])
  entry @overwrite(%x: !p, %writer: !i) {
    %i, %j, %k = get_tile_block_id : !i
    // LAST: [[@LINE+5]]:{{[0-9]+}}: error: store_ptr_tko: race: writes element 0 of 'x', which block [0, 0, 0] reads
    // LAST: [[@LINE+1]]:{{[0-9]+}}: note: block [0, 0, 0] reads it here
    %v, %t = load_ptr_tko weak %x : !p -> !i, token
    %writes = cmpi equal %i, %writer, signed : !i -> tile<i1>
    if %writes {
      %u = store_ptr_tko weak %x, %i token=%t : !p, !i -> token
    }
  }

  // Blocks take turns at an element. That needs both an acquire and a release, and atomics wider than a block.
  // RUN: %{run} turns --grid 3 -D BEFORE=true -D AFTER=true -- %t.npy %t.npy
  // RUN: %exits 1 %{run} turns --grid 3 -D BEFORE=true -- %t.npy %t.npy | %{check} TURNS
  // RUN: %exits 1 %{run} turns --grid 3 -D AFTER=true -- %t.npy %t.npy | %{check} TURNS
  // RUN: %exits 1 %{run} local --grid 2 -- %t.npy | %{check} TURNS
  // TURNS: race: writes element 0 of 'x', which block [0, 0, 0] writes
  entry @turns(%x: !p, %turn: !p) {
    %one = constant <i32: 1> : !i
    %acquires = constant <i1: $BEFORE> : tile<i1>
    %releases = constant <i1: $AFTER> : tile<i1>
    if %acquires {
      %seen, %t = load_ptr_tko acquire device %turn : !p -> !i, token
    }
    %u = store_ptr_tko weak %x, %one : !p, !i -> token
    if %releases {
      %old, %t = atomic_rmw_tko release device %turn, add, %one token=%u : !p, !i -> !i, token
    }
  }
  entry @local(%x: !p) {
    %one = constant <i32: 1> : !i
    %old, %t = atomic_rmw_tko acq_rel tl_blk %x, add, %one : !p, !i -> !i, token
  }
}
