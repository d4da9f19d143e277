"""The quantile of an empty array reads out of bounds and ruins the CUDA context."""

import math
import sys

import cupy as cp

samples = cp.asarray([math.nan] if "--one-nan" in sys.argv else [], dtype=cp.float64)
assert math.isnan(float(cp.quantile(samples, 0.25)))
