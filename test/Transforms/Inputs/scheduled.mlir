// A chain of two MMAs with a schedule written by hand: a producer makes both loads, and the second MMA runs one
// iteration late, just after the next iteration's first.
#rows = layout<offsets = [1, 2, 4, 8, 16, 32, 72, 144, 288, 512, 1024, 2048]>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
entry @chain(%base: tile<ptr<f16>>, %n: tile<i64>) schedule {warps = 4, producer_warps = 1, shared_limit = 232448, scratch_limit = 8192} {
  %p = assume div_by<16>, %base : tile<ptr<f16>>
  %zero = constant <i64: 0> : tile<i64>
  %one = constant <i64: 1> : tile<i64>
  %tile = constant <i64: 64> : tile<i64>
  %size = constant <i64: 256> : tile<i64>
  %zeros = constant <f32: 0.0> : !sum
  %total = for %i in (%zero to %n, step %one) : tile<i64> iter_values(%sum = %zeros) -> (!sum) {
    %at = muli %i, %tile : tile<i64>
    %k, %k_token = tile.load %p, axis(start = %zero, size = %size, stride = %size), axis(start = %at, size = %size, stride = %one) {axes = [0, 1], role = producer, via = tma, ring = 0, depth = 2, order = 0} : !half, token
    %k_buffer = tile.buffer {order = 1} : shared<64x64xf16> in #rows
    tile.store_shared %k, %k_buffer {order = 2}
    %scores = tile.mma %k_buffer, %k_buffer, %zeros {instruction = "wgmma", order = 3, wait = first_use} : !sum
    %weights = exp2 %scores : !sum schedule {order = 5}
    %narrow = ftof %weights : !sum -> !half schedule {order = 6}
    %v, %v_token = tile.load %p, axis(start = %at, size = %size, stride = %size), axis(start = %zero, size = %size, stride = %one) {axes = [0, 1], role = producer, via = tma, ring = 1, depth = 3, order = 7} : !half, token
    %v_buffer = tile.buffer {order = 8} : shared<64x64xf16> in #rows
    tile.store_shared %v, %v_buffer {order = 9}
    %next = tile.mma %narrow, %v_buffer, %sum {instruction = "wgmma", stage = 1, order = 4, wait = first_use} : !sum
    continue %next : !sum
  }
  %result = ftof %total : !sum -> !half
  %stored = tile.store %p, axis(start = %zero, stride = %size), axis(start = %zero, stride = %one), value = %result {axes = [0, 1]} : token
}
