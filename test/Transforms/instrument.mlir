// The numbers and all else about an event are in the IR, and so come back from its text.
// RUN: tile-opt %s --passes=instrument | tile-opt - | FileCheck %s
// RUN: tile-opt %s --passes=instrument,instrument | FileCheck %s
// RUN: tile-opt %s --passes='instrument{payloads=0}' | FileCheck %s --check-prefix BARE
cuda_tile.module @m {
  // Each way out of a range ends it.
  // CHECK-LABEL: @own_events
  // CHECK-NEXT: trace.begin "all" schedule {event = 1}
  // CHECK: trace.begin "trip", %n : tile<i32> unsigned schedule {event = 2}
  // CHECK: trace.end "trip" schedule {event = 3, begin_event = 2}
  // CHECK-NEXT: break
  // CHECK: trace.end "trip" schedule {event = 4, begin_event = 2}
  // CHECK-NEXT: continue
  // CHECK: trace.end "all" schedule {event = 5, begin_event = 1}
  // CHECK-NEXT: return
  // BARE: trace.begin "trip" schedule
  entry @own_events(%flag: tile<i1>, %n: tile<i32>) {
    trace.begin "all"
    loop {
      trace.begin "trip", %n : tile<i32> unsigned
      if %flag { break }
    }
  }

  // Numbers run on through the module, and a kernel without events gets ranges.
  // CHECK-LABEL: @no_events
  // CHECK-NEXT: trace.begin "kernel instrument.mlir:[[@LINE+6]]" schedule {event = 6}
  // CHECK-NEXT: trace.begin "loop instrument.mlir:[[@LINE+6]]" schedule {event = 7}
  // CHECK: trace.end "loop instrument.mlir:[[@LINE+5]]"
  // CHECK-NEXT: trace.begin "epilogue instrument.mlir:[[@LINE+5]]"
  // CHECK-NEXT: store_ptr_tko
  // CHECK-NEXT: trace.end "epilogue
  entry @no_events(%p: tile<ptr<i32>>, %n: tile<i32>) {
    loop { break }
    %t = store_ptr_tko weak %p, %n : tile<ptr<i32>>, tile<i32> -> token
  }
}
