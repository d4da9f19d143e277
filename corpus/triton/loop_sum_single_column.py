"""Summing a one-column loop-carried tensor over its rows kills the compiler."""

import sys

import triton
import triton.language as tl

from pytest_gpuregress.kit import tensor

STEPS = 3


@triton.jit
def kernel(out_ptr, steps, ONE_AXIS: tl.constexpr):
    column = tl.zeros((4,), tl.float32) if ONE_AXIS else tl.zeros((4, 1), tl.float32)
    for step in range(steps):
        tl.store(out_ptr + step + tl.arange(0, 1), tl.sum(column, 0))
        column += 2.0


kernel[(1,)](tensor(STEPS), STEPS, ONE_AXIS="--one-axis" in sys.argv)
