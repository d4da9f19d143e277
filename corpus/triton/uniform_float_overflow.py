"""With debug=True, turning the random bits 0x80000000 into a float trips Triton's own overflow check."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def to_uniform(bits, out):
    tl.store(out, tl.uint_to_uniform_float(tl.load(bits)))


bits = torch.tensor([-(2**31)], dtype=torch.int32, device="cuda")
out = torch.full((1,), -1.0, device="cuda")
to_uniform[(1,)](bits, out, debug="--no-debug" not in sys.argv)
assert 0.0 <= out.item() < 1.0, f"not in [0, 1): {out.item()}"
