// RUN: tile-llc %s --mcpu sm_80 \
// RUN:   | FileCheck %s --check-prefix AMPERE --implicit-check-not="{{wgmma|stmatrix|cp.async.bulk}}"
// AMPERE: .target sm_80
// AMPERE: cp.async.wait_group 1
// AMPERE-NOT: cp.async
// AMPERE-DAG: ldmatrix.sync.aligned.m8n8.x4.shared.b16
// AMPERE-DAG: ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16
// The next copies start while the first fragments are on their way.
// AMPERE: cp.async.cg.shared.global {{.*}}, 16,
// AMPERE: cp.async.commit_group
// AMPERE: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32

// The blocks of the two roles may come in any order.
// RUN: tile-llc %s --mcpu sm_90 -o %t.ptx
// RUN: FileCheck %s --check-prefix CONSUMER --implicit-check-not="{{ldmatrix|mma.sync|ld.global}}" < %t.ptx
// CONSUMER: .target sm_90a
// CONSUMER: mbarrier.init
// CONSUMER: wgmma.fence.sync.aligned
// CONSUMER-COUNT-4: wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16
// CONSUMER: wgmma.commit_group.sync.aligned
// CONSUMER: wgmma.wait_group.sync.aligned 1

// RUN: FileCheck %s --check-prefix PRODUCER < %t.ptx
// PRODUCER-DAG: tensormap.replace.tile.global_address
// PRODUCER-DAG: tensormap.cp_fenceproxy
// PRODUCER-DAG: mbarrier.try_wait.parity
// PRODUCER-DAG: mbarrier.arrive.expect_tx
// PRODUCER-DAG: cp.async.bulk.tensor.2d

// RUN: tile-llc %s --mcpu sm_120 | FileCheck %s --check-prefix LATER --implicit-check-not=wgmma
// LATER: mma.sync.aligned.m16n8k16
// LATER: stmatrix.sync.aligned.m8n8.x4.shared.b16
!tensor = tensor_view<256x256xf16, strides=[256,1]>
!tiles = partition_view<tile=(64x64), !tensor>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
cuda_tile.module @m {
  entry @matmul(%base: tile<ptr<f16>>, %n: tile<i32>) {
    %p = assume div_by<16>, %base : tile<ptr<f16>>
    %tensor = make_tensor_view %p, shape = [256, 256], strides = [256, 1] : !tensor
    %tiles = make_partition_view %tensor : !tiles
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : !sum
    %total = for %k in (%c0 to %n, step %c1) : tile<i32> iter_values(%sum = %zeros) -> (!sum) {
      %a, %ta = load_view_tko weak %tiles[%c0, %k] : !tiles, tile<i32> -> !half, token
      %b, %tb = load_view_tko weak %tiles[%k, %c1] : !tiles, tile<i32> -> !half, token
      %next = mmaf %a, %b, %sum : !half, !half, !sum
      continue %next : !sum
    }
    %result = ftof %total : !sum -> !half
    store_view_tko weak %result, %tiles[%c1, %c0] : !half, !tiles, tile<i32> -> token
  }
}
