"""Millions of 3-vectors times one 3 x 3 matrix are slower as a matmul than as a product and a sum."""

import sys

import jax
import jax.numpy as jnp
import numpy as np

from pytest_gpuregress.kit import measure

ROWS = 4_000_000


@jax.jit
def matmul(points, matrix):
    return points @ matrix


@jax.jit
def batched(points, matrix):
    return jnp.einsum("ni,nij->nj", points, jnp.broadcast_to(matrix, (ROWS, 3, 3)))


@jax.jit
def by_hand(points, matrix):
    return (points[:, :, None] * matrix).sum(axis=1)


rng = np.random.default_rng(0)
points, matrix = (jnp.asarray(rng.standard_normal(shape, np.float32)) for shape in [(ROWS, 3), (3, 3)])
product = batched if "--broadcast" in sys.argv else matmul
measure("matmul", lambda: product(points, matrix))
measure("by_hand", lambda: by_hand(points, matrix))
