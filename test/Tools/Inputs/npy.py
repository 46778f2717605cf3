"""`npy.py FILE` prints an array; `npy.py FILE EXPRESSION` saves one."""
import sys

import numpy as np

if len(sys.argv) > 2:
    np.save(sys.argv[1], eval(sys.argv[2], vars(np)))
else:
    array = np.load(sys.argv[1])
    print(array.dtype.str, array.tolist())
