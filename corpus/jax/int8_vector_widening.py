"""Widening a short 1-D int8 block needs a change of tiling that Mosaic lacks."""

import sys

import jax
import numpy as np
from jax.experimental import pallas as pl

SHAPE = (32, 128) if "--whole-tile" in sys.argv else (8,)


def kernel(narrow, out):
    out[...] = narrow[...].astype(np.int32)


pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct(SHAPE, np.int32))(np.ones(SHAPE, np.int8))
