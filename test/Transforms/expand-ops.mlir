// RUN: tile-opt %s --passes=expand-ops | FileCheck %s
cuda_tile.module @m {
  // CHECK: global private constant @[[TABLE:[^ ]+]] <i32: [3, 1, 4, 1]>
  // CHECK: entry @constants
  // CHECK-NEXT: %splat = constant <i32: 7>
  // CHECK-NEXT: %[[BASE:.*]] = get_global @[[TABLE]]
  // CHECK: tile.load %[[BASE]], {{.*}} : tile<2x2xi32>, token
  entry @constants() {
    %splat = constant <i32: 7> : tile<2x2xi32>
    %table = constant <i32: [[3, 1], [4, 1]]> : tile<2x2xi32>
  }

  // CHECK-LABEL: @slice
  // CHECK-NOT: insert
  // CHECK: select {{.*}}, %whole : tile<8xi1>, tile<8xi32>
  // CHECK-NEXT: return
  entry @slice(%i: tile<i32>) {
    %part = iota : tile<2xi32>
    %whole = iota : tile<8xi32>
    %result = insert %part, %whole[%i] : tile<2xi32>, tile<8xi32>
  }

  // CHECK-LABEL: @bytes
  // CHECK-NOT: pack
  // CHECK: shri {{.*}}xi32>
  // CHECK: trunci
  // CHECK-NOT: pack
  // CHECK: shli {{.*}}xi16>
  // CHECK: reduce
  // CHECK: tile.reinterpret {{.*}} : tile<16xf16>
  // CHECK-NEXT: return
  entry @bytes() {
    %words = iota : tile<8xi32>
    %bytes = pack %words : tile<8xi32> -> tile<32xi8>
    %halves = unpack %bytes : tile<32xi8> -> tile<16xf16>
  }

  // CHECK-LABEL: @scaled_product
  // CHECK: %[[SCALES:.*]] = tile.any
  // CHECK: %[[ELEMENTS:.*]] = if %[[SCALES]]
  // CHECK: tile.any
  // CHECK: if %[[ELEMENTS]]
  // CHECK: for {{.*}} iter_values(%[[SUM:.*]] = %zero)
  // CHECK: mmaf {{.*}}, %[[SUM]] : tile<32x32xbf16>, tile<32x32xbf16>, tile<32x32xf32>
  // CHECK: } else {
  // CHECK-COUNT-2: mulf
  // CHECK: mmaf {{.*}}, %zero : tile<32x32xbf16>, tile<32x32xbf16>, tile<32x32xf32>
  entry @scaled_product() {
    %x = constant <f8E4M3FN: 1.0> : tile<32x32xf8E4M3FN>
    %rows = constant <f8E8M0FNU: 2.0> : tile<32x1xf8E8M0FNU>
    %columns = constant <f8E8M0FNU: 4.0> : tile<1x32xf8E8M0FNU>
    %zero = constant <f32: 0.0> : tile<32x32xf32>
    %product = mmaf_scaled %x, %x, %zero, %rows, %columns
        : tile<32x32xf8E4M3FN>, tile<32x32xf8E4M3FN>, tile<32x32xf32>, tile<32x1xf8E8M0FNU>, tile<1x32xf8E8M0FNU>
  }

  // A small tile is one print of scalars, and a large one a loop.
  // CHECK-LABEL: @prints
  // CHECK: print_tko "small [%lld, %lld]", {{.*}} : tile<i32>, tile<i32> -> token
  // CHECK: for
  // CHECK: print_tko ", %lld", {{.*}} : tile<i32> -> token
  entry @prints() {
    %small = iota : tile<2xi32>
    %large = iota : tile<1024xi32>
    print_tko "small %d", %small : tile<2xi32> -> token
    print_tko "large %d", %large : tile<1024xi32> -> token
  }

  // CHECK-LABEL: @failure
  // CHECK: if
  // CHECK: print_tko "{{.*}}out of range
  // CHECK: tile.trap
  // CHECK-NEXT: yield
  entry @failure(%flag: tile<i1>) {
    assert %flag, "out of range" : tile<i1>
  }

  // Two rows are repeated to fill a tensor core's sixteen. A product that is small both ways is not worth it.
  // CHECK-LABEL: @thin_product
  // CHECK: %[[PADDED:.*]] = mmaf {{.*}} : tile<16x32xf16>, tile<32x64xf16>, tile<16x64xf32>
  // CHECK: extract %[[PADDED]]{{.*}} -> tile<2x64xf32>
  // CHECK: mmaf {{.*}} : tile<2x32xf16>, tile<32x4xf16>, tile<2x4xf32>
  entry @thin_product() {
    %a = constant <f16: 1.0> : tile<2x32xf16>
    %b = constant <f16: 1.0> : tile<32x64xf16>
    %c = constant <f32: 0.0> : tile<2x64xf32>
    %thin = mmaf %a, %b, %c : tile<2x32xf16>, tile<32x64xf16>, tile<2x64xf32>
    %d = constant <f16: 1.0> : tile<32x4xf16>
    %e = constant <f32: 0.0> : tile<2x4xf32>
    %small = mmaf %a, %d, %e : tile<2x32xf16>, tile<32x4xf16>, tile<2x4xf32>
  }
}
