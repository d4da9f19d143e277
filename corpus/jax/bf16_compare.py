"""Two bfloat16 blocks cannot be compared on TPUs before v6e."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl


def kernel(left, right, out):
    dtype = jnp.float32 if "--via-fp32" in sys.argv else jnp.bfloat16
    out[...] = (left[...].astype(dtype) == right[...].astype(dtype)).astype(jnp.int32)


block = np.ones((16, 128), jnp.bfloat16)
pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct(block.shape, jnp.int32))(block, block)
