"""Indexing the leading axis of a loaded bfloat16 block is refused, though float32 works."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl


def kernel(stack, out):
    out[...] = stack[0] if "--index-the-ref" in sys.argv else stack[...][0]


stack = np.ones((2, 4, 128), jnp.bfloat16)
pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct((4, 128), stack.dtype))(stack)
