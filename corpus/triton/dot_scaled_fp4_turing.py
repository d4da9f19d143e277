"""The emulation of an FP4 tl.dot_scaled grows so large on Turing that compiling takes many minutes."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor


@triton.jit
def kernel(a_ptr, b_ptr, scale_ptr, out_ptr, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    m, n = tl.arange(0, M), tl.arange(0, N)
    pairs, groups = tl.arange(0, K // 2), tl.arange(0, K // 32)  # two values to a byte, 32 to a scale
    a = tl.load(a_ptr + m[:, None] * (K // 2) + pairs[None, :])
    b = tl.load(b_ptr + pairs[:, None] * N + n[None, :])
    a_scale = tl.load(scale_ptr + m[:, None] * (K // 32) + groups[None, :])
    b_scale = tl.load(scale_ptr + n[:, None] * (K // 32) + groups[None, :])
    tl.store(out_ptr + m[:, None] * N + n[None, :], tl.dot_scaled(a, a_scale, "e2m1", b, b_scale, "e2m1"))


m, n, k = (16, 16, 64) if "--small-tiles" in sys.argv else (256, 128, 128)
a, b, scales = tensor((m, k // 2), "uint8"), tensor((k // 2, n), "uint8"), tensor((m, k // 32), "uint8")
kernel[(1,)](a, b, scales, tensor((m, n)), m, n, k)
