"""Runs a kernel that widens its array, on files of each type, version, byte order and memory order."""
import itertools
import subprocess
import sys

import ml_dtypes
import numpy as np

TYPES = {"f16": np.float16, "f32": np.float32, "bf16": ml_dtypes.bfloat16, "f8E4M3FN": ml_dtypes.float8_e4m3fn,
         "f8E5M2": ml_dtypes.float8_e5m2, "f8E8M0FNU": ml_dtypes.float8_e8m0fnu}
NUMBERS = 2.0 ** np.arange(-3, 5).reshape(2, 1, 4)

np.save("wide.npy", np.zeros(8))
for (name, dtype), version, byte_order, order in itertools.product(TYPES.items(), (1, 2, 3), "<>", "CF"):
    array = NUMBERS.astype(dtype, order=order)
    if byte_order == ">" and array.itemsize > 1:
        array = array.view(f"u{array.itemsize}").byteswap().view(array.dtype.newbyteorder(">"))
    with open("given.npy", "wb") as file:
        np.lib.format.write_array(file, array, (version, 0))
    subprocess.run(["tile-run", sys.argv[1], "--device", "interp", "-D", f"T={name}", "--save", "1=out.npy", "--",
                    "given.npy", "wide.npy"], check=True)
    assert np.load("out.npy").tolist() == NUMBERS.ravel().tolist(), (name, version, byte_order, order)
