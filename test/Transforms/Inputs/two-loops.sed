# Cuts the loop of accumulate.mlir in two, at half of K.
/%new = for/,/^    }/H
/^    }/{p; x; s/%new/%last/; s/%c0 to/%half to/; s/= %old/= %new/}
s/%new = for %step in (%c0 to %steps/%half = shri %steps, %c1 signed : tile<i32>\n%new = for %step in (%c0 to %half/
s/weak %new/weak %last/
