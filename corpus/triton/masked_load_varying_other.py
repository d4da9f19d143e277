"""A masked load from one address is taken to be uniform although its fallback values differ."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def doubled_or_default(override, out, count, WHERE: tl.constexpr):
    i = tl.arange(0, 512)
    address = override + tl.zeros_like(i)
    if WHERE:
        values = tl.where(i < count, tl.load(address, mask=i < count, other=0), i)
    else:
        values = tl.load(address, mask=i < count, other=i)
    tl.store(out + i, values * 2)


out = torch.zeros(512, dtype=torch.int32, device="cuda")
doubled_or_default[(1,)](torch.full_like(out, -1), out, 32, WHERE="--where" in sys.argv)
assert out.tolist() == [-2] * 32 + list(range(64, 1024, 2)), "neighbours share one fallback value"
