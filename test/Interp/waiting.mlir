// A block that waits lets the others run, and goes on from where it was.
// RUN: %npy %t.npy "zeros(8, int32)"
// DEFINE: %{run} = tile-run %s --check --entry
!p = tile<ptr<i32>>
!i = tile<i32>
cuda_tile.module @waiting {
  // Three barriers, from within a `for` and an `if`. Each block then stores a sum that it kept in an alloca.
  // RUN: %{run} rounds --grid 4 --save 0=%t.out.npy -- %t.npy && %npy %t.out.npy | FileCheck %s --check-prefix ROUNDS
  // ROUNDS: [12, 15, 16, 17, 18, 0, 0, 0]
  entry @rounds(%count: !p) {
    %one = constant <i32: 1> : !i
    %three = constant <i32: 3> : !i
    %eight = constant <i32: 8> : !i
    %two = constant <i32: 2> : !i
    %yes = constant <i1: true> : tile<i1>
    %i, %j, %k = get_tile_block_id : !i
    %blocks, %y, %z = get_num_tile_blocks : !i
    %mine = alloca num_elem = 1, alignment = 4 : !p
    %stored = store_ptr_tko weak %mine, %i : !p, !i -> token
    %end = for %round in (%three to %eight, step %two) : !i iter_values(%goal = %blocks) -> (!i) {
      if %yes {
        %old, %arrived = atomic_rmw_tko release device %count, add, %one : !p, !i -> !i, token
        loop {
          %seen, %polled = load_ptr_tko acquire device %count token=%arrived : !p -> !i, token
          %all = cmpi greater_than_or_equal %seen, %goal, signed : !i -> tile<i1>
          if %all { break }
          continue
        }
      }
      %before, %added = atomic_rmw_tko relaxed tl_blk %mine, add, %round token=%stored : !p, !i -> !i, token
      %next = addi %goal, %blocks : !i
      continue %next : !i
    }
    %sum, %loaded = load_ptr_tko weak %mine : !p -> !i, token
    %first = offset %count, %one : !p, !i -> !p
    %place = offset %first, %i : !p, !i -> !p
    %done = store_ptr_tko weak %place, %sum : !p, !i -> token
  }

  // Each waits for the one after it, in a loop that counts its polls.
  // RUN: %{run} backwards --grid 3 -- %t.npy 2 | FileCheck %s --check-prefix BACKWARDS
  // BACKWARDS: 2,1,0,
  entry @backwards(%turn: !p, %last: !i) {
    %zero = constant <i32: 0> : !i
    %one = constant <i32: 1> : !i
    %i, %j, %k = get_tile_block_id : !i
    %mine = subi %last, %i : !i
    loop iter_values(%polls = %zero) : !i {
      %seen, %polled = load_ptr_tko acquire device %turn : !p -> !i, token
      %is_mine = cmpi equal %seen, %mine, signed : !i -> tile<i1>
      if %is_mine { break }
      %more = addi %polls, %one : !i
      continue %more : !i
    }
    %printed = print_tko "%d,", %i : !i -> token
    %old, %passed = atomic_rmw_tko release device %turn, add, %one token=%printed : !p, !i -> !i, token
  }

  // RUN: %{run} meet --grid 300 -- %t.npy 300
  // RUN: %exits 1 %{run} meet --grid 3 -- %t.npy 4 | FileCheck %s --check-prefix NEVER
  // RUN: %exits 1 %{run} meet --grid 9000 -- %t.npy 9000 | FileCheck %s --check-prefix CROWD
  // NEVER: error: loop: an iteration changed nothing, so it would never end: every other block has ended or waits too (block [0, 0, 0])
  // CROWD: 8192 blocks wait, and there is no room to start another
  entry @meet(%count: !p, %expected: !i) {
    %one = constant <i32: 1> : !i
    %old, %arrived = atomic_rmw_tko release device %count, add, %one : !p, !i -> !i, token
    loop {
      %seen, %polled = load_ptr_tko acquire device %count token=%arrived : !p -> !i, token
      %all = cmpi equal %seen, %expected, signed : !i -> tile<i1>
      if %all { break }
      continue
    }
  }

  // RUN: %exits 1 %{run} idle | FileCheck %s --check-prefix IDLE
  // IDLE: error: loop: an iteration changed nothing, so it would never end (block [0, 0, 0])
  entry @idle() {
    loop { continue }
  }
}
