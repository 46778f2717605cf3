// Types that are not well formed.
// RUN: tile-opt %s --allow-test-ops --split-input-file --verify-diagnostics

// expected-error @below {{a fixed power of two}}
testing$func @f(%a: tile<3xf32>) {}

// -----

// expected-error @below {{a fixed power of two}}
testing$func @f(%a: tile<?xf32>) {}

// -----

// expected-error @below {{at most 16777216 elements}}
testing$func @f(%a: tile<8192x4096xf32>) {}

// -----

// expected-error @below {{whole bytes}}
testing$func @f(%a: tile<f4E2M1FN>) {}

// -----

// expected-error @below {{numbers or pointers}}
testing$func @f(%a: tile<token>) {}

// -----

// expected-error @below {{must point to a number}}
testing$func @f(%a: tile<ptr<ptr<f32>>>) {}

// -----

// expected-error @below {{sizes must be positive}}
testing$func @f(%a: tensor_view<0xf32, strides=[1]>) {}

// -----

// expected-error @below {{strides for each of 2 dimensions, found 1}}
testing$func @f(%a: tensor_view<4x4xf32, strides=[1]>) {}

// -----

// expected-error @below {{the rank of the tensor_view}}
testing$func @f(%a: partition_view<tile=(4x4), tensor_view<8xf32, strides=[1]>>) {}

// -----

// expected-error @below {{each dimension of the tensor_view once}}
testing$func @f(%a: partition_view<tile=(4), tensor_view<8xf32, strides=[1]>, dim_map=[1]>) {}

// -----

// expected-error @below {{only be padded with zero}}
testing$func @f(%a: partition_view<tile=(4), padding_value = nan, tensor_view<8xi32, strides=[1]>>) {}

// -----

// expected-error @below {{sparse_dim must be a dimension}}
testing$func @f(%a: gather_scatter_view<tile=(4), tensor_view<8xf32, strides=[1]>, sparse_dim=1>) {}

// -----

// expected-error @below {{at most 24 dimensions}}
testing$func @f(%a: tile<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) {}
