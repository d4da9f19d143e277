"""Using a loop-accumulated row sum twice after the loop trips the thread-locality pass."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

R, C, STEPS = 32, 128, 3


@triton.jit
def kernel(x_ptr, out_ptr, steps, R: tl.constexpr, C: tl.constexpr, SUM_LAST: tl.constexpr):
    r = tl.arange(0, R)
    tile = x_ptr + r[:, None] * C + tl.arange(0, C)[None, :]
    if SUM_LAST:
        cells = tl.zeros((R, C), tl.float32)
        for step in range(steps):
            cells += tl.load(tile + step * R * C)
        total = tl.sum(cells, 1)
    else:
        total = tl.zeros((R,), tl.float32)
        for step in range(steps):
            total += tl.sum(tl.load(tile + step * R * C), 1)
    tl.store(out_ptr + r, total * total)


kernel[(1,)](tensor((STEPS, R, C)), tensor(R), STEPS, R, C, SUM_LAST="--sum-after-loop" in sys.argv)
