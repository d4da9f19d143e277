"""Scatter-add into a few slots is many times slower in bfloat16 than in float32."""

import sys

import jax
import jax.numpy as jnp
import numpy as np

from pytest_gpuregress.kit import measure

SLOTS, UPDATES = 8, 400_000


def tally_in(working):
    @jax.jit
    def tally(slots, amounts):
        start = jnp.zeros((8, SLOTS), working)
        return start.at[:, slots].add(amounts.astype(working)).astype(amounts.dtype)

    return tally


slots = jax.device_put(np.random.default_rng(0).integers(0, SLOTS, UPDATES, dtype=np.int32))
amounts = jnp.ones((8, UPDATES), jnp.bfloat16)
wide = tally_in(jnp.float32)
narrow = wide if "--via-fp32" in sys.argv else tally_in(jnp.bfloat16)
measure("bfloat16", lambda: narrow(slots, amounts))
measure("float32", lambda: wide(slots, amounts))
