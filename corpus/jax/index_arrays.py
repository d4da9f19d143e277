"""Indexing a ref with two arrays blames a Triton primitive that the kernel never used."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl


def kernel(block, out):
    if "--slices" in sys.argv:
        out[...] = block[:8, :128]
    else:
        out[...] = block[jnp.arange(8)[:, None], jnp.arange(128)[None, :]]


block = np.ones((8, 128), np.float32)
pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct(block.shape, block.dtype))(block)
