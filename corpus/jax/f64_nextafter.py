"""nextafter of float64 values fails inside the TPU compiler's emulation of 64-bit types."""

import sys

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)

values = np.ones(4, np.float32 if "--float32" in sys.argv else np.float64)
jnp.nextafter(values, 2 * values)
