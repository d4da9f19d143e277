"""An int8 matmul is slower than a float32 one of the same size, because it uses neither cuBLAS nor tensor cores."""

import sys

import cupy as cp
import numpy as np

from pytest_gpuregress.kit import measure

N = 4096

rng = np.random.default_rng(0)
a, b = (cp.asarray(rng.integers(-8, 8, (N, N), dtype=np.int8)) for _ in range(2))
a32, b32 = a.astype(cp.float32), b.astype(cp.float32)


def via_fp32():
    # Exact, since no sum reaches 2**24. Going through int32 wraps as the int8 product does.
    return (a.astype(cp.float32) @ b.astype(cp.float32)).astype(cp.int32).astype(cp.int8)


measure("int8", via_fp32 if "--via-fp32" in sys.argv else lambda: a @ b)
measure("float32", lambda: a32 @ b32)
