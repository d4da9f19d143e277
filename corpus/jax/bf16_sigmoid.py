"""The sigmoid of a bfloat16 block fails MLIR verification, because its constant 1 is a float32."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl


def kernel(logits, out):
    values = logits[...].astype(jnp.float32) if "--via-fp32" in sys.argv else logits[...]
    out[...] = jax.nn.sigmoid(values).astype(out.dtype)


block = np.ones((16, 128), jnp.bfloat16)
pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct(block.shape, block.dtype))(block)
