// RUN: tile-opt %s --passes=strip-trace | FileCheck %s
// RUN: not tile-opt %s --emit-bytecode -o %t.tileirbc 2>&1 | FileCheck %s --check-prefix REFUSED
// RUN: tile-opt %s --passes=strip-extensions --emit-bytecode | tile-opt - | FileCheck %s
cuda_tile.module @m {
  // What only a payload needs goes with it. Other dead code is left for dce, as it would be without the events.
  // CHECK: entry
  // CHECK-NEXT: subi
  // CHECK-NEXT: addi
  // CHECK-NEXT: store_ptr_tko
  // CHECK-NEXT: return
  entry @k(%p: tile<ptr<i32>>, %n: tile<i32>) {
    %dead = subi %n, %n : tile<i32>
    %loaded, %t = load_ptr_tko weak %p : tile<ptr<i32>> -> tile<i32>, token
    %sum = addi %n, %n : tile<i32>
    %payload = muli %loaded, %sum : tile<i32>
    // REFUSED: :[[@LINE+1]]:5: error: bytecode cannot hold a trace event; the pass 'strip-extensions' removes it
    trace.mark "product", %payload : tile<i32>
    %u = store_ptr_tko weak %p, %sum : tile<ptr<i32>>, tile<i32> -> token
  }
}
