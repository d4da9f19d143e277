"""warp_specialize=True on a matmul loop with plain pointer loads fails on Hopper."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

N, STEPS = 128, 3


@triton.jit
def kernel(a_ptr, b_ptr, out_ptr, steps, N: tl.constexpr, SPECIALIZE: tl.constexpr):
    i = tl.arange(0, N)
    tile = i[:, None] * N + i[None, :]
    acc = tl.zeros((N, N), tl.float32)
    for step in tl.range(0, steps, warp_specialize=SPECIALIZE):
        at = tile + step * N * N
        acc = tl.dot(tl.load(a_ptr + at), tl.load(b_ptr + at), acc)
    tl.store(out_ptr + tile, acc)


a, b = tensor((STEPS, N, N), "float16"), tensor((STEPS, N, N), "float16")
kernel[(1,)](a, b, tensor((N, N)), STEPS, N, SPECIALIZE="--no-warp-specialize" not in sys.argv, num_stages=2)
