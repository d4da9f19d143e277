"""A bfloat16 matmul at the highest precision reaches Mosaic as an operation that it cannot compile."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl

PRECISION = "default" if "--default-precision" in sys.argv else "highest"


def kernel(block, out):
    out[...] = jnp.dot(block[...], block[...], precision=PRECISION, preferred_element_type=jnp.float32)


block = np.ones((128, 128), jnp.bfloat16)
pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct(block.shape, jnp.float32))(block)
