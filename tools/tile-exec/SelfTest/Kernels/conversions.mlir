// Rounds numbers below 256, with up to 15 bits, to $OPERAND, and adds that up with their roundings to the 16-bit types.
%whole, %token = load_view_tko weak %b_tiles[%row, %column] : !b_tiles, tile<i32> -> !right, token
%large = itof %whole signed : !right -> !sum
%unit = constant <f32: 0.0078125> : !sum
%exact = mulf %large, %unit : !sum
%as_operand = ftof %exact : !sum -> tile<$M x $N x $OPERAND>
%as_f16 = ftof %exact : !sum -> tile<$M x $N x f16>
%as_bf16 = ftof %exact : !sum -> tile<$M x $N x bf16>
%from_operand = ftof %as_operand : tile<$M x $N x $OPERAND> -> !sum
%from_f16 = ftof %as_f16 : tile<$M x $N x f16> -> !sum
%from_bf16 = ftof %as_bf16 : tile<$M x $N x bf16> -> !sum
%halves = addf %from_f16, %from_bf16 : !sum
%result = addf %halves, %from_operand : !sum
%stored = store_view_tko weak %result, %out_tiles[%block, %zero] : !out, !out_tiles, tile<i32> -> token
