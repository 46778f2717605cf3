// Before the consumers first wait, they prefetch the tiles of the first iteration, if there is one.
// RUN: tile-opt %s --passes=raise-accesses,licm,select-mmas,dce,schedule,expand-schedule,prefetch-first-tiles | FileCheck %s
// CHECK: tile.warp_roles
// CHECK: cmpi less_than %first, %end
// CHECK-NEXT: if
// CHECK: tile.prefetch
// CHECK-NOT: tile.prefetch
// CHECK: tile.take
// CHECK-NOT: tile.prefetch

// They do not in a persistent block, after a wait for another grid, or if the address is loaded.
// DEFINE: %{none} = tile-opt - --passes=default | FileCheck %s --check-prefix NONE --implicit-check-not tile.prefetch
// RUN: sed 's/%%first to %%end, step %%step/%%c0 to %%end, step %%c1/' %s | %{none}
// RUN: sed 's/make_token/gdc_wait_tko/; s/: token$/-> token/' %s | %{none}
// RUN: sed 's/%%tiles.%%block, %%k/%%tiles[%%loaded, %%k/' %s | %{none}
// NONE: tile.tensor_copy

// The producer does it before it rebuilds the tensor maps of a loop.
// RUN: tile-opt %S/../Schedule/Inputs/grouped.mlir --passes=default | FileCheck %s --check-prefix GROUPED
// GROUPED: tile.mma_async
// GROUPED: for
// GROUPED-COUNT-2: tile.prefetch
// GROUPED: tile.descriptor
// GROUPED: tile.tensor_copy

// Each prefetch becomes a store 128 rows further on. They mark the lines of the tile that are in the tensor, and no others.
// RUN: tile-llc %s | sed -E '/cas.b32/,$ s/(.*) prefetch.global.L2 .(.*)\+(.*).;/{ .reg .b64 m; add.s64 m, \2, 131072; \1 st.global.u16 [m+\3], 1; }/' > %t.ptx
// RUN: %python -c "import numpy; numpy.save(r'%t.in.npy', numpy.zeros((256, 512), 'f2')); numpy.save(r'%t.at.npy', numpy.zeros(1, 'i4'))"
// RUN: cp %t.in.npy %t.out.npy
// RUN: tile-run %t.ptx --device sim --save 0=%t.marked.npy -- %t.in.npy %t.out.npy %t.at.npy 2 1
// RUN: %python -c "import numpy; m = numpy.load(r'%t.marked.npy') != 0; assert m[128:228, 0:128:64].all() and m.sum() == 200"
!tensor = tensor_view<100x512xf16, strides=[512,1]>
!tiles = partition_view<tile=(128x128), padding_value = zero, !tensor>
!half = tile<128x128xf16>
!sum = tile<128x128xf32>
cuda_tile.module @m {
  entry @dealt(%base: tile<ptr<f16>>, %out: tile<ptr<f16>>, %at: tile<ptr<i32>>, %end: tile<i32>, %step: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [100, 512], strides = [512, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %first, %block, %z = get_tile_block_id : tile<i32>
    %start = make_token : token
    %loaded, %tl = load_ptr_tko weak %at : tile<ptr<i32>> -> tile<i32>, token
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%first to %end, step %step) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %a, %ta = load_view_tko weak %tiles[%block, %k] token = %start : !tiles, tile<i32> -> !half, token
      %next = mmaf %a, %a, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %results = make_tensor_view %out, shape = [100, 512], strides = [512, 1] : !tensor
    %places = make_partition_view %results : !tiles
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %places[%block, %first] : !half, !tiles, tile<i32> -> token
  }
}
