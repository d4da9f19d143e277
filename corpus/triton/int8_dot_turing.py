"""tl.dot on int8 operands fails to compile for Turing."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

N = 32


@triton.jit
def kernel(a_ptr, b_ptr, out_ptr, N: tl.constexpr, VIA_FP16: tl.constexpr):
    tile = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    a, b = tl.load(a_ptr + tile), tl.load(b_ptr + tile)
    if VIA_FP16:
        a, b = a.to(tl.float16), b.to(tl.float16)
    tl.store(out_ptr + tile, tl.dot(a, b))


a, b = tensor((N, N), "int8"), tensor((N, N), "int8")
kernel[(1,)](a, b, tensor((N, N), "int32"), N, VIA_FP16="--via-fp16" in sys.argv)
