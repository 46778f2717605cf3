// What passes add, written as the printer writes it.
// RUN: grep -v '^//' %s > %t.expected
// RUN: tile-opt %s | diff %t.expected -
#layout0 = layout<registers = [1, 2], lanes = [4, 8, 0, 0, 0], warps = [16]>
#layout1 = layout<offsets = [1, 2, 4, 8, 16]>
cuda_tile.module @m {
  entry @k(%p: tile<ptr<f16>>, %n: tile<i32>) plan {warps = 8} {
    %a, %t = tile.load %p, _, %n {axes = [0, -1], memory_ordering_semantics = acquire, optimization_hints = <default = {latency = 2}>} : tile<32xf16>, token in #layout0, _
    %b = tile.convert_layout %a : shared<32xf16> in #layout1
    %sum, %ring, %map = tile.load : in_flight<64x8xf32>, ring, descriptor
    tile.warp_roles {stages = 2} {
      %last = for %i in (%n to %n, step %n) : tile<i32> iter_values(%stage = %b) -> (shared<32xf16>) plan {stages = 3} in #layout1 {
        continue %stage : shared<32xf16>
      }
      yield
    } {
      return
    }
    tile.warp_roles {
      yield
    }
    %c = negf %a : tile<32xf16> in #layout0
    return
  }
}
