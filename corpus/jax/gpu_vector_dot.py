"""The dot product of two vectors ends in an unpacking error inside the lowering to Triton."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl
from jax.experimental.pallas import triton as pltriton


def kernel(left, right, out):
    out[0] = jnp.sum(left[...] * right[...]) if "--multiply-and-sum" in sys.argv else jnp.dot(left[...], right[...])


use_triton = (getattr(pltriton, "CompilerParams", None) or pltriton.TritonCompilerParams)()  # renamed in 0.6
vector = np.ones(128, np.float32)
pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct((1,), np.float32), compiler_params=use_triton)(vector, vector)
