// RUN: tile-llc %s | FileCheck %s
// CHECK: .visible .entry a_fine$name1(

// RUN: rm -f %t.ptx
// DEFINE: %{refused} = %s | %exits 1 tile-llc - -o %t.ptx | FileCheck %s --check-prefix REFUSED
// RUN: sed 's/"a_fine.*"/"two words"/' %{refused}
// RUN: sed 's/"a_fine.*"/"a.b"/' %{refused}
// RUN: sed 's/"a_fine.*"/"1st"/' %{refused}
// RUN: sed 's/"a_fine.*"/"_"/' %{refused}
// RUN: sed 's/"a_fine.*"/"größe"/' %{refused}
// RUN: sed 's/"a_fine.*"/"vprintf"/' %{refused}
// RUN: test ! -e %t.ptx
// REFUSED: <stdin>:[[#@LINE+2]]:3: error: '{{.*}}' cannot name a kernel in PTX
cuda_tile.module @m {
  entry @"a_fine$name1"() {
  }
}
