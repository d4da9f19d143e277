"""A rank-3 tl.dot with num_ctas=2 fails in the pass that splits work across CTAs."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

B, N = 2, 32


@triton.jit
def kernel(a_ptr, b_ptr, out_ptr, B: tl.constexpr, N: tl.constexpr):
    i = tl.arange(0, N)
    cube = tl.arange(0, B)[:, None, None] * N * N + i[None, :, None] * N + i[None, None, :]
    tl.store(out_ptr + cube, tl.dot(tl.load(a_ptr + cube), tl.load(b_ptr + cube)))


a, b, out = tensor((B, N, N), "float16"), tensor((B, N, N), "float16"), tensor((B, N, N), "float32")
kernel[(1,)](a, b, out, B, N, num_ctas=1 if "--one-cta" in sys.argv else 2)
