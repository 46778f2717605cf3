// RUN: tile-opt %s --split-input-file --verify-diagnostics | FileCheck %s
// RUN: not tile-opt %s --split-input-file 2>&1 | FileCheck %s --check-prefix=ERRORS

// -----

// CHECK: entry @first
entry @first() {}

// -----

// ERRORS: split-input.mlir:[[@LINE+1]]:14: error: unknown op 'here'
entry @k() { here } // expected-error {{unknown op}}

// -----

// ERRORS: split-input.mlir:[[@LINE+1]]:14: error: unknown op 'above'
entry @k() { above }
// expected-error @above {{'above'}}

// -----

// expected-error @+2 {{'later'}}

entry @k() { later }

// -----

// CHECK: {{^// -----}}
// CHECK: entry @last
entry @last() {}
