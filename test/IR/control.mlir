// What the verifier refuses in regions and terminators.
// RUN: tile-opt %s --allow-test-ops --split-input-file --verify-diagnostics

// expected-error @below {{parameter 0 to be a tile of rank 0}}
entry @k(%a: tile<4xf32>) {}

// -----

entry @k() {}
// expected-error @below {{defines @k again}}
entry @k() {}

// -----

testing$func @f() {
  // expected-error @below {{must be directly in a module}}
  entry @k() {}
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  // expected-error @below {{must be the last op of its block}}
  return
  %r = addi %i, %i : tile<i32>
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  // expected-error @below {{0 values for the function's results, found 1}}
  return %i : tile<i32>
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  // expected-error @below {{its else branch to yield 1 value, found 0}}
  %r = if %c -> (tile<i32>) {
    yield %i : tile<i32>
  }
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  for %k in (%i to %i, step %i) : tile<i32> {
    // expected-error @below {{to be in 'loop', found 'for'}}
    break
  }
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  for %k in (%i to %i, step %i) : tile<i32> {
    // expected-error @below {{found 'for'}}
    return
  }
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  loop {
    // expected-error @below {{found 'loop'}}
    yield
  }
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  loop iter_values(%k = %i) : tile<i32> {
    // expected-error @below {{to be tile<i32>, found tile<i1>}}
    continue %c : tile<i1>
  }
}

// -----

testing$func @f(%v: tensor_view<8xf32, strides=[1]>) {
  // expected-error @below {{anything but a view}}
  loop iter_values(%w = %v) : tensor_view<8xf32, strides=[1]> {
    break
  }
}

// -----

testing$func @f(%a: tile<4xi32>) {
  // expected-error @below {{an identity to be i32, found f32}}
  %r = reduce %a dim=0 identities=[0.0 : f32] : tile<4xi32> -> tile<i32> (%x: tile<i32>, %y: tile<i32>) {
    yield %x : tile<i32>
  }
}

// -----

testing$func @f(%a: tile<4xi32>) {
  %r = reduce %a dim=0 identities=[0 : i32] : tile<4xi32> -> tile<i32> (%x: tile<i32>, %y: tile<i32>) {
    // expected-error @below {{cannot be inside 'reduce'}}
    %t = print_tko "." -> token
    yield %x : tile<i32>
  }
}
