// y = x / sqrt(mean(x * x) + epsilon) * weight + bias along each row, where the bias is optional and the rows of x may
// have gaps. N and the stride are multiples of ALIGN, and -D ALIGN=1 takes any, more slowly.
cuda_tile.module @norm {
  param $T : type = f16
  param $TN : int = 2048
  param $ALIGN : int = 8

  host.func @rms(%x: tensor<$T[M, N], strides=[STRIDE, 1]>, %weight: tensor<$T[N]>, %epsilon: f32,
                 %bias: optional tensor<$T[N]>, %y: out tensor<$T[M, N]>) {
    host.if N > 0 {
      host.launch @normalize grid(M) (%x, %weight, %bias, %y, M, N, STRIDE, %epsilon)
    }
  }

  // An absent bias comes as a null pointer and a size of 0, so that all of it reads as padding.
  entry @normalize(%x: !pointer, %weight: !pointer, %bias: !pointer, %bias.shape0: tile<i32>, %y: !pointer,
                   %m: tile<i32>, %n: tile<i32>, %stride: tile<i32>, %epsilon: tile<f32>) {
    %x_base = assume div_by<16>, %x : !pointer
    %weight_base = assume div_by<16>, %weight : !pointer
    %bias_base = assume div_by<16>, %bias : !pointer
    %y_base = assume div_by<16>, %y : !pointer
    %columns = assume div_by<$ALIGN>, %n : tile<i32>
    %biases = assume div_by<$ALIGN>, %bias.shape0 : tile<i32>
    %pitch = assume div_by<$ALIGN>, %stride : tile<i32>

    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %x_matrix = make_tensor_view %x_base, shape = [%m, %columns], strides = [%pitch, 1] : tile<i32> -> !matrix
    %y_matrix = make_tensor_view %y_base, shape = [%m, %columns], strides = [%columns, 1] : tile<i32> -> !matrix
    %weight_row = make_tensor_view %weight_base, shape = [%one, %columns], strides = [%columns, 1] : tile<i32> -> !matrix
    %bias_row = make_tensor_view %bias_base, shape = [%one, %biases], strides = [%columns, 1] : tile<i32> -> !matrix
    %x_runs = make_partition_view %x_matrix : !runs
    %y_runs = make_partition_view %y_matrix : !runs
    %weight_runs = make_partition_view %weight_row : !runs
    %bias_runs = make_partition_view %bias_row : !runs

    %row, %block_y, %block_z = get_tile_block_id : tile<i32>
    %length = constant <i32: $TN> : tile<i32>
    %runs = divi %columns, %length signed rounding<positive_inf> : tile<i32>
    %zeros = constant <f32: 0.0> : !wide
    %squares = for %run in (%zero to %runs, step %one) : tile<i32> iter_values(%sum = %zeros) -> (!wide) {
      %given, %loaded = load_view_tko weak %x_runs[%row, %run] : !runs, tile<i32> -> !run, token
      %values = ftof %given : !run -> !wide
      %next = fma %values, %values, %sum : !wide
      continue %next : !wide
    }
    %totals = reduce %squares dim=1 identities=[0.0 : f32] : !wide -> tile<1xf32> (%left: tile<f32>, %right: tile<f32>) {
      %both = addf %left, %right : tile<f32>
      yield %both : tile<f32>
    }
    %total = reshape %totals : tile<1xf32> -> tile<f32>
    %count = itof %columns signed : tile<i32> -> tile<f32>
    %mean = divf %total, %count : tile<f32>
    %guarded = addf %mean, %epsilon : tile<f32>
    %factor = rsqrt %guarded : tile<f32>
    %shaped = reshape %factor : tile<f32> -> tile<1x1xf32>
    %factors = broadcast %shaped : tile<1x1xf32> -> !wide

    for %run in (%zero to %runs, step %one) : tile<i32> {
      %given, %x_token = load_view_tko weak %x_runs[%row, %run] : !runs, tile<i32> -> !run, token
      %gains, %weight_token = load_view_tko weak %weight_runs[%zero, %run] : !runs, tile<i32> -> !run, token
      %shifts, %bias_token = load_view_tko weak %bias_runs[%zero, %run] : !runs, tile<i32> -> !run, token
      %values = ftof %given : !run -> !wide
      %wide_gains = ftof %gains : !run -> !wide
      %wide_shifts = ftof %shifts : !run -> !wide
      %normal = mulf %values, %factors : !wide
      %result = fma %normal, %wide_gains, %wide_shifts : !wide
      %rounded = ftof %result : !wide -> !run
      %stored = store_view_tko weak %rounded, %y_runs[%row, %run] : !run, !runs, tile<i32> -> token
    }
  }
}

!pointer = tile<ptr<$T>>
!matrix = tensor_view<?x?x$T, strides=[?,1]>
!runs = partition_view<tile=(1x$TN), padding_value = zero, !matrix>
!run = tile<1x$TN x $T>
!wide = tile<1x$TN x f32>
