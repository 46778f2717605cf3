// ptxas 13.0 does not wrap signed 16-bit negations, and finds them in subtractions too.
// RUN: tile-llc %s | FileCheck %s --implicit-check-not neg.s16 --implicit-check-not sub.s16
cuda_tile.module @kernels {
  // CHECK: sub.u16 %[[NEGATED:rs[0-9]+]], 0, %rs{{[0-9]+}};
  // CHECK: xor.b16 %[[MIXED:rs[0-9]+]], {{.*}}%[[NEGATED]]
  // CHECK: sub.u16 %rs{{[0-9]+}}, %rs{{[0-9]+}}, %[[MIXED]];
  entry @negations(%x: tile<i16>, %y: tile<i16>, %out: tile<ptr<i16>>) {
    %negated = negi %x : tile<i16>
    %mixed = xori %negated, %y : tile<i16>
    %difference = subi %y, %mixed : tile<i16>
    %stored = store_ptr_tko weak %out, %difference : tile<ptr<i16>>, tile<i16> -> token
    return
  }
}
