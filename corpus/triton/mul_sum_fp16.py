"""A float16 broadcast, multiply and sum is rewritten into a dot whose accumulator has the wrong type."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

N = 16


@triton.jit
def kernel(a_ptr, b_ptr, out_ptr, N: tl.constexpr, VIA_DOT: tl.constexpr):
    tile = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    a, b = tl.load(a_ptr + tile), tl.load(b_ptr + tile)
    tl.store(out_ptr + tile, tl.dot(a, b) if VIA_DOT else tl.sum(a[:, :, None] * b[None, :, :], 1))


a, b, out = (tensor((N, N), "float16") for _ in range(3))
kernel[(1,)](a, b, out, N, VIA_DOT="--via-dot" in sys.argv)
