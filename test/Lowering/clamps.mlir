// ptxas gets NaN wrong when it sees a bound of 1 from above and then of 0 from below, so it is shown the mirror image.
// RUN: tile-llc %s | FileCheck %s
cuda_tile.module @kernels {
  // CHECK-LABEL: .entry minimum(
  // CHECK: neg.f32 %[[MIRRORED:r[0-9]+]],
  // CHECK: max.f32 %[[BOUNDED:r[0-9]+]], %[[MIRRORED]],
  // CHECK: neg.f32 %{{r[0-9]+}}, %[[BOUNDED]];
  entry @minimum(%x: tile<f32>, %out: tile<ptr<f32>>) {
    %one = constant <f32: 1.0> : tile<f32>
    %y = minf %x, %one : tile<f32>
    %stored = store_ptr_tko weak %out, %y : tile<ptr<f32>>, tile<f32> -> token
    return
  }

  // A bound that is no constant yet may become one when ptxas unrolls a loop. An f16 is negated by flipping its sign bit.
  // CHECK-LABEL: .entry variable(
  // CHECK-COUNT-2: xor.b16 {{.*}}, 0x8000;
  // CHECK: max.f16
  // CHECK: xor.b16 {{.*}}, 0x8000;
  entry @variable(%x: tile<f16>, %bound: tile<f16>, %out: tile<ptr<f16>>) {
    %y = minf %x, %bound : tile<f16>
    %stored = store_ptr_tko weak %out, %y : tile<ptr<f16>>, tile<f16> -> token
    return
  }

  // CHECK-LABEL: .entry comparison(
  // CHECK: neg.f32 %[[MIRRORED:r[0-9]+]],
  // CHECK: setp.gt.f32 {{.*}}, %[[MIRRORED]], 0fBF800000;
  entry @comparison(%x: tile<f32>, %out: tile<ptr<f32>>) {
    %one = constant <f32: 1.0> : tile<f32>
    %is_less = cmpf less_than ordered %x, %one : tile<f32> -> tile<i1>
    %y = select %is_less, %x, %one : tile<i1>, tile<f32>
    %stored = store_ptr_tko weak %out, %y : tile<ptr<f32>>, tile<f32> -> token
    return
  }

  // CHECK-LABEL: .entry safe(
  // CHECK-NOT: neg.
  // CHECK: min.f32 {{.*}}, 0f40C00000;
  // CHECK-NEXT: min.NaN.f32 {{.*}}, 0f3F800000;
  entry @safe(%x: tile<f32>, %out: tile<ptr<f32>>) {
    %one = constant <f32: 1.0> : tile<f32>
    %six = constant <f32: 6.0> : tile<f32>
    %y = minf %x, %six : tile<f32>
    %z = minf %y, %one propagate_nan : tile<f32>
    %stored = store_ptr_tko weak %out, %z : tile<ptr<f32>>, tile<f32> -> token
    return
  }
}
