"""Unary minus is compiled as 0 - x, so negating +0.0 gives +0.0."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def negate(value, MULTIPLY: tl.constexpr):
    x = tl.load(value)
    tl.store(value, x * -1.0 if MULTIPLY else -x)


value = torch.zeros(1, device="cuda")
negate[(1,)](value, MULTIPLY="--multiply" in sys.argv)
assert value.signbit().item(), "the sign of zero was lost"
