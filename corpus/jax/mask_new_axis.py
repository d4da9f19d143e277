"""Adding a trailing axis to a 1-D boolean mask is a shape cast that Mosaic does not support."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl


def kernel(lengths, out):
    keep = lengths[...] > 0
    column = keep.astype(jnp.float32)[:, None] if "--cast-first" in sys.argv else keep[:, None].astype(jnp.float32)
    out[...] = jnp.broadcast_to(column, out.shape)


pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct((128, 128), jnp.float32))(np.ones(128, np.int32))
