"""A remainder of consecutive numbers is taken to be even, so rows that start at it are loaded misaligned."""

import sys

import torch
import triton
import triton.language as tl

R, C = 32, 16


@triton.jit
def windows(values, starts, out, R: tl.constexpr, C: tl.constexpr, VIA_LOAD: tl.constexpr):
    row, col = tl.arange(0, R), tl.arange(0, C)
    start = tl.load(starts + row) if VIA_LOAD else row % (4 << (row // 16))
    tl.store(out + row[:, None] * C + col[None, :], tl.load(values + (start[:, None] + col[None, :])))


row = torch.arange(R, device="cuda")
starts = row % (4 << (row // 16))
values, out = torch.arange(64.0, device="cuda"), torch.zeros((R, C), device="cuda")
windows[(1,)](values, starts, out, R, C, VIA_LOAD="--via-load" in sys.argv)
assert out[:, 0].tolist() == starts.tolist(), "wrong windows"
