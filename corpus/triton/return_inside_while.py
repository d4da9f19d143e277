"""A return inside a helper's while loop should get a clear refusal, not an MLIR verifier error."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor


@triton.jit
def returns_early(n):
    while n < 9:
        n += 2
        return n
    return n


@triton.jit
def returns_last(n):
    if n < 9:
        n += 2
    return n


@triton.jit
def kernel(out_ptr, n, RETURN_LAST: tl.constexpr):
    tl.store(out_ptr, returns_last(n) if RETURN_LAST else returns_early(n))


kernel[(1,)](tensor(1, "int32"), 3, RETURN_LAST="--return-last" in sys.argv)
