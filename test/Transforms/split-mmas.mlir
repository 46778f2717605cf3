// DEFINE: %{edit} = -e ''
// DEFINE: %{source} = sed -e 's/128x/256x/g; s/x64/x256/g' %{edit} %S/Inputs/accumulate.mlir
// DEFINE: %{split} = %{source} | tile-opt - --remarks --passes=raise-accesses,canonicalize,cse,dce,split-mmas 2>&1

// C is read and then written, but each half touches only its own rows.
// RUN: %{split} | FileCheck %s --check-prefix ROWS
// ROWS: remark: the accumulators exceed the registers, so each half of dimension 0 is computed in turn [SplitMMA]
// ROWS: for %[[HALF:.*]] in
// ROWS: exti %[[HALF]]
// ROWS: tile.load {{.*}} : tile<128x256xf32>
// ROWS: for
// ROWS: tile.load {{.*}} : tile<128x32xf16>
// ROWS: tile.load {{.*}} : tile<32x256xf16>
// ROWS: mmaf {{.*}} tile<128x256xf32>
// ROWS-NOT: 256x256
// ROWS: tile.store

// Rows that a scan joins stay together, and the columns part instead.
// REDEFINE: %{edit} = -e 's/store_view_tko weak %new/%run = scan %new dim=0 reverse=false identities=[0.0 : f32] : tile<256x256xf32> -> tile<256x256xf32> (%u: tile<f32>, %v: tile<f32>) { %w = addf %u, %v : tile<f32> yield %w : tile<f32> } store_view_tko weak %run/'
// RUN: %{split} | FileCheck %s --check-prefix COLUMNS
// COLUMNS: each half of dimension 1
// COLUMNS: scan {{.*}} tile<256x128xf32>

// The first half's store could overwrite what the second is still to read.
// REDEFINE: %{edit} = -e '/%old, /s/\[%row, %column\]/[%column, %row]/'
// RUN: %{split} | FileCheck %s --check-prefix WHOLE --implicit-check-not remark
// A transpose that is added in joins rows to columns.
// REDEFINE: %{edit} = -e 's/store_view_tko weak %new/%flip = permute %new [1, 0] : tile<256x256xf32> -> tile<256x256xf32> %both = addf %new, %flip : tile<256x256xf32> store_view_tko weak %both/'
// RUN: %{split} | FileCheck %s --check-prefix WHOLE --implicit-check-not remark
// A print must happen once.
// REDEFINE: %{edit} = -e 's/^ *store_view_tko/print_tko "done" -> token store_view_tko/'
// RUN: %{split} | FileCheck %s --check-prefix WHOLE --implicit-check-not remark
// WHOLE: mmaf {{.*}} tile<256x256xf32>

// RUN: %python -B %S/Inputs/run_halves.py tile-run
