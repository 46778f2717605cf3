// Where both of a loop's bounds move, a block's place changes from each wave to the next.
// RUN: tile-opt %s --passes=raise-accesses,make-persistent | FileCheck %s
// CHECK: for %[[WAVE:.*]] in {{.*}} iter_values(%[[PLACE:[a-z0-9]+]] = {{.*}} {persistent = 2}
// CHECK-NEXT: subi %{{.*}}, %[[PLACE]]
// CHECK-NEXT: addi %[[WAVE]], %[[PLACE]]

// Where only one does, the runs are equally long, and a block keeps its place.
// RUN: sed 's/in (%%first/in (%%c0/' %s > %t.causal.mlir
// RUN: tile-opt %t.causal.mlir --passes=raise-accesses,make-persistent | FileCheck %s --check-prefix CAUSAL
// CAUSAL: : tile<i64> schedule {persistent = 2}

// Each tile block adds to its own tile, and so must run just once, whether the last wave is whole or not.
// RUN: %npy %t.npy "(arange(1024 * 256) ** 2 %% 1009 %% 3).astype(float16)"
// DEFINE: %{kernel} = %s
// DEFINE: %{grid} = 1
// DEFINE: %{run} = tile-run %{kernel} --grid %{grid} --save 1=%t.got
// DEFINE: %{agree} = %{run} --device interp -- %t.npy %t.npy && mv %t.got %t.want \
// DEFINE:   && %{run} --device sim -- %t.npy %t.npy && cmp %t.got %t.want && not cmp %t.npy %t.want
// RUN: %{agree}
// REDEFINE: %{grid} = 16,4
// RUN: %{agree}
// REDEFINE: %{grid} = 9,3
// RUN: %{agree}
// REDEFINE: %{grid} = 13,3
// RUN: %{agree}
// REDEFINE: %{kernel} = %t.causal.mlir
// RUN: %{agree}
!tensor = tensor_view<1024x256xf16, strides=[256,1]>
!tiles = partition_view<tile=(64x64), !tensor>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
cuda_tile.module @m {
  entry @window(%base: tile<ptr<f16>>, %out: tile<ptr<f16>>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %source = make_tensor_view %p, shape = [1024, 256], strides = [256, 1] : !tensor
    %target = make_tensor_view %out, shape = [1024, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %source : !tiles
    %results = make_partition_view %target : !tiles
    %i, %j, %z = get_tile_block_id : tile<i32>
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %before = subi %i, %c1 : tile<i32>
    %first = maxi %before, %c0 signed : tile<i32>
    %end = addi %i, %c1 : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%first to %end, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %a, %t = load_view_tko weak %tiles[%k, %j] : !tiles, tile<i32> -> !half, token
      %next = mmaf %a, %a, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %old, %u = load_view_tko weak %results[%i, %j] : !tiles, tile<i32> -> !half, token
    %added = ftof %total : !sum -> !half
    %new = addf %old, %added : !half
    store_view_tko weak %new, %results[%i, %j] token = %u : !half, !tiles, tile<i32> -> token
  }
}
