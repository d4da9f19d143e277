"""A matmul loop is not pipelined when its operands are loaded with a spare axis of length one, then reshaped."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

N, SIZE = 64, 2048


@triton.jit
def kernel(a_ptr, b_ptr, out_ptr, N: tl.constexpr, SIZE: tl.constexpr, FLAT: tl.constexpr):
    i = tl.arange(0, N)
    acc = tl.zeros((N, N), tl.float32)
    for start in range(0, SIZE, N):
        k = start + i
        if FLAT:
            a = tl.load(a_ptr + i[:, None] * SIZE + k[None, :])
            b = tl.load(b_ptr + i[None, :] + k[:, None] * SIZE)
        else:
            a = tl.reshape(tl.load(a_ptr + i[:, None, None] * SIZE + k[None, None, :]), (N, N))
            b = tl.trans(tl.reshape(tl.load(b_ptr + i[None, :, None] + k[None, None, :] * SIZE), (N, N)))
        acc = tl.dot(a, b, acc)
    tl.store(out_ptr + i[:, None] * N + i[None, :], acc)


a, b = (tensor((SIZE, SIZE), "float16") for _ in range(2))
kernel[(1,)](a, b, tensor((N, N)), N, SIZE, FLAT="--flat" in sys.argv, num_warps=8, num_stages=3)
