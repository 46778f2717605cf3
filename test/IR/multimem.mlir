// RUN: tile-opt %s --allow-test-ops --split-input-file --verify-diagnostics

!view = partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<4xf32>) {
  // expected-error @below {{expects a view of a multicast tensor}}
  %r, %t = multimem_load_reduce_view_tko weak %v[%i] : !view, tile<i32> -> tile<4xf32>, token
}

// -----

!view = partition_view<tile=(4), tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<unicast>>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<4xf32>) {
  // expected-error @below {{expects a view of a multicast tensor}}
  %t = multimem_store_view_tko weak %v, %x[%i] : !view, tile<4xf32>, tile<i32> -> token
}

// -----

!view = strided_view<tile=(4), traversal_strides=[1], tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<multicast>>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<4xf32>) {
  // expected-error @below {{expects a partition_view, found strided_view}}
  %t = multimem_reduce_view_tko relaxed sys %v, %x[%i] : !view, tile<4xf32>, tile<i32> -> token
}

// -----

!view = partition_view<tile=(4), tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<multicast>>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<2xf32>) {
  // expected-error @below {{expects its data to be tile<4xf32>, found tile<2xf32>}}
  %t = multimem_store_view_tko weak %v, %x[%i] : !view, tile<2xf32>, tile<i32> -> token
}

// -----

!view = partition_view<tile=(4), tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<multicast>>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<4xf32>) {
  // expected-error @below {{expects inbounds for each of 1 dimensions, found 2}}
  %r, %t = multimem_load_reduce_view_tko weak %v[%i] inbounds = [true, true] : !view, tile<i32> -> tile<4xf32>, token
}

// -----

!view = partition_view<tile=(4), tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<multicast>>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<4xf32>) {
  // expected-error @below {{needs a scope when it is acquire}}
  %r, %t = multimem_load_reduce_view_tko acquire %v[%i] : !view, tile<i32> -> tile<4xf32>, token
}

// -----

!view = partition_view<tile=(4), tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<multicast>>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<4xf32>) {
  // expected-error @below {{to be relaxed or release, found weak}}
  %t = multimem_reduce_view_tko weak sys %v, %x[%i] : !view, tile<4xf32>, tile<i32> -> token
}

// -----

!view = partition_view<tile=(4), tensor_view<8xi8, strides=[1], #cuda_tile.ptr_attr<multicast>>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<4xi8>) {
  // expected-error @below {{expects i32, i64, f16, bf16, f32 or f64, found i8}}
  %t = multimem_store_view_tko weak %v, %x[%i] : !view, tile<4xi8>, tile<i32> -> token
}

// -----

!view = partition_view<tile=(4), tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<multicast>>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<4xf32>) {
  // expected-error @below {{with min expects i32, i64, f16 or bf16, found f32}}
  %r, %t = multimem_load_reduce_view_tko weak %v[%i] attributes {reduction = #cuda_tile.multimem_reduction_kind<min>} : !view, tile<i32> -> tile<4xf32>, token
}

// -----

!view = partition_view<tile=(4), tensor_view<8xf16, strides=[1], #cuda_tile.ptr_attr<multicast>>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<4xf32>) {
  // expected-error @below {{with umax expects i32 or i64, found f16}}
  %r, %t = multimem_load_reduce_view_tko weak %v[%i] attributes {reduction = #cuda_tile.multimem_reduction_kind<umax>} : !view, tile<i32> -> tile<4xf16>, token
}

// -----

!view = partition_view<tile=(4), tensor_view<8xbf16, strides=[1], #cuda_tile.ptr_attr<multicast>>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<4xbf16>) {
  // expected-error @below {{with max expects i32 or i64, found bf16}}
  %t = multimem_reduce_view_tko relaxed sys %v, %x[%i] attributes {reduction = #cuda_tile.multimem_reduction_kind<max>} : !view, tile<4xbf16>, tile<i32> -> token
}

// -----

!view = partition_view<tile=(4), tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<multicast>>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<4xf32>) {
  // expected-error @below {{expected add, min, max, and, or, xor, umin or umax}}
  %t = multimem_reduce_view_tko relaxed sys %v, %x[%i] attributes {reduction = #cuda_tile.multimem_reduction_kind<addf>} : !view, tile<4xf32>, tile<i32> -> token
}

// -----

!view = partition_view<tile=(4), tensor_view<8xf16, strides=[?], #cuda_tile.ptr_attr<multicast>>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<4xf32>) {
  // expected-error @below {{moves f16 in pairs}}
  %r, %t = multimem_load_reduce_view_tko weak %v[%i] : !view, tile<i32> -> tile<4xf16>, token
}

// -----

!view = partition_view<tile=(1), tensor_view<8xbf16, strides=[1], #cuda_tile.ptr_attr<multicast>>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<4xf32>) {
  // expected-error @below {{moves bf16 in pairs}}
  %r, %t = multimem_load_reduce_view_tko weak %v[%i] : !view, tile<i32> -> tile<1xbf16>, token
}

// -----

!view = partition_view<tile=(4), tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<multicast>>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<4xf32>) {
  // expected-error @below {{'load_view_tko' cannot access multicast memory}}
  %r, %t = load_view_tko weak %v[%i] : !view, tile<i32> -> tile<4xf32>, token
}

// -----

!view = partition_view<tile=(4), tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<multicast>>>
testing$func @f(%v: !view, %i: tile<i32>, %x: tile<4xf32>) {
  // expected-error @below {{'atomic_red_view_tko' cannot access multicast memory}}
  %t = atomic_red_view_tko relaxed device %v[%i], addf, %x : tile<4xf32>, !view, tile<i32> -> token
}

// -----

testing$func @f(%p: tile<ptr<f32, <multicast>>>, %x: tile<f32>) {
  // expected-error @below {{'store_ptr_tko' cannot access multicast memory}}
  %t = store_ptr_tko weak %p, %x : tile<ptr<f32, <multicast>>>, tile<f32> -> token
}

// -----

testing$func @f(%p: tile<ptr<f32, <multicast>>>) {
  // expected-error @below {{expects one pointer attribute on its base and its result}}
  %v = make_tensor_view %p, shape = [8], strides = [1] : tensor_view<8xf32, strides=[1]>
}

// -----

testing$func @f(%p: tile<ptr<f32>>) {
  // expected-error @below {{expected the type of %p, which is tile<ptr<f32>>}}
  %v = make_tensor_view %p, shape = [8], strides = [1] : tile<ptr<f32, <unicast>>> -> tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<unicast>>
}

// -----

testing$func @f(%p: tile<ptr<f32>>) {
  // expected-error @below {{expected none, unicast or multicast}}
  %q = ptr_to_ptr %p : tile<ptr<f32>> -> tile<ptr<f32, <broadcast>>>
}
