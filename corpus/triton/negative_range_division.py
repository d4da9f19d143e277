"""Dividing a run of negative integers by a constant gives neighbouring lanes one quotient."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def quotients(numbers, out, first, VIA_LOAD: tl.constexpr):
    lane = tl.arange(0, 1024)
    number = tl.load(numbers + lane) if VIA_LOAD else first + lane
    tl.store(out + lane, number // 32)


numbers = torch.arange(-1024, 0, dtype=torch.int32, device="cuda")
out = torch.zeros_like(numbers)
quotients[(1,)](numbers, out, -1024, VIA_LOAD="--via-load" in sys.argv)
wrong = (out != numbers.div(32, rounding_mode="trunc")).sum().item()  # Triton rounds toward zero
assert wrong == 0, f"wrong quotients: {wrong} of 1024"
