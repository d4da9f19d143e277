"""A vmapped segment_sum is several times slower with the batch axis first than last in its output."""

import sys

import jax
import jax.numpy as jnp
import numpy as np

from pytest_gpuregress.kit import measure

BATCH, SEGMENTS, EACH = 1024, 8000, 8


def batched(out_axis):
    def one(values, ids):
        return jax.ops.segment_sum(values, ids, SEGMENTS)

    return jax.jit(jax.vmap(one, in_axes=(0, None), out_axes=out_axis))


ids = jax.device_put(np.random.default_rng(0).permutation(SEGMENTS * EACH).astype(np.int32) % SEGMENTS)
values = jnp.ones((BATCH, ids.size), jnp.float32)
batch_last = batched(1)
batch_first = (lambda *args: batch_last(*args).T) if "--transpose-after" in sys.argv else batched(0)
assert (np.asarray(batch_first(values, ids)) == EACH).all(), "wrong sums"
measure("batch_first", lambda: batch_first(values, ids))
measure("batch_last", lambda: batch_last(values, ids))
