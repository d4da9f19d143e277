"""tl.histogram with a bin count that is not a power of two should be refused by the front end."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor


@triton.jit
def kernel(x_ptr, out_ptr, BINS: tl.constexpr):
    counts = tl.histogram(tl.load(x_ptr + tl.arange(0, 128)), BINS)
    tl.store(out_ptr, tl.max(counts, 0))


kernel[(1,)](tensor(128, "int32"), tensor(1, "int32"), BINS=64 if "--pad-bins" in sys.argv else 48)
