"""A gather from a 1-D block, followed by arithmetic, aborts Mosaic's layout inference."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl

SHAPE = (8, 128) if "--two-dimensions" in sys.argv else (128,)


def kernel(table, picks, out):
    out[...] = jnp.take_along_axis(table[...], picks[...], axis=-1) + picks[...]


zeros = np.zeros(SHAPE, np.int32)
pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct(SHAPE, np.int32))(zeros, zeros)
