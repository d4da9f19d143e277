"""The dot product of int64 vectors is missing from the TPU compiler's emulation of 64-bit types."""

import sys

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)


@jax.jit
def inner(left, right):
    return jnp.sum(left * right) if "--multiply-and-sum" in sys.argv else jnp.dot(left, right)


vector = np.arange(8, dtype=np.int64)
inner(vector, vector)
