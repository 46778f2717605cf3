// RUN: tile-opt %s --split-input-file --verify-diagnostics | FileCheck %s
// CHECK: trace.begin "a name of exactly thirty-two byt"
// CHECK-NEXT: trace.mark "signed", %i : tile<i32>{{$}}
// CHECK-NEXT: trace.mark "count", %i : tile<i32> unsigned
// CHECK-NEXT: trace.end "a name of exactly thirty-two byt", %x : tile<f32>
entry @k(%i: tile<i32>, %x: tile<f32>) {
  trace.begin "a name of exactly thirty-two byt"
  trace.mark "signed", %i : tile<i32>
  trace.mark "count", %i : tile<i32> unsigned
  trace.end "a name of exactly thirty-two byt", %x : tile<f32>
}

// -----
entry @k() {
  // expected-error @below {{expected an event's name to have 1 to 32 bytes, found 33}}
  trace.mark "éééééééééééééééé!"
}

// -----
entry @k() {
  // expected-error @below {{expected an event's name to have 1 to 32 bytes, found 0}}
  trace.mark ""
}

// -----
entry @k() {
  // expected-error @below {{expected an event's name to be UTF-8 without a null character}}
  trace.mark "\C3("
}

// -----
entry @k() {
  // expected-error @below {{expected an event's name to be UTF-8 without a null character}}
  trace.mark "a\00b"
}

// -----
entry @k(%wide: tile<i64>) {
  // expected-error @below {{expects its payload to be tile<i32> or tile<f32>, found tile<i64>}}
  trace.mark "m", %wide : tile<i64>
}

// -----
entry @k(%x: tile<f32>) {
  // expected-error @below {{can be unsigned only with a payload of i32}}
  trace.mark "m", %x : tile<f32> unsigned
}

// -----
entry @k() {
  // expected-error @below {{ends "a", but no range is open}}
  trace.end "a"
}

// -----
entry @k() {
  trace.begin "a"
  // expected-note @below {{that range begins here}}
  trace.begin "b"
  // expected-error @below {{ends "a", but the innermost open range is "b"}}
  trace.end "a"
}

// -----
entry @k(%flag: tile<i1>) {
  // expected-note @below {{that range begins here}}
  trace.begin "a"
  if %flag {
    // expected-error @below {{ends "a" in an inner region, from which control comes back}}
    trace.end "a"
  }
}

// -----
entry @k() {
  // expected-note @below {{that range begins here}}
  trace.begin "a"
  loop {
    // expected-error @below {{ends "a" in an inner region, from which control comes back}}
    trace.end "a"
    break
  }
}
