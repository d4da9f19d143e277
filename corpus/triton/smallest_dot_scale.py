"""tl.dot_scaled decodes the smallest E8M0 scale as zero instead of 2**-127."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def scaled_product(left, scales, right, out):
    row, k = tl.arange(0, 128), tl.arange(0, 64)
    a = tl.load(left + row[:, None] * 64 + k[None, :])
    scale = tl.load(scales + row[:, None] * 2 + tl.arange(0, 2)[None, :])
    b = tl.load(right + k[:, None] * 128 + row[None, :])
    tl.store(out + row[:, None] * 128 + row[None, :], tl.dot_scaled(a, scale, "e4m3", b, None, "bf16"))


# Either way, each scaled element on the left is 2**-120.
exponent, element = (1, 64.0) if "--rebalance" in sys.argv else (0, 128.0)
left = torch.full((128, 64), element).to(torch.float8_e4m3fn).cuda()
scales = torch.full((128, 2), exponent, dtype=torch.uint8, device="cuda")
right = torch.full((64, 128), 2.0**120, dtype=torch.bfloat16, device="cuda")
out = torch.full((128, 128), -1.0, device="cuda")
scaled_product[(1,)](left, scales, right, out)
assert out.unique().tolist() == [64], f"wrong scaled product: {out[0, 0].item()}"
