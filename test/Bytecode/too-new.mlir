// What a version cannot hold is an error at the op.
// RUN: tile-opt %s --emit-bytecode=13.1 --split-input-file --verify-diagnostics -o %t

entry @k(%x: tile<f32>) {
  // expected-error @below {{'atan2' needs bytecode 13.2, and this is 13.1}}
  %r = atan2 %x, %x : tile<f32>
}

// -----

entry @k(%x: tile<f32>) {
  // expected-error @below {{rounding_mode on 'exp' needs bytecode 13.3}}
  %r = exp %x rounding<approx> : tile<f32>
}

// -----

entry @k(%x: tile<f32>) {
  // expected-error @below {{saturating on 'ftoi' needs bytecode 13.4}}
  %r = ftoi %x signed saturating : tile<f32> -> tile<i8>
}

// -----

entry @k(%x: tile<f32>) {
  // expected-error @below {{on 'ftof' needs bytecode 13.4}}
  %r = ftof %x rounding<zero> : tile<f32> -> tile<f16>
}

// -----

entry @k(%x: tile<f32>) {
  // expected-error @below {{the type f4E2M1FN needs bytecode 13.3}}
  %r = constant <f4E2M1FN: 1.0> : tile<2xf4E2M1FN>
}

// -----

entry @k(%x: tile<f32>) {
  %t = make_token : token
  // expected-error @below {{a token on 'print_tko' needs bytecode 13.2}}
  print_tko "." token=%t -> token
}

// -----

entry @k(%x: tile<f32>) {
  // expected-error @below {{'return' in a loop needs bytecode 13.4}}
  loop { return }
}

// -----

entry @k(%x: tile<f32>) {
  // expected-error @below {{bytecode cannot hold 'tile.reinterpret'}}
  %r = tile.reinterpret %x : tile<f32>
}

// -----

entry @k(%x: tile<f32>) {
  // expected-error @below {{bytecode cannot hold warps on 'negf'}}
  %r = negf %x : tile<f32> schedule {warps = 4}
}

// -----

// expected-error @below {{the hint key 'default' needs bytecode 13.3}}
entry @k() optimization_hints=<default = {occupancy = 2}> {
}

// -----

// expected-error @below {{the pointer attribute 'unicast' needs bytecode 13.5}}
entry @k(%p: tile<ptr<f32, <unicast>>>) {
}
