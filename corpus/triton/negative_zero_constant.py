"""The constant -0.0 is compiled as +0.0."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def fill(out, FROM_BITS: tl.constexpr):
    if FROM_BITS:
        value = tl.full((4,), 0x80000000, tl.uint32).to(tl.float32, bitcast=True)
    else:
        value = tl.full((4,), -0.0, tl.float32)
    tl.store(out + tl.arange(0, 4), value)


out = torch.ones(4, device="cuda")
fill[(1,)](out, FROM_BITS="--from-bits" in sys.argv)
assert out.tolist() == [0.0] * 4, f"not zeros: {out.tolist()}"
assert out.signbit().all(), "the constant lost its sign"
