"""Weights unpacked from int32 words and cast straight to fp16 abort the compiler when they feed tl.dot."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

M, N, K, STEPS = 16, 32, 32, 3


@triton.jit
def kernel(
    x_ptr,
    packed_ptr,
    out_ptr,
    steps,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    VIA_FP32: tl.constexpr,
):
    m, n, k = tl.arange(0, M), tl.arange(0, N), tl.arange(0, K)
    xs = x_ptr + m[:, None] * K + k[None, :]
    words = packed_ptr + (k[:, None] // 8) * N + n[None, :]  # eight 4-bit weights to a word
    shift = (k[:, None] % 8) * 4
    acc = tl.zeros((M, N), tl.float32)
    for _ in range(steps):
        weights = (tl.load(words) >> shift) & 15
        if VIA_FP32:
            weights = weights.to(tl.float32)
        acc = tl.dot(tl.load(xs), weights.to(tl.float16), acc)
        xs += M * K
        words += (K // 8) * N
    tl.store(out_ptr + m[:, None] * N + n[None, :], acc)


x, packed = tensor((STEPS, M, K), "float16"), tensor((STEPS, K // 8, N), "int32")
kernel[(1,)](x, packed, tensor((M, N), "float32"), STEPS, M, N, K, VIA_FP32="--via-fp32" in sys.argv)
