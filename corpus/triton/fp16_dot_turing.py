"""A plain float16 tl.dot fails to compile for Turing."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

N = 32


@triton.jit
def kernel(a_ptr, b_ptr, out_ptr, N: tl.constexpr, VIA_FP32: tl.constexpr):
    tile = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    a, b = tl.load(a_ptr + tile), tl.load(b_ptr + tile)
    product = tl.dot(a.to(tl.float32), b.to(tl.float32), input_precision="ieee") if VIA_FP32 else tl.dot(a, b)
    tl.store(out_ptr + tile, product)


a, b = tensor((N, N), "float16"), tensor((N, N), "float16")
kernel[(1,)](a, b, tensor((N, N)), N, VIA_FP32="--via-fp32" in sys.argv)
