"""A sum over the middle axis of a 3-D tile defeats Mosaic GPU's layout inference."""

import sys

import jax
import jax.numpy as jnp
from jax.experimental.pallas import mosaic_gpu as plgpu

SHAPE = (2, 128, 32)


def kernel(out, tile):
    tile[...] = jnp.ones(SHAPE)
    if "--plane-by-plane" in sys.argv:
        for index in range(SHAPE[0]):
            plane = tile[index]
            out[index] = plane - jax.lax.broadcast_in_dim(plane.sum(0), SHAPE[1:], (1,))
    else:
        planes = tile[...]
        out[...] = planes - jax.lax.broadcast_in_dim(planes.sum(1), SHAPE, (0, 2))


swizzled = (plgpu.TilingTransform((8, 32)), plgpu.SwizzleTransform(128))
plgpu.kernel(
    kernel,
    out_type=jax.ShapeDtypeStruct(SHAPE, jnp.float32),
    scratch_types=[plgpu.SMEM(SHAPE, jnp.float32, transforms=swizzled)],
    compiler_params=plgpu.CompilerParams(lowering_semantics=plgpu.LoweringSemantics.Warpgroup),
)()
