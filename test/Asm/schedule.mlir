// What passes add, written as the printer writes it.
// RUN: grep -v '^//' %s > %t.expected
// RUN: tile-opt %s | diff %t.expected -
#layout0 = layout<registers = [1, 2], lanes = [4, 8, 0, 0, 0], warps = [16]>
#layout1 = layout<offsets = [1, 2, 4, 8, 16]>
cuda_tile.module @m {
  entry @k(%p: tile<ptr<f16>>, %n: tile<i64>) schedule {warps = 2, producer_warps = 1} {
    %a, %t = tile.load %p, axis(start = %n, stride = %n), axis(start = %n, size = %n, stride = %n) {axes = [0, -1], memory_ordering_semantics = acquire, optimization_hints = <default = {latency = 2}>} : tile<32xf16>, token in #layout0, _
    %b = tile.buffer : shared<32xf16> in #layout1
    %ring = tile.ring {depth = 2} : ring
    %map = tile.descriptor %p, into = %b : descriptor
    tile.warp_roles {
      %sum = tile.in_flight %a : in_flight<32xf16> in #layout0
      %last = for %i in (%n to %n, step %n) : tile<i64> iter_values(%carried = %sum) -> (in_flight<32xf16>) schedule {depth = 3} in #layout0 {
        continue %carried : in_flight<32xf16>
      }
      yield
    } {
      return
    }
    %c = negf %a : tile<32xf16> in #layout0
    return
  }
}
