"""A float32 broadcast, multiply and sum is silently turned into a TF32 dot and loses 13 bits."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def product(left, right, out, IEEE_DOT: tl.constexpr):
    cell = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    a, b = tl.load(left + cell), tl.load(right + cell)
    c = tl.dot(a, b, input_precision="ieee") if IEEE_DOT else tl.sum(a[:, :, None] * b[None, :, :], axis=1)
    tl.store(out + cell, c)


left = torch.full((32, 32), 4097.0, device="cuda")  # exact in float32, 4096 in TF32
right = torch.ones((32, 32), device="cuda")
out = torch.zeros_like(left)
product[(1,)](left, right, out, IEEE_DOT="--ieee-dot" in sys.argv)
assert out[0].tolist() == [4097.0 * 32] * 32, f"precision lost: {out[0, 0].item()}"
