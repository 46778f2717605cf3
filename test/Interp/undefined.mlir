// An undefined number is one warning for each op, however many blocks make it, and the kernel goes on.
// RUN: tile-run %s --device interp -- 5 1 2.5 2>&1 | count 0
// RUN: tile-run %s --device interp --grid 2 -- 5 0 128 2>&1 | FileCheck %s --check-prefix ZERO --implicit-check-not warning:
// RUN: tile-run %s --device interp -- -128 -1 nan 2>&1 | FileCheck %s --check-prefix WRAP --implicit-check-not warning:

// ZERO: warning: divi: the result is undefined: division by zero (block [0, 0, 0])
// ZERO: warning: remi: the result is undefined: division by zero
// ZERO: warning: ftoi: the result is undefined: the number does not fit in the integer type

// WRAP: warning: divi: the result is undefined: the smallest number divided by -1 overflows
// WRAP: warning: addi: the result is undefined: it wraps as a signed number
// WRAP: warning: subi: the result is undefined: it wraps as an unsigned number
// WRAP: warning: shli: the result is undefined: it wraps as an unsigned number
// WRAP: warning: ftoi: the result is undefined
cuda_tile.module @undefined {
  entry @compute(%a: tile<i8>, %b: tile<i8>, %x: tile<f32>) {
    %quotient = divi %a, %b signed : tile<i8>
    %remainder = remi %a, %b signed : tile<i8>
    %sum = addi %a, %b overflow<no_signed_wrap> : tile<i8>
    %difference = subi %a, %b overflow<no_unsigned_wrap> : tile<i8>
    %shifted = shli %a, %b overflow<no_unsigned_wrap> : tile<i8>
    %whole = ftoi %x signed : tile<f32> -> tile<i8>
  }
}
