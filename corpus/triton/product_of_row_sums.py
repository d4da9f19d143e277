"""A loop that multiplies its accumulator by row sums returns zero."""

import sys

import torch
import triton
import triton.language as tl

STEPS = 3


@triton.jit
def multiply_sums(tiles, out, STEPS: tl.constexpr, UNROLL: tl.constexpr):
    row = tl.arange(0, 16)
    cell = row[:, None] * 256 + tl.arange(0, 256)[None, :]
    product = tl.full((16,), 1.0, tl.float32)
    for step in tl.range(0, STEPS, loop_unroll_factor=UNROLL):
        product *= tl.sum(tl.load(tiles + step * 4096 + cell), axis=1)
    tl.store(out + row, product)


tiles = torch.full((STEPS, 16, 256), 2 / 256, device="cuda")  # each row sums to 2
out = torch.full((16,), -1.0, device="cuda")
multiply_sums[(1,)](tiles, out, STEPS, UNROLL=STEPS if "--unroll" in sys.argv else 1)
assert out.tolist() == [8.0] * 16, f"wrong product: {out[0].item()}"
