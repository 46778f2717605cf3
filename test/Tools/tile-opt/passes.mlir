// RUN: tile-opt --list-passes | FileCheck %s --check-prefix=LIST
// LIST: {{^}}dce {{ *[A-Z]}}

// RUN: tile-opt %s -passes=cse,dce --print-after-all --time-passes -o %t 2>&1 | FileCheck %s
// CHECK:      {{[0-9.]+}} ms cse
// CHECK-NEXT: // After cse
// CHECK:      %unused = negi
// CHECK:      {{[0-9.]+}} ms dce
// CHECK-NEXT: // After dce
// CHECK-NOT:  negi

// RUN: not tile-opt %s -passes=nonsense 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: {{.*}}nonsense
entry @k(%i: tile<i32>) {
  %unused = negi %i : tile<i32>
}
