"""Two nested dynamic slices are merged into one that clamps its start differently."""

import sys

import jax
import numpy as np


@jax.jit
def pick(values, window_start, offset):
    window = jax.lax.dynamic_slice_in_dim(values, window_start, 5)
    if "--barrier" in sys.argv:
        window = jax.lax.optimization_barrier(window)
    return jax.lax.dynamic_slice_in_dim(window, offset, 2)


# The window's start is clamped from 14 to 11.
picked = pick(np.arange(16, dtype=np.int32), 14, 0)
assert picked.tolist() == [11, 12], "the slice is from the wrong place"
