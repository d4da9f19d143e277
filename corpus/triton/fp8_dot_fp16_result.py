"""tl.dot on fp8 operands with out_dtype=tl.float16 fails on Ada with a bare "map::at"."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

N = 32


@triton.jit
def kernel(a_ptr, b_ptr, out_ptr, N: tl.constexpr, VIA_FP32: tl.constexpr):
    tile = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    a, b = tl.load(a_ptr + tile), tl.load(b_ptr + tile)
    tl.store(out_ptr + tile, tl.dot(a, b).to(tl.float16) if VIA_FP32 else tl.dot(a, b, out_dtype=tl.float16))


a, b = tensor((N, N), "float8_e4m3fn"), tensor((N, N), "float8_e4m3fn")
kernel[(1,)](a, b, tensor((N, N), "float16"), N, VIA_FP32="--via-fp32" in sys.argv)
