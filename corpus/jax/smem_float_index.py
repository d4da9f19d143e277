"""A float used as an index into SMEM fails MLIR verification, where it should be refused clearly."""

import sys

import jax
import jax.numpy as jnp
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu


def kernel(out):
    step = pl.program_id(0)
    value = step.astype(jnp.float32)
    out[step if "--integer-index" in sys.argv else value] = value


in_smem = pl.BlockSpec(memory_space=pltpu.SMEM)
pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct((3,), jnp.float32), grid=(3,), out_specs=in_smem)()
