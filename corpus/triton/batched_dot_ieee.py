"""A rank-3 float32 tl.dot aborts the compiler once TF32 is turned off."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

B, N = 2, 16


@triton.jit
def kernel(a_ptr, b_ptr, out_ptr, B: tl.constexpr, N: tl.constexpr, PRECISION: tl.constexpr):
    i = tl.arange(0, N)
    cube = tl.arange(0, B)[:, None, None] * N * N + i[None, :, None] * N + i[None, None, :]
    tl.store(out_ptr + cube, tl.dot(tl.load(a_ptr + cube), tl.load(b_ptr + cube), input_precision=PRECISION))


a, b, out = (tensor((B, N, N)) for _ in range(3))
kernel[(1,)](a, b, out, B, N, PRECISION="tf32" if "--tf32" in sys.argv else "ieee")
