"""Two loads from an array whose rows are misaligned, after parameters of other kinds."""
import cuda.tile as ct
import numpy as np


@ct.kernel
def double(scale, width: ct.Constant[int], out, logits):
    first = ct.load(logits, (0, 0), (8, width), padding_mode=ct.PaddingMode.ZERO)
    second = ct.load(logits, (1, 0), (8, width), padding_mode=ct.PaddingMode.ZERO)
    ct.store(out, (0, 0), ((first + second) * scale).astype(ct.float16))


ct.launch(0, (1,), double, (2.0, 1024, np.zeros((8, 1024), np.float16), np.ones((16, 1001), np.float16)))
