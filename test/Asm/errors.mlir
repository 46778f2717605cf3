// Faults of syntax, each reported where it is.
// RUN: tile-opt %s --allow-test-ops --split-input-file --verify-diagnostics

testing$func @f() {
  // expected-error @below {{unknown op 'frobnicate'}}
  %r = frobnicate : tile<i32>
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  // expected-error @below {{expected ',', found '%i'}}
  %r = addi %i %i : tile<i32>
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  // expected-error @below {{%r is not defined here}}
  %r = addi %i, %r : tile<i32>
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  if %c {
    %inner = addi %i, %i : tile<i32>
  }
  // expected-error @below {{%inner is not defined here}}
  %r = negi %inner : tile<i32>
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  // expected-error @below {{%i is already defined}}
  %i = iota : tile<4xi32>
}

// -----

testing$func @f() {
  %id:3 = get_tile_block_id : tile<i32>
  // expected-error @below {{has 3 values, and so no #3}}
  %r = negi %id#3 : tile<i32>
}

// -----

testing$func @f() {
  // expected-error @below {{has 1 result, found names for 2}}
  %a, %b = make_token : token
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  // expected-error @below {{the type of %i, which is tile<i32>, found tile<i16>}}
  %r = exti %i signed : tile<i16> -> tile<i64>
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  // expected-error @below {{expected unsigned or signed, found ':'}}
  %r = maxi %i, %i : tile<i32>
}

// -----

testing$func @f() {
  // expected-error @below {{an integer that fits i8, found 256}}
  %r = constant <i8: 256> : tile<i8>
}

// -----

testing$func @f() {
  // expected-error @below {{with a decimal point}}
  %r = constant <f32: 1> : tile<f32>
}

// -----

testing$func @f() {
  // expected-error @below {{the bits of an f16}}
  %r = constant <f16: 0x10000> : tile<f16>
}

// -----

testing$func @f() {
  // expected-error @below {{expected 4 items in dimension 0 of tile<4xi8>, found 3}}
  %r = constant <i8: [1, 2, 3]> : tile<4xi8>
}

// -----

testing$func @f() {
  // expected-error @below {{the bytes of tile<4xi8>}}
  %r = constant <i8: "0x010203"> : tile<4xi8>
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  // expected-error @below {{no closing quote}}
  assert %c, "open : tile<i1>
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  // expected-error @below {{unknown escape}}
  assert %c, "\q" : tile<i1>
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  // expected-error @below {{'negi' has no attribute speed}}
  %r = negi %i {speed = 3} : tile<i32>
}

// -----

testing$func @f(%c: tile<i1>, %i: tile<i32>) {
  // expected-error @below {{lacks its attribute signedness}}
  %r = "cuda_tile.maxi"(%i, %i) : (tile<i32>, tile<i32>) -> tile<i32>
}

// -----

testing$func @f() {
  // expected-error @below {{the alias #nowhere is not defined}}
  return loc(#nowhere)
}

// -----

entry @k() {} loc(#circle)
// expected-error @below {{nesting is deeper than the limit of 200}}
#circle = loc(#circle)

// -----

entry @k(%x: tile<f32>) {
  // expected-error @below {{'preview$call' uses the preview feature 'simt'}}
  %r = cuda_tile.preview$call @f(%x) : (tile<f32>) -> tile<f32>
}

// -----

// expected-error @below {{'preview$fragment' uses the preview feature 'simt'}}
entry @k(%x: !cuda_tile.preview$fragment<4xf32, local>) {
}
