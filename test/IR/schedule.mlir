// What passes add is verified too, since tile-opt reads it.
// RUN: tile-opt %s --split-input-file --verify-diagnostics

entry @k(%p: tile<ptr<f16>>) {
  // expected-error @below {{expected ')', found 'length'}}
  %a, %t = tile.load %p, axis(start = %p, length = %p) : tile<32xf16>, token
}

// -----

entry @k(%p: tile<ptr<f16>>) {
  // expected-error @below {{'tile.load' expects 8 operands for 1 axes, found 5}}
  %a, %t = tile.load %p {axes = [0]} : tile<32xf16>, token
}

// -----

entry @k(%p: tile<ptr<f16>>, %n: tile<i64>) {
  // expected-error @below {{expects axis 0 to be a dimension of tile<32xf16> or -1, found 1}}
  %a, %t = tile.load %p, axis(start = %n, stride = %n) {axes = [1]} : tile<32xf16>, token
}

// -----

entry @k(%p: tile<ptr<f16>>, %n: tile<i64>) {
  // expected-error @below {{expects the start, size and stride of axis 0 to be tile<i64>}}
  %a, %t = tile.load %p, axis(start = %n, stride = %p) {axes = [0]} : tile<32xf16>, token
}

// -----

entry @k(%p: tile<ptr<f16>>) {
  %mask = constant <i1: 1> : tile<8xi1>
  // expected-error @below {{expects operand 1 to broadcast to tile<32xf16>, found tile<8xi1>}}
  %a, %t = tile.load %p, mask = %mask : tile<32xf16>, token
}

// -----

entry @k(%n: tile<i32>) {
  // expected-error @below {{'tile.release' expects operand 0 to be a ring, found tile<i32>}}
  tile.release %n, %n
}

// -----

entry @k() {
  // expected-error @below {{expects a layout with one offset for each element of shared<4xf16>}}
  %b = tile.buffer : shared<4xf16> in layout<offsets = [1, 1]>
}

// -----

entry @k() {
  // expected-error @below {{has a layout that does not deal out the elements of tile<64xi32>}}
  %x = iota : tile<64xi32> in layout<registers = [], lanes = [1, 2, 4, 8, 16], warps = []>
}

// -----

entry @k() {
  %x = iota : tile<32xi32>
  // expected-error @below {{expects its operand and its result to be laid out over the same threads}}
  %y = tile.convert_layout %x : tile<32xi32> in layout<registers = [], lanes = [1, 2, 4, 8, 16], warps = []>
}

// -----

// expected-error @below {{expects warps to be a power of two from 1 to 32, found 3}}
entry @k() schedule {warps = 3} {
}

// -----

// expected-error @below {{'entry' cannot pass on ring}}
entry @k(%ring: ring) {
}

// -----

entry @k() {
  %b = tile.buffer : shared<2x4xf32> in layout<offsets = [1, 2, 4]>
  %sum = constant <f32: 0.0> : tile<2x4xf32>
  // expected-error @below {{expects shared<2x4xf32> times shared<2x4xf32> to have the shape of tile<2x4xf32>}}
  %c = tile.mma %b, %b, %sum {instruction = "fma"} : tile<2x4xf32>
}

// -----

entry @k() {
  // expected-error @below {{'tile.warp_roles' expects 2 regions, found 1}}
  tile.warp_roles {
    yield
  }
}
