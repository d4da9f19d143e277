"""A tf32x3 tl.dot on operands widened from bfloat16 takes more shared memory than a tf32 one."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

N, DEPTH = 16, 256


@triton.jit
def kernel(a_ptr, b_ptr, out_ptr, depth, N: tl.constexpr, PRECISION: tl.constexpr):
    i = tl.arange(0, N)
    acc = tl.zeros((N, N), tl.float32)
    for start in range(0, depth, N):
        a = tl.load(a_ptr + i[:, None] * depth + (start + i)[None, :]).to(tl.float32)
        b = tl.load(b_ptr + i[None, :] * depth + (start + i)[:, None]).to(tl.float32)
        acc = tl.dot(a, b, acc, input_precision=PRECISION)
    tl.store(out_ptr + i[:, None] * N + i[None, :], acc)


a, b = (tensor((N, DEPTH), "bfloat16") for _ in range(2))
precision = "tf32" if "--tf32" in sys.argv else "tf32x3"
kernel[(1,)](a, b, tensor((N, N)), DEPTH, N, precision, num_warps=1, num_stages=2)
