"""The rsqrt of a bfloat16 block does not compile for TPUs that lack the instruction."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl


def kernel(squares, out):
    values = squares[...].astype(jnp.float32) if "--via-fp32" in sys.argv else squares[...]
    out[...] = jax.lax.rsqrt(values).astype(out.dtype)


block = np.ones((16, 128), jnp.bfloat16)
pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct(block.shape, block.dtype))(block)
