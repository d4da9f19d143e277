"""A row sum that passes through a unary operation into a loop-carried variable trips the thread-locality pass."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

R, C, STEPS = 32, 128, 3


@triton.jit
def kernel(x_ptr, out_ptr, steps, R: tl.constexpr, C: tl.constexpr, ABS_LAST: tl.constexpr):
    r = tl.arange(0, R)
    tile = x_ptr + r[:, None] * C + tl.arange(0, C)[None, :]
    latest = tl.zeros((R,), tl.float32)
    for step in range(steps):
        latest = tl.sum(tl.load(tile + step * R * C), 1)
        if not ABS_LAST:
            latest = tl.abs(latest)
    tl.store(out_ptr + r, tl.abs(latest) if ABS_LAST else latest)


kernel[(1,)](tensor((STEPS, R, C)), tensor(R), STEPS, R, C, ABS_LAST="--abs-after-loop" in sys.argv)
