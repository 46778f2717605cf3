// Common work that has a much cheaper form than the general one.
// RUN: tile-llc %s | FileCheck %s
!bytes_tensor = tensor_view<1024xi8, strides=[1]>
!floats_tensor = tensor_view<1024xf32, strides=[1]>
!bytes = partition_view<tile=(1024), !bytes_tensor>
!floats = partition_view<tile=(1024), !floats_tensor>
cuda_tile.module @m {
  // CHECK-LABEL: .entry packed_casts(
  // CHECK-NOT: cvt.rn.f32
  // CHECK-COUNT-4: cvt.rn.satfinite.e5m2x2.f32
  // CHECK-NOT: cvt.rn
  entry @packed_casts(%base: tile<ptr<i8>>, %i: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<i8>>
    %tensor = make_tensor_view %p, shape = [1024], strides = [1] : !bytes_tensor
    %tiles = make_partition_view %tensor : !bytes
    %x, %t = load_view_tko weak %tiles[%i] : !bytes, tile<i32> -> tile<1024xi8>, token
    %wide = itof %x signed : tile<1024xi8> -> tile<1024xf32>
    %narrow = ftof %wide : tile<1024xf32> -> tile<1024xf8E5M2>
    %y = bitcast %narrow : tile<1024xf8E5M2> -> tile<1024xi8>
    store_view_tko weak %y, %tiles[%i] token = %t : tile<1024xi8>, !bytes, tile<i32> -> token
  }

  // CHECK-LABEL: .entry nibble_squared(
  // CHECK-NOT: {{cvt.rz|f64|pow|lg2}}
  // CHECK: cvt.rn.bf16.f32
  // CHECK-NOT: {{cvt.rz|f64|pow|lg2}}
  entry @nibble_squared(%p: tile<ptr<bf16>>, %word: tile<i32>) {
    %mask = constant <i32: 15> : tile<i32>
    %two = constant <bf16: 2.0> : tile<bf16>
    %nibble = andi %word, %mask : tile<i32>
    %x = itof %nibble signed : tile<i32> -> tile<bf16>
    %square = fpowf %x, %two : tile<bf16>
    store_ptr_tko weak %p, %square : tile<ptr<bf16>>, tile<bf16> -> token
  }

  // A thread's eight elements lie in one group.
  // CHECK-LABEL: .entry shared_scales(
  // CHECK: ld.global.b32
  // CHECK-NOT: ld.global
  entry @shared_scales(%p: tile<ptr<f32>>, %base: tile<ptr<f32>>, %i: tile<i32>) {
    %q = assume div_by<16>, %base : tile<ptr<f32>>
    %tensor = make_tensor_view %q, shape = [1024], strides = [1] : !floats_tensor
    %tiles = make_partition_view %tensor : !floats
    %lanes = iota : tile<1024xi32>
    %size = constant <i32: 256> : tile<1024xi32>
    %groups = divi %lanes, %size signed : tile<1024xi32>
    %single = reshape %p : tile<ptr<f32>> -> tile<1xptr<f32>>
    %bases = broadcast %single : tile<1xptr<f32>> -> tile<1024xptr<f32>>
    %places = offset %bases, %groups : tile<1024xptr<f32>>, tile<1024xi32> -> tile<1024xptr<f32>>
    %scales, %t = load_ptr_tko weak %places : tile<1024xptr<f32>> -> tile<1024xf32>, token
    store_view_tko weak %scales, %tiles[%i] : tile<1024xf32>, !floats, tile<i32> -> token
  }

  // A mask of two comparisons chooses once for each of a thread's eight elements.
  // CHECK-LABEL: .entry band(
  // CHECK-COUNT-8: selp.{{[bf]}}32
  // CHECK-NOT: selp
  entry @band(%base: tile<ptr<f32>>, %i: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f32>>
    %tensor = make_tensor_view %p, shape = [1024], strides = [1] : !floats_tensor
    %tiles = make_partition_view %tensor : !floats
    %c0 = constant <i32: 0> : tile<i32>
    %x, %t = load_view_tko weak %tiles[%c0] : !floats, tile<i32> -> tile<1024xf32>, token
    %lanes = iota : tile<1024xi32>
    %single = reshape %i : tile<i32> -> tile<1xi32>
    %last = broadcast %single : tile<1xi32> -> tile<1024xi32>
    %width = constant <i32: 100> : tile<1024xi32>
    %first = subi %last, %width : tile<1024xi32>
    %is_after = cmpi greater_than %lanes, %first, signed : tile<1024xi32> -> tile<1024xi1>
    %is_before = cmpi less_than %lanes, %last, signed : tile<1024xi32> -> tile<1024xi1>
    %is_inside = andi %is_after, %is_before : tile<1024xi1>
    %other = constant <f32: -1.0> : tile<1024xf32>
    %y = select %is_inside, %x, %other : tile<1024xi1>, tile<1024xf32>
    store_view_tko weak %y, %tiles[%c0] token = %t : tile<1024xf32>, !floats, tile<i32> -> token
  }
}
