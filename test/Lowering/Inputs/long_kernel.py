"""Prints a kernel of COUNT products into one accumulator, each in a loop of its own or not: COUNT loops|straight"""
import sys

count, has_loops = int(sys.argv[1]), sys.argv[2] == "loops"
print("""!matrix = tensor_view<64x4096xf16, strides=[4096,1]>
!tiles = partition_view<tile=(64x64), !matrix>
!results = partition_view<tile=(64x64), tensor_view<64x64xf32, strides=[64,1]>>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
entry @long(%base: tile<ptr<f16>>, %out: tile<ptr<f32>>, %n: tile<i8>) {
  %in = assume div_by<16>, %base : tile<ptr<f16>>
  %matrix = make_tensor_view %in, shape = [64, 4096], strides = [4096, 1] : !matrix
  %tiles = make_partition_view %matrix : !tiles
  %result = make_tensor_view %out, shape = [64, 64], strides = [64, 1] : tensor_view<64x64xf32, strides=[64,1]>
  %results = make_partition_view %result : !results
  %zero = constant <i8: 0> : tile<i8>
  %stride = constant <i8: 32> : tile<i8>
  %sum0 = constant <f32: 0.0> : !sum""")
for i in range(count):
    print(f"  %first{i} = constant <i8: {i % 32}> : tile<i8>")
    if has_loops:
        print(f"""  %sum{i + 1} = for %k in (%first{i} to %n, step %stride) : tile<i8>
      iter_values(%sum = %sum{i}) -> (!sum) {{
    %x, %loaded = load_view_tko weak %tiles[%zero, %k] : !tiles, tile<i8> -> !half, token
    %next = mmaf %x, %x, %sum : !half, !half, !sum
    continue %next : !sum
  }}""")
    else:
        print(f"""  %x{i}, %loaded{i} = load_view_tko weak %tiles[%zero, %first{i}] : !tiles, tile<i8> -> !half, token
  %sum{i + 1} = mmaf %x{i}, %x{i}, %sum{i} : !half, !half, !sum""")
print(f"  %stored = store_view_tko weak %sum{count}, %results[%zero, %zero] : !sum, !results, tile<i8> -> token\n}}")
