// RUN: tile-opt %s --passes=canonicalize | FileCheck %s
cuda_tile.module @m {
  // CHECK-LABEL: @constants
  // CHECK: %[[SUM:.*]] = constant <i8: -56>
  // CHECK: print_tko "%d", %[[SUM]]
  entry @constants() {
    %a = constant <i8: 100> : tile<4xi8>
    %sum = addi %a, %a : tile<4xi8>
    print_tko "%d", %sum : tile<4xi8> -> token
  }

  // Neither an undefined result nor a library function is folded.
  // CHECK-LABEL: @unfolded
  // CHECK: divi
  // CHECK: sin
  entry @unfolded() {
    %zero = constant <i32: 0> : tile<i32>
    %undefined = divi %zero, %zero signed : tile<i32>
    %half = constant <f32: 0.5> : tile<f32>
    %sine = sin %half : tile<f32>
  }

  // An inlined function that returns only at its end needs no loop.
  // CHECK-LABEL: @single_pass
  // CHECK-NEXT: %y = muli %x, %x
  // CHECK-NEXT: %again = loop
  // CHECK: print_tko "%d %d", %y, %again
  entry @single_pass(%x: tile<i32>, %flag: tile<i1>) {
    %once = loop iter_values(%a = %x) : tile<i32> -> tile<i32> {
      %y = muli %a, %a : tile<i32>
      break %y : tile<i32>
    }
    %again = loop : tile<i32> {
      if %flag {
        break %once : tile<i32>
      }
      break %x : tile<i32>
    }
    print_tko "%d %d", %once, %again : tile<i32>, tile<i32> -> token
  }

  // CHECK-LABEL: @identities
  // CHECK: print_tko "%d", %x
  entry @identities(%x: tile<i32>, %flag: tile<i1>) {
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %ones = constant <i32: -1> : tile<i32>
    %a = addi %zero, %x : tile<i32>
    %b = muli %a, %one : tile<i32>
    %c = andi %ones, %b : tile<i32>
    %d = select %flag, %c, %x : tile<i1>, tile<i32>
    print_tko "%d", %d : tile<i32> -> token
  }

  // Zero is an identity of subi only on the right, and -0.0 + 0.0 is 0.0.
  // CHECK-LABEL: @no_identities
  // CHECK: subi %zero, %x
  // CHECK: addf %y, %nought
  entry @no_identities(%x: tile<i32>, %y: tile<f32>) {
    %zero = constant <i32: 0> : tile<i32>
    %negated = subi %zero, %x : tile<i32>
    %nought = constant <f32: 0.0> : tile<f32>
    %sum = addf %y, %nought : tile<f32>
  }

  // CHECK-LABEL: @compute_before_broadcast
  // CHECK: %[[SQUARE:.*]] = muli %column, %column : tile<8x1xi32>
  // CHECK: broadcast %[[SQUARE]] : tile<8x1xi32> -> tile<8x8xi32>
  // CHECK: addi {{.*}} : tile<8x8xi32>
  entry @compute_before_broadcast() {
    %line = iota : tile<8xi32>
    %column = reshape %line : tile<8xi32> -> tile<8x1xi32>
    %row = reshape %line : tile<8xi32> -> tile<1x8xi32>
    %columns = broadcast %column : tile<8x1xi32> -> tile<8x8xi32>
    %rows = broadcast %row : tile<1x8xi32> -> tile<8x8xi32>
    %square = muli %columns, %columns : tile<8x8xi32>
    %outer = addi %square, %rows : tile<8x8xi32>
  }

  // CHECK-LABEL: @rearrangements
  // CHECK: print_tko "%d", %line
  entry @rearrangements() {
    %line = iota : tile<64xi32>
    %cube = reshape %line : tile<64xi32> -> tile<2x4x8xi32>
    %turned = permute %cube [1, 2, 0] : tile<2x4x8xi32> -> tile<4x8x2xi32>
    %back = permute %turned [2, 0, 1] : tile<4x8x2xi32> -> tile<2x4x8xi32>
    %flat = reshape %back : tile<2x4x8xi32> -> tile<64xi32>
    print_tko "%d", %flat : tile<64xi32> -> token
  }

  // CHECK-LABEL: @square_transpose
  // CHECK: permute %square [1, 0]
  entry @square_transpose() {
    %line = iota : tile<64xi32>
    %square = reshape %line : tile<64xi32> -> tile<8x8xi32>
    %turned = permute %square [1, 0] : tile<8x8xi32> -> tile<8x8xi32>
  }

  // The exact sum is a tie, which goes to the even neighbour. A library function is left to the device.
  // CHECK-LABEL: @float_constants
  // CHECK: %[[SUM:.*]] = constant <f32: -4.365491e+00>
  // CHECK: sin %[[SUM]]
  entry @float_constants() {
    %a = constant <f32: 2.1666644> : tile<f32>
    %b = constant <f32: -6.532155> : tile<f32>
    %sum = addf %a, %b flush_to_zero : tile<f32>
    %sine = sin %sum : tile<f32>
  }

  // CHECK-LABEL: @known_branch
  // CHECK-NOT: if
  // CHECK: print_tko "%d", %y
  entry @known_branch(%x: tile<i32>, %y: tile<i32>) {
    %never = constant <i1: false> : tile<i1>
    %chosen = if %never -> (tile<i32>) {
      yield %x : tile<i32>
    } else {
      yield %y : tile<i32>
    }
    print_tko "%d", %chosen : tile<i32> -> token
  }

  // f16 comes back from f32 as it was, but not from bf16.
  // CHECK-LABEL: @round_trips
  // CHECK: print_tko "%f %f", %x, %changed
  entry @round_trips(%x: tile<f16>) {
    %wide = ftof %x : tile<f16> -> tile<f32>
    %same = ftof %wide : tile<f32> -> tile<f16>
    %coarse = ftof %x : tile<f16> -> tile<bf16>
    %changed = ftof %coarse : tile<bf16> -> tile<f16>
    print_tko "%f %f", %same, %changed : tile<f16>, tile<f16> -> token
  }

  // CHECK-LABEL: @reciprocals
  // CHECK: %[[QUARTER:.*]] = constant <f32: 2.500000e-01>
  // CHECK: mulf %x, %[[QUARTER]]
  // CHECK: divf %x, %three
  entry @reciprocals(%x: tile<f32>) {
    %four = constant <f32: 4.0> : tile<f32>
    %three = constant <f32: 3.0> : tile<f32>
    %exact = divf %x, %four : tile<f32>
    %inexact = divf %x, %three : tile<f32>
    print_tko "%f %f", %exact, %inexact : tile<f32>, tile<f32> -> token
  }

  // CHECK-LABEL: @single_trip
  // CHECK-NOT: for %
  // CHECK: %next = muli %x, %two
  // CHECK: print_tko "%d", %next
  entry @single_trip(%x: tile<i32>) {
    %two = constant <i32: 2> : tile<i32>
    %four = constant <i32: 4> : tile<i32>
    %last = for %i in (%two to %four, step %two) : tile<i32> iter_values(%value = %x) -> (tile<i32>) {
      %next = muli %value, %i : tile<i32>
      continue %next : tile<i32>
    }
    print_tko "%d", %last : tile<i32> -> token
  }

  // CHECK-LABEL: @carried
  // CHECK: addi %changing, %x
  // CHECK: print_tko "%d %d", %x, %sum
  entry @carried(%x: tile<i32>, %n: tile<i32>) {
    %same, %sum = for %i in (%x to %n, step %n) : tile<i32>
        iter_values(%fixed = %x, %changing = %x) -> (tile<i32>, tile<i32>) {
      %next = addi %changing, %fixed : tile<i32>
      continue %fixed, %next : tile<i32>, tile<i32>
    }
    print_tko "%d %d", %same, %sum : tile<i32>, tile<i32> -> token
  }
}
