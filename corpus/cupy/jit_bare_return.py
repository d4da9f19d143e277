"""A bare return in a jit.rawkernel dies inside the transpiler."""

import sys

import cupy as cp
from cupyx import jit


@jit.rawkernel()
def leave_early(x):
    if jit.threadIdx.x >= 4:
        return
    x[jit.threadIdx.x] = 1


@jit.rawkernel()
def guard(x):
    if jit.threadIdx.x < 4:
        x[jit.threadIdx.x] = 1


kernel = guard if "--guard" in sys.argv else leave_early
kernel[1, 32](cp.zeros(4, cp.int32))
