"""A dynamic slice of a 1-D ref, declared a multiple of 128, is refused as not provably aligned."""

import sys

import jax
import numpy as np
from jax.experimental import pallas as pl

LEADING = (1,) if "--two-dimensions" in sys.argv else ()


def kernel(whole, out):
    start = pl.multiple_of(pl.program_id(0) * 128, 128)
    out[...] = whole[..., pl.ds(start, 128)]


values = np.ones((*LEADING, 512), np.float32)
pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct((*LEADING, 128), np.float32), grid=(4,))(values)
