"""A scatter-add on the SparseCore crashes Mosaic's layout inference."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu
from jax.experimental.pallas import tpu_sc as plsc

LANES = 8


def kernel(keys_in_hbm, counts_in_hbm, keys, counts):
    pltpu.sync_copy(keys_in_hbm, keys)
    pltpu.sync_copy(counts_in_hbm, counts)
    plsc.addupdate_scatter(counts, [keys[...] // LANES, keys[...] % LANES], jnp.ones(LANES))
    pltpu.sync_copy(counts, counts_in_hbm)


pl.kernel(
    kernel,
    out_type=jax.ShapeDtypeStruct((4, LANES), jnp.float32),
    mesh=plsc.VectorSubcoreMesh(core_axis_name="core", subcore_axis_name="subcore"),
    scratch_types=[pltpu.VMEM((LANES,), jnp.int32), pltpu.VMEM((4, LANES), jnp.float32)],
    compiler_params=pltpu.CompilerParams(needs_layout_passes="--no-layout-passes" not in sys.argv),
)(np.arange(LANES, dtype=np.int32))
