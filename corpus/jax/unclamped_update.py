"""On a GPU, an update at a constant start that is out of range is written without being clamped."""

import sys

import jax
import numpy as np

# Both mean the same, since a start is clamped so that the update fits.
START = (1, 0, 25) if "--clamp-first" in sys.argv else (1, 1, 31)


@jax.jit
def patch(volume):
    plane = volume[:, 94]
    return jax.lax.dynamic_update_slice(plane, 3 * plane[:1, :, :8] - 1, START)


volume = np.arange(3 * 127 * 33, dtype=np.int32).reshape(3, 127, 1, 33)
expected = volume[:, 94].copy()
expected[1, 0, 25:] = 3 * expected[0, 0, :8] - 1
assert np.array_equal(patch(volume), expected), "the update is in the wrong place"
