// Every op of Ops.def, written as the printer writes it.
// RUN: grep -v '^//' %s > %t.expected
// RUN: tile-opt %s | diff %t.expected -
// RUN: %python %S/Inputs/missing_ops.py %root/lib/IR/Ops.def %t.expected
cuda_tile.module @kernels attributes {producer = "by hand"} {
  global @table <f32: [1.000000e+00, -2.500000e+00]> : tile<2xf32>
  global private constant @"odd name" alignment = 128 <i8: -1> : tile<16xi8>
  entry @floats(%x: tile<f32>, %y: tile<f32>, %z: tile<f32>, %n: tile<i32>) {
    %absf = absf %x : tile<f32>
    %negf = negf %x : tile<f32>
    %ceil = ceil %x : tile<f32>
    %floor = floor %x : tile<f32>
    %sin = sin %x : tile<f32>
    %cos = cos %x : tile<f32>
    %tan = tan %x : tile<f32>
    %sinh = sinh %x : tile<f32>
    %cosh = cosh %x : tile<f32>
    %log = log %x : tile<f32>
    %log2 = log2 %x : tile<f32>
    %remf = remf %x, %y : tile<f32>
    %fpowf = fpowf %x, %y : tile<f32>
    %atan2 = atan2 %x, %y : tile<f32>
    %addf = addf %x, %y : tile<f32>
    %subf = subf %x, %y rounding<zero> : tile<f32>
    %mulf = mulf %x, %y rounding<negative_inf> flush_to_zero : tile<f32>
    %divf = divf %x, %y rounding<full> : tile<f32>
    %fma = fma %x, %y, %z rounding<positive_inf> : tile<f32>
    %sqrt = sqrt %x rounding<approx> flush_to_zero : tile<f32>
    %rsqrt = rsqrt %x flush_to_zero : tile<f32>
    %exp = exp %x : tile<f32>
    %exp2 = exp2 %x : tile<f32>
    %tanh = tanh %x rounding<approx> : tile<f32>
    %maxf = maxf %x, %y flush_to_zero propagate_nan : tile<f32>
    %minf = minf %x, %y propagate_nan : tile<f32>
    %fpowi = fpowi %x, %n : tile<f32>, tile<i32>
    %less = cmpf less_than unordered %x, %y : tile<f32> -> tile<i1>
    %select = select %less, %x, %y : tile<i1>, tile<f32>
    return
  }
  entry @integers(%i: tile<i32>, %j: tile<i32>) optimization_hints=<default = {occupancy = 2}, sm_90 = {}> {
    %andi = andi %i, %j : tile<i32>
    %ori = ori %i, %j : tile<i32>
    %xori = xori %i, %j : tile<i32>
    %mulhii = mulhii %i, %j : tile<i32>
    %absi = absi %i : tile<i32>
    %negi = negi %i overflow<no_signed_wrap> : tile<i32>
    %addi = addi %i, %j : tile<i32>
    %subi = subi %i, %j overflow<no_wrap> : tile<i32>
    %muli = muli %i, %j overflow<no_unsigned_wrap> : tile<i32>
    %shli = shli %i, %j : tile<i32>
    %shri = shri %i, %j signed : tile<i32>
    %divi = divi %i, %j unsigned : tile<i32>
    %cdiv = divi %i, %j signed rounding<positive_inf> : tile<i32>
    %remi = remi %i, %j unsigned : tile<i32>
    %maxi = maxi %i, %j signed : tile<i32>
    %mini = mini %i, %j unsigned : tile<i32>
    %cmpi = cmpi greater_than_or_equal %i, %j, signed : tile<i32> -> tile<i1>
    %bounded = assume bounded<-4, ?>, %i : tile<i32>
    %even = assume div_by<2>, %i : tile<i32>
    return
  }
  entry @conversions(%i: tile<i32>, %p: tile<ptr<f32>>) {
    %wide = exti %i signed : tile<i32> -> tile<i64>
    %nibble = trunci %i overflow<no_wrap> : tile<i32> -> tile<i4>
    %x = itof %i unsigned : tile<i32> -> tile<f32>
    %short = ftof %x rounding<nearest_away> : tile<f32> -> tile<tf32>
    %scale = ftof %x : tile<f32> -> tile<f8E5M3FNU>
    %whole = ftoi %x signed saturating : tile<f32> -> tile<i8>
    %bits = bitcast %x : tile<f32> -> tile<i32>
    %address = ptr_to_int %p : tile<ptr<f32>> -> tile<i64>
    %q = int_to_ptr %wide : tile<i64> -> tile<ptr<bf16>>
    %r = ptr_to_ptr %p : tile<ptr<f32>> -> tile<ptr<i8, <none>>>
    return
  }
  entry @shapes(%i: tile<i32>, %j: tile<i32>) {
    %bx, %by, %bz = get_tile_block_id : tile<i32>
    %nx, %ny, %nz = get_num_tile_blocks : tile<i32>
    %line = iota : tile<8xi32>
    %row = reshape %line : tile<8xi32> -> tile<1x8xi32>
    %rows = broadcast %row : tile<1x8xi32> -> tile<4x8xi32>
    %same = assume same_elements<[4, 1]>, %rows : tile<4x8xi32>
    %steps = assume div_by<4, every 4 along 1>, %rows : tile<4x8xi32>
    %columns = permute %rows [1, 0] : tile<4x8xi32> -> tile<8x4xi32>
    %square = cat %rows, %same dim = 0 : tile<4x8xi32>, tile<4x8xi32> -> tile<8x8xi32>
    %part = extract %square[%i, %j] : tile<8x8xi32> -> tile<2x2xi32>
    %whole = insert %part, %square[%j, %i] : tile<2x2xi32>, tile<8x8xi32>
    %bytes = pack %line : tile<8xi32> -> tile<32xi8>
    %nibbles = unpack %bytes : tile<32xi8> -> tile<64xf4E2M1FN>
    return
  }
  entry @constants() {
    %few = constant <i1: [true, false, false, false]> : tile<4xi1>
    %all = constant <i1: true> : tile<4xi1>
    %many = constant <i1: true> : tile<64xi1>
    %least = constant <i64: -9223372036854775808> : tile<i64>
    %matrix = constant <i16: [[1, -2], [3, 4]]> : tile<2x2xi16>
    %nibbles = constant <f4E2M1FN: [5.000000e-01, -6.000000e+00]> : tile<2xf4E2M1FN>
    %short = constant <tf32: [1.500000e+00, 0x7FC00]> : tile<2xtf32>
    %third = constant <f64: 3.333333333333333e-01> : tile<f64>
    return
  }
  entry @products() {
    %half = constant <f16: 1.000000e+00> : tile<32x32xf16>
    %byte = constant <i8: 1> : tile<2x32x32xi8>
    %small = constant <f8E4M3FN: 1.000000e+00> : tile<32x32xf8E4M3FN>
    %row_scales = constant <f8E8M0FNU: 2.000000e+00> : tile<32x1xf8E8M0FNU>
    %column_scales = constant <f8E8M0FNU: 4.000000e+00> : tile<1x32xf8E8M0FNU>
    %zero = constant <f32: 0.000000e+00> : tile<32x32xf32>
    %count = constant <i32: 0> : tile<2x32x32xi32>
    %mmaf = mmaf %half, %half, %zero fast_acc : tile<32x32xf16>, tile<32x32xf16>, tile<32x32xf32>
    %mmai = mmai %byte, %byte, %count signed unsigned : tile<2x32x32xi8>, tile<2x32x32xi8>, tile<2x32x32xi32>
    %scaled = mmaf_scaled %small, %small, %zero, %row_scales, %column_scales : tile<32x32xf8E4M3FN>, tile<32x32xf8E4M3FN>, tile<32x32xf32>, tile<32x1xf8E8M0FNU>, tile<1x32xf8E8M0FNU>
    return
  }
  entry @reductions() {
    %x = constant <f64: 1.000000e+00> : tile<4x8xf64>
    %mask = constant <i1: false> : tile<4x8xi1>
    %i = iota : tile<8xi32>
    %most, %every = reduce %x, %mask dim=1 identities=[0xFFF0000000000000 : f64, true] : tile<4x8xf64>, tile<4x8xi1> -> tile<4xf64>, tile<4xi1>
    (%a: tile<f64>, %b: tile<f64>, %c: tile<i1>, %d: tile<i1>) {
      %larger = maxf %a, %b : tile<f64>
      %both = andi %c, %d : tile<i1>
      yield %larger, %both : tile<f64>, tile<i1>
    }
    %running = scan %i dim=0 reverse=true identities=[-1 : i32] : tile<8xi32> -> tile<8xi32>
    (%e: tile<i32>, %f: tile<i32>) {
      %common = andi %e, %f : tile<i32>
      yield %common : tile<i32>
    }
    return
  }
  entry @control(%i: tile<i32>, %j: tile<i32>, %k: tile<i32>, %flag: tile<i1>) {
    %last = for unsigned %index in (%i to %j, step %k) : tile<i32> iter_values(%carried = %k) -> (tile<i32>) {
      %chosen = if %flag -> (tile<i32>) {
        yield %index : tile<i32>
      } else {
        continue %carried : tile<i32>
      }
      continue %chosen : tile<i32>
    }
    %done = loop iter_values(%count = %last) : tile<i32> -> tile<i1> {
      if %flag {
        break %flag : tile<i1>
      }
      continue %count : tile<i32>
    }
    %once = loop : tile<i32> {
      if %done {
        return
      }
      break %i : tile<i32>
    }
    assert %done, "not \22done\22\0A" : tile<i1>
    %first = print_tko "100%%" -> token
    %second = print_tko "%d %5d", %i, %once token=%first : tile<i32>, tile<i32> -> token
    return
  }
  entry @pointers(%p: tile<ptr<f32>>, %x: tile<f32>, %y: tile<f32>, %i: tile<i64>, %mask: tile<i1>) {
    %start = make_token : token
    %table = get_global @table : tile<ptr<f32>>
    %scratch = alloca num_elem = 64, alignment = 16 global : tile<ptr<f32>>
    %q = offset %p, %i : tile<ptr<f32>>, tile<i64> -> tile<ptr<f32>>
    %a, %t0 = load_ptr_tko weak %q : tile<ptr<f32>> -> tile<f32>, token
    %b, %t1 = load_ptr_tko acquire tl_blk %q, %mask, %x token=%start optimization_hints = <sm_90 = {latency = 3}> : tile<ptr<f32>>, tile<i1>, tile<f32> -> tile<f32>, token
    %t2 = store_ptr_tko release sys %q, %a, %mask token=%t1 : tile<ptr<f32>>, tile<f32>, tile<i1> -> token
    %c, %t3 = atomic_rmw_tko acq_rel device %p, addf, %x, %mask : tile<ptr<f32>>, tile<f32>, tile<i1> -> tile<f32>, token
    %d, %t4 = atomic_cas_tko relaxed sys %p, %x, %y token=%t3 : tile<ptr<f32>>, tile<f32> -> tile<f32>, token
    %t5 = join_tokens %t0, %t2, %t4 : token
    %t6 = memory_fence_alias_tko %t5
    %t7 = gdc_wait_tko -> token
    %t8 = gdc_launch_dependents_tko token = %t7 -> token
    return
  }
  entry @views(%p: tile<ptr<f32>>, %i: tile<i32>, %j: tile<i32>) {
    %one = make_tensor_view %p, shape = [], strides = [] : tensor_view<f32>
    %tensor = make_tensor_view %p, shape = [%i, 64], strides = [%j, 1] : tile<i32> -> tensor_view<?x64xf32, strides=[?,1]>
    %height, %width = get_tensor_shape %tensor : tensor_view<?x64xf32, strides=[?,1]> -> tile<i64>
    %tiles = make_partition_view %tensor : partition_view<tile=(4x8), tensor_view<?x64xf32, strides=[?,1]>>
    %down, %across = get_index_space_shape %tiles : partition_view<tile=(4x8), tensor_view<?x64xf32, strides=[?,1]>> -> tile<i32>
    %windows = make_strided_view %tensor : strided_view<tile=(4x8), traversal_strides=[2,8], padding_value = nan, tensor_view<?x64xf32, strides=[?,1]>, dim_map=[1, 0]>
    %sparse = make_gather_scatter_view %tensor : gather_scatter_view<tile=(4x8), padding_value = zero, tensor_view<?x64xf32, strides=[?,1]>, sparse_dim=0>
    %rows = iota : tile<4xi32>
    %x, %t0 = load_view_tko weak %sparse[%rows, %j] : gather_scatter_view<tile=(4x8), padding_value = zero, tensor_view<?x64xf32, strides=[?,1]>, sparse_dim=0>, tile<4xi32>, tile<i32> -> tile<4x8xf32>, token
    %t1 = store_view_tko relaxed device %x, %tiles[%i, %j] token = %t0 optimization_hints = <default = {allow_tma = false}> inbounds = [true, false] : tile<4x8xf32>, partition_view<tile=(4x8), tensor_view<?x64xf32, strides=[?,1]>>, tile<i32> -> token
    %t2 = atomic_red_view_tko relaxed device %tiles[%j, %i], addf, %x token = %t1 inbounds = [false, true] : tile<4x8xf32>, partition_view<tile=(4x8), tensor_view<?x64xf32, strides=[?,1]>>, tile<i32> -> token
    return
  }
  entry @multimem(%p: tile<ptr<i32, <multicast>>>, %i: tile<i32>, %j: tile<i32>) optimization_hints=<sm_107 = {num_worker_warps_per_cta = 32}> {
    %peer = ptr_to_ptr %p : tile<ptr<i32, <multicast>>> -> tile<ptr<f32, <unicast>>>
    %remote = make_tensor_view %peer, shape = [8], strides = [1] : tile<ptr<f32, <unicast>>> -> tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<unicast>>
    %tensor = make_tensor_view %p, shape = [%i, 64], strides = [64, 1] : tile<ptr<i32, <multicast>>>, tile<i32> -> tensor_view<?x64xi32, strides=[64,1], #cuda_tile.ptr_attr<multicast>>
    %tiles = make_partition_view %tensor : partition_view<tile=(4x8), tensor_view<?x64xi32, strides=[64,1], #cuda_tile.ptr_attr<multicast>>>
    %sum, %t0 = multimem_load_reduce_view_tko weak %tiles[%i, %j] : partition_view<tile=(4x8), tensor_view<?x64xi32, strides=[64,1], #cuda_tile.ptr_attr<multicast>>>, tile<i32> -> tile<4x8xi32>, token
    %most, %t1 = multimem_load_reduce_view_tko acquire sys %tiles[%i, %j] token = %t0 inbounds = [true, false] attributes {reduction = #cuda_tile.multimem_reduction_kind<umax>} : partition_view<tile=(4x8), tensor_view<?x64xi32, strides=[64,1], #cuda_tile.ptr_attr<multicast>>>, tile<i32>, token -> tile<4x8xi32>, token
    %t2 = multimem_reduce_view_tko relaxed device %tiles, %sum[%j, %i] : partition_view<tile=(4x8), tensor_view<?x64xi32, strides=[64,1], #cuda_tile.ptr_attr<multicast>>>, tile<4x8xi32>, tile<i32> -> token
    %t3 = multimem_reduce_view_tko release sys %tiles, %sum[%j, %i] token = %t2 inbounds = [true, true] attributes {reduction = #cuda_tile.multimem_reduction_kind<xor>} : partition_view<tile=(4x8), tensor_view<?x64xi32, strides=[64,1], #cuda_tile.ptr_attr<multicast>>>, tile<4x8xi32>, tile<i32>, token -> token
    %t4 = multimem_store_view_tko weak %tiles, %most[%i, %i] : partition_view<tile=(4x8), tensor_view<?x64xi32, strides=[64,1], #cuda_tile.ptr_attr<multicast>>>, tile<4x8xi32>, tile<i32> -> token
    %t5 = multimem_store_view_tko release tl_blk %tiles, %most[%j, %j] token = %t3 inbounds = [false, true] : partition_view<tile=(4x8), tensor_view<?x64xi32, strides=[64,1], #cuda_tile.ptr_attr<multicast>>>, tile<4x8xi32>, tile<i32>, token -> token
    return
  }
}
