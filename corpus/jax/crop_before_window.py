"""A cropping pad is folded into a window's padding, so the cropped elements are summed after all."""

import sys

import jax
import numpy as np


@jax.jit
def pair_sums(values):
    cropped = jax.lax.pad(values, 0, [(0, 0, 1), (-1, 0, 0)])
    if "--barrier" in sys.argv:
        cropped = jax.lax.optimization_barrier(cropped)
    return jax.lax.reduce_window(cropped, 0, jax.lax.add, (1, 2), (1, 1), [(0, 0), (1, 0)])


assert pair_sums(np.array([[1000, 1, 2, 3]], np.int32)).tolist() == [[1, 3, 5]], "a cropped element was summed"
