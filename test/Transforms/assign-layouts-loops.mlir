// What a loop does on every iteration decides a layout.
// RUN: tile-opt %s --passes='raise-accesses,canonicalize,schedule{warps=4},assign-layouts,dce' \
// RUN:   | FileCheck %s --implicit-check-not=tile.convert_layout
// CHECK-DAG: #[[ALONG_ROWS:.*]] = layout<registers = [1, 2, 4, 1024, 2048], lanes = [8, 16, 32, 64, 128], warps = [256, 512]>
// CHECK-DAG: #[[BY_COLUMNS:.*]] = layout<registers = [{{.*}}], lanes = [{{.*}}], warps = [4, 8]>
!tensor = tensor_view<4096x1024xf16, strides=[1024,1]>
!blocks = partition_view<tile=(4x1024), !tensor>
!rows = partition_view<tile=(1x1024), !tensor>
!states = partition_view<tile=(128x16), !tensor>
!totals = partition_view<tile=(1x16), !tensor>
!block = tile<4x1024xf16>
!state = tile<128x16xf16>
cuda_tile.module @m {
  // With a row to each warp, every warp would hold all the weights.
  // CHECK: entry @weights
  // CHECK: mulf {{.*}} in #[[ALONG_ROWS]]
  entry @weights(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [4096, 1024], strides = [1024, 1] : !tensor
    %blocks = make_partition_view %tensor : !blocks
    %rows = make_partition_view %tensor : !rows
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %row, %t = load_view_tko weak %rows[%c0, %c0] : !rows, tile<i32> -> tile<1x1024xf16>, token
    %weights = broadcast %row : tile<1x1024xf16> -> !block
    for %i in (%c1 to %n, step %c1) : tile<i32> {
      %x, %u = load_view_tko weak %blocks[%i, %c0] : !blocks, tile<i32> -> !block, token
      %y = mulf %x, %weights : !block
      store_view_tko weak %y, %blocks[%i, %c0] : !block, !blocks, tile<i32> -> token
      continue
    }
  }

  // Each warp has whole columns of the state, at the price of converting it once. So few totals are stored as they lie.
  // CHECK: entry @recurrence
  // CHECK: tile.convert_layout {{.*}} in #[[BY_COLUMNS]]
  // CHECK: for
  // CHECK: subf {{.*}} in #[[BY_COLUMNS]]
  entry @recurrence(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [4096, 1024], strides = [1024, 1] : !tensor
    %states = make_partition_view %tensor : !states
    %totals = make_partition_view %tensor : !totals
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %first, %t = load_view_tko weak %states[%c0, %c0] : !states, tile<i32> -> !state, token
    %last = for %i in (%c0 to %n, step %c1) : tile<i32> iter_values(%state = %first) -> (!state) {
      %sums = reduce %state dim=0 identities=[0.0 : f16] : !state -> tile<16xf16> (%a: tile<f16>, %b: tile<f16>) {
        %sum = addf %a, %b : tile<f16>
        yield %sum : tile<f16>
      }
      %row = reshape %sums : tile<16xf16> -> tile<1x16xf16>
      store_view_tko weak %row, %totals[%i, %c1] : tile<1x16xf16>, !totals, tile<i32> -> token
      %spread = broadcast %row : tile<1x16xf16> -> !state
      %next = subf %state, %spread : !state
      continue %next : !state
    }
  }
}
