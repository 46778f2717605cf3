// Exported C compiles without a warning whatever the module's names, strings and expressions, and strings come out of
// it as they went in.
// RUN: tile-llc %s --emit=host-c --embed=ptx -o %t.c
// RUN: tile-llc %s --emit=host-c --ptxas %ptxas -o %t.cubin.c
// DEFINE: %{strict} = -Wall -Wextra -Werror -c -o %t.o
// RUN: gcc -O2 -std=c11 %{strict} %t.c && gcc -D_GNU_SOURCE -include errno.h -include math.h %{strict} %t.cubin.c
// RUN: %if clang %{ clang-22 -O2 -std=c11 %{strict} %t.cubin.c && clang-22 -std=gnu23 -include errno.h %{strict} %t.c %}
// RUN: %if cxx %{ %cxx -x c++ -DTILE_HOST_DECLARATIONS %{strict} %t.c %}
// RUN: gcc -shared -fPIC %t.c -o %t.so && nm -D --defined-only %t.so | FileCheck %s --check-prefix=NAMES
// RUN: FileCheck %s --input-file %t.c

// NAMES:      T run_int____a_b
// NAMES-NEXT: T run_int____a_b_2
// NAMES-NEXT: T run_int____caf______0
// NAMES-NEXT: T run_int____main
// NAMES-NOT:  T run

// CHECK: require(call, less(kernel_if_.value, 0), "kernel_if < 0", "\?\?/ */ \"%s%n\" \\\n\303\251\0011\177");
cuda_tile.module @"int */" {
  entry @if(%int: tile<ptr<f4E2M1FN>>, %errno: tile<i1>, %$: tile<f8E4M3FN>, %0: tile<f32>) {}
  entry @if_() {}
  entry @if$() {}
  entry @launch() {}

  host.func @main(%errno: tensor<f4E2M1FN[NULL, int, EOF, __LINE__, _, linux, call, kernel_if]>, %call: i1, %options: f8E4M3FN,
                  %0: f32, %a.b: f64, %a-b: i64, %a_b: i4, %int: optional tensor<i1[]>, %__func__: out tensor<bf16[]>,
                  %tensor0: tensor<i8[kernel_if_, a$b]>, %kernel_if: f16, %kernels: i16) {
    host.require kernel_if < 0, "??/ */ \"%s%n\" \\\n\C3\A9\011\7F"
    host.let unused = 1
    host.let caller = (int == int) + (int < 0 and int > 0) + ((1 < 2) == 3) + (2 or 3) + (not 5 == 6)
    host.if select(int, 2, 3) and 4 * int {
      host.alloc %unused: tensor<f64[]>
    } else {
    }
    host.for for in (-9223372036854775808 to 9223372036854775807, step 9223372036854775807) {
      host.let unused_too = for / 0
    }
    host.launch @if grid(1) (%errno, %call, %options, 1.0e999)
    host.launch @if_ grid(-1, 9223372036854775807) ()
    host.launch @if$ grid(0) ()
    host.launch @launch grid(1) ()
    host.call @"??/"(%int, %0, %__func__)
  }
  host.func private @"??/"(%x: optional tensor<i1[]>, %f: f32, %y: out tensor<bf16[]>) {}
  host.func @"caf\C3\A9??/\0A"() {}
  host.func @a.b() {}
  host.func @a_b() {}
}
