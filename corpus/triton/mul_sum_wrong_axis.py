"""A broadcast, multiply and sum over the first axis is mistaken for a matrix product."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def sum_first_axis(left, right, out, SUM_FIRST: tl.constexpr):
    cell = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    a, b = tl.load(left + cell), tl.load(right + cell)
    c = tl.sum(a, axis=0)[:, None] * b if SUM_FIRST else tl.sum(a[:, :, None] * b[None, :, :], axis=0)
    tl.store(out + cell, c)


left = (torch.arange(1024) % 7).float().reshape(32, 32)
right = (torch.arange(1024) % 5).float().reshape(32, 32)
out = torch.zeros((32, 32), device="cuda")
sum_first_axis[(1,)](left.cuda(), right.cuda(), out, SUM_FIRST="--sum-first" in sys.argv)
assert torch.equal(out.cpu(), left.sum(0)[:, None] * right), "summed over the wrong axis"
