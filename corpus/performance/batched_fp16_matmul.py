"""A float16 matmul with a batch axis is computed in float32, and is far slower than the same one without."""

import sys

import cupy as cp
import numpy as np

from pytest_gpuregress.kit import measure

BATCH, N = 8, 2048

rng = np.random.default_rng(0)
x = cp.asarray(rng.standard_normal((BATCH, N, N), np.float32).astype(np.float16))
weights = cp.asarray(rng.standard_normal((N, N), np.float32).astype(np.float16))
rows = x.reshape(BATCH * N, N)


def folded():
    return (x.reshape(-1, N) @ weights).reshape(x.shape)


measure("batched", folded if "--fold-batch" in sys.argv else lambda: x @ weights)
measure("flat", lambda: rows @ weights)
