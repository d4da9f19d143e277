"""An int8 by bfloat16 matmul that accumulates in int32 aborts the TPU compiler."""

import sys

import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def project(counts, weights):
    if "--cast-first" in sys.argv:
        weights = weights.astype(counts.dtype)
    return jax.lax.dot(counts, weights, preferred_element_type=jnp.int32)


project(np.ones((8, 128), np.int8), np.ones((128, 128), jnp.bfloat16))
