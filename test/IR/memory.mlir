// What the verifier refuses in accesses, views, globals and printing.
// RUN: tile-opt %s --allow-test-ops --split-input-file --verify-diagnostics

testing$func @f(%p: tile<ptr<f32>>, %x: tile<f32>) {
  // expected-error @below {{its data to be tile<f32>, found tile<i32>}}
  %r, %t = load_ptr_tko weak %p : tile<ptr<f32>> -> tile<i32>, token
}

// -----

testing$func @f(%p: tile<ptr<f32>>, %x: tile<f32>) {
  // expected-error @below {{takes no scope when it is weak}}
  %r, %t = load_ptr_tko weak device %p : tile<ptr<f32>> -> tile<f32>, token
}

// -----

testing$func @f(%p: tile<ptr<f32>>, %x: tile<f32>) {
  // expected-error @below {{needs a scope when it is release}}
  %t = store_ptr_tko release %p, %x : tile<ptr<f32>>, tile<f32> -> token
}

// -----

testing$func @f(%p: tile<ptr<f32>>, %x: tile<f32>) {
  // expected-error @below {{weak, relaxed or release, found acquire}}
  %t = store_ptr_tko acquire sys %p, %x : tile<ptr<f32>>, tile<f32> -> token
}

// -----

testing$func @f(%p: tile<ptr<f32>>, %x: tile<f32>) {
  // expected-error @below {{with max expects i32 or i64, found f32}}
  %r, %t = atomic_rmw_tko relaxed sys %p, max, %x : tile<ptr<f32>>, tile<f32> -> tile<f32>, token
}

// -----

testing$func @f(%v: partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, %i: tile<4xi32>) {
  // expected-error @below {{an index of rank 0}}
  %r, %t = load_view_tko weak %v[%i] : partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, tile<4xi32> -> tile<4xf32>, token
}

// -----

testing$func @f(%v: partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, %i: tile<i32>) {
  // expected-error @below {{inbounds for each of 1 dimensions, found 2}}
  %r, %t = load_view_tko weak %v[%i] inbounds = [true, true] : partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, tile<i32> -> tile<4xf32>, token
}

// -----

testing$func @f(%v: partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, %i: tile<i32>, %x: tile<4xf32>) {
  // expected-error @below {{tl_blk or device}}
  %t = atomic_red_view_tko relaxed sys %v[%i], addf, %x : tile<4xf32>, partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, tile<i32> -> token
}

// -----

testing$func @f(%p: tile<ptr<f16>>) {
  // expected-error @below {{a pointer to f32}}
  %v = make_tensor_view %p, shape = [8], strides = [1] : tensor_view<8xf32, strides=[1]>
}

// -----

testing$func @f(%p: tile<ptr<f32>>, %x: tile<f32>) {
  // expected-error @below {{expects the shape of}}
  %v = make_tensor_view %p, shape = [4], strides = [1] : tensor_view<8xf32, strides=[1]>
}

// -----

testing$func @f(%v: tensor_view<8xf32, strides=[1]>) {
  // expected-error @below {{to give a strided_view}}
  %w = make_strided_view %v : partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>
}

// -----

testing$func @f() {
  // expected-error @below {{at least 4, found 2}}
  %p = alloca num_elem = 4, alignment = 2 : tile<ptr<f32>>
}

// -----

testing$func @f() {
  // expected-error @below {{the name of a global, found @f}}
  %p = get_global @f : tile<ptr<f32>>
}

// -----

// expected-error @below {{a tile of rank 1}}
global @g <f32: 0.0> : tile<2x2xf32>

// -----

testing$func @f(%t: token) {
  // expected-error @below {{at least 2 tokens}}
  %u = join_tokens %t : token
}

// -----

testing$func @f(%p: tile<ptr<f32>>, %x: tile<f32>) {
  // expected-error @below {{2 conversions, found 1}}
  %t = print_tko "%f %% %f", %x : tile<f32> -> token
}
