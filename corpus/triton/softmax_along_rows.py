"""tl.softmax over the last axis of a square tile normalizes each column with another row's maximum and sum."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def row_softmax(scores, out, KEEP_DIMS: tl.constexpr):
    cell = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    tl.store(out + cell, tl.softmax(tl.load(scores + cell), dim=1, keep_dims=KEEP_DIMS))


scores = (torch.arange(256) % 37 / 8).reshape(16, 16)
out = torch.zeros((16, 16), device="cuda")
row_softmax[(1,)](scores.cuda(), out, KEEP_DIMS="--keep-dims" in sys.argv)
assert torch.allclose(out.cpu(), scores.softmax(1), atol=1e-4), "normalized along the wrong axis"
