"""A rank-3 tl.dot fails to compile inside a pipelined loop."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

B, N, STEPS = 2, 16, 3


@triton.jit
def kernel(a_ptr, b_ptr, out_ptr, steps, B: tl.constexpr, N: tl.constexpr):
    i = tl.arange(0, N)
    cube = tl.arange(0, B)[:, None, None] * N * N + i[None, :, None] * N + i[None, None, :]
    acc = tl.zeros((B, N, N), tl.float32)
    for step in range(steps):
        at = cube + step * B * N * N
        acc = tl.dot(tl.load(a_ptr + at), tl.load(b_ptr + at), acc)
    tl.store(out_ptr + cube, acc)


a, b = tensor((STEPS, B, N, N), "float16"), tensor((STEPS, B, N, N), "float16")
kernel[(1,)](a, b, tensor((B, N, N)), STEPS, B, N, num_stages=1 if "--one-stage" in sys.argv else 3)
