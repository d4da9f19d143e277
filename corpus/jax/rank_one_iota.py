"""jnp.indices makes a 1-D iota, which Mosaic does not compile."""

import sys

import jax
import jax.numpy as jnp
from jax.experimental import pallas as pl


def kernel(out):
    if "--broadcasted-iota" in sys.argv:
        row, column = (jax.lax.broadcasted_iota(jnp.int32, out.shape, axis) for axis in (0, 1))
    else:
        row, column = jnp.indices(out.shape, sparse=True)
    out[...] = row - column


pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct((8, 128), jnp.int32))()
