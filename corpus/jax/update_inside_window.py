"""An update of a window that is then written back is merged into one update that does not clamp the window's start."""

import sys

import jax
import numpy as np


@jax.jit
def mark(values, marks, window_start, offset):
    window = jax.lax.dynamic_slice_in_dim(values, window_start, 5)
    window = jax.lax.dynamic_update_slice_in_dim(window, marks, offset, 0)
    if "--barrier" in sys.argv:
        window = jax.lax.optimization_barrier(window)
    return jax.lax.dynamic_update_slice_in_dim(values, window, window_start, 0)


# The window's start is clamped from 14 to 11.
marked = mark(np.arange(16, dtype=np.int32), np.full(2, -1, np.int32), np.uint32(14), np.uint32(0))
assert np.flatnonzero(marked == -1).tolist() == [11, 12], "the marks are in the wrong place"
