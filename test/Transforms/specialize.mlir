// RUN: tile-opt %s -passes=specialize | FileCheck %s --check-prefixes CHECK,DEFAULT
// RUN: tile-opt %s -passes='specialize{N=8,T=bf16,SCALE=-3,ON=false,ORDER=[0,1]},cse' | FileCheck %s --check-prefixes CHECK,GIVEN

// A module with parameters prints with them, and parses back.
// RUN: tile-opt %s -o %t.once && tile-opt %t.once | diff %t.once - && FileCheck %s --check-prefix KEPT < %t.once
// RUN: tile-opt %s -passes=specialize -o %t.direct && tile-opt %t.once -passes=specialize | diff %t.direct -
// KEPT: param $N : int = 4 tune [4, 8]
// KEPT: tile<$N x $SHAPE.rest[1] x $T>

// Afterwards it is standard.
// RUN: tile-opt %s -passes=specialize --emit-bytecode -o %t.bc && tile-opt %t.bc | FileCheck %s --check-prefix DEFAULT

// CHECK-NOT: param
cuda_tile.module @m {
  param $N : int = 4 tune [4, 8]
  param $T : type = f16
  param $SCALE : float = 0.5
  param $ON : bool = true
  param $ORDER : list = [1, 0]
  param $SHAPE : map = {rest = [1, 2], hints = {occupancy = 2}}

  // DEFAULT: entry @k({{.*}}: tile<ptr<f16>>) optimization_hints=<sm_90 = {occupancy = 2}>
  entry @k(%p$N: tile<ptr<$T>>) optimization_hints=<sm_90 = $SHAPE.hints> {
    // DEFAULT: constant <f16: 5.000000e-01> : tile<4x2xf16>
    // GIVEN: constant <bf16: -3.000000e+00> : tile<8x2xbf16>
    %a = constant <$T: $SCALE> : tile<$N x $SHAPE.rest[1] x $T>
    // DEFAULT: constant <i1: true>
    // GIVEN: constant <i1: false>
    %on = constant <i1: $ON> : tile<i1>
    // DEFAULT: permute {{.*}} [1, 0]
    // GIVEN: permute {{.*}} [0, 1]
    %square = constant <i32: $N> : tile<$N x $N x i32>
    %b = permute %square $ORDER : tile<$N x $N x i32> -> tile<$N x $N x i32>
    // Names and strings are left alone.
    // CHECK: assert %on, "costs $N"
    assert %on, "costs $N" : tile<i1>
  }
}
