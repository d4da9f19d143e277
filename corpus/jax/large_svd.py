"""Compiling the SVD of a large matrix for a TPU takes minutes."""

import jax
import jax.numpy as jnp

jax.jit(jnp.linalg.svd).lower(jax.ShapeDtypeStruct((4096, 4096), jnp.float32)).compile()
