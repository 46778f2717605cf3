// The programs of unittests/Host. Each takes a log first, to which @record appends a number: log[0] counts them.
cuda_tile.module @test {
  global @kept <i64: 0> : tile<1xi64>

  entry @record(%log: !p, %value: !i) {
    %one = constant <i64: 1> : !i
    %count, %counted = atomic_rmw_tko relaxed device %log, add, %one : !p, !i -> !i, token
    %first = offset %log, %one : !p, !i -> !p
    %place = offset %first, %count : !p, !i -> !p
    %stored = store_ptr_tko weak %place, %value : !p, !i -> token
  }
  entry @fill(%to: !p, %value: !i) {
    %x, %y, %z = get_tile_block_id : tile<i32>
    %place = offset %to, %x : !p, tile<i32> -> !p
    %stored = store_ptr_tko weak %place, %value : !p, !i -> token
  }
  // Adds all of `from` to the last number of the log.
  entry @add_up(%log: !p, %from: !p) {
    %x, %y, %z = get_tile_block_id : tile<i32>
    %place = offset %from, %x : !p, tile<i32> -> !p
    %value, %loaded = load_ptr_tko weak %place : !p -> !i, token
    %count, %counted = load_ptr_tko weak %log : !p -> !i, token
    %last = offset %log, %count : !p, !i -> !p
    %old, %added = atomic_rmw_tko relaxed device %last, add, %value : !p, !i -> !i, token
  }
  entry @keep(%value: !i) {
    %place = get_global @kept : !p
    %stored = store_ptr_tko weak %place, %value : !p, !i -> token
  }
  entry @recall(%to: !p) {
    %place = get_global @kept : !p
    %value, %loaded = load_ptr_tko weak %place : !p -> !i, token
    %stored = store_ptr_tko weak %to, %value : !p, !i -> token
  }
  entry @choosy(%x: tile<ptr<f32>>, %n: tile<i32>) {
    %aligned = assume div_by<16>, %x : tile<ptr<f32>>
    %even = assume div_by<2>, %n : tile<i32>
    %positive = assume bounded<0, ?>, %even : tile<i32>
  }
  // Stores the address and the measures of x, and the bits of two floats.
  entry @describe(%to: !p, %x: tile<ptr<f32>>, %x.shape1: !i, %x.stride0: !i, %half: tile<f16>, %double: tile<f64>) {
    %address = ptr_to_int %x : tile<ptr<f32>> -> !i
    %zero = constant <i64: 0> : !i
    %is_there = cmpi not_equal %address, %zero, signed : !i -> tile<i1>
    %presence = exti %is_there unsigned : tile<i1> -> !i
    %half_bits = bitcast %half : tile<f16> -> tile<i16>
    %wide_half = exti %half_bits unsigned : tile<i16> -> !i
    %double_bits = bitcast %double : tile<f64> -> !i
    %five = constant <i64: 5> : !i
    %one = constant <i64: 1> : !i
    %to1 = offset %to, %one : !p, !i -> !p
    %to2 = offset %to1, %one : !p, !i -> !p
    %to3 = offset %to2, %one : !p, !i -> !p
    %to4 = offset %to3, %one : !p, !i -> !p
    %to5 = offset %to4, %one : !p, !i -> !p
    %t0 = store_ptr_tko weak %to, %five : !p, !i -> token
    %t1 = store_ptr_tko weak %to1, %presence : !p, !i -> token
    %t2 = store_ptr_tko weak %to2, %x.shape1 : !p, !i -> token
    %t3 = store_ptr_tko weak %to3, %x.stride0 : !p, !i -> token
    %t4 = store_ptr_tko weak %to4, %wide_half : !p, !i -> token
    %t5 = store_ptr_tko weak %to5, %double_bits : !p, !i -> token
  }

  host.func private @note(%log: tensor<i64[32]>, %value: i64) {
    host.launch @record grid(1) (%log, %value)
  }

  host.func @order(%log: tensor<i64[32]>) {
    host.call @later(%log)
    host.launch @record grid(1) (%log, 3)
    host.call @note(%log, 4)
  }
  host.func @nibbles(%log: tensor<i64[32]>, %x: tensor<f4E2M1FN[M, N], strides=[S, 1]>) {
    host.call @note(%log, M)
    host.call @note(%log, N)
    host.call @note(%log, S)
  }
  host.func private @later(%log: tensor<i64[32]>) {
    host.call @note(%log, 1)
    host.launch @record grid(1) (%log, 2)
  }
  host.func @twice(%log: tensor<i64[32]>) {
    host.launch @record grid(1) (%log, 7)
    host.launch @record grid(1) (%log, 7)
  }
  host.func @shared(%log: tensor<i64[32]>, %a: optional tensor<f32[N]>, %b: optional tensor<f32[N]>,
                    %c: optional tensor<f32[2 * N]>) {
    host.call @note(%log, N)
  }
  host.func @strided(%log: tensor<i64[32]>, %a: optional tensor<f32[M, N], strides=[S, 1]>,
                     %b: optional tensor<f32[R, N], strides=[S, 1]>) {
    host.call @note(%log, S)
  }
  host.func @output(%log: tensor<i64[32]>, %a: optional tensor<f32[N]>, %y: out tensor<i64[N + 1, 2], strides=[S, 1]>) {
    host.launch @fill grid(2 * (N + 1)) (%y, 10)
    host.call @note(%log, S)
    host.call @note(%log, 0)
    host.launch @add_up grid(2 * (N + 1)) (%log, %y)
  }
  host.func @checked(%log: tensor<i64[32]>, %a: tensor<f32[M, K]>, %b: tensor<f32[K, 4]>) {
    host.call @note(%log, M)
    host.launch @choosy grid(M) (%b, K)
  }
  host.func @control(%log: tensor<i64[32]>, %end: i64, %step: i64, %a: optional tensor<f32[]>) {
    host.for I in (1 to %end, step %step) {
      host.if mod(I, 2) == 0 and not present(%a) {
        host.call @note(%log, -I)
      } else {
        host.call @note(%log, I)
      }
    }
  }
  host.func @temporaries(%log: tensor<i64[32]>, %n: i64) {
    host.alloc %outer: tensor<i64[%n]>
    host.launch @fill grid(%n) (%outer, 100)
    host.for I in (1 to 4) {
      host.alloc %inner: tensor<i64[I, 20]>
      host.launch @fill grid(20 * I) (%inner, I)
      host.call @note(%log, 0)
      host.launch @add_up grid(20 * I) (%log, %inner)
    }
    host.call @note(%log, 0)
    host.launch @add_up grid(%n) (%log, %outer)
  }
  // The iterations share one place, which each leaves full of sevens.
  host.func @zeroed(%log: tensor<i64[32]>, %n: i64) {
    host.for I in (0 to 2) {
      host.alloc %t: tensor<i64[%n]> = zeros
      host.launch @fill grid(min(%n, 1)) (%t, 5)
      host.call @note(%log, 0)
      host.launch @add_up grid(%n) (%log, %t)
      host.launch @fill grid(%n) (%t, 7)
    }
  }
  host.func @many(%log: tensor<i64[32]>, %n: i64) {
    host.call @note(%log, 0)
    host.for I in (0 to %n) {
      host.alloc %t: tensor<i64[]>
      host.launch @fill grid(1) (%t, I)
      host.launch @add_up grid(1) (%log, %t)
    }
  }
  host.func @arithmetic(%log: tensor<i64[32]>, %a: i64, %b: i64) {
    host.call @note(%log, %a / %b)
    host.call @note(%log, cdiv(%a, %b))
    host.call @note(%log, mod(%a, %b))
    host.call @note(%log, %a - %b * 2 + min(%a, %b) - max(%a, %b))
    host.call @note(%log, (%a < %b) + 2 * (%a <= %b) + 4 * (%a > %b) + 8 * (%a >= %b) + 16 * (%a != %b))
  }
  host.func @lazy(%log: tensor<i64[32]>, %n: i64) {
    host.call @note(%log, select(%n, 12 / %n, -1))
    host.call @note(%log, %n == 0 or 12 / %n > 3)
    host.call @note(%log, %n and 12 / %n)
  }
  // Only the last trip can go wrong.
  host.func @late(%log: tensor<i64[32]>, %rows: i64, %columns: i64, %blocks: i64, %n: i64, %x: tensor<f32[N]>) {
    host.for I in (0 to 3) {
      host.call @note(%log, I)
      host.if I == 2 {
        host.alloc %t: tensor<f32[%rows, %columns]>
        host.launch @choosy grid(1, %blocks) (%x, %n)
      }
    }
    host.require N != 13, "that is unlucky"
  }
  host.func @narrow(%log: tensor<i64[32]>, %n: i64) {
    host.call @note(%log, 1)
    host.call @byte(%log, %n)
  }
  host.func private @byte(%log: tensor<i64[32]>, %small: i8) {
    host.call @note(%log, %small)
  }
  host.func @measures(%log: tensor<i64[32]>, %x: optional tensor<f32[M, N], strides=[S, 1]>) {
    host.launch @describe grid(1) (%log, %x, 1.5, 2)
  }
  host.func @global(%log: tensor<i64[32]>) {
    host.alloc %t: tensor<i64[]>
    host.launch @keep grid(1) (41)
    host.launch @recall grid(1) (%t)
    host.call @note(%log, 1)
    host.launch @add_up grid(1) (%log, %t)
  }
}

!i = tile<i64>
!p = tile<ptr<i64>>
