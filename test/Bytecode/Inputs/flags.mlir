global private @g alignment = 64 <i8: 1> : tile<2xi8>
entry @k(%p: tile<ptr<f32, <multicast>>>) optimization_hints=<sm_100 = {x = true}> {
  %q = assume div_by<32>, %p : tile<ptr<f32, <multicast>>> loc("k.py":77:1)
}
