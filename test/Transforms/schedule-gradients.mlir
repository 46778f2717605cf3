// A loop like attention backward's. Its five MMAs do not fit the registers if each is issued as early as it can be.
// RUN: tile-opt %s --passes=default | FileCheck %s

// The producer gives up all the registers that it can. Each vector rides in the ring of an operand, and so there are
// three rings: for the keys and values, the queries, and the slopes.
// CHECK: registers = 240, producer_registers = 24
// CHECK-COUNT-3: tile.ring
// CHECK-NOT: tile.ring

// Both kinds of score come first, and the three sums wait until those are gone. A branch does not hide that the
// transposed operand is computed from an MMA, and so it goes straight to shared memory.
// CHECK: tile.mma_async {{.*}} in_flight<128x64xf32>
// CHECK-NOT: tile.wait
// CHECK: tile.mma_async {{.*}} in_flight<128x64xf32>
// CHECK: tile.wait {{.*}} {pending = 1}
// CHECK-NOT: tile.mma_async
// CHECK: tile.wait
// CHECK: tile.mma_async {{.*}} in_flight<128x128xf32>
// CHECK-NOT: {{tile.wait|tile.convert_layout}}
// CHECK: tile.store_shared
// CHECK-NOT: {{tile.wait|tile.convert_layout}}
// CHECK: tile.mma_async {{.*}} in_flight<64x128xf32>
// CHECK-NOT: tile.wait
// CHECK: tile.mma_async {{.*}} in_flight<128x128xf32>
// CHECK: tile.wait {{.*}} {pending = 1} : tile<64x128xf32>
// CHECK-NOT: tile.wait
// CHECK: tile.atomic

// With small whole numbers, the sums are exact.
// RUN: %npy %t.x.npy "(arange(512 * 128) ** 2 %% 1009 %% 23 == 0).astype(float16)"
// RUN: %npy %t.shifts.npy "(arange(512 * 128) %% 3).astype(float32)"
// DEFINE: %{run} = tile-run %s --grid 2 --save 2=%t.got
// DEFINE: %{arguments} = -- %t.x.npy %t.shifts.npy %t.zeros.npy 5
// RUN: %npy %t.zeros.npy "zeros(1024 * 128, float32)"
// RUN: %{run} --device interp %{arguments} && mv %t.got %t.want
// RUN: %{run} --device sim %{arguments} && cmp %t.got %t.want && not cmp %t.zeros.npy %t.want
!halves = tensor_view<512x128xf16, strides=[128,1]>
!floats = tensor_view<1024x128xf32, strides=[128,1]>
!shifts = tensor_view<512x128xf32, strides=[128,1]>
!held = partition_view<tile=(128x128), !halves>
!steps = partition_view<tile=(64x128), !halves>
!rows = partition_view<tile=(1x64), !shifts>
!sums = partition_view<tile=(128x128), !floats>
!parts = partition_view<tile=(64x128), !floats>
!key = tile<128x128xf16>
!query = tile<64x128xf16>
!weight = tile<128x64xf16>
!score = tile<128x64xf32>
!sum = tile<128x128xf32>
!part = tile<64x128xf32>
cuda_tile.module @m {
  entry @gradients(%any_x: tile<ptr<f16>>, %any_shifts: tile<ptr<f32>>, %any_out: tile<ptr<f32>>, %n: tile<i32>) {
    %x = assume div_by<16>, %any_x : tile<ptr<f16>>
    %s = assume div_by<16>, %any_shifts : tile<ptr<f32>>
    %out = assume div_by<16>, %any_out : tile<ptr<f32>>
    %halves = make_tensor_view %x, shape = [512, 128], strides = [128, 1] : !halves
    %shifts = make_tensor_view %s, shape = [512, 128], strides = [128, 1] : !shifts
    %floats = make_tensor_view %out, shape = [1024, 128], strides = [128, 1] : !floats
    %held = make_partition_view %halves : !held
    %steps = make_partition_view %halves : !steps
    %rows = make_partition_view %shifts : !rows
    %sums = make_partition_view %floats : !sums
    %parts = make_partition_view %floats : !parts
    %j, %y, %z = get_tile_block_id : tile<i32>
    %c0 = constant <i32: 0> : tile<i32>
    %c1 = constant <i32: 1> : tile<i32>
    %c2 = constant <i32: 2> : tile<i32>
    %c4 = constant <i32: 4> : tile<i32>
    %no_score = constant <f32: 0.0> : !score
    %no_sum = constant <f32: 0.0> : !sum
    %no_part = constant <f32: 0.0> : !part
    %j2 = addi %j, %c2 : tile<i32>
    %key, %t0 = load_view_tko weak %held[%j, %c0] : !held, tile<i32> -> !key, token
    %value, %t1 = load_view_tko weak %held[%j2, %c0] : !held, tile<i32> -> !key, token
    %dk, %dv = for %i in (%c0 to %n, step %c1) : tile<i32> iter_values(%old_dk = %no_sum, %old_dv = %no_sum) -> (!sum, !sum) {
      %i2 = addi %i, %c2 : tile<i32>
      %query, %t2 = load_view_tko weak %steps[%i, %c0] : !steps, tile<i32> -> !query, token
      %slope, %t3 = load_view_tko weak %steps[%i2, %c0] : !steps, tile<i32> -> !query, token
      %query_t = permute %query [1, 0] : !query -> !weight
      %score = mmaf %key, %query_t, %no_score : !key, !weight, !score
      %shift, %t4 = load_view_tko weak %rows[%i, %c0] : !rows, tile<i32> -> tile<1x64xf32>, token
      %all_shifts = broadcast %shift : tile<1x64xf32> -> !score
      %shifted = subf %score, %all_shifts : !score
      %is_diagonal = cmpi equal %i, %j, signed : tile<i32> -> tile<i1>
      %weight = if %is_diagonal -> (!score) {
        %clamped = maxf %shifted, %no_score : !score
        yield %clamped : !score
      } else {
        yield %shifted : !score
      }
      %narrow = ftof %weight : !score -> !weight
      %new_dv = mmaf %narrow, %slope, %old_dv : !weight, !query, !sum
      %slope_t = permute %slope [1, 0] : !query -> !weight
      %dp = mmaf %value, %slope_t, %no_score : !key, !weight, !score
      %mean, %t5 = load_view_tko weak %rows[%i, %c1] : !rows, tile<i32> -> tile<1x64xf32>, token
      %all_means = broadcast %mean : tile<1x64xf32> -> !score
      %centred = subf %dp, %all_means : !score
      %wide_ds = mulf %weight, %centred : !score
      %ds = ftof %wide_ds : !score -> !weight
      %new_dk = mmaf %ds, %query, %old_dk : !weight, !query, !sum
      %ds_t = permute %ds [1, 0] : !weight -> !query
      %dq = mmaf %ds_t, %key, %no_part : !query, !key, !part
      %t6 = atomic_red_view_tko relaxed device %parts[%i, %c0], addf, %dq : !part, !parts, tile<i32> -> token
      continue %new_dk, %new_dv : !sum, !sum
    }
    %dk_place = addi %j, %c4 : tile<i32>
    %dv_place = addi %j2, %c4 : tile<i32>
    store_view_tko weak %dk, %sums[%dk_place, %c0] : !sum, !sums, tile<i32> -> token
    store_view_tko weak %dv, %sums[%dv_place, %c0] : !sum, !sums, tile<i32> -> token
  }
}
