"""Assigning to a tuple's item in both arms of an if builds invalid IR."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor


@triton.jit
def kernel(out_ptr, n, REBUILD: tl.constexpr):
    pair = (n, n + 1)
    if REBUILD:
        pair = (tl.where(n > 3, pair[0] * 2, pair[0] * 3), pair[1])
    elif n > 3:
        pair[0] = pair[0] * 2
    else:
        pair[0] = pair[0] * 3
    tl.store(out_ptr, pair[0])


kernel[(1,)](tensor(1, "int32"), 3, REBUILD="--new-tuple" in sys.argv)
