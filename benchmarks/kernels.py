"""Kernels of the size that minimal reproducers have. Usage: kernels.py NAME SIZE"""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor


@triton.jit
def add(x, out, N: tl.constexpr):
    i = tl.arange(0, N)
    tl.store(out + i, tl.load(x + i) + tl.load(out + i))


@triton.jit
def softmax(x, out, N: tl.constexpr):
    i = tl.arange(0, N)
    row = tl.load(x + i).to(tl.float32)
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(out + i, weights / tl.sum(weights, 0))


@triton.jit
def cumsum(x, out, N: tl.constexpr):
    i = tl.arange(0, N)
    tl.store(out + i, tl.cumsum(tl.load(x + i), 0))


@triton.jit
def transpose(x, out, N: tl.constexpr):
    tile = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    tl.store(out + tile, tl.trans(tl.load(x + tile)))


@triton.jit
def dot(x, out, N: tl.constexpr):
    tile = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    tl.store(out + tile, tl.dot(tl.load(x + tile), tl.load(out + tile)))


size = int(sys.argv[2])
globals()[sys.argv[1]][(1,)](tensor((size, size), "float16"), tensor((size, size), "float16"), size)
