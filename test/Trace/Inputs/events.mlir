cuda_tile.module @layer {
  entry @three(%i: tile<i32>, %x: tile<f32>) {
    trace.begin "range"
    trace.mark "mark"
    trace.end "range"
  }

  entry @payloads(%i: tile<i32>, %x: tile<f32>) {
    trace.begin "value", %i : tile<i32>
    trace.mark "value", %i : tile<i32> unsigned
    %bits = bitcast %i : tile<i32> -> tile<f32>
    trace.mark "value", %bits : tile<f32>
    trace.end "value", %x : tile<f32>
  }

  entry @names(%i: tile<i32>, %x: tile<f32>) {
    trace.mark "say \"hi\" \\n %s %41 $0"
    trace.mark "größe 行列 🙂"
    trace.mark "*/\0A} trap; //\09\1B[2J"
    trace.mark "\0A// tile-trace version 9"
  }

  entry @leaves(%i: tile<i32>, %x: tile<f32>) {
    trace.mark "before"
    %odd = trunci %i : tile<i32> -> tile<i1>
    if %odd { return }
    trace.mark "after"
  }

  // Odd trips leave their range early.
  entry @trips(%i: tile<i32>, %x: tile<f32>) {
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    for %trip in (%c0 to %i, step %c1) : tile<i32> {
      trace.begin "trip", %trip : tile<i32>
      %odd = trunci %trip : tile<i32> -> tile<i1>
      if %odd { continue }
      trace.mark "even"
      trace.end "trip"
    }
  }
}
