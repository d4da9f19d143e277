"""The backward pass of attention, on blocks of 128 rows, needs more shared memory than an L4 has."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

LENGTH, HEAD = 1024, 64


@triton.jit
def kernel(q_ptr, k_ptr, v_ptr, dout_ptr, dq_ptr, dk_ptr, dv_ptr, length, ROWS: tl.constexpr, HEAD: tl.constexpr):
    tile = tl.arange(0, ROWS)[:, None] * HEAD + tl.arange(0, HEAD)[None, :]
    k, v = tl.load(k_ptr + tile), tl.load(v_ptr + tile)
    dk, dv = tl.zeros((ROWS, HEAD), tl.float32), tl.zeros((ROWS, HEAD), tl.float32)
    for start in range(0, length, ROWS):
        at = start * HEAD + tile
        q = tl.load(q_ptr + at)
        weights = tl.exp(tl.dot(q, tl.trans(k)))  # the softmax's row statistics are left out
        dout = tl.load(dout_ptr + at)
        dv += tl.dot(tl.trans(weights.to(tl.bfloat16)), dout)
        dscores = (weights * tl.dot(dout, tl.trans(v))).to(tl.bfloat16)
        dk += tl.dot(tl.trans(dscores), q)
        tl.store(dq_ptr + at, tl.dot(dscores, k))
    tl.store(dk_ptr + tile, dk)
    tl.store(dv_ptr + tile, dv)


buffers = [tensor((LENGTH, HEAD), "bfloat16") for _ in range(7)]
kernel[(1,)](*buffers, LENGTH, 64 if "--small-blocks" in sys.argv else 128, HEAD, num_warps=8, num_stages=1)
