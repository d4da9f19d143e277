"""CuPy's sum over each axis of a matrix and over both, checked against NumPy and then timed."""

import functools

import cupy as cp
import numpy as np

from pytest_gpuregress.kit import measure

on_host = np.random.default_rng(0).standard_normal((4096, 4096), np.float32)
x = cp.asarray(on_host)
for name, axis in (("columns", 0), ("rows", 1), ("whole", None)):
    np.testing.assert_allclose(x.sum(axis).get(), on_host.sum(axis, np.float64), atol=0.1)
    measure(name, functools.partial(x.sum, axis))
