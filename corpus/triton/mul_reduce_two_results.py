"""A tl.reduce of two tensors, the first a broadcast product, is mistaken for a matrix product."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

N = 16


@triton.jit
def add_and_keep(total, tag, value, other_tag):
    return total + value, tag


@triton.jit
def kernel(a_ptr, b_ptr, out_ptr, N: tl.constexpr, SEPARATE: tl.constexpr):
    tile = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    a, b = tl.load(a_ptr + tile), tl.load(b_ptr + tile)
    product = a[:, :, None] * b[None, :, :]
    tags = tl.full((N, N, N), 1.0, tl.float32)
    if SEPARATE:
        total, tag = tl.sum(product, 1), tl.max(tags, 1)
    else:
        total, tag = tl.reduce((product, tags), 1, add_and_keep)
    tl.store(out_ptr + tile, total + tag)


kernel[(1,)](tensor((N, N)), tensor((N, N)), tensor((N, N)), N, SEPARATE="--two-reductions" in sys.argv)
