// What passes add, written as the printer writes it.
// RUN: grep -v '^//' %s > %t.expected
// RUN: tile-opt %s | diff %t.expected -
#layout0 = layout<registers = [1, 2], lanes = [4, 8, 0, 0, 0], warps = [16]>
#layout1 = layout<offsets = [1, 2, 4, 8, 16]>
cuda_tile.module @m {
  entry @k(%p: tile<ptr<f16>>, %n: tile<i64>) plan {warps = 2} {
    %a, %t = tile.load %p, _, _, _, %n, _, %n, %n, %n, %n, _ {axes = [0, -1], memory_ordering_semantics = acquire, optimization_hints = <default = {latency = 2}>} : tile<32xf16>, token in #layout0, _
    %b = tile.buffer : shared<32xf16> in #layout1
    %ring = tile.ring {stages = 2} : ring
    %map = tile.descriptor %p, _, %b, _, _ : descriptor
    tile.warp_roles {producer_warps = 1} {
      %sum = tile.take_off %a : in_flight<32xf16> in #layout0
      %last = for %i in (%n to %n, step %n) : tile<i64> iter_values(%carried = %sum) -> (in_flight<32xf16>) plan {stages = 3} in #layout0 {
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
