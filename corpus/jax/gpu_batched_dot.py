"""A batched matmul inside one program trips a bare assertion in the lowering to Triton."""

import sys

import jax
import numpy as np
from jax.experimental import pallas as pl
from jax.experimental.pallas import triton as pltriton


def kernel(left, right, out):
    if "--unrolled" in sys.argv:
        for index in range(out.shape[0]):
            out[index] = left[index] @ right[index]
    else:
        out[...] = left[...] @ right[...]


use_triton = (getattr(pltriton, "CompilerParams", None) or pltriton.TritonCompilerParams)()  # renamed in 0.6
stack = np.ones((2, 32, 32), np.float32)
pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct(stack.shape, stack.dtype), compiler_params=use_triton)(
    stack, stack
)
