// RUN: tile-opt %s --split-input-file --verify-diagnostics

host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{B is not defined here}}
  host.let A = B
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{A is not defined here}}
  host.let A = A
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  host.for I in (0 to 2) {}
  // expected-error @below {{I is not defined here}}
  host.let A = I
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{N is already defined}}
  host.let N = 1
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{expected a name such as N, found '%a'}}
  host.let %a = 1
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{expected an expression, found 'and'}}
  host.let A = and
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{comparisons do not chain}}
  host.require 1 < N < 3
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{expected a signed 64-bit integer}}
  host.let A = 9223372036854775808
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{expected an integer, but %x is a tensor}}
  host.let A = %x + 1
}

// -----
entry @k(%p: tile<ptr<f32>>, %n: tile<i32>, %scale: tile<f32>) {}
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{a float can only be passed on}}
  host.launch @k grid(1) (%x, N, %f * 2)
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{expected a tensor, but N is a number}}
  host.if present(N) {}
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{expected a dimension of %x, which is of rank 1}}
  host.let A = shape(%x, 1)
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{a temporary is contiguous}}
  host.alloc %t: tensor<f32[N], strides=[2]>
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{'else' must follow the block of a 'host.if'}}
  else {}
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{expected host.launch, host.call,}}
  %t = make_token : token
}

// -----
entry @k(%p: tile<ptr<f32>>, %n: tile<i32>, %scale: tile<f32>) {}
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{expected a grid of 1 to 3 sizes, found 4}}
  host.launch @k grid(1, 1, 1, 1) (%x, N, %f)
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{there is no entry @missing}}
  host.launch @missing grid(1) ()
}

// -----
entry @k(%p: tile<ptr<f32>>, %n: tile<i32>, %scale: tile<f32>) {}
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{there is no host function @k; an entry takes 'host.launch'}}
  host.call @k(%x, N, %f)
}

// -----
entry @k(%p: tile<ptr<f32>>, %n: tile<i32>, %scale: tile<f32>) {}
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{expected an argument for %scale of @k}}
  host.launch @k grid(1) (%x, N)
}

// -----
entry @k(%p: tile<ptr<f32>>, %n: tile<i32>, %scale: tile<f32>) {}
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{@k takes 3 arguments, found 4}}
  host.launch @k grid(1) (%x, N, %f, 1)
}

// -----
entry @k(%p: tile<ptr<f32>>, %n: tile<i32>, %scale: tile<f32>) {}
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{expected a tensor of f32 for %p of @k, found an integer}}
  host.launch @k grid(1) (N, N, %f)
}

// -----
entry @k(%p: tile<ptr<f32>>, %n: tile<i32>, %scale: tile<f32>) {}
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{expected an integer for %n of @k, found an f32}}
  host.launch @k grid(1) (%x, %f, %f)
}

// -----
entry @k(%p: tile<ptr<f32>>, %n: tile<i32>, %scale: tile<f32>) {}
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{expected an f32 for %scale of @k, found an integer}}
  host.launch @k grid(1) (%x, N, N)
}

// -----
entry @k(%p: tile<ptr<f32>>, %n: tile<i32>, %scale: tile<f32>) {}
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  host.alloc %t: tensor<f16[N]>
  // expected-error @below {{expected a tensor of f32 for %p of @k, found a tensor of f16 of rank 1}}
  host.launch @k grid(1) (%t, N, 1.0)
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  host.alloc %t: tensor<f32[]>
  // expected-error @below {{expected a tensor of f32 of rank 1 for %x of @main, found a tensor of f32 of rank 0}}
  host.call @main(%t, 1)
}

// -----
host.func @main(%x: tensor<f32[N]>, %f: f32) {
  // expected-error @below {{this call makes @main call itself}}
  host.call @main(%x, %f)
}

// -----
// expected-error @below {{no tensor gives N: it must be a whole size or stride of one}}
host.func @f(%x: tensor<f32[2 * N]>) {}

// -----
// expected-error @below {{expected strides for each of 2 dimensions, found 1}}
host.func @f(%x: tensor<f32[M, N], strides=[1]>) {}

// -----
// expected-error @below {{expected at most 8 dimensions, found 9}}
host.func @f(%x: tensor<f32[1, 1, 1, 1, 1, 1, 1, 1, 1]>) {}

// -----
// expected-error @below {{expected a tensor, or a type such as i32, found tile<i32>}}
host.func @f(%n: tile<i32>) {}

// -----
// expected-error @below {{a tensor of f32 serves a pointer to tf32}}
host.func @f(%x: tensor<tf32[N]>) {}

// -----
// expected-error @below {{expected text that is not empty and has no zero byte}}
host.func @"a\00b"() {}

// -----
entry @f() {}
// expected-error @below {{'host.func' defines @f again}}
host.func @f() {}

// -----
host.func @f() {}
// expected-error @below {{'host.func' defines @f again}}
host.func @f() {}

// -----
// expected-error @below {{'host.launch' is out of place}}
entry @k() { host.launch @k grid(1) () }

// -----
host.func @a() { host.if 0 { host.call @b() } }
// expected-error @below {{this call makes @a call itself}}
host.func private @b() { host.call @a() }

// -----
host.func private @g(%y: out tensor<f32[]>) {}
// expected-error @below {{%x is optional, and so cannot be the output %y of @g}}
host.func @f(%x: optional tensor<f32[]>) { host.call @g(%x) }

// -----
entry @k(%p: tile<ptr<f32>>, %p.stride1: tile<i32>) {}
// expected-error @below {{@k takes %p.stride1, but %x is of rank 1}}
host.func @f(%x: tensor<f32[N]>) { host.launch @k grid(1) (%x) }

// -----
entry @k(%p: tile<ptr<f32>>, %p.shape0: tile<i32>) {}
// expected-error @below {{@k takes 1 argument besides the sizes and strides that it names, found 2}}
host.func @f(%x: tensor<f32[N]>) { host.launch @k grid(1) (%x, N) }

// -----
entry @k(%n: tile<i32>) {}
// expected-error @below {{expected a tensor in array(...)}}
host.func @f(%x: tensor<f32[N]>) { host.launch @k grid(1) (array(N)) }

// -----
// expected-error @below {{expected 'zeros'}}
host.func @f() { host.alloc %t: tensor<f32[4]> = ones }
