"""A negative tl.max_contiguous hint trips an assertion in the axis analysis, where it should be refused."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

N = 256


@triton.jit
def kernel(src_ptr, dst_ptr, N: tl.constexpr, HINT: tl.constexpr):
    i = tl.max_contiguous(tl.program_id(0) * N + tl.arange(0, N), HINT)
    tl.store(dst_ptr + i, tl.load(src_ptr + i))


kernel[(1,)](tensor(N), tensor(N), N, HINT=4 if "--positive-hint" in sys.argv else -3)
