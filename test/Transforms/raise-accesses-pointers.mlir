// When `p + start + iota`, under `start + iota < size`, becomes an axis with a bound.
// DEFINE: %{raise} = tile-opt - --passes=raise-accesses,canonicalize,dce | FileCheck %s --check-prefix

// A sum that may wrap is raised if its bound masks whatever wraps.
// RUN: cat %s | %{raise} BOUNDED
// BOUNDED-DAG: %[[START:.*]] = exti %start signed
// BOUNDED-DAG: %[[SIZE:.*]] = exti %size signed
// BOUNDED: tile.store %p, axis(start = %[[START]], size = %[[SIZE]], stride = {{.*}}), value = %line {axes = [0]}

// Without a bound, or with one that lets a wrapped index through, it is not.
// RUN: sed 's/^\(.*%%line\), %%mask :\(.*\), tile<8xi1>/\1 :\2/' %s | %{raise} UNRAISED
// RUN: sed 's/sizes, unsigned/sizes, signed/' %s | %{raise} UNRAISED
// RUN: sed 's/bounded<0, ?>/bounded<-1, ?>/' %s | %{raise} UNRAISED
// UNRAISED: %[[POINTERS:.*]] = offset {{.*}}, %index
// UNRAISED: tile.store %[[POINTERS]], {{(mask = %mask, )?}}value = %line : token

// A sum that cannot wrap is raised anyway, and a mask that is no bound stays a mask.
// RUN: sed 's/sizes, unsigned/sizes, signed/; s/starts, %%line/& overflow<no_signed_wrap>/' %s | %{raise} MASKED
// MASKED: tile.store %{{.*}}, axis(start = %{{[^,]*}}, stride = %{{.*}}), mask = %mask, value = %line {axes = [0]}
cuda_tile.module @m {
  entry @k(%p: tile<ptr<i32>>, %start: tile<i32>, %any_size: tile<i32>) {
    %size = assume bounded<0, ?>, %any_size : tile<i32>
    %p1 = reshape %p : tile<ptr<i32>> -> tile<1xptr<i32>>
    %start1 = reshape %start : tile<i32> -> tile<1xi32>
    %size1 = reshape %size : tile<i32> -> tile<1xi32>
    %bases = broadcast %p1 : tile<1xptr<i32>> -> tile<8xptr<i32>>
    %starts = broadcast %start1 : tile<1xi32> -> tile<8xi32>
    %sizes = broadcast %size1 : tile<1xi32> -> tile<8xi32>
    %line = iota : tile<8xi32>
    %index = addi %starts, %line : tile<8xi32>
    %mask = cmpi less_than %index, %sizes, unsigned : tile<8xi32> -> tile<8xi1>
    %pointers = offset %bases, %index : tile<8xptr<i32>>, tile<8xi32> -> tile<8xptr<i32>>
    store_ptr_tko weak %pointers, %line, %mask : tile<8xptr<i32>>, tile<8xi32>, tile<8xi1> -> token
  }
}
