// Columns that wrap by a multiple of 8 still move in whole vectors, unless their numbers may be negative.
// RUN: tile-llc %s -o - | FileCheck %s --implicit-check-not ld.global.b16
// CHECK: ld.global.v{{4.b32|2.b64}}
// RUN: sed 's/ overflow<no_signed_wrap>//' %s | tile-llc - -o - | FileCheck %s --check-prefix MAY-WRAP
// MAY-WRAP: ld.global.b16

// RUN: %npy %t.npy "arange(4096).astype(float16)"
// DEFINE: %{n} =
// DEFINE: %{run} = tile-run %s --grid 2 --save 1=%t.npy.out
// DEFINE: %{agree} = %{run} --device interp -- %t.npy %t.npy %{n} && mv %t.npy.out %t.want \
// DEFINE:   && %{run} --device sim -- %t.npy %t.npy %{n} && cmp %t.npy.out %t.want && not cmp %t.npy %t.want
// REDEFINE: %{n} = 1208
// RUN: %{agree}
// REDEFINE: %{n} = -40
// RUN: %{agree}
!numbers = tile<2048xi32>
!pointers = tile<2048xptr<f16>>
entry @k(%source: tile<ptr<f16>>, %target: tile<ptr<f16>>, %any_n: tile<i32>) {
  %p = assume div_by<16>, %source : tile<ptr<f16>>
  %q = assume div_by<16>, %target : tile<ptr<f16>>
  %n = assume div_by<8>, %any_n : tile<i32>
  %block, %y, %z = get_tile_block_id : tile<i32>
  %width = constant <i32: 2048> : tile<i32>
  %start = muli %block, %width overflow<no_signed_wrap> : tile<i32>
  %start_1 = reshape %start : tile<i32> -> tile<1xi32>
  %starts = broadcast %start_1 : tile<1xi32> -> !numbers
  %line = iota : !numbers
  %columns = addi %starts, %line overflow<no_signed_wrap> : !numbers
  %n_1 = reshape %n : tile<i32> -> tile<1xi32>
  %ns = broadcast %n_1 : tile<1xi32> -> !numbers
  %wrapped = remi %columns, %ns signed : !numbers
  %p_1 = reshape %p : tile<ptr<f16>> -> tile<1xptr<f16>>
  %ps = broadcast %p_1 : tile<1xptr<f16>> -> !pointers
  %from = offset %ps, %wrapped : !pointers, !numbers -> !pointers
  %x, %token = load_ptr_tko weak %from : !pointers -> tile<2048xf16>, token
  %q_1 = reshape %q : tile<ptr<f16>> -> tile<1xptr<f16>>
  %qs = broadcast %q_1 : tile<1xptr<f16>> -> !pointers
  %to = offset %qs, %columns : !pointers, !numbers -> !pointers
  store_ptr_tko weak %to, %x : !pointers, tile<2048xf16> -> token
}
