// Instructions that ptxas gets wrong do not reach it.
// RUN: tile-llc %s | FileCheck %s --implicit-check-not '{{(neg|sub|min|max)\.s16|(min|max)\.u16|(abs|neg)\.b?f16[^x]|cvt\.(s16\.s8|s8\.s)}}'
cuda_tile.module @kernels {
  // CHECK-LABEL: .entry negations(
  // CHECK: sub.u16 %[[NEGATED:rs[0-9]+]], 0, %rs{{[0-9]+}};
  // CHECK: xor.b16 %[[MIXED:rs[0-9]+]], {{.*}}%[[NEGATED]]
  // CHECK: sub.u16 %rs{{[0-9]+}}, %rs{{[0-9]+}}, %[[MIXED]];
  entry @negations(%x: tile<i16>, %y: tile<i16>, %out: tile<ptr<i16>>) {
    %negated = negi %x : tile<i16>
    %mixed = xori %negated, %y : tile<i16>
    %difference = subi %y, %mixed : tile<i16>
    %stored = store_ptr_tko weak %out, %difference : tile<ptr<i16>>, tile<i16> -> token
    return
  }

  // CHECK-LABEL: .entry signs(
  // CHECK-DAG: and.b16 %rs{{[0-9]+}}, %rs{{[0-9]+}}, 0x7fff;
  // CHECK-DAG: xor.b16 %rs{{[0-9]+}}, %rs{{[0-9]+}}, 0x8000;
  entry @signs(%x: tile<f16>, %y: tile<bf16>, %p: tile<ptr<f16>>, %q: tile<ptr<bf16>>) {
    %square = mulf %x, %x : tile<f16>
    %sum = addf %square, %x : tile<f16>
    %magnitude = absf %sum : tile<f16>
    %twice = addf %magnitude, %x : tile<f16>
    %root = sqrt %y : tile<bf16>
    %negated = negf %root : tile<bf16>
    %larger = maxf %negated, %y : tile<bf16>
    store_ptr_tko weak %p, %twice : tile<ptr<f16>>, tile<f16> -> token
    store_ptr_tko weak %q, %larger : tile<ptr<bf16>>, tile<bf16> -> token
    return
  }

  // CHECK-LABEL: .entry compared_bytes(
  // CHECK-COUNT-3: cvt.s32.s8 a,
  entry @compared_bytes(%x: tile<i8>, %y: tile<i32>, %z: tile<i64>, %out: tile<ptr<i8>>) {
    %square = muli %x, %x : tile<i8>
    %wide_y = muli %y, %y : tile<i32>
    %wide_z = muli %z, %z : tile<i64>
    %other_y = mulhii %wide_y, %y : tile<i32>
    %other_z = mulhii %wide_z, %z : tile<i64>
    %low_y = trunci %other_y : tile<i32> -> tile<i8>
    %low_z = trunci %other_z : tile<i64> -> tile<i8>
    %larger = maxi %square, %low_y signed : tile<i8>
    %least = mini %larger, %low_z signed : tile<i8>
    store_ptr_tko weak %out, %least : tile<ptr<i8>>, tile<i8> -> token
    return
  }

  // CHECK-LABEL: .entry narrow_bounds(
  // CHECK: cvt.s32.s16 b, -3; max.s32 a, a, b;
  // CHECK: cvt.u32.u16 b, %rs{{[0-9]+}}; min.s32 a, a, b;
  entry @narrow_bounds(%x: tile<i16>, %y: tile<i16>, %out: tile<ptr<i16>>) {
    %low = constant <i16: -3> : tile<i16>
    %raised = maxi %x, %low signed : tile<i16>
    %lowered = mini %raised, %y unsigned : tile<i16>
    %stored = store_ptr_tko weak %out, %lowered : tile<ptr<i16>>, tile<i16> -> token
    return
  }

  // CHECK-LABEL: .entry unsigned_maxima(
  // CHECK: max.u32 %[[LARGER:r[0-9]+]], %r{{[0-9]+}}, %r{{[0-9]+}};
  // CHECK: min.u32 a, %[[LARGER]], 5; sub.s32 a, 5, a; add.s32 %r{{[0-9]+}}, %[[LARGER]], a;
  entry @unsigned_maxima(%x: tile<i32>, %y: tile<i32>, %out: tile<ptr<i32>>) {
    %low = constant <i32: 5> : tile<i32>
    %larger = maxi %x, %y unsigned : tile<i32>
    %raised = maxi %larger, %low unsigned : tile<i32>
    %stored = store_ptr_tko weak %out, %raised : tile<ptr<i32>>, tile<i32> -> token
    return
  }

  // CHECK-LABEL: .entry bounded_difference(
  // CHECK: not.b32 a, %r{{[0-9]+}}; add.s32 a, a, 1; add.s32 %[[LEFT:r[0-9]+]], %r{{[0-9]+}}, a;
  // CHECK: min.s32 %[[LEAST:r[0-9]+]], %[[LEFT]],
  // CHECK: sub.s32 %r{{[0-9]+}}, %r{{[0-9]+}}, %[[LEAST]];
  entry @bounded_difference(%c: tile<i32>, %x: tile<i32>, %y: tile<i32>, %out: tile<ptr<i32>>) {
    %left = subi %c, %x : tile<i32>
    %least = mini %left, %y signed : tile<i32>
    %rest = subi %x, %least : tile<i32>
    %stored = store_ptr_tko weak %out, %rest : tile<ptr<i32>>, tile<i32> -> token
    return
  }

  // The registers have the same names as in the last kernel.
  // CHECK-LABEL: .entry unbounded_difference(
  // CHECK-NOT: not.b32
  // CHECK: ret;
  entry @unbounded_difference(%c: tile<i32>, %x: tile<i32>, %y: tile<i32>, %out: tile<ptr<i32>>) {
    %left = subi %c, %x : tile<i32>
    %mixed = xori %left, %y : tile<i32>
    %rest = subi %x, %mixed : tile<i32>
    %stored = store_ptr_tko weak %out, %rest : tile<ptr<i32>>, tile<i32> -> token
    return
  }

  // CHECK-LABEL: .entry negation_before_a_loop(
  // CHECK: not.b32 a, %r{{[0-9]+}}; add.s32 %r{{[0-9]+}}, a, 1;
  // CHECK: max.s32
  entry @negation_before_a_loop(%x: tile<i32>, %n: tile<i32>, %out: tile<ptr<i32>>) {
    %one = constant <i32: 1> : tile<i32>
    %negated = negi %x : tile<i32>
    %last = for %i in (%one to %n, step %one) : tile<i32> iter_values(%most = %negated) -> (tile<i32>) {
      %sum = addi %i, %most : tile<i32>
      %next = maxi %sum, %n signed : tile<i32>
      continue %next : tile<i32>
    }
    %stored = store_ptr_tko weak %out, %last : tile<ptr<i32>>, tile<i32> -> token
    return
  }

  // CHECK-LABEL: .entry upper_pair_of_fp8(
  // CHECK: shr.u32 %[[UPPER:r[0-9]+]], %r{{[0-9]+}}, 16;
  // CHECK: cvt.u16.u32 low, %[[UPPER]]; cvt.rn.f16x2.e4m3x2 %r{{[0-9]+}}, low;
  entry @upper_pair_of_fp8(%in: tile<ptr<f8E4M3FN>>, %out: tile<ptr<f16>>) {
    %zero = constant <i32: 0> : tile<i32>
    %aligned = assume div_by<16>, %in : tile<ptr<f8E4M3FN>>
    %source = make_tensor_view %aligned, shape = [1024], strides = [1] : tensor_view<1024xf8E4M3FN, strides=[1]>
    %sources = make_partition_view %source : partition_view<tile=(1024), tensor_view<1024xf8E4M3FN, strides=[1]>>
    %narrow, %loaded = load_view_tko weak %sources[%zero]
      : partition_view<tile=(1024), tensor_view<1024xf8E4M3FN, strides=[1]>>, tile<i32> -> tile<1024xf8E4M3FN>, token
    %wide = ftof %narrow : tile<1024xf8E4M3FN> -> tile<1024xf16>
    %target = make_tensor_view %out, shape = [1024], strides = [1] : tensor_view<1024xf16, strides=[1]>
    %targets = make_partition_view %target : partition_view<tile=(1024), tensor_view<1024xf16, strides=[1]>>
    %stored = store_view_tko weak %wide, %targets[%zero]
      : tile<1024xf16>, partition_view<tile=(1024), tensor_view<1024xf16, strides=[1]>>, tile<i32> -> token
    return
  }
}
