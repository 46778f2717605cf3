// Host functions print as they are written here, and that reads back the same.
// RUN: tile-opt %s | FileCheck %s --match-full-lines
// RUN: tile-opt %s -o %t && tile-opt %t | diff - %t

cuda_tile.module @test {
  // CHECK:      host.func @main(%n: i32, %x: tensor<f16[M, N], strides=[S, 1]>, %b: optional tensor<i1[]>, %y: out tensor<f32[2 * M + %n]>, %e: bf16) {
  // CHECK-NEXT:   host.let A = cdiv(M, 128) - mod(N, 3) / min(1, max(2, S))
  // CHECK-NEXT:   host.alloc %t: tensor<f16[A, shape(%x, 1), stride(%x, 0)]>
  // CHECK-NEXT:   host.require A > 0
  // CHECK-NEXT:   host.require A != 1, "a \22reason\22"
  // CHECK-NEXT:   host.for I in (0 to M) {
  // CHECK-NEXT:     host.for J in (I to -1, step A) {
  // CHECK-NEXT:       host.launch @k grid(I, J, 2) (%t, %e, 1)
  // CHECK-NEXT:     }
  // CHECK-NEXT:   }
  // CHECK-NEXT:   host.if present(%b) {
  // CHECK-NEXT:     host.let I = 1
  // CHECK-NEXT:   } else {
  // CHECK-NEXT:     host.call @"odd name"(%y, -2.500000e+00)
  // CHECK-NEXT:   }
  // CHECK-NEXT: }
  host.func @main(%n: i32, %x: tensor<f16[M, N], strides = [S, 1]>, %b: optional tensor<i1[]>,
                  %y: out tensor<f32[2*M+%n]>, %e: bf16) {
    host.let A = cdiv(M, 128) - mod(N, 3) / min(1, max(2, S))
    host.alloc %t: tensor<f16[A, shape(%x, 1), stride(%x, 0)]>
    host.require A > 0
    host.require A != 1, "a \"reason\""
    host.for I in (0 to M, step 1) {
      host.for J in (I to -1, step A) {
        host.launch @k grid(I, J, 2) (%t, %e, true)
      }
    }
    host.if present(%b) {
      host.let I = 1
    } else {
      host.call @"odd name"(%y, -2.5)
    }
  }

  entry @k(%p: tile<ptr<f16>>, %p.shape2: tile<i32>, %e: tile<bf16>, %flag: tile<i1>) {}

  // Parentheses stay only where they matter. An operator's name is free for a symbol.
  // CHECK-NEXT: host.func private @"odd name"(%y: out tensor<f32[min]>, %f: f64) {
  // CHECK-NEXT:   host.let A = 1 - 2 - (3 - 4) * (5 / (6 * 7))
  // CHECK-NEXT:   host.let B = (1 < 2) == (3 >= min) or not 4 <= 5 and (not 6) + 7
  // CHECK-NEXT:   host.let C = (1 or 2) and select(A, 0 - min(min, B), -9223372036854775808) - -16
  // CHECK-NEXT:   host.launch @nothing()
  host.func private @"odd name"(%y: out tensor<f32[min]>, %f: f64) {
    host.let A = (1 - 2) - (3 - 4) * (5 / (6 * 7))
    host.let B = ((1 < 2) == (3 >= min)) or ((not (4 <= 5)) and ((not 6) + 7))
    host.let C = (1 or 2) and select(A, -min(min, B), -9223372036854775808) - -0x10
    host.launch @nothing()
  }

  entry @nothing() {}
}
