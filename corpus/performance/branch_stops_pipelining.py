"""A matmul loop is not pipelined when its loads sit under an `if` that is the same in every iteration."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

N, STEPS = 64, 8


@triton.jit
def kernel(a_ptr, b_ptr, out_ptr, steps, upper, N: tl.constexpr, HOIST: tl.constexpr):
    i = tl.arange(0, N)
    tile = i[:, None] * N + i[None, :]
    if HOIST:
        shift = tl.where(upper != 0, steps * N * N, 0)
    acc = tl.zeros((N, N), tl.float32)
    for step in range(steps):
        at = step * N * N + tile
        if HOIST:
            a, b = tl.load(a_ptr + shift + at), tl.load(b_ptr + shift + at)
        elif upper != 0:
            a, b = tl.load(a_ptr + steps * N * N + at), tl.load(b_ptr + steps * N * N + at)
        else:
            a, b = tl.load(a_ptr + at), tl.load(b_ptr + at)
        acc = tl.dot(a, b, acc)
    tl.store(out_ptr + tile, acc)


a, b = (tensor((2, STEPS, N, N), "float16") for _ in range(2))
kernel[(1,)](a, b, tensor((N, N)), STEPS, 0, N, HOIST="--hoist" in sys.argv, num_stages=3)
