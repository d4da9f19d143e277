"""Two sums in a row, over a block with a leading 1, ask Mosaic for an invalid relayout."""

import sys

import jax
import numpy as np
from jax.experimental import pallas as pl


def kernel(block, out):
    if "--keepdims" in sys.argv:
        total = block[...].sum(2, keepdims=True).sum(1, keepdims=True)
    else:
        total = block[...].sum(2).sum(1)[:, None, None]
    out[...] = block[...] - total


block = np.ones((1, 8, 128), np.float32)
pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct(block.shape, block.dtype))(block)
