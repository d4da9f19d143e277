"""tl.dot on rank-3 operands whose batch sizes differ should report the mismatch."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

B, N = 16, 16


@triton.jit
def kernel(a_ptr, b_ptr, out_ptr, B: tl.constexpr, N: tl.constexpr, BROADCAST: tl.constexpr):
    i = tl.arange(0, N)
    square = (i[:, None] * N + i[None, :])[None, :, :]
    cube = tl.arange(0, B)[:, None, None] * N * N + square
    b = tl.load(b_ptr + square)
    if BROADCAST:
        b = tl.broadcast_to(b, (B, N, N))
    tl.store(out_ptr + cube, tl.dot(tl.load(a_ptr + cube), b))


kernel[(1,)](tensor((B, N, N)), tensor((N, N)), tensor((B, N, N)), B, N, BROADCAST="--broadcast" in sys.argv)
