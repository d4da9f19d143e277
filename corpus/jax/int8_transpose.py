"""Mosaic cannot transpose an int8 block."""

import sys

import jax
import numpy as np
from jax.experimental import pallas as pl


def kernel(block, out):
    out[...] = block[...].astype(np.int32).T.astype(np.int8) if "--via-int32" in sys.argv else block[...].T


block = np.ones((128, 128), np.int8)
pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct(block.shape, block.dtype))(block)
