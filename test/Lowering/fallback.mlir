// Four operands of 16 KiB, live at once, do not fit in 48 KiB. The schedule is cut back and the answer stays.
// RUN: tile-llc %s --mcpu sm_80 --remarks -o %t.ptx 2>&1 | FileCheck %s
// CHECK: remark: shared memory ran out, so the schedule was cut back
// RUN: %exits 1 tile-opt %s --mcpu sm_80 -mattr=-large-shared --passes=default | FileCheck %s --check-prefix FIRST-TRY
// FIRST-TRY: error: entry 'k' uses too much shared data

// RUN: tile-llc %s --mcpu sm_90 --remarks -o %t.ptx 2>&1 | FileCheck %s --check-prefix ROOMY --allow-empty
// ROOMY-NOT: ran out

// Another entry of the module keeps the code that it gets alone.
// RUN: sed '$d' %s > %t.both.mlir && sed -n '/entry @matmul/,$p' %root/examples/matmul.mlir | sed 's/64/32/g' >> %t.both.mlir
// RUN: tile-llc %t.both.mlir --mcpu sm_80 --remarks -o %t.ptx 2>&1 | FileCheck %s --check-prefix BOTH --implicit-check-not="ran out"
// BOTH: both.mlir:[[@LINE+15]]:3: remark: shared memory ran out
// BOTH-COUNT-2: remark: this load runs {{[0-9] iterations?}} ahead

// RUN: %npy %t.npy "rint(sin(arange(320 * 128) ** 2)).astype(float16)"
// RUN: tile-run %s --device interp --save 0=%t.expected.npy -- %t.npy
// RUN: tile-run %s --device sim --mcpu sm_80 --save 0=%t.found.npy -- %t.npy
// RUN: cmp %t.expected.npy %t.found.npy
// RUN: not cmp -s %t.npy %t.found.npy
!tensor = tensor_view<320x128xf16, strides=[128,1]>
!inputs = partition_view<tile=(64x128), !tensor>
!outputs = partition_view<tile=(64x64), !tensor>
!wide = tile<64x128xf16>
!tall = tile<128x64xf16>
!sum = tile<64x64xf16>
cuda_tile.module @m {
  entry @k(%base: tile<ptr<f16>>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [320, 128], strides = [128, 1] : !tensor
    %inputs = make_partition_view %tensor : !inputs
    %outputs = make_partition_view %tensor : !outputs
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %c2 = constant <i32: 2> : tile<i32>
    %c3 = constant <i32: 3> : tile<i32>
    %c4 = constant <i32: 4> : tile<i32>
    %a, %ta = load_view_tko weak %inputs[%c0, %c0] : !inputs, tile<i32> -> !wide, token
    %b, %tb = load_view_tko weak %inputs[%c1, %c0] : !inputs, tile<i32> -> !wide, token
    %c, %tc = load_view_tko weak %inputs[%c2, %c0] : !inputs, tile<i32> -> !wide, token
    %d, %td = load_view_tko weak %inputs[%c3, %c0] : !inputs, tile<i32> -> !wide, token
    %b_turned = permute %b [1, 0] : !wide -> !tall
    %d_turned = permute %d [1, 0] : !wide -> !tall
    %zeros = constant <f16: 0.0> : !sum
    %first = mmaf %a, %b_turned, %zeros : !wide, !tall, !sum
    %second = mmaf %c, %d_turned, %first : !wide, !tall, !sum
    %third = mmaf %a, %d_turned, %second : !wide, !tall, !sum
    %fourth = mmaf %c, %b_turned, %third : !wide, !tall, !sum
    store_view_tko weak %fourth, %outputs[%c4, %c0] : !sum, !outputs, tile<i32> -> token
  }
}
