// What MLIR's printer and people write, besides what we print.
// RUN: tile-opt %s --print-locations | FileCheck %s

!scalar = !cuda_tile.tile<i32>
#aligned = #cuda_tile.div_by<16 : i64>

module attributes {vendor.target = "x"} {
  // CHECK-LABEL: cuda_tile.module @prefixes {
  cuda_tile.module @prefixes {
    // CHECK-NEXT: entry @k(%i: tile<i32>, %x: tile<f32>) {
    cuda_tile.entry @k(%i: !scalar {vendor.note = [1, {a = "}"}]} loc("k.py":1:1), %x: !cuda_tile.tile<f32>) {
      // CHECK-NEXT: %0, %1, %2 = get_tile_block_id
      // CHECK-NEXT: %sum = addi %0, %2 : tile<i32>{{$}}
      %id:3 = cuda_tile.get_tile_block_id : !scalar
      %sum = addi %id, %id#2 overflow<none> {vendor.flag} : !scalar
      // CHECK-NEXT: assume div_by<16>, %i
      assume #aligned, %i : !scalar
      // CHECK-NEXT: fpowf %x, %x
      pow %x, %x : tile<f32>
      // CHECK-NEXT: maxf %x, %x flush_to_zero propagate_nan
      maxf %x, %x propagate_nan flush_to_zero : tile<f32>
      // CHECK-NEXT: print_tko "a\0A\09\22\\\C3\A9"
      print_tko "a\0A\t\"\\é" -> !cuda_tile.token
      // CHECK-NEXT: <f32: [1.000000e+00, -0.000000e+00, 0x7F800000, 1.0000001e+00]>
      constant <f32: [0x3F800000, -0., 1.0e39, 1.0000001]> : tile<4xf32>
      // CHECK-NEXT: <i16: [513, -1]>
      constant <i16: "0x0102FFFF"> : tile<2xi16>
      // CHECK-NEXT: <i1: [false, true, true, false]>
      constant <i1: "0x06"> : tile<4xi1>
      // CHECK-NEXT: <i1: [false, true, true, false]>
      constant <i1: "0x00010100"> : tile<4xi1>
      // CHECK-NEXT: <i8: -1> : tile<2xi8>
      constant <i8: [255, 0xFF]> : tile<2xi8>
      // CHECK-NEXT: -> tile<f8E5M3FNU>
      ftof %x : tile<f32> -> tile<fnv8E5M3FNU>
      // CHECK-NEXT: return
    }
  }

  // CHECK-LABEL: cuda_tile.module @generic {
  "cuda_tile.module"() <{sym_name = "generic"}> ({
    // CHECK-NEXT: entry @k(%p: tile<ptr<f32>>, %c: tile<i1>) {
    "cuda_tile.entry"() <{sym_name = "k", function_type = (tile<ptr<f32>>, tile<i1>) -> ()}> ({
    ^bb0(%p: tile<ptr<f32>>, %c: tile<i1>):
      // CHECK-NEXT: %x = constant <f32: 2.000000e+00> : tile<f32>
      %x = "cuda_tile.constant"() <{value = dense<2.0> : tile<f32>}> : () -> tile<f32>
      // CHECK-NEXT: %y = addf %x, %x rounding<zero> flush_to_zero : tile<f32>
      %y = "cuda_tile.addf"(%x, %x) {rounding_mode = #cuda_tile.rounding<zero>, flush_to_zero}
          : (tile<f32>, tile<f32>) -> tile<f32>
      // CHECK-NEXT: %t = make_token
      // CHECK-NEXT: if %c {
      // CHECK-NEXT: store_ptr_tko weak %p, %y token=%t : tile<ptr<f32>>, tile<f32> -> token
      %t = make_token : token
      "cuda_tile.if"(%c) ({
        "cuda_tile.store_ptr_tko"(%p, %y, %t)
            <{memory_ordering_semantics = 0 : i32, operandSegmentSizes = array<i32: 1, 1, 0, 1>}>
            : (tile<ptr<f32>>, tile<f32>, token) -> token
      }, {}) : (tile<i1>) -> ()
    }) : () -> ()
  }) : () -> ()

  // CHECK-LABEL: cuda_tile.module @locations {
  module @locations {
    entry @k() {
      // CHECK:      make_token : token loc("k.py":3:4)
      // CHECK-NEXT: make_token : token loc("k.py":3:4)
      // CHECK-NEXT: make_token : token loc("helper.py":7:1)
      // CHECK-NEXT: make_token : token loc("k.py":3:4)
      // CHECK-NEXT: make_token : token{{$}}
      make_token : token loc(#scoped)
      make_token : token loc(fused<"why">[unknown, "name"(#line)])
      make_token : token loc(callsite("helper.py":7:1 to :9 at #line))
      make_token : token loc(callsite("cuda/tile/_stub.py":7:1 at #line))
      make_token : token loc(unknown)
    }
  } loc(#line)
}

#line = loc("k.py":3:4)
#file = #cuda_tile.di_file<"k.py" in "/src">
#scope = #cuda_tile.di_subprogram<
  file = #file, line = 1, name = "k", linkageName = "k", compileUnit = #cuda_tile.di_compile_unit<file = #file>
>
#scoped = #cuda_tile.di_loc<#line in #scope>
