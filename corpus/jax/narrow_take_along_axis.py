"""take_along_axis with one index per row does not compile for a TPU."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl


def kernel(table, picks, out):
    if "--one-hot" in sys.argv:
        chosen = jax.lax.broadcasted_iota(jnp.int32, table.shape, 1) == picks[...]
        out[...] = jnp.where(chosen, table[...], 0).sum(1, keepdims=True)
    else:
        out[...] = jnp.take_along_axis(table[...], picks[...], axis=1)


table, picks = np.ones((8, 1000), np.float32), np.zeros((8, 1), np.int32)
pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct(picks.shape, table.dtype))(table, picks)
