// DEFINE: %{edit} = -e ''
// DEFINE: %{plan} = sed %{edit} %S/Inputs/accumulate.mlir | tile-opt - --remarks \
// DEFINE:   --passes=raise-accesses,canonicalize,cse,make-persistent,licm,select-mmas,dce,schedule,expand-schedule,form-clusters 2>&1

// Rows of a multiple of 8 elements may straddle lines of L2, so blocks are paired. Each role searches the distance.
// RUN: %{plan} | FileCheck %s --check-prefix PAIRED
// PAIRED: remark: clusters of two blocks share loads by multicast [Multicast]
// PAIRED: schedule {{.*}}cluster = 2
// PAIRED: tile.cluster_rank
// PAIRED: tile.ring %{{.*}} {depth
// PAIRED: tile.warp_roles
// PAIRED: reduce
// PAIRED: } {
// PAIRED-COUNT-2: tile.descriptor {{.*}}multicast = 1
// PAIRED: reduce
// PAIRED: tile.claim
// PAIRED: if
// PAIRED-NEXT: tile.tensor_copy {{.*}}multicast = 1
// PAIRED: } else {
// PAIRED-NEXT: tile.tensor_copy {{.*}} {axes = [0, 1]}

// Round sizes gain nothing, unless a hint asks; and a hint can forbid it.
// REDEFINE: %{edit} = -e 's/div_by<8>/div_by<16>/'
// RUN: %{plan} | FileCheck %s --check-prefix SINGLE --implicit-check-not cluster
// REDEFINE: %{edit} = -e 's/div_by<8>/div_by<16>/' -e 's/sm_90 = {}/sm_90 = {num_cta_in_cga = 2}/'
// RUN: %{plan} | FileCheck %s --check-prefix PAIRED
// REDEFINE: %{edit} = -e 's/sm_90 = {}/sm_90 = {num_cta_in_cga = 1}/'
// RUN: %{plan} | FileCheck %s --check-prefix SINGLE --implicit-check-not cluster
// SINGLE: tile.tensor_copy

// Blocks that may skip their loop cannot keep in step.
// REDEFINE: %{edit} = -e '/%c1 = /a %leaves = cmpi equal %row, %column, signed : tile<i32> -> tile<i1> if %leaves { return }'
// RUN: %{plan} | FileCheck %s --check-prefix UNEQUAL --implicit-check-not cluster
// UNEQUAL: remark: blocks do not share loads by multicast because their loops and branches differ [NoMulticast]

// RUN: %python %S/Inputs/run_pairs.py tile-run %S/Inputs/accumulate.mlir --device sim

// Blocks of mma.sync are paired too, if their tiles are large enough for them to be persistent.
// RUN: sed 's/x64/x256/g' %S/Inputs/accumulate.mlir > %t.mlir
// RUN: tile-opt %t.mlir --mcpu sm_100 --passes=default | FileCheck %s --check-prefix WIDE
// RUN: %python -B %S/Inputs/run_wide.py tile-run %t.mlir --device sim -mcpu=sm_100
// WIDE: cluster = 2
