// A row of scales beside a product is staged like the operands, if one copy or a few wide ones can make it.
// DEFINE: %{passes} = --passes=raise-accesses,canonicalize,licm,dce,select-mmas,dce,schedule,expand-schedule,synchronize,dce
// RUN: tile-opt %s %{passes} | FileCheck %s --check-prefixes STAGED,HOPPER --implicit-check-not="tile.load "
// RUN: tile-opt %s %{passes} --mcpu sm_80 | FileCheck %s --check-prefix STAGED --implicit-check-not="tile.load "
// STAGED: tile.buffer {depth = {{[2-8]}}} : shared<1x64xf32>
// STAGED: tile.load_shared {{.*}} : tile<1x64xf32>
// HOPPER-COUNT-2: tile.tensor_copy

// It is read while the operand is held, and so goes through the operand's ring. After the product it has its own.
// RUN: tile-opt %s %{passes} | grep -c '= tile.ring' | grep -x 1
// RUN: sed '/%%row, %%u =/{h;d}; /%%part =/G' %s | tile-opt - %{passes} | grep -c '= tile.ring' | grep -x 2

// RUN: sed 's/strides=\[256,1\]> \/\/ scales/strides=[1,256]>/; s/\[256, 1\] : !scales/[1, 256] : !scales/' %s > %t.mlir
// RUN: tile-opt %t.mlir %{passes} | FileCheck %s --check-prefix STRIDED --implicit-check-not="shared<1x64xf32>"
// RUN: tile-opt %t.mlir %{passes} --mcpu sm_80 | FileCheck %s --check-prefix STRIDED --implicit-check-not="shared<1x64xf32>"
// STRIDED: tile.load {{.*}} : tile<1x64xf32>
!tensor = tensor_view<256x256xf16, strides=[256,1]>
!scales = tensor_view<256x256xf32, strides=[256,1]> // scales
!tiles = partition_view<tile=(64x64), !tensor>
!rows = partition_view<tile=(1x64), !scales>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
cuda_tile.module @m {
  entry @scaled(%any_p: tile<ptr<f16>>, %any_q: tile<ptr<f32>>, %n: tile<i32>) {
    %p = assume div_by<16>, %any_p : tile<ptr<f16>>
    %q = assume div_by<16>, %any_q : tile<ptr<f32>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %scales = make_tensor_view %q, shape = [256, 256], strides = [256, 1] : !scales
    %tiles = make_partition_view %tensor : !tiles
    %rows = make_partition_view %scales : !rows
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %a, %t = load_view_tko weak %tiles[%c0, %k] : !tiles, tile<i32> -> !half, token
      %row, %u = load_view_tko weak %rows[%k, %c0] : !rows, tile<i32> -> tile<1x64xf32>, token
      %part = mmaf %a, %a, %zeros : !half, !half, !sum
      %all = broadcast %row : tile<1x64xf32> -> !sum
      %next = fma %part, %all, %sum : !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }
}
