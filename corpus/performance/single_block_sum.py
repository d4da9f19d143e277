"""A sum that CUB does not take, here of a strided view, runs in one thread block however long the array is."""

import sys

import cupy as cp
import numpy as np

from pytest_gpuregress.kit import measure

column = cp.asarray(np.random.default_rng(0).standard_normal((2**23, 2), np.float32))[:, 0]


def copied():
    return cp.ascontiguousarray(column).sum()


measure("at_once", copied if "--copy-first" in sys.argv else column.sum)
measure("two_steps", lambda: column.reshape(1024, -1).sum(axis=1).sum())
