// What the verifier refuses in ops that make and rearrange tiles.
// RUN: tile-opt %s --allow-test-ops --split-input-file --verify-diagnostics

testing$func @f() {
  // expected-error @below {{cannot count to 511 in i8}}
  %r = iota : tile<512xi8>
}

// -----

testing$func @f(%a: tile<2xf32>) {
  // expected-error @below {{only dimensions of size 1}}
  %r = broadcast %a : tile<2xf32> -> tile<4xf32>
}

// -----

testing$func @f(%a: tile<4xf32>) {
  // expected-error @below {{keep the number of elements}}
  %r = reshape %a : tile<4xf32> -> tile<2x4xf32>
}

// -----

testing$func @f(%a: tile<4xf32>) {
  // expected-error @below {{one element type}}
  %r = reshape %a : tile<4xf32> -> tile<4xi32>
}

// -----

testing$func @f(%a: tile<2x4xf32>) {
  // expected-error @below {{each dimension from 0 to 1 once}}
  %r = permute %a [0, 0] : tile<2x4xf32> -> tile<2x2xf32>
}

// -----

testing$func @f(%a: tile<2x4xf32>) {
  // expected-error @below {{its result to be tile<4x2xf32>}}
  %r = permute %a [1, 0] : tile<2x4xf32> -> tile<2x4xf32>
}

// -----

testing$func @f(%a: tile<4xf32>) {
  // expected-error @below {{its result to be tile<8xf32>}}
  %r = cat %a, %a dim = 0 : tile<4xf32>, tile<4xf32> -> tile<4xf32>
}

// -----

testing$func @f(%a: tile<4xf32>) {
  // expected-error @below {{an index for each dimension}}
  %r = extract %a[] : tile<4xf32> -> tile<2xf32>
}

// -----

testing$func @f(%a: tile<8xf32>, %b: tile<4xf32>, %i: tile<i32>) {
  // expected-error @below {{a slice that divides tile<4xf32>}}
  %r = insert %a, %b[%i] : tile<8xf32>, tile<4xf32>
}

// -----

testing$func @f(%a: tile<4xf32>) {
  // expected-error @below {{one size in bytes}}
  %r = pack %a : tile<4xf32> -> tile<8xi8>
}

// -----

testing$func @f(%a: tile<4xf32>) {
  // expected-error @below {{'permute' expects a tile of rank 2 or more, found tile<4xf32>}}
  %r = permute %a [0] : tile<4xf32> -> tile<4xf32>
}
