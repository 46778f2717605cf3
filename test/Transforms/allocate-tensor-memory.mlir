// DEFINE: %{opt} = tile-opt -mcpu=sm_100 -mattr=+tcgen05
// RUN: %{opt} %s --passes=select-mmas,schedule,synchronize,allocate-tensor-memory | FileCheck %s
// RUN: sed 's/x64x/x512x/g' %s | %exits 1 %{opt} - --passes=select-mmas,schedule,synchronize,allocate-tensor-memory \
// RUN:   | FileCheck %s --check-prefix FULL

// Accumulators that are in flight together get columns of their own. A later one takes them again.
// CHECK: entry @k{{.*}} tensor_columns = 128}
// CHECK-NEXT: tile.tensor_memory
// CHECK: tile.in_flight {{.*}} {column = 0}
// CHECK: tile.in_flight {{.*}} {column = 64}
// CHECK: for
// CHECK-COUNT-2: {instruction = "tcgen05"}
// CHECK: {instruction = "tcgen05", column = 0}
// FULL: error: this entry needs 1024 columns of tensor memory, but there are 512
entry @k(%n: tile<i32>) {
  %zero = constant <i32: 0> : tile<i32>
  %one = constant <i32: 1> : tile<i32>
  %a = constant <f16: 1.0> : tile<128x16xf16>
  %b = constant <f16: 2.0> : tile<16x64xf16>
  %start = constant <f32: 3.0> : tile<128x64xf32>
  %x, %y = for %i in (%zero to %n, step %one) : tile<i32> iter_values(%p = %start, %q = %start)
      -> (tile<128x64xf32>, tile<128x64xf32>) {
    %next_p = mmaf %a, %b, %p : tile<128x16xf16>, tile<16x64xf16>, tile<128x64xf32>
    %next_q = mmaf %a, %b, %q : tile<128x16xf16>, tile<16x64xf16>, tile<128x64xf32>
    continue %next_p, %next_q : tile<128x64xf32>, tile<128x64xf32>
  }
  %sum = addf %x, %y : tile<128x64xf32>
  %z = mmaf %a, %b, %sum : tile<128x16xf16>, tile<16x64xf16>, tile<128x64xf32>
}
