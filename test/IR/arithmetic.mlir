// What the verifier refuses in arithmetic, conversions, products and assumptions.
// RUN: tile-opt %s --allow-test-ops --split-input-file --verify-diagnostics

testing$func @f(%a: tile<i32>) {
  // expected-error @below {{expects result 0 to be a tile of f16, bf16, f32 or f64, found tile<i32>}}
  %r = addf %a, %a : tile<i32>
}

// -----

testing$func @f(%a: tile<i32>, %b: tile<i64>) {
  // expected-error @below {{expects operand 1 to be tile<i32>, found tile<i64>}}
  %r = addi %a, %b : tile<i32>
}

// -----

testing$func @f(%a: tile<f16>) {
  // expected-error @below {{flush_to_zero only for f32}}
  %r = addf %a, %a flush_to_zero : tile<f16>
}

// -----

testing$func @f(%a: tile<f32>) {
  // expected-error @below {{to be nearest_even, zero, negative_inf or positive_inf, found approx}}
  %r = mulf %a, %a rounding<approx> : tile<f32>
}

// -----

testing$func @f(%a: tile<f64>) {
  // expected-error @below {{takes rounding<full> only for f32}}
  %r = divf %a, %a rounding<full> : tile<f64>
}

// -----

testing$func @f(%a: tile<i32>) {
  // expected-error @below {{only when signed}}
  %r = divi %a, %a unsigned rounding<negative_inf> : tile<i32>
}

// -----

testing$func @f(%a: tile<i32>) {
  // expected-error @below {{cannot promise no_unsigned_wrap}}
  %r = negi %a overflow<no_unsigned_wrap> : tile<i32>
}

// -----

testing$func @f(%a: tile<f32>, %b: tile<i64>) {
  // expected-error @below {{exponent of at most 32 bits}}
  %r = fpowi %a, %b : tile<f32>, tile<i64>
}

// -----

testing$func @f(%a: tile<i32>, %b: tile<i8>) {
  // expected-error @below {{expects operand 1 to be tile<i32>}}
  %r = cmpi equal %a, %b, signed : tile<i32> -> tile<i1>
}

// -----

testing$func @f(%m: tile<2xi1>, %a: tile<4xf32>) {
  // expected-error @below {{to have the shape of tile<4xf32>, found tile<2xi1>}}
  %r = select %m, %a, %a : tile<2xi1>, tile<4xf32>
}

// -----

testing$func @f(%m: tile<2xi1>, %a: tile<2xf4E2M1FN>) {
  // expected-error @below {{cannot choose}}
  %r = select %m, %a, %a : tile<2xi1>, tile<2xf4E2M1FN>
}

// -----

testing$func @f(%a: tile<f32>) {
  // expected-error @below {{elements of one width}}
  %r = bitcast %a : tile<f32> -> tile<tf32>
}

// -----

testing$func @f(%a: tile<i32>) {
  // expected-error @below {{a result wider than i32}}
  %r = exti %a signed : tile<i32> -> tile<i32>
}

// -----

testing$func @f(%a: tile<i8>) {
  // expected-error @below {{a result narrower than i8}}
  %r = trunci %a : tile<i8> -> tile<i16>
}

// -----

testing$func @f(%a: tile<f32>) {
  // expected-error @below {{two different types}}
  %r = ftof %a : tile<f32> -> tile<f32>
}

// -----

testing$func @f(%a: tile<f32>) {
  // expected-error @below {{to be nearest_even or zero, found negative_inf}}
  %r = ftof %a rounding<negative_inf> : tile<f32> -> tile<f16>
}

// -----

testing$func @f(%a: tile<f32>) {
  // expected-error @below {{zero or positive_inf}}
  %r = ftof %a : tile<f32> -> tile<f8E8M0FNU>
}

// -----

testing$func @f(%a: tile<f8E5M3FNU>) {
  // expected-error @below {{from f8E5M3FNU to f16 expects rounding_mode to be nearest_even or zero, found positive_inf}}
  %r = ftof %a rounding<positive_inf> : tile<f8E5M3FNU> -> tile<f16>
}

// -----

testing$func @f(%a: tile<i32>) {
  // expected-error @below {{'itof' expects rounding_mode to be nearest_even, found approx}}
  %r = itof %a signed rounding<approx> : tile<i32> -> tile<f32>
}

// -----

testing$func @f(%a: tile<i32>) {
  // expected-error @below {{cannot give f8E8M0FNU}}
  %r = itof %a signed : tile<i32> -> tile<f8E8M0FNU>
}

// -----

testing$func @f(%a: tile<4x8xf16>, %b: tile<4x8xf16>, %c: tile<4x8xf32>) {
  // expected-error @below {{expects shapes MxK, KxN and MxN}}
  %r = mmaf %a, %b, %c : tile<4x8xf16>, tile<4x8xf16>, tile<4x8xf32>
}

// -----

testing$func @f(%a: tile<4x4xbf16>, %b: tile<4x4xbf16>, %c: tile<4x4xf16>) {
  // expected-error @below {{of bf16 expects to accumulate in f32, found f16}}
  %r = mmaf %a, %b, %c : tile<4x4xbf16>, tile<4x4xbf16>, tile<4x4xf16>
}

// -----

testing$func @f(%a: tile<4x4xi16>, %b: tile<4x4xi16>, %c: tile<4x4xi32>) {
  // expected-error @below {{i8 into i32}}
  %r = mmai %a, %b, %c signed signed : tile<4x4xi16>, tile<4x4xi16>, tile<4x4xi32>
}

// -----

testing$func @f(%a: tile<4x64xf8E5M2>, %b: tile<64x4xf8E5M2>, %c: tile<4x4xf32>, %d: tile<4x4xf8E8M0FNU>, %e: tile<4x4xf8E8M0FNU>) {
  // expected-error @below {{one f8E8M0FNU scale for every 16 elements}}
  %r = mmaf_scaled %a, %b, %c, %d, %e : tile<4x64xf8E5M2>, tile<64x4xf8E5M2>, tile<4x4xf32>, tile<4x4xf8E8M0FNU>, tile<4x4xf8E8M0FNU>
}

// -----

testing$func @f(%a: tile<i32>) {
  // expected-error @below {{a power of two}}
  %r = assume div_by<12>, %a : tile<i32>
}

// -----

testing$func @f(%a: tile<4xi32>) {
  // expected-error @below {{'along' to be a dimension}}
  %r = assume div_by<4, every 2 along 1>, %a : tile<4xi32>
}

// -----

testing$func @f(%a: tile<i8>) {
  // expected-error @below {{that a signed i8 holds, found 128}}
  %r = assume bounded<0, 128>, %a : tile<i8>
}

// -----

testing$func @f(%a: tile<4xi32>) {
  // expected-error @below {{from 0 to 4, found 8}}
  %r = assume same_elements<[8]>, %a : tile<4xi32>
}
