// The remark on narrow accesses is made if, and only if, the code is narrow.
// RUN: tile-llc %s --remarks -o - 2>&1 | FileCheck %s --implicit-check-not NarrowAccess
// CHECK: st.global.v4.b32
// RUN: sed 's/div_by<16>, %%n0/div_by<2>, %%n0/' %s | tile-llc - --remarks -o - 2>&1 | FileCheck %s --check-prefix NARROW
// NARROW: remark: this access moves 4 bytes at a time{{.*}}[NarrowAccess]
// NARROW: st.global.b32
cuda_tile.module @m {
  entry @k(%p0: tile<ptr<f16>>, %n0: tile<i32>) {
    %p = assume div_by<16>, %p0 : tile<ptr<f16>>
    %n = assume div_by<16>, %n0 : tile<i32>
    %i = iota : tile<1024xi32>
    %n1 = reshape %n : tile<i32> -> tile<1xi32>
    %nn = broadcast %n1 : tile<1xi32> -> tile<1024xi32>
    %j = addi %i, %nn overflow<no_signed_wrap> : tile<1024xi32>
    %p1 = reshape %p : tile<ptr<f16>> -> tile<1xptr<f16>>
    %pp = broadcast %p1 : tile<1xptr<f16>> -> tile<1024xptr<f16>>
    %q = offset %pp, %j : tile<1024xptr<f16>>, tile<1024xi32> -> tile<1024xptr<f16>>
    %z = constant <f16: 0.0> : tile<1024xf16>
    %m = cmpi less_than %i, %nn, signed : tile<1024xi32> -> tile<1024xi1>
    %t = store_ptr_tko weak %q, %z, %m : tile<1024xptr<f16>>, tile<1024xf16>, tile<1024xi1> -> token
    return
  }
}
