"""A batched dot_general with a batch of one is mistaken for a matrix-vector product."""

import sys

import jax
import numpy as np
from jax.experimental import pallas as pl

BATCH = 2 if "--batch-of-two" in sys.argv else 1


def kernel(left, right, out):
    contract, batch = ((1,), (1,)), ((0,), (0,))
    out[...] = jax.lax.dot_general(left[...], right[...], (contract, batch), preferred_element_type=np.float32)


left, right = np.ones((BATCH, 32, 128), np.float32), np.ones((BATCH, 32, 256), np.float32)
pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct((BATCH, 128, 256), np.float32))(left, right)
